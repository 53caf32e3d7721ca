//! The scalars of event files as CSV: that of RFC 4180, but for the line ends.

use std::io::{self, Write};

use tfproto::logs::Scalar;
use tfproto::table::csv_cell;
use tfproto::tensor::Element;

use crate::terminal::destination::Destination;
use crate::terminal::printable::printable;

pub struct Csv<'o> {
    out: &'o mut dyn Write,
    is_terminal: bool,
    has_file_column: bool,
    has_header: bool,
    /// What follows the value in each row of the current file.
    row_end: String,
}

impl<'o> Csv<'o> {
    /// `out` is what writes to `destination`. The rows of several files name their file.
    pub fn new(out: &'o mut dyn Write, destination: Destination<'_>, files: usize) -> Self {
        Self {
            out,
            is_terminal: destination.is_terminal(),
            has_file_column: files > 1,
            has_header: false,
            row_end: String::new(),
        }
    }

    /// The header waits for the first file, so that nothing is written if that cannot be read.
    pub fn begin_file(&mut self, name: &str) -> io::Result<()> {
        let mut header = "tag,step,wall_time,value".to_owned();
        if self.has_file_column {
            header += ",file";
            self.row_end = format!(",{}", self.cell(name));
        }
        if !self.has_header {
            writeln!(self.out, "{header}")?;
            self.has_header = true;
        }
        Ok(())
    }

    pub fn write_row(&mut self, scalar: &Scalar<'_>) -> io::Result<()> {
        let tag = self.cell(scalar.tag());
        let step = scalar.step();
        let wall_time = Element::Float64(scalar.wall_time());
        // A column of numbers stays one.
        let value = match scalar.element() {
            Element::Bool(value) => Element::Integer(value.into()),
            number => number,
        };
        writeln!(self.out, "{tag},{step},{wall_time},{value}{}", self.row_end)
    }

    fn cell(&self, text: &str) -> String {
        let cell = csv_cell(text);
        if self.is_terminal {
            printable(&cell).into_owned()
        } else {
            cell.into_owned()
        }
    }
}
