//! Cuts a CSV file into rows and cells.
//!
//! This drives `csv_core` itself, as only that shows whether an empty cell had quotes.

use std::io::{BufRead, BufReader, Read};

use csv_core::ReadFieldResult;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::Count;
use crate::table::files::Storage;
use crate::{Error, ErrorKind, Result};

#[derive(Default)]
pub(super) struct Row {
    /// Where it starts, from 1.
    pub line: u64,
    text: String,
    cells: Vec<Extent>,
}

struct Extent {
    end: usize,
    is_quoted: bool,
}

#[derive(Clone, Copy)]
pub(super) struct TextCell<'a> {
    pub text: &'a str,
    pub is_quoted: bool,
}

impl Row {
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    pub fn size(&self) -> usize {
        self.text.len() + size_of_val(&self.cells[..])
    }

    pub fn cells(&self) -> impl Iterator<Item = TextCell<'_>> {
        let mut start = 0;
        self.cells.iter().map(move |&Extent { end, is_quoted }| {
            let text = &self.text[std::mem::replace(&mut start, end)..end];
            TextCell { text, is_quoted }
        })
    }

    fn is_blank(&self) -> bool {
        self.cells()
            .all(|cell| !cell.is_quoted && cell.text.trim().is_empty())
    }

    pub fn blame(&self, error: Error) -> Error {
        error.about(format_args!("line {}", Count(self.line)))
    }
}

pub(super) struct Rows {
    input: BufReader<Box<dyn Read + Send>>,
    parser: csv_core::Reader,
    /// Room for the text of one cell.
    buffer: Vec<u8>,
    row: Row,
    pub delimiter: u8,
    pub blank_rows: u64,
}

impl Rows {
    pub fn new(storage: &Storage) -> Result<Self> {
        let text = || -> Result<Box<dyn Read + Send>> {
            let mut decoder = DecodeReaderBytesBuilder::new();
            Ok(Box::new(
                decoder
                    .utf8_passthru(true)
                    .strip_bom(true)
                    .build(storage.inflating()?),
            ))
        };
        let mut start = Vec::new();
        text()?.take(64 << 10).read_to_end(&mut start)?;
        let mut input = BufReader::with_capacity(64 << 10, text()?);
        let mut parser = csv_core::ReaderBuilder::new();
        let delimiter = match start[..] {
            // Excel's way to name it.
            [b's', b'e', b'p', b'=', delimiter, b'\r' | b'\n', ..] => {
                input.read_exact(&mut [0; 5])?;
                delimiter
            }
            _ => detect_delimiter(&start),
        };
        Ok(Self {
            input,
            parser: parser.delimiter(delimiter).build(),
            buffer: vec![0; 1024],
            row: Row::default(),
            delimiter,
            blank_rows: 0,
        })
    }

    /// The next row that is not blank.
    pub fn next_row(&mut self) -> Result<Option<&Row>> {
        while self.read_row()? {
            if !self.row.is_blank() {
                return Ok(Some(&self.row));
            }
            self.blank_rows += u64::from(self.row.len() > 1);
        }
        Ok(None)
    }

    fn read_row(&mut self) -> Result<bool> {
        self.row.text.clear();
        self.row.cells.clear();
        let mut raw = RawCell::default();
        let mut filled = 0;
        loop {
            let input = self.input.fill_buf()?;
            let is_at_end = input.is_empty();
            let line = self.parser.line();
            let (result, read, written) = self.parser.read_field(input, &mut self.buffer[filled..]);
            if let Some(lines_before) = raw.add(&input[..read])
                && self.row.cells.is_empty()
            {
                self.row.line = line + lines_before;
            }
            self.input.consume(read);
            filled += written;
            match result {
                ReadFieldResult::InputEmpty => {}
                ReadFieldResult::OutputFull => self.buffer.resize(2 * self.buffer.len(), 0),
                ReadFieldResult::End => return Ok(false),
                ReadFieldResult::Field { record_end } => {
                    self.end_cell(
                        std::mem::take(&mut filled),
                        std::mem::take(&mut raw),
                        is_at_end,
                    )?;
                    if record_end {
                        return Ok(true);
                    }
                }
            }
        }
    }

    fn end_cell(&mut self, size: usize, raw: RawCell, is_at_end: bool) -> Result<()> {
        let is_quoted = raw.first == Some(b'"');
        if is_at_end && is_quoted && raw.has_open_quote {
            let error = Error::new(ErrorKind::Syntax, "a quote is opened and never closed");
            return Err(self.row.blame(error));
        }
        let text = str::from_utf8(&self.buffer[..size])
            .ok()
            .filter(|text| self.row.line > 1 || !is_wide(text));
        let Some(text) = text else {
            let error = Error::new(ErrorKind::Syntax, "this is not text in UTF-8");
            return Err(self
                .row
                .blame(error)
                .with_hint("save the file as \"CSV UTF-8\""));
        };
        self.row.text.push_str(text);
        let end = self.row.text.len();
        self.row.cells.push(Extent { end, is_quoted });
        Ok(())
    }
}

/// Whether this looks like UTF-16 without a mark, in which every other byte is zero.
fn is_wide(text: &str) -> bool {
    matches!(
        text.as_bytes(),
        [1..=0x7F, 0, 1..=0x7F, 0, ..] | [0, 1..=0x7F, 0, 1..=0x7F, ..]
    )
}

/// What the bytes of a cell show that its text does not.
#[derive(Default)]
struct RawCell {
    first: Option<u8>,
    has_open_quote: bool,
}

impl RawCell {
    /// If the cell starts in `bytes`, this gives the number of line ends before it.
    fn add(&mut self, bytes: &[u8]) -> Option<u64> {
        let count = |bytes, wanted| memchr::memchr_iter(wanted, bytes).count();
        let mut lines_before = None;
        if self.first.is_none() {
            let start = bytes.iter().position(|byte| !b"\r\n".contains(byte))?;
            self.first = Some(bytes[start]);
            lines_before =
                Some(bytes[..start].iter().filter(|&&byte| byte == b'\n').count() as u64);
        }
        if self.first == Some(b'"') {
            self.has_open_quote ^= count(bytes, b'"') % 2 == 1;
        }
        lines_before
    }
}

/// The commonest separator outside quotes, in the first line that has any.
fn detect_delimiter(start: &[u8]) -> u8 {
    let outside_quotes = start
        .split(|&byte| byte == b'"')
        .step_by(2)
        .collect::<Vec<_>>()
        .concat();
    let lines = outside_quotes.split(|byte| b"\r\n".contains(byte));
    for (index, line) in lines.enumerate() {
        // Further down, a bar is more likely to be part of the text of a single column.
        let candidates: &[u8] = if index == 0 { b"|\t;," } else { b"\t;," };
        let count = |wanted: &u8| memchr::memchr_iter(*wanted, line).count();
        if let Some(delimiter) = candidates
            .iter()
            .copied()
            .filter(|it| count(it) > 0)
            .max_by_key(count)
        {
            return delimiter;
        }
    }
    b','
}
