//! A tensor on many lines, in nested brackets as NumPy prints an array.

use std::io::{self, Write};

use super::render::EDGE;
use super::{Detail, Tensor};

/// A tensor with more elements is elided, and a longer run of one value is given by its count.
const MANY: u64 = 1000;
/// With more dimensions even the corners of a tensor are too many to print.
const HIGHEST_RANK: usize = 6;
const LINE_WIDTH: usize = 80;

impl Tensor<'_> {
    /// Whether [`Self::write_grid`] leaves elements out unless it is asked for all.
    pub fn is_long(&self) -> bool {
        self.distinct() > MANY
    }

    pub fn write_grid(&self, detail: Detail, out: &mut dyn Write) -> io::Result<()> {
        let detail = if self.is_long() { detail } else { Detail::Full };
        let is_repetitive = self.elements - self.distinct() > MANY;
        if is_repetitive || self.elements == 0 || !(1..=HIGHEST_RANK).contains(&self.sizes.len()) {
            return writeln!(out, "{}", self.values_line(detail));
        }
        let mut grid = Grid {
            tensor: self,
            detail,
            cell_width: 0,
            out,
        };
        if self.strings().is_empty() {
            grid.cell_width = grid.widest(0, 0);
        }
        grid.write(0, 0)?;
        writeln!(out)
    }
}

struct Grid<'t, 'a> {
    tensor: &'t Tensor<'a>,
    detail: Detail,
    cell_width: usize,
    out: &'t mut dyn Write,
}

impl Grid<'_, '_> {
    /// The parts along `axis` of the block with this index, each by its own index; `None` for an elision.
    fn parts(&self, axis: usize, block: u64) -> impl Iterator<Item = Option<u64>> + use<> {
        let size = self.tensor.sizes[axis];
        let gap = if self.detail == Detail::Elided && size > 2 * EDGE {
            EDGE..size - EDGE
        } else {
            size..size
        };
        let part = move |index| Some(block * size + index);
        (0..gap.start)
            .map(part)
            .chain((!gap.is_empty()).then_some(None))
            .chain((gap.end..size).map(part))
    }

    fn widest(&self, axis: usize, block: u64) -> usize {
        if axis == self.tensor.sizes.len() {
            return self.tensor.spell(block, self.detail).len();
        }
        self.parts(axis, block)
            .flatten()
            .map(|part| self.widest(axis + 1, part))
            .max()
            .unwrap_or(0)
    }

    fn write(&mut self, axis: usize, block: u64) -> io::Result<()> {
        let rank = self.tensor.sizes.len();
        if axis + 1 == rank {
            return self.write_row(block);
        }
        let separator = format!(
            ",{}{}",
            "\n".repeat((rank - axis - 1).min(2)),
            " ".repeat(axis + 1)
        );
        for (position, part) in self.parts(axis, block).enumerate() {
            write!(self.out, "{}", if position == 0 { "[" } else { &separator })?;
            match part {
                Some(part) => self.write(axis + 1, part)?,
                None => write!(self.out, "…")?,
            }
        }
        write!(self.out, "]")
    }

    fn write_row(&mut self, block: u64) -> io::Result<()> {
        let rank = self.tensor.sizes.len();
        let mut column = rank;
        for (position, part) in self.parts(rank - 1, block).enumerate() {
            let spell = |index| {
                format!(
                    "{:>1$}",
                    self.tensor.spell(index, self.detail),
                    self.cell_width
                )
            };
            let cell = part.map_or("…".into(), spell);
            let width = cell.chars().count();
            if position == 0 {
                write!(self.out, "[")?;
            } else if column + width + rank >= LINE_WIDTH {
                write!(self.out, ",\n{:rank$}", "")?;
                column = rank;
            } else {
                write!(self.out, ", ")?;
            }
            write!(self.out, "{cell}")?;
            column += width + ", ".len();
        }
        write!(self.out, "]")
    }
}
