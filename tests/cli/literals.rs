//! Messages as hex and as byte literals, and back.

use std::process::Command;

use crate::support::{fixtures, run_with, success, tfproto};

const FORMATS: [&str; 6] = ["hex", "c", "rust", "go", "java", "python"];

/// `gpu_options { allow_growth: true }`, as TensorFlow serializes it.
const ALLOW_GROWTH: &[u8] = b"\x32\x02\x20\x01";

fn convert(arguments: &str) -> Command {
    tfproto(
        ["convert", "-", "--type", "ConfigProto"]
            .into_iter()
            .chain(arguments.split_whitespace()),
    )
}

#[test]
fn short_and_long_literals_are_ready_to_paste() {
    let long = "gpu_options { per_process_gpu_memory_fraction: 0.5 allow_growth: true visible_device_list: '0,1' }";
    for format in FORMATS {
        assert_run!(
            format!("literal_{format}"),
            convert(&format!("--to {format}")).pass_stdin(long)
        );
    }
    let short = FORMATS.map(|format| {
        success(run_with(
            &mut convert(&format!("--to {format}")),
            ALLOW_GROWTH,
        ))
    });
    let expected = r#"32022001
{0x32, 0x02, 0x20, 0x01}
&[0x32, 0x02, 0x20, 0x01]
[]byte{0x32, 0x02, 0x20, 0x01}
new byte[] {0x32, 0x02, 0x20, 0x01}
b"\x32\x02\x20\x01"
"#;
    assert_eq!(String::from_utf8(short.concat()).unwrap(), expected);
}

#[test]
fn every_literal_reads_back() {
    for message in [
        &[],
        ALLOW_GROWTH,
        &std::fs::read(fixtures().join("config.pb")).unwrap(),
    ] {
        for format in FORMATS {
            let literal = success(run_with(&mut convert(&format!("--to {format}")), message));
            assert_eq!(
                success(run_with(&mut convert("--from hex --to binary"), &literal)),
                message,
                "{format}"
            );
        }
    }
}

#[test]
fn literals_are_read_as_people_paste_them() {
    for literal in [
        "32 02\r\n20 01\r\n",
        "32:02:20:01",
        "0x32, 0x2, 0x20, 0x1",
        r"\x32\x02\x20\x01",
        "uint8_t config[4] = {0x32, 0x2, /* allow_growth */ 0x20, 0x1}; // 0x99",
        "unsigned char config_pb[] = {\n  0x32, 0x02, 0x20, 0x01\n};\nunsigned int config_pb_len = 4;\n",
        "const CONFIG: [u8; 4] = [0x32u8, 2, 32, 1];",
        "config := []byte(\"2\\002 \\001\")",
        "['0x32', '0x2', '0x20', '0x1']",
        r"b'2\x02 \x01'",
        "config = bytes([50, 2, 32, 1])",
    ] {
        for from in ["--from hex", ""] {
            let read = run_with(
                &mut convert(&format!("{from} --to binary")),
                literal.as_bytes(),
            );
            assert_eq!(success(read), ALLOW_GROWTH, "{literal}");
        }
    }
    assert_eq!(
        success(run_with(
            &mut convert("--from hex --to binary"),
            b"new byte[] {16, -128, 1}"
        )),
        [16, 128, 1]
    );
}

#[test]
fn a_faulty_literal_is_refused_with_its_place() {
    for (name, literal) in [
        ("odd", "3202\n200"),
        ("no_digit", "32 02 2g 01"),
        ("no_byte", "{0x32, 0x102}"),
        ("open_list", "{0x32, 0x02"),
        ("two_lists", "{0x32, 0x02} {0x20, 0x01}"),
    ] {
        assert_run!(
            format!("literal_fault_{name}"),
            convert("--from hex").pass_stdin(literal)
        );
    }
}
