//! Arrays in NumPy's `.npz` format, which is a zip archive of `.npy` files.

use std::borrow::Cow;
use std::io::{self, Seek, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{Entry, npy, rehearsal};
use crate::error::Result;

pub(super) fn write(entries: &[Entry], out: &mut dyn Write) -> Result<()> {
    rehearsal::stream(out, |file| write_archive(entries, file))
}

fn write_archive(entries: &[Entry], file: impl Write + Seek) -> Result<()> {
    let mut archive = ZipWriter::new(file).set_auto_large_file();
    for Entry { name, array } in entries {
        // Weights hardly shrink, but a repeated value does.
        let is_repetitive = array.filling() > array.size() / 2;
        let method = if is_repetitive {
            CompressionMethod::Deflated
        } else {
            CompressionMethod::Stored
        };
        let options = SimpleFileOptions::DEFAULT
            .compression_method(method)
            .large_file(array.size() > i32::MAX as u64);
        let file_name = format!("{}.npy", key(name));
        archive
            .start_file(file_name, options)
            .map_err(io::Error::from)?;
        npy::write(array, &mut archive)?;
    }
    archive.finish().map_err(io::Error::from)?;
    Ok(())
}

/// Names that differ get keys that differ, as `%` is itself encoded.
pub(super) fn key(name: &str) -> Cow<'_, str> {
    let is_odd = |character: char| character.is_control() || matches!(character, '\\' | ':' | '%');
    // NumPy would take `a.npy` for the entry of `a`.
    let looks_like_entry = name.ends_with(".npy");
    let leaves_folder = name.starts_with('/') || name.split('/').any(|part| part == "..");
    if !looks_like_entry && !leaves_folder && !name.contains(is_odd) {
        return name.into();
    }
    let mut key = String::new();
    for character in name.chars() {
        if is_odd(character) || character == '/' || (looks_like_entry && character == '.') {
            key += &format!("%{:02X}", u32::from(character));
        } else {
            key.push(character);
        }
    }
    key.into()
}
