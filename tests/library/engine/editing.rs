//! Edits: which bytes they leave alone, which values they take, and what a refused one leaves.

use tfproto::{DynamicMessage, ErrorKind, Result, Schema};

use super::{decode, hex, line, parse, ty};

#[test]
fn an_edit_changes_only_its_own_bytes() {
    type Edit = fn(&mut DynamicMessage) -> Result<()>;
    let cases: [(&str, &str, Edit, &str); 17] = [
        // Fields out of order, an overlong varint and an unknown field all stay.
        (
            "NodeDef",
            "120178 F8078100 0A0161",
            |node| node.set("name", "bc"),
            "120178 F8078100 0A026263",
        ),
        (
            "NodeDef",
            "0A0161 220164",
            |node| node.set("op", "x"),
            "0A0161 120178 220164",
        ),
        (
            "NodeDef",
            "0A0161 120178 0A0162",
            |node| node.clear_field("name"),
            "120178",
        ),
        // So do an element's overlong length, and what stands between the elements.
        (
            "GraphDef",
            "0A8000 1801 0A00 0A8000",
            |graph| graph.set_path("node[1].op", "x"),
            "0A8000 1801 0A03120178 0A8000",
        ),
        (
            "GraphDef",
            "0A03120178 1801 0A8000",
            |graph| graph.list_mut("node")?.remove(0),
            "1801 0A8000",
        ),
        // Only the lengths on the way to an edit are written anew.
        (
            "GraphDef",
            "0A8000 0A8D00 2A8A00 0A0154 128400 12026162 0A8000",
            |graph| graph.set_path("node[1].attr[T].s", "c"),
            "0A8000 0A0A 2A08 0A0154 1203 120163 0A8000",
        ),
        // One irregular message does not disturb its neighbours, nor they it.
        (
            "GraphDef",
            "0A030A0161 0A060A01620A0163 0A030A0164",
            |graph| graph.set_path("node[2].name", "e"),
            "0A030A0161 0A060A01620A0163 0A030A0165",
        ),
        (
            "GraphDef",
            "0A030A0161 0A060A01620A0163 0A030A0164",
            |graph| graph.set_path("node[1].name", "e"),
            "0A030A0161 0A030A0165 0A030A0164",
        ),
        // An edited copy of another element brings its own bytes.
        (
            "GraphDef",
            "0A030A0161 0A060A0162120178",
            |graph| {
                let mut copy = graph.select("node[1]")?[0]
                    .value()
                    .as_message()
                    .unwrap()
                    .to_message();
                copy.set("name", "c")?;
                graph.list_mut("node")?.set(0, copy)
            },
            "0A060A0163120178 0A060A0162120178",
        ),
        // A map keeps its order, and an entry its missing key.
        (
            "ConfigProto",
            "0A050A01621001 0A021002",
            |config| config.map_mut("device_count")?.insert("", 0),
            "0A050A01621001 0A021000",
        ),
        (
            "ConfigProto",
            "0A050A01611001 0A050A01611002",
            |config| {
                config
                    .map_mut("device_count")
                    .map(|mut map| assert!(!map.remove("absent")))
            },
            "0A050A01611001 0A050A01611002",
        ),
        (
            "VersionDef",
            "1801 1802",
            |version| version.list_mut("bad_consumers")?.push(3),
            "1801 1802 1803",
        ),
        // Clearing a oneof must not bring back the member that it had replaced.
        ("AttrValue", "1801 2801", |attr| attr.clear_field("b"), ""),
        (
            "AttrValue",
            "1801 2801",
            |attr| attr.clear_field("i"),
            "1801 2801",
        ),
        // A number that a closed enum refuses is an unknown field, whatever happens to the known ones.
        (
            "Legacy",
            "3203 010902",
            |legacy| legacy.list_mut("colours")?.remove(0),
            "3009 320102",
        ),
        (
            "Legacy",
            "2801 2809 F00701",
            |legacy| Ok(()).map(|()| legacy.as_mut().clear_unknown_fields()),
            "2801",
        ),
        (
            "GraphDef",
            "2202 0801 1801 2202 1002",
            |graph| graph.message_mut("versions")?.set(1, 5),
            "1801 2204 0805 1002",
        ),
    ];
    for (name, before, edit, after) in cases {
        let mut message = decode(name, before);
        edit(&mut message).unwrap();
        assert_eq!(
            message.encode_to_vec().unwrap(),
            hex(after),
            "from {before}"
        );
        assert_eq!(message, decode(name, after));
    }
}

