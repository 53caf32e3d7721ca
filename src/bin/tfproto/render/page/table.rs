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

    fn can_shrink(self) -> bool {
        matches!(self, Self::Short(_) | Self::Whole(_))
    }
}

pub struct Table<const N: usize> {
    columns: [Column; N],
    rows: Vec<[String; N]>,
}

impl<const N: usize> Table<N> {
    pub fn new(columns: [Column; N], rows: impl IntoIterator<Item = [String; N]>) -> Self {
        let escaped = |row: [String; N]| row.map(|cell| printable(&cell).into_owned());
        let mut rows: Vec<_> = rows.into_iter().map(escaped).collect();

        // A column with nothing in it loses its title, and so takes no room.
        let mut titles = columns.map(Column::title);
        for (index, title) in titles.iter_mut().enumerate() {
            if rows.iter().all(|row| row[index].is_empty()) {
                *title = "";
            }
        }
        if titles != [""; N] {
            rows.insert(0, titles.map(str::to_owned));
        }
        Self { columns, rows }
    }

    pub(super) fn lines(&self, room: usize) -> Vec<String> {
        let widths = self.widths(room);
        let lines_of = |row| self.lines_of_row(row, widths, room);
        self.rows.iter().flat_map(lines_of).collect()
    }

    /// One line, and one more wherever a cell runs into the place of the next.
    fn lines_of_row(&self, row: &[String; N], widths: [usize; N], room: usize) -> Vec<String> {
        let mut lines = Vec::new();
        let mut line = String::new();
        let mut column_start = 0;
        for (index, width) in widths.into_iter().enumerate() {
            if width == 0 {
                continue;
            }
            let column = self.columns[index];
            let cell = match column {
                Column::Short(_) => shortened(&row[index], width),
                _ => row[index].clone(),
            };
            let cell_start = match column {
                Column::Number(_) => column_start + width - cell.width(),
                // It moves to the left as far as it must to end within the room.
                Column::Whole(_) => {
                    let latest_start = room.saturating_sub(cell.width()).max(GAP);
                    column_start.min(latest_start)
                }
                _ => column_start,
            };
            column_start += width + GAP;
            if cell.is_empty() {
                continue;
            }
            if !line.is_empty() && line.width() + GAP > cell_start {
                lines.push(std::mem::take(&mut line));
            }
            line += &" ".repeat(cell_start - line.width());
            line += &cell;
        }
        lines.push(line);
        lines
    }

    /// Squeezes columns until all fit, each time the one in which the fewest cells suffer.
    fn widths(&self, room: usize) -> [usize; N] {
        let cell_widths = |index: usize| self.rows.iter().map(|row| row[index].width()).collect();
        let needs: [Vec<usize>; N] = std::array::from_fn(cell_widths);
        let can_shrink = |index: usize| self.columns[index].can_shrink();

        let mut widths = std::array::from_fn(|index| {
            let widest = needs[index].iter().copied().max().unwrap_or(0);
            if can_shrink(index) {
                widest.min(room)
            } else {
                widest
            }
        });
        while total_width(&widths) > room {
            let cells_harmed = |&index: &usize| {
                let needs = needs[index].iter();
                needs.filter(|&&need| need >= widths[index]).count()
            };
            let candidates = (0..N).filter(|&index| can_shrink(index) && widths[index] > NARROWEST);
            let Some(index) = candidates.min_by_key(cells_harmed) else {
                break;
            };
            widths[index] -= 1;
        }
        widths
    }
}

/// With a gap between each two columns that are not empty.
fn total_width(widths: &[usize]) -> usize {
    let used = widths.iter().filter(|&&width| width > 0);
    let with_gaps: usize = used.map(|width| width + GAP).sum();
    with_gaps.saturating_sub(GAP)
}

/// Keeps more of the start than of the end: nodes of different layers end alike.
pub fn shortened(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let end_width = width / 5;
    let start_width = width - end_width - 1;
    let start: String = fitting(text.chars(), start_width).into_iter().collect();
    let end: String = fitting(text.chars().rev(), end_width)
        .iter()
        .rev()
        .collect();
    format!("{start}…{end}")
}

/// As many of the first characters as there is room for.
fn fitting(characters: impl Iterator<Item = char>, room: usize) -> Vec<char> {
    let mut used = 0;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used <= room
    };
    characters.take_while(fits).collect()
}
