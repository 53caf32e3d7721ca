//! Arrow's own format for files and streams.

use std::io::{BufReader, Write};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_ipc::writer::FileWriter;
use arrow_schema::SchemaRef;

use super::format::ARROW_FILE_MARK;
use super::{Batches, Storage};
use crate::table::arrow_error;
use crate::{Error, ErrorKind, Result};

/// What each message of a stream starts with.
const STREAM_MARK: [u8; 4] = [0xFF; 4];

pub(super) fn write(
    schema: &SchemaRef,
    batches: impl Iterator<Item = Result<RecordBatch>>,
    out: &mut dyn Write,
) -> Result<()> {
    let mut writer = FileWriter::try_new(out, schema).map_err(arrow_error)?;
    for batch in batches {
        writer.write(&batch?).map_err(arrow_error)?;
    }
    writer.finish().map_err(arrow_error)
}

pub(in crate::table) struct ArrowFile {
    storage: Storage,
    pub schema: SchemaRef,
}

impl ArrowFile {
    pub fn open(storage: Storage) -> Result<Self> {
        let storage = storage.inflated()?;
        let schema = reader(&storage)?.schema();
        Ok(Self { storage, schema })
    }

    pub fn batches(&self) -> Result<Batches> {
        Ok(Box::new(
            reader(&self.storage)?.map(|batch| batch.map_err(unreadable)),
        ))
    }

    pub fn count_rows(&self) -> Result<u64> {
        self.batches()?
            .map(|batch| Ok(batch?.num_rows() as u64))
            .sum()
    }
}

fn reader(storage: &Storage) -> Result<Box<dyn RecordBatchReader + Send>> {
    let start = storage.start()?;
    let input = BufReader::new(storage.reader()?);
    if start.starts_with(ARROW_FILE_MARK) {
        Ok(Box::new(
            FileReader::try_new(input, None).map_err(unreadable)?,
        ))
    } else if start.starts_with(&STREAM_MARK) {
        Ok(Box::new(
            StreamReader::try_new(input, None).map_err(unreadable)?,
        ))
    } else {
        Err(Error::new(
            ErrorKind::Unrecognized,
            "this is no Arrow file or stream",
        ))
    }
}

fn unreadable(error: arrow_schema::ArrowError) -> Error {
    arrow_error(error).about("it cannot be read as Arrow")
}