#[test]
fn the_lengths_around_an_edit_take_the_width_that_they_need() {
    let nested = |length: usize| {
        let wrap = |content: Vec<u8>, number| {
            let mut out = Vec::new();
            prost::encoding::bytes::encode(number, &content, &mut out);
            out
        };
        // library { function { node_def { name } } } version: 1
        [
            [1, 3, 1, 2].into_iter().fold(vec![b'x'; length], wrap),
            hex("1801"),
        ]
        .concat()
    };
    let lengths = || [1].into_iter().chain(118..130).chain(16_370..16_386);
    for (old, new) in lengths().flat_map(|old| lengths().map(move |new| (old, new))) {
        let mut graph = ty("GraphDef").decode(nested(old)).unwrap();
        graph
            .set_path("library.function[0].node_def[0].name", &"x".repeat(new))
            .unwrap();
        assert!(
            graph.encode_to_vec().unwrap() == nested(new),
            "from {old} to {new}"
        );
    }
}

#[test]
fn lists_and_maps_are_cleared_and_filled_again() {
    let mut node = parse(
        "NodeDef",
        "input: ['a', 'b'] attr { key: 'N' value { i: 2 } }",
    );
    let mut inputs = node.list_mut("input").unwrap();
    assert_eq!((inputs.len(), inputs.is_empty()), (2, false));
    inputs.clear();
    assert!(inputs.is_empty());
    inputs.push("c").unwrap();
    let mut attrs = node.map_mut("attr").unwrap();
    assert_eq!((attrs.len(), attrs.is_empty()), (1, false));
    attrs.clear();
    assert!(attrs.is_empty());
    attrs.message_mut("N").unwrap();
    assert_eq!(
        node.encode_to_vec().unwrap(),
        hex("1A0163 2A05 0A014E 1200")
    );
}

#[test]
fn a_value_of_another_type_is_taken_only_if_nothing_is_lost() {
    let mut legacy = ty("Legacy").new_message();
    legacy.set("far", 5).unwrap();
    legacy.set("colour", "GREEN").unwrap();
    legacy.set("data", "é").unwrap();
    legacy.set("text", b"\xE9").unwrap();
    legacy.map_mut("flags").unwrap().insert(true, 0.1).unwrap();
    let expected =
        r#"data: "\303\251" text: "\351" colour: GREEN flags { key: true value: 0.1 } far: 5"#;
    assert_eq!(line(&legacy), expected);

    let refusals = [
        legacy.set("far", -1),
        legacy.set("plain", 1_i64 << 31),
        legacy.set("plain", 1.0),
        legacy.set("colour", 3),
        legacy.set("colour", "BLUE"),
        legacy.set("wide", 1),
        legacy.set("child", ty("Needy").new_message()),
        legacy.set(ty("Needy").field("id").unwrap(), 1),
        legacy.message_mut("plain").map(drop),
        legacy.map_mut("flags").unwrap().insert(true, 1e39),
        legacy.map_mut("flags").unwrap().insert(false, 16_777_217),
        legacy.list_mut("colours").unwrap().extend([1, 2, 3]),
        legacy.list_mut("wide").unwrap().remove(0),
        ty("NodeDef").new_message().set("name", b"\xE9"),
    ];
    assert_eq!(refusals.iter().position(Result::is_ok), None);
    assert_eq!(line(&legacy), expected);
}

#[test]
fn a_zero_overwrites_when_bytes_are_merged_but_not_when_a_message_is() {
    let mut version = parse("VersionDef", "producer: 5");
    version.merge(&decode("VersionDef", "0800")).unwrap();
    assert_eq!(line(&version), "producer: 5");
    version.merge_from_bytes(hex("0800")).unwrap();
    assert_eq!(line(&version), "");
}

