//! Writes bytes as an expression of a programming language.

use std::io::{self, Write};

use crate::render::figures::grouped;
use crate::terminal::report;

const BYTES_PER_LINE: usize = 16;

/// A Java method holds 65,535 bytes of code, and storing one element of an array takes up to seven.
const MOST_FOR_JAVA: usize = 9_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Hex,
    C,
    Rust,
    Go,
    Java,
    Python,
}

pub fn write(bytes: &[u8], syntax: Syntax, out: &mut dyn Write) -> io::Result<()> {
    let is_short = bytes.len() <= BYTES_PER_LINE;
    let (open, close) = match syntax {
        Syntax::Hex => {
            bytes
                .chunks(1 << 12)
                .try_for_each(|chunk| out.write_all(&run(chunk, syntax)))?;
            return writeln!(out);
        }
        Syntax::C => ("{", "}"),
        Syntax::Rust => ("&[", "]"),
        Syntax::Go => ("[]byte{", "}"),
        Syntax::Java => ("new byte[] {", "}"),
        Syntax::Python if is_short => ("b\"", "\""),
        Syntax::Python => ("(", ")"),
    };
    if syntax == Syntax::Java && bytes.len() > MOST_FOR_JAVA {
        let most = grouped(MOST_FOR_JAVA as u64);
        report::note(format!(
            "Java may refuse a literal of over {most} bytes as too large; load a binary file instead"
        ));
    }
    out.write_all(open.as_bytes())?;
    if is_short {
        out.write_all(&run(bytes, syntax))?;
    } else {
        let (start, end) = match syntax {
            Syntax::Python => ("\n    b\"", "\""),
            Syntax::Go => ("\n\t", ","),
            _ => ("\n    ", ","),
        };
        for line in bytes.chunks(BYTES_PER_LINE) {
            out.write_all(&[start.as_bytes(), &run(line, syntax), end.as_bytes()].concat())?;
        }
        writeln!(out)?;
    }
    writeln!(out, "{close}")
}

/// The bytes in a row, with nothing around them.
fn run(bytes: &[u8], syntax: Syntax) -> Vec<u8> {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    let mut text = Vec::with_capacity(6 * bytes.len());
    for &byte in bytes {
        let (separator, prefix) = match syntax {
            Syntax::Hex => ("", ""),
            Syntax::Python => ("", "\\x"),
            // Java's bytes are signed.
            Syntax::Java if byte > 0x7F => (", ", "(byte) 0x"),
            _ => (", ", "0x"),
        };
        if !text.is_empty() {
            text.extend(separator.bytes());
        }
        text.extend(
            prefix
                .bytes()
                .chain([byte >> 4, byte & 15].map(|digit| DIGITS[usize::from(digit)])),
        );
    }
    text
}
