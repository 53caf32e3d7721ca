//! Arrays in NumPy's `.npz` format, which is a zip archive of `.npy` files.

use std::borrow::Cow;
use std::io::{self, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::Array;

/// Writes arrays under keys that [`key`] made, and that differ.
pub fn write<'a>(
    arrays: impl Iterator<Item = (Cow<'a, str>, &'a Array<'a>)>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut archive = ZipWriter::new_stream(out).set_auto_large_file();
    for (key, array) in arrays {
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
        archive.start_file(format!("{key}.npy"), options)?;
        array.write(&mut archive)?;
    }
    archive.finish()?;
    Ok(())
}

/// A name that stays inside the folder that the archive is unpacked in. One that might not, or that
/// NumPy would take for another's entry, is percent-encoded; TensorFlow's own names are left as they are.
pub fn key(name: &str) -> Cow<'_, str> {
    let is_odd = |character: char| character.is_control() || matches!(character, '\\' | ':' | '%');
    let is_entry = name.ends_with(".npy");
    if !is_entry
        && !name.contains(is_odd)
        && !name.starts_with('/')
        && name.split('/').all(|part| part != "..")
    {
        return name.into();
    }
    let encode = |character: char| match character {
        _ if is_odd(character) || character == '/' || is_entry && character == '.' => {
            format!("%{:02X}", u32::from(character))
        }
        _ => character.to_string(),
    };
    name.chars().map(encode).collect()
}
