//! The text format: what is read, in which encodings, and what printing refuses to lose.

use tfproto::{DynamicMessage, ErrorKind, TextOptions};

use super::{decode, hex, line, parse, ty};

#[test]
fn parsed_text_encodes_as_protoc_does() {
    for (name, text, bytes) in [
        (
            "NodeDef",
            "op: 'x' input: [] name: 'a' device: ''",
            "0A0161 120178",
        ),
        (
            "NodeDef",
            "attr: [{key: 'b'}, <value {} key: 'a'>]",
            "2A05 0A0162 1200 2A05 0A0161 1200",
        ),
        (
            "TensorProto",
            "int_val: 1 dtype: 0x1 int_val: [2, - 3]",
            "0801 3A0C 01 02 FDFFFFFFFFFFFFFFFF01",
        ),
        (
            "TensorProto",
            "float_val: [-nan, 1.e2f, 3.4028235677973366e38, 3.4028236e38]",
            "2A10 0000C0FF 0000C842 FFFF7F7F 0000807F",
        ),
        (
            "Legacy",
            "Detail { a: 1 } row { b: 2 } [ sample . note ]: 'x'",
            "43 0801 44 4B 0D02000000 4C A206 0178",
        ),
        (
            "Legacy",
            "bag { [sample.Item.item] { label: 'x' } }",
            "720A 0B 10E807 1A030A0178 0C",
        ),
        (
            "Modern",
            "any { [a.b/sample.Modern] { packed: 1 explicit: 2 } }",
            "4A1A 0A11 612E622F73616D706C652E4D6F6465726E 1205 0802 1A0101",
        ),
    ] {
        assert_eq!(
            parse(name, text).encode_to_vec().unwrap(),
            hex(bytes),
            "{text}"
        );
    }
}

#[test]
fn what_cpp_refuses_is_refused() {
    for text in [
        "float_val: 1e",
        "float_val: 0.5.",
        "float_val: 01.5",
        "int_val: 08",
        "int_val: 1f",
        "uint32_val: -0",
        "bool_val: 2",
        "dtype: 'DT_FLOAT'",
        "dtype 1",
        "int_val [1]",
        "int_val: 1;;",
        "int_val: [1 2]",
        "string_val: 'a\0'",
        "tensor_shape {} tensor_shape {}",
        "}",
    ] {
        assert!(
            ty("TensorProto")
                .parse_text(text)
                .is_err_and(|error| error.line() == Some(1)),
            "{text}"
        );
    }
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(unit).collect::<Vec<_>>()
    };
    let forms = |clean: &str| {
        let marked = format!("\u{FEFF}{clean}");
        [
            marked.clone().into_bytes(),
            clean.replace('\n', "\r\n").into_bytes(),
            clean.replace('\n', "\r").into_bytes(),
            utf16(&marked.replace('\n', "\r\n"), u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
            utf16(clean, u16::to_le_bytes),
            marked
                .chars()
                .flat_map(|c| u32::from(c).to_le_bytes())
                .collect(),
        ]
    };
    let expected = decode("NodeDef", "0A06 C3A9F09F9880 120178");
    for text in forms("# a comment\nname: 'é😀'\nop: 'x'\n") {
        assert_eq!(ty("NodeDef").parse_text(text).unwrap(), expected);
    }
    for json in forms("{\n\"name\": \"é😀\",\n\"op\": \"x\"}\n") {
        assert_eq!(ty("NodeDef").parse_json(json).unwrap(), expected);
    }
    let error = ty("NodeDef").parse_text(b"name: 'caf\xE9'").unwrap_err();
    assert_eq!(error.hint(), Some("save the file as UTF-8"));
    assert_eq!(
        ty("NodeDef")
            .parse_text(b"\xFF\xFEa\0\0\xD8b\0")
            .unwrap_err()
            .offset(),
        Some(4)
    );
}

fn written(message: &DynamicMessage, options: TextOptions) -> tfproto::Result<String> {
    let mut text = Vec::new();
    message
        .write_text(&mut text, options)
        .map(|()| String::from_utf8(text).unwrap())
}

#[test]
fn an_unknown_group_is_only_printed_when_asked_for() {
    let graph = decode("GraphDef", "0A00 0A04 7B 0801 7C");
    let error = written(&graph, TextOptions::new()).unwrap_err();
    assert!(
        error.kind() == ErrorKind::DataLoss && error.message().contains("group 15 in node[1]"),
        "{error}"
    );
    assert_eq!(
        written(&graph, TextOptions::new().lossy(true)).unwrap(),
        "node {\n}\nnode {\n  15 {\n    1: 1\n  }\n}\n"
    );
}

#[test]
fn unknown_bytes_that_would_not_read_back_as_a_message_stay_a_string() {
    let version = decode("VersionDef", "7A03 088100");
    assert_eq!(
        written(&version, TextOptions::new()).unwrap(),
        "15: \"\\010\\201\\000\"\n"
    );
    assert_eq!(
        written(&version, TextOptions::new().lossy(true)).unwrap(),
        "15 {\n  1: 1\n}\n"
    );
}

#[test]
fn numbered_fields_become_known_to_a_type_that_has_them() {
    assert_eq!(
        line(&parse("GraphDef", "4 { 1: 27 } 99: 0x00000001")),
        "versions { producer: 27 } 99: 0x00000001"
    );
}

#[test]
fn a_reserved_name_is_skipped_with_a_warning() {
    let text = "attributes: [{ a: -inf [x.y] <> b: ['c' 'd'] }]\nregistered_name: 'r'";
    let (object, warnings) = ty("SavedObject").parse_text_with_warnings(text).unwrap();
    assert_eq!(line(&object), "registered_name: \"r\"");
    assert_eq!(
        warnings
            .iter()
            .map(|warning| (warning.kind(), warning.line()))
            .collect::<Vec<_>>(),
        [(ErrorKind::DataLoss, Some(1))]
    );
}

#[test]
fn an_error_names_the_element_and_the_key() {
    let error = ty("GraphDef")
        .parse_text("node {}\nnode { attr { key: 'a b' value { list { i: [1, x] } } } }")
        .unwrap_err();
    assert_eq!(
        (error.path(), error.line(), error.column()),
        (Some("node[1].attr[\"a b\"].list.i[1]"), Some(2), Some(48))
    );
}
