//! A tensor on many lines, in nested brackets as NumPy prints an array.

use std::io::{self, Write};

use tfproto::tensor::{Detail, Element, Tensor};

/// A tensor with more elements is elided, and a longer run of one value is given by its count.
pub const MANY: u64 = 1000;
/// How many rows or cells stand on each side of an elision.
const EDGE: u64 = 3;
/// With more dimensions even the corners of a tensor are too many to print.
const HIGHEST_RANK: usize = 6;
const LINE_WIDTH: usize = 80;

/// Whether [`write`] leaves elements out unless it is asked for all.
pub fn is_long(tensor: &Tensor) -> bool {
    tensor.stored_elements() > MANY
}

pub fn write(tensor: &Tensor, detail: Detail, out: &mut dyn Write) -> io::Result<()> {
    let detail = if is_long(tensor) {
        detail
    } else {
        Detail::Full
    };
    let is_repetitive = tensor.elements() - tensor.stored_elements() > MANY;
    let has_grid = tensor.elements() > 0 && (1..=HIGHEST_RANK).contains(&tensor.shape().len());
    if is_repetitive || !has_grid {
        return writeln!(out, "{}", tensor.values_text(detail));
    }
    let mut grid = Grid {
        tensor,
        detail,
        cell_width: 0,
    };
    // Numbers stand in columns; strings vary too much for that.
    if !matches!(tensor.get(0), Some(Element::String(_))) {
        grid.cell_width = grid.widest(0, 0);
    }
    grid.write_block(0, 0, out)?;
    writeln!(out)
}

/// A block is all elements that agree in their indexes before some axis. Blocks are numbered in
/// row-major order, so that past the last axis a block's number is an element's index.
struct Grid<'t> {
    tensor: &'t Tensor,
    detail: Detail,
    cell_width: usize,
}

/// What is printed along one axis of a block.
#[derive(Clone, Copy)]
enum Part {
    Block(u64),
    Elision,
}

impl Grid<'_> {
    fn rank(&self) -> usize {
        self.tensor.shape().len()
    }

    fn parts(&self, axis: usize, block: u64) -> impl Iterator<Item = Part> {
        let size = self.tensor.shape()[axis];
        let is_elided = self.detail == Detail::Elided && size > 2 * EDGE;
        let count = if is_elided { 2 * EDGE + 1 } else { size };
        (0..count).map(move |position| {
            if !is_elided || position < EDGE {
                Part::Block(block * size + position)
            } else if position == EDGE {
                Part::Elision
            } else {
                let from_end = count - position;
                Part::Block((block + 1) * size - from_end)
            }
        })
    }

    fn text_at(&self, index: u64) -> String {
        let element = self.tensor.get(index).expect("parts lie inside the shape");
        element.to_text(self.detail)
    }

    /// The width of the widest element that is printed of a block.
    fn widest(&self, axis: usize, block: u64) -> usize {
        if axis == self.rank() {
            return self.text_at(block).len();
        }
        let width_of = |part| match part {
            Part::Block(inner) => self.widest(axis + 1, inner),
            Part::Elision => 0,
        };
        self.parts(axis, block).map(width_of).max().unwrap_or(0)
    }

    fn write_block(&self, axis: usize, block: u64, out: &mut dyn Write) -> io::Result<()> {
        let inner_axes = self.rank() - axis - 1;
        if inner_axes == 0 {
            return self.write_row(block, out);
        }
        // Rows stand one below the other, and a blank line parts anything larger.
        let line_ends = if inner_axes == 1 { "\n" } else { "\n\n" };
        let indent = axis + 1;
        write!(out, "[")?;
        for (position, part) in self.parts(axis, block).enumerate() {
            if position > 0 {
                write!(out, ",{line_ends}{:indent$}", "")?;
            }
            match part {
                Part::Block(inner) => self.write_block(axis + 1, inner, out)?,
                Part::Elision => write!(out, "…")?,
            }
        }
        write!(out, "]")
    }

    fn write_row(&self, block: u64, out: &mut dyn Write) -> io::Result<()> {
        // A bracket for each axis may stand at either end of the line.
        let brackets = self.rank();
        let mut column = brackets;
        for (position, part) in self.parts(self.rank() - 1, block).enumerate() {
            let cell = match part {
                Part::Block(index) => format!("{:>1$}", self.text_at(index), self.cell_width),
                Part::Elision => "…".to_owned(),
            };
            let width = cell.chars().count();
            if position == 0 {
                write!(out, "[")?;
            } else if column + width + brackets >= LINE_WIDTH {
                write!(out, ",\n{:brackets$}", "")?;
                column = brackets;
            } else {
                write!(out, ", ")?;
            }
            write!(out, "{cell}")?;
            column += width + ", ".len();
        }
        write!(out, "]")
    }
}
