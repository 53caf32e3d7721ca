//! Where protoc's Python, Go and C++ output keep their serialized descriptor.

use super::literal::{Cursor, Language};
use super::{gunzip, invalid};
use crate::Result;
use crate::error::Count;
use crate::wire::Reader;

/// Every descriptor in `source`, in whichever of the languages it is written.
pub(super) fn descriptors(source: &[u8]) -> Result<Vec<Vec<u8>>> {
    Ok([python(source)?, go(source)?, cpp(source)?].concat())
}

/// `serialized_pb=_b('…')` from protoc before 3.20, `AddSerializedFile(b'…')` since.
fn python(source: &[u8]) -> Result<Vec<Vec<u8>>> {
    let mut found = Vec::new();
    for (marker, opening) in [("serialized_pb", "="), ("AddSerializedFile", "(")] {
        for mut cursor in Cursor::after_each(marker, source, Language::Python) {
            if !cursor.eat(opening) {
                continue;
            }
            while cursor.eat("_b(") || cursor.eat("(") {}
            if !cursor.at_quote() && !cursor.ahead().is_empty() {
                continue;
            }
            let bytes = cursor.strings()?;
            if cursor.eat(".join(") {
                cursor.expect("[")?;
                found.push(cursor.elements("]")?);
            } else {
                if !cursor.eat(",") {
                    cursor.expect(")")?;
                }
                found.push(bytes);
            }
        }
    }
    Ok(found)
}

/// `file_x_rawDesc` as a byte array or a string, and before that a gzipped `fileDescriptor_x`.
fn go(source: &[u8]) -> Result<Vec<Vec<u8>>> {
    let mut found = Vec::new();
    for marker in ["_rawDesc", "_rawdesc", "fileDescriptor"] {
        for mut cursor in Cursor::after_each(marker, source, Language::Go) {
            cursor.word();
            if !cursor.eat("=") {
                continue;
            }
            cursor.eat("string(");
            let bytes = if cursor.eat("[]byte{") {
                cursor.elements("}")?
            } else if cursor.at_quote() {
                cursor.strings()?
            } else {
                continue;
            };
            found.push(gunzip(bytes)?);
        }
    }
    Ok(found)
}

/// `descriptor_table_protodef_x[]` as strings or characters; before protoc 3.7, a local `descriptor[]`
/// or the argument of `InternalAddGeneratedFile`.
fn cpp(source: &[u8]) -> Result<Vec<Vec<u8>>> {
    let mut found = Vec::new();
    for marker in [CPP_TABLE, "const char descriptor"] {
        for mut cursor in Cursor::after_each(marker, source, Language::Cpp) {
            let suffix = cursor.word();
            if (marker == CPP_TABLE) == suffix.is_empty() || !cursor.eat("[]") {
                continue;
            }
            // Attributes stand between the name and the value.
            cursor.take_while(|byte| !b"=;{".contains(&byte));
            if cursor.eat("=") {
                let bytes = if cursor.eat("{") {
                    cursor.elements("}")?
                } else {
                    cursor.strings()?
                };
                cursor.expect(";")?;
                found.push(checked_for_length(
                    bytes,
                    declared_length(cursor.ahead(), suffix),
                )?);
            }
        }
    }
    for mut cursor in Cursor::after_each("InternalAddGeneratedFile(", source, Language::Cpp) {
        if cursor.at_quote() {
            let bytes = cursor.strings()?;
            cursor.expect(",")?;
            found.push(checked_for_length(bytes, cursor.number())?);
        }
    }
    Ok(found)
}

const CPP_TABLE: &str = "descriptor_table_protodef_";

/// The length that is passed along with the array: `name, "file.proto", 1886` or `1886, name`.
fn declared_length(rest: &[u8], suffix: &[u8]) -> Option<usize> {
    let mut cursor = Cursor::after_each(CPP_TABLE, rest, Language::Cpp)
        .find(|at| at.clone().word() == suffix)?;
    let before = cursor
        .behind()
        .strip_suffix(CPP_TABLE.as_bytes())?
        .trim_ascii_end()
        .strip_suffix(b",");
    let previous = before.and_then(|before| before.rsplit(|&byte| byte == b',').next());
    previous
        .and_then(|previous| str::from_utf8(previous).ok()?.trim().parse().ok())
        .or_else(|| {
            cursor.word();
            (cursor.eat(",") && cursor.strings().is_ok() && cursor.eat(","))
                .then(|| cursor.number())?
        })
}

/// A lost byte need not upset the wire format, so the stated length is the better witness.
fn checked_for_length(mut bytes: Vec<u8>, declared: Option<usize>) -> Result<Vec<u8>> {
    // An array of characters ends in a terminator, as a string would.
    let content =
        declared.unwrap_or_else(|| Reader::new(&bytes).last().map_or(0, |field| field.span.end));
    if bytes.get(content..) == Some(&[0]) {
        bytes.pop();
    }
    match declared {
        Some(declared) if declared != bytes.len() => Err(invalid(format!(
            "the descriptor is damaged: it has {} bytes, where the code declares {}",
            Count(bytes.len() as u64),
            Count(declared as u64)
        ))),
        _ => Ok(bytes),
    }
}
