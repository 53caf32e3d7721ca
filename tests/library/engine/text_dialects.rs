//! Text as TensorFlow reads it where that is not as C++ protobuf does, and what is warned of.

use tfproto::{DynamicMessage, Error, ErrorKind, Value};

use super::{parse, ty};

fn read(name: &str, text: &str) -> (DynamicMessage, Vec<Error>) {
    ty(name).parse_text_with_warnings(text).unwrap()
}

fn refusal(name: &str, text: &str) -> Error {
    ty(name).parse_text(text).unwrap_err()
}

fn places(warnings: &[Error]) -> Vec<(usize, usize)> {
    let place = |warning: &Error| (warning.line().unwrap(), warning.column().unwrap());
    warnings.iter().map(place).collect()
}

/// The quoted forms are what TensorFlow's `PBTxtFromMultiline` makes.
#[test]
fn an_api_def_has_multiline_strings() {
    for (multiline, quoted) in [
        ("summary: <<END\na\nb\nEND\n", r"summary: 'a\nb'"),
        ("summary:<<END\n\na\n\nEND", r"summary: '\na\n'"),
        ("summary: <<END\nEND\n", ""),
        (
            "summary: <<X1\n END\n\\n \"{#\nX1\n",
            r#"summary: ' END\n\\n "{#'"#,
        ),
        (
            "summary: <<END\na: <<B\n END\nEND # c\n",
            r"summary: 'a: <<B\n END'",
        ),
        (
            "summary: <<END\na\nEND 'b' description: 'c'",
            "summary: 'ab' description: 'c'",
        ),
        (
            "attr { default_value { s: <<END\né\nEND}}",
            "attr { default_value { s: 'é' } }",
        ),
    ] {
        let (message, warnings) = read("ApiDef", multiline);
        assert_eq!(message, parse("ApiDef", quoted), "{multiline}");
        assert!(warnings.is_empty(), "{multiline}");
        assert_eq!(
            parse("ApiDefs", &format!("op {{\n{multiline}\n}}")),
            parse("ApiDefs", &format!("op {{ {quoted} }}"))
        );
    }
}

#[test]
fn a_multiline_string_is_the_same_with_any_line_ends() {
    let clean = "graph_op_name: 'A'\nsummary: <<END\na\n\nb\nEND\n";
    let mixed = clean.replacen('\n', "\r\n", 3);
    for text in [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        mixed,
    ] {
        let (message, warnings) = read("ApiDef", &text);
        assert_eq!(message, parse("ApiDef", clean), "{text:?}");
        assert_eq!(warnings.len(), 1, "{text:?}");
    }
}

#[test]
fn a_fault_in_or_after_a_multiline_string_has_its_line() {
    for (text, line) in [
        ("summary: <<END\na\nb\nEND\nsumary: 'x'", 5),
        ("\nsummary: <<END\na\n  END\n", 2),
        ("\nsummary: <<END", 2),
        ("summary: 'a' description: <<END\nb\nEND", 1),
    ] {
        assert_eq!(refusal("ApiDef", text).line(), Some(line), "{text}");
    }
}

#[test]
fn other_types_stay_as_strict_as_cpp() {
    for text in [
        "name: <<END\na\nEND\n",
        "name: 'a' name: 'b'",
        r"name: 'C:\models'",
    ] {
        assert_eq!(refusal("OpDef", text).line(), Some(1), "{text}");
    }
    refusal("ApiDef", "summary: 'a' summary: 'b'");
    refusal("CheckpointState", "model_checkpoint_path: <<END\na\nEND\n");
}

/// The bytes are those that Python serializes after `text_format.Merge`.
#[test]
fn in_a_checkpoint_state_the_last_value_counts() {
    let path = |value: &str| format!("model_checkpoint_path: '{value}'\n");
    let time = |value: &str| format!("last_preserved_timestamp: {value}\n");
    let all = "all_model_checkpoint_paths: 'x'\n".to_owned();
    for (lines, bytes, line) in [
        (vec![path("a"), path("b")], &b"\x0a\x01b"[..], 2),
        (vec![path("a"), all, path("b")], b"\x0a\x01b\x12\x01x", 3),
        (vec![path("a"), path("")], b"", 2),
        (vec![time("1"), time("0"), path("a")], b"\x0a\x01a", 2),
    ] {
        let (state, warnings) = read("CheckpointState", &lines.concat());
        assert_eq!(state.encode_to_vec().unwrap(), bytes, "{lines:?}");
        assert_eq!(places(&warnings), [(line, 1)]);
    }
}