#[test]
fn merged_bytes_that_switch_a_oneof_and_back_clear_our_member() {
    // shape { dim { size: 2 } }, then i: 1 and shape { dim { size: 3 } }; also one level down.
    for (name, ours, theirs) in [
        ("AttrValue", "3A0412020802", "1801 3A0412020803"),
        (
            "tensorflow.OpDef.AttrDef",
            "0A0161 1A06 3A0412020802",
            "1A02 1801 1A06 3A0412020803",
        ),
    ] {
        let mut merged = decode(name, ours);
        merged.merge_from_bytes(hex(theirs)).unwrap();
        assert!(
            line(&merged).contains("shape { dim { size: 3 } }"),
            "{merged}"
        );
        assert_eq!(merged, decode(name, &format!("{ours} {theirs}")));
    }
}

#[test]
fn a_value_of_another_enum_is_not_taken_by_its_number() {
    let rewriter = parse("RewriterConfig", "constant_folding: 19");
    let mut attr = ty("AttrValue").new_message();
    assert_eq!(
        attr.set("type", rewriter.get("constant_folding").unwrap())
            .unwrap_err()
            .kind(),
        ErrorKind::InvalidValue
    );
    let old = Schema::tensorflow("1.15")
        .unwrap()
        .message("AttrValue")
        .unwrap()
        .parse_text("type: 24")
        .unwrap();
    attr.set("type", old.get("type").unwrap()).unwrap();
    assert_eq!(line(&attr), "type: DT_FLOAT8_E5M2");
}

#[test]
fn an_iterator_skips_to_any_element() {
    let tensor = parse(
        "TensorProto",
        "float_val: [0, 1, 2, 3] int_val: [0, 1, 2, 3] string_val: ['0', '1', '2', '3']",
    );
    for (_, list) in tensor.fields() {
        let mut elements = list.as_list().unwrap().iter();
        assert_eq!(
            [elements.nth(1), elements.next()].map(|it| it.unwrap().to_string().replace('"', "")),
            ["1", "2"]
        );
        assert!(elements.nth(usize::MAX).is_none() && elements.next().is_none());
    }
}

#[test]
fn a_message_of_another_release_is_converted_by_name_or_refused() {
    let flags = |release: &str| {
        Schema::tensorflow(release)
            .unwrap()
            .message("toco.TocoFlags")
            .unwrap()
    };
    // INT8 has another number from 2.5 on.
    let old = flags("2.4").parse_text("inference_type: INT8").unwrap();
    let mut new = flags("2.5").new_message();
    new.merge(&old).unwrap();
    assert_eq!((line(&new), &new), ("inference_type: INT8".into(), &old));
    assert_ne!(new.encode_to_vec().unwrap(), old.encode_to_vec().unwrap());

    let mut graph = Schema::tensorflow("1.15")
        .unwrap()
        .message("GraphDef")
        .unwrap()
        .new_message();
    let error = graph
        .merge(&parse(
            "GraphDef",
            "version: 1 node { experimental_type {} }",
        ))
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.path()),
        (ErrorKind::DataLoss, Some("node[0].experimental_type"))
    );
    assert_eq!(line(&graph), "");
}

#[test]
fn equality_is_by_content() {
    let tensor = |digits| decode("TensorProto", digits);
    assert_eq!(tensor("3A020102 1800"), tensor("3801 388200"));
    assert_eq!(tensor("2A04 0000C07F"), tensor("2D 0000C07F"));
    assert_ne!(tensor("2A04 0000C07F"), tensor("2A04 0100C07F"));
    assert_ne!(tensor("2A04 00000000"), tensor("2A04 00000080"));
    assert_ne!(tensor("F80701"), tensor("F80702"));
    assert_ne!(tensor("1200"), tensor(""));
}

#[test]
fn schemas_and_messages_cross_threads() {
    fn is_shareable<T: Send + Sync + Clone + 'static>(value: T) -> T {
        std::thread::spawn(move || value).join().unwrap()
    }
    assert_eq!(is_shareable(Schema::latest()), Schema::latest());
    assert_eq!(
        line(&is_shareable(parse("NodeDef", "op: 'x'"))),
        "op: \"x\""
    );
}
