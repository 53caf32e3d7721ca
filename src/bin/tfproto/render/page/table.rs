//! Aligned columns within a width.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::terminal::printable::printable;

const GAP: usize = 2;
/// No column is squeezed below this.
const NARROWEST: usize = 12;

/// A column by its title, which may be empty, and by what becomes of a cell that is too wide.
#[derive(Clone, Copy)]
pub enum Column {
    /// Aligned to the right, and never squeezed.
    Number(&'static str),
    /// Never squeezed.
    Fixed(&'static str),
    /// Loses its middle.
    Short(&'static str),
    /// Stays whole, to be copied or searched for; the row goes on in the next line.
    Whole(&'static str),
}

impl Column {
    fn title(self) -> &'static str {
        let (Self::Number(title) | Self::Fixed(title) | Self::Short(title) | Self::Whole(title)) =
            self;
        title
    }
}

pub struct Table<const N: usize> {
    columns: [Column; N],
    rows: Vec<[String; N]>,
}

impl<const N: usize> Table<N> {
    pub fn new(columns: [Column; N], rows: impl IntoIterator<Item = [String; N]>) -> Self {
        let mut rows: Vec<_> = rows
            .into_iter()
            .map(|row| row.map(|cell| printable(&cell).into_owned()))
            .collect();
        // A column with nothing in it takes no room.
        let is_used = |index: usize| rows.iter().any(|row| !row[index].is_empty());
        let titles = std::array::from_fn(|index| {
            if is_used(index) {
                columns[index].title()
            } else {
                ""
            }
        });
        if titles != [""; N] {
            rows.insert(0, titles.map(str::to_owned));
        }
        Self { columns, rows }
    }

    pub(super) fn lines(&self, room: usize) -> Vec<String> {
        let widths = self.widths(room);
        let mut lines = Vec::new();
        for row in &self.rows {
            let (mut line, mut start) = (String::new(), 0);
            for ((cell, column), width) in row
                .iter()
                .zip(self.columns)
                .zip(widths)
                .filter(|(_, width)| *width > 0)
            {
                let cell = if matches!(column, Column::Short(_)) {
                    shortened(cell, width)
                } else {
                    cell.clone()
                };
                let at = match column {
                    Column::Number(_) => start + width - cell.width(),
                    Column::Whole(_) if start > 0 => {
                        start.min(room.saturating_sub(cell.width()).max(GAP))
                    }
                    _ => start,
                };
                if !cell.is_empty() {
                    if !line.is_empty() && line.width() + GAP > at {
                        lines.push(std::mem::take(&mut line));
                    }
                    line += &(" ".repeat(at - line.width()) + &cell);
                }
                start += width + GAP;
            }
            lines.push(line);
        }
        lines
    }

    /// Squeezes columns until all fit, each time the one in which the fewest cells suffer.
    fn widths(&self, room: usize) -> [usize; N] {
        let needs: [Vec<usize>; N] =
            std::array::from_fn(|index| self.rows.iter().map(|row| row[index].width()).collect());
        let can_shrink =
            |index: usize| matches!(self.columns[index], Column::Short(_) | Column::Whole(_));
        let mut widths = std::array::from_fn(|index| {
            let widest = needs[index].iter().copied().max().unwrap_or(0);
            if can_shrink(index) {
                widest.min(room)
            } else {
                widest
            }
        });
        while widths
            .iter()
            .filter(|&&width| width > 0)
            .map(|width| width + GAP)
            .sum::<usize>()
            > room + GAP
        {
            let harm = |&index: &usize| {
                needs[index]
                    .iter()
                    .filter(|&&need| need >= widths[index])
                    .count()
            };
            let candidates = (0..N).filter(|&index| can_shrink(index) && widths[index] > NARROWEST);
            let Some(index) = candidates.min_by_key(harm) else {
                break;
            };
            widths[index] -= 1;
        }
        widths
    }
}

/// Keeps more of the start than of the end: nodes of different layers end alike.
fn shortened(text: &str, width: usize) -> String {
    fn fitting(characters: impl Iterator<Item = char>, room: usize) -> Vec<char> {
        let mut used = 0;
        let fits = |character: &char| {
            used += character.width().unwrap_or(0);
            used <= room
        };
        characters.take_while(fits).collect()
    }
    if text.width() <= width {
        return text.to_owned();
    }
    let (start, end) = (
        fitting(text.chars(), width - width / 5 - 1),
        fitting(text.chars().rev(), width / 5),
    );
    start.iter().chain(&['…']).chain(end.iter().rev()).collect()
}