/// The values and the refusals are those of Python's `text_format.Merge`.
#[test]
fn in_a_checkpoint_state_an_unknown_escape_stays() {
    for (spelt, value, warning_count) in [
        (r"C:\models\ssd.ckpt", r"C:\models\ssd.ckpt", 1),
        (r"C:\models\train\8", "C:\\models\train\\8", 1),
        (r"a\?\X41", r"a\?\X41", 1),
        (r"C:\\m\101\x4", "C:\\mA\x04", 0),
    ] {
        let text = format!("model_checkpoint_path: \"{spelt}\"");
        let (state, warnings) = read("CheckpointState", &text);
        assert_eq!(state.get(1).unwrap(), Value::String(value));
        assert_eq!(warnings.len(), warning_count, "{spelt}");
    }
    for spelt in [r"C:\Users", r"C:\xyz", r"C:\New", r"C:\models\"] {
        let error = refusal(
            "CheckpointState",
            &format!("model_checkpoint_path: \"{spelt}\""),
        );
        assert_eq!(error.kind(), ErrorKind::Syntax, "{spelt}");
    }
}

#[test]
fn a_comment_ends_at_a_lone_carriage_return() {
    let expected = parse("NodeDef", "name: 'a' op: 'B'");
    // There is a warning just where C++ would skip a field.
    for (text, warning_count) in [
        ("# c\rname: 'a'\rop: 'B'\r", 1),
        ("# c\rname: 'a'\r# d\rop: 'B'\n", 1),
        ("name: 'a'\n# c\r # d\r\top: 'B'\n", 1),
        ("name: 'a'\rop: 'B'\r# c\r# d\r", 0),
        ("# c\r\nname: 'a' # d\r\r\nop: 'B' # e\r # f\n", 0),
    ] {
        let (node, warnings) = read("NodeDef", text);
        assert_eq!(node, expected, "{text:?}");
        assert_eq!(warnings.len(), warning_count, "{text:?}");
        assert!(
            warnings
                .iter()
                .all(|warning| warning.kind() != ErrorKind::DataLoss)
        );
    }
    let error = refusal("NodeDef", "name: 'a'\n# one\rxyz\n");
    assert!(error.hint().unwrap().contains("carriage return"), "{error}");
}

#[test]
fn a_stray_quote_gets_a_hint() {
    let is_blamed = |text: &str| {
        let error = refusal("NodeDef", text);
        error
            .hint()
            .is_some_and(|hint| hint.contains("a quote ended the string early"))
    };
    for text in [
        r#"name: "run"C:/runs/m-1""#,
        r#"name: "say "hi" there""#,
        r#"name: "my "op" x""#,
        r#"name: "5" disk""#,
        r#"name: "a"=b""#,
        r#"name: ""a""#,
        r#"name: "a"""#,
        "op: 'A'\nname: 'it's'",
        r#"input: ["a", "b"c"]"#,
    ] {
        assert!(is_blamed(text), "{text}");
    }
    for text in [
        r#"name: "a" op "b""#,
        r#"name:"a"opp:"b""#,
        r#"name: "a" op: "b"#,
        r#"name: "a" "b"#,
        r#"nmae: "a"b""#,
        r#"name: 'a' opp: 1 # it's"#,
        r#"name: "it's \"" opp: 'b'"#,
    ] {
        assert!(!is_blamed(text), "{text}");
    }
}

#[test]
fn a_float_that_overflows_in_an_edit_is_warned_of() {
    for (name, field, value, count) in [
        ("AttrValue", "f", "1e39", 1),
        (
            "AttrValue",
            "f",
            "-340282366920938463463374607431768211456",
            1,
        ),
        ("AttrValue", "f", "3.4028235e38", 0),
        ("AttrValue", "f", "-inf", 0),
        ("AttrValue", "s", "1e39", 0),
        (
            "AttrValue",
            "tensor",
            "{ float_val: [1e39, 1] double_val: [1e39, 1e309] }",
            2,
        ),
        (
            "Event",
            "graph_def",
            "{ node { attr { key: 'a' value { f: 1e39 } } } }",
            1,
        ),
    ] {
        let warnings = ty(name).field(field).unwrap().value_warnings(value);
        assert_eq!(warnings.len(), count, "{value}");
    }
    // In a file it is infinity without a word, as in C++.
    assert!(read("AttrValue", "f: 1e39").1.is_empty());
}
