//! Writes values into a folder, each as a file that is named by numbers alone.

use std::fs;
use std::path::{Path, PathBuf};

use tfproto::open::{Input, Record};
use tfproto::records::Compression;

use super::Destination;
use crate::failure::{Failure, InFile, Result};

/// Extensions, each with bytes that such a file has and where it has them.
const SIGNATURES: [(&str, &[u8], usize); 7] = [
    ("png", b"\x89PNG\r\n\x1a\n", 0),
    ("jpg", b"\xFF\xD8\xFF", 0),
    ("gif", b"GIF8", 0),
    ("webp", b"WEBPVP8", 8),
    ("wav", b"WAVEfmt ", 8),
    ("flac", b"fLaC", 0),
    ("npy", b"\x93NUMPY", 0),
];

pub struct ValueFolder<'a> {
    folder: &'a Path,
    /// Those of the input, in order.
    shards: Vec<PathBuf>,
    pub files_written: u64,
}

impl<'a> ValueFolder<'a> {
    pub fn new(folder: &'a Path, input: &Input) -> Self {
        let shards = input.shards().map(|shards| shards.files().to_vec());
        Self {
            folder,
            shards: shards.unwrap_or_default(),
            files_written: 0,
        }
    }

    /// Writes the value that has this `number` among those of its record or message.
    pub fn write(&mut self, record: Option<&Record>, number: usize, value: &[u8]) -> Result<()> {
        if self.files_written == 0 {
            fs::create_dir_all(self.folder).in_file(self.folder.display())?;
        }
        let name = format!("{}.{}", self.stem(record, number), extension(value));
        let file = self.folder.join(name);
        // The values of another path or input get the same names.
        if file.symlink_metadata().is_ok() {
            let failure = Failure::new("this file exists, and is not replaced");
            let hint = "give --output-dir a new folder";
            return Err(failure.in_file(file.display()).with_hint(hint));
        }
        let destination = Destination::File(&file);
        destination.write_compressed(Compression::None, |out| Ok(out.write_all(value)?))?;
        self.files_written += 1;
        Ok(())
    }

    /// The numbers of the shard, the record and the value, as far as there are any.
    fn stem(&self, record: Option<&Record>, number: usize) -> String {
        let mut stem = String::new();
        if let Some(shard) = record.and_then(Record::shard) {
            let position = self.shards.partition_point(|other| other.as_path() < shard);
            stem += &format!("{position:05}-");
        }
        if let Some(index) = record.and_then(Record::index) {
            stem += &format!("{index:06}-");
        }
        stem + &format!("{number:03}")
    }
}

fn extension(value: &[u8]) -> &'static str {
    for (extension, signature, offset) in SIGNATURES {
        if value
            .get(offset..)
            .is_some_and(|it| it.starts_with(signature))
        {
            return extension;
        }
    }
    "bin"
}
