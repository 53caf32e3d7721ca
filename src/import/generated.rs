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
            // Other code uses these names too. The end of the file is a cut, and is reported below.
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

/// `descriptor_table_protodef_x[]` as strings or characters; before protoc 3.7, a local
/// `descriptor[]` or the argument of `InternalAddGeneratedFile`.
fn cpp(source: &[u8]) -> Result<Vec<Vec<u8>>> {
    let mut found = Vec::new();
    for marker in [CPP_TABLE, "const char descriptor"] {
        for mut cursor in Cursor::after_each(marker, source, Language::Cpp) {
            let suffix = cursor.word();
            // The table's name goes on with that of its file; the local's name does not go on.
            let is_the_name = if marker == CPP_TABLE {
                !suffix.is_empty()
            } else {
                suffix.is_empty()
            };
            if !is_the_name || !cursor.eat("[]") {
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
                let declared = declared_length(cursor.ahead(), suffix);
                found.push(checked_for_length(bytes, declared)?);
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
    let mut mentions = Cursor::after_each(CPP_TABLE, rest, Language::Cpp);
    let mention = mentions.find(|mention| mention.clone().word() == suffix)?;
    length_before(&mention).or_else(|| length_after(mention))
}

fn length_before(mention: &Cursor<'_>) -> Option<usize> {
    let before_name = mention.behind().strip_suffix(CPP_TABLE.as_bytes())?;
    let arguments = before_name.trim_ascii_end().strip_suffix(b",")?;
    let previous = arguments.rsplit(|&byte| byte == b',').next()?;
    str::from_utf8(previous).ok()?.trim().parse().ok()
}

fn length_after(mut mention: Cursor<'_>) -> Option<usize> {
    mention.word();
    mention.expect(",").ok()?;
    mention.strings().ok()?;
    mention.expect(",").ok()?;
    mention.number()
}

/// A lost byte need not upset the wire format, so the stated length is the better witness.
fn checked_for_length(mut bytes: Vec<u8>, declared: Option<usize>) -> Result<Vec<u8>> {
    // An array of characters ends in a terminator, as a string would.
    let end_of_fields = || Reader::new(&bytes).last().map_or(0, |field| field.span.end);
    let content = declared.unwrap_or_else(end_of_fields);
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
