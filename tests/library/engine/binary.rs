//! The binary format where TensorFlow's own schemas do not reach, and its errors. Expected texts
//! are protoc's.

use tfproto::{ErrorKind, Value};

use super::{decode, hex, line, ty};

#[test]
fn irregular_input_means_what_it_does_in_cpp() {
    for (input, text, canonical) in [
        // Out of order, and a singular field twice.
        ("1003 0801 0802", "plain: 2 zigzag: -2", "0802 1003"),
        // Groups merge as messages do.
        (
            "43 0801 44 43 1200 44",
            "Detail { a: 1 inner { } }",
            "43 0801 1200 44",
        ),
        // Another member in between starts a oneof's message afresh, inside a merged message too.
        (
            "6204 62020801 6207 520161 62021001",
            "child { child { zigzag: -1 } }",
            "6204 62021001",
        ),
        // A closed enum's unknown number leaves a packed list, and takes its map entry with it.
        (
            "3203 010902",
            "colours: RED colours: GREEN 6: 9",
            "3202 0102 3009",
        ),
        (
            "3A04 08011009 3A04 08021001",
            "palette { key: 2 value: LIGHT } 7 { 1: 1 2: 9 }",
            "3A04 08021001 3A04 08011009",
        ),
        (
            "3A04 10091001",
            "palette { key: 0 value: LIGHT }",
            "3A04 08001001",
        ),
        (
            "8A0101 01 880104 8A0101 05",
            "deltas: -1 deltas: 2 deltas: -3",
            "8A0103 010405",
        ),
        (
            "F8FFFFFF0F 01 A206 0178",
            "[sample.note]: \"x\" far: 1",
            "A206 0178 F8FFFFFF0F 01",
        ),
        // An item of a message set may give its message before its number.
        (
            "720A 0B 1A030A0178 10E807 0C",
            "bag { [sample.Item] { label: \"x\" } }",
            "720A 0B 10E807 1A030A0178 0C",
        ),
    ] {
        let message = decode("Legacy", input);
        assert_eq!(line(&message), text);
        assert_eq!(
            message.encode_canonical().unwrap(),
            hex(canonical),
            "{text}"
        );
        assert_eq!(message.encode_to_vec().unwrap(), hex(input));
    }
}

#[test]
fn edition_features_hold_per_field() {
    let message = decode(
        "Modern",
        "0800 1000 1801 1802 22020102 3201FF 3B 0801 3C 4003",
    );
    assert_eq!(
        message.encode_canonical().unwrap(),
        hex("0800 1A020102 2001 2002 3201FF 3B 0801 3C 4003")
    );
    assert_eq!(message.get("unchecked").unwrap(), Value::Bytes(b"\xFF"));
    assert_eq!(message.get("size").unwrap().to_string(), "SMALL");
    assert_eq!(
        message
            .unknown_fields()
            .map(|unknown| unknown.number())
            .collect::<Vec<_>>(),
        [8]
    );
    assert_eq!(
        ty("Modern").decode(hex("2A01FF")).unwrap_err().kind(),
        ErrorKind::Malformed
    );
    assert_eq!(
        ty("Strict")
            .new_message()
            .check_required()
            .unwrap_err()
            .kind(),
        ErrorKind::MissingRequired
    );
}

#[test]
fn a_varint_is_cut_to_its_kind_from_the_first_value_that_does_not_fit() {
    for (name, input, canonical) in [
        // An int32, whose sign is extended.
        ("ConfigProto", "10 ffffffff07", "10 ffffffff07"),
        ("ConfigProto", "10 8080808008", "10 80808080f8ffffffff01"),
        // A bool, which is left out if it is false.
        ("ConfigProto", "3800", ""),
        ("ConfigProto", "3801", "3801"),
        ("ConfigProto", "3802", "3801"),
        // An int64 with all bits set.
        (
            "ConfigProto",
            "58 ffffffffffffffffff01",
            "58 ffffffffffffffffff01",
        ),
        // A uint32.
        ("NodeExecStats", "50 ffffffff0f", "50 ffffffff0f"),
        ("NodeExecStats", "50 8080808010", ""),
    ] {
        let ty = tfproto::Schema::latest().message(name).unwrap();
        let encoded = ty.decode(hex(input)).unwrap().encode_canonical().unwrap();
        assert_eq!(encoded, hex(canonical), "{input}");
    }
}

#[test]
fn an_enum_number_without_a_name_is_found_at_any_depth() {
    for (list, is_unnamed) in [
        ("type: [DT_FLOAT, 999]", true),
        ("tensor { dtype: 999 }", true),
        ("type: DT_FLOAT i: 999", false),
    ] {
        let graph = super::parse(
            "GraphDef",
            &format!("node {{}} node {{ attr {{ key: 'a' value {{ list {{ {list} }} }} }} }}"),
        );
        assert_eq!(
            graph.as_view().has_unnamed_enum_values(),
            is_unnamed,
            "{list}"
        );
    }
}

#[test]
fn unset_fields_read_as_their_defaults() {
    let empty = ty("Legacy").new_message();
    let defaults = ["plain", "data", "text", "colour", "child", "wide"]
        .map(|name| empty.get(name).unwrap().to_string());
    assert_eq!(
        defaults,
        ["-7", r#""a\000\377""#, "\"hi\"", "RED", "{}", "[]"]
    );
}

#[test]
fn missing_required_fields_are_listed_by_path() {
    let error = decode("Legacy", "6A06 1202 0801 1200")
        .check_required()
        .unwrap_err();
    assert_eq!(
        error.message(),
        "required fields are not set: needy.id, needy.more[1].id"
    );
    decode("Legacy", "6A02 0800").check_required().unwrap();
}

#[test]
fn errors_have_a_path_and_an_offset() {
    for (name, input, kind, path, offset) in [
        (
            "GraphDef",
            "0A00 0A04 1A0261FF",
            ErrorKind::Malformed,
            "node[1].input[0]",
            7,
        ),
        (
            "GraphDef",
            "0A09 2A07 0A0154 1202 0F00",
            ErrorKind::Malformed,
            "node[0].attr[T]",
            9,
        ),
        (
            "GraphDef",
            "0A03 0A0561 2200 2200",
            ErrorKind::Malformed,
            "node[0].name",
            2,
        ),
        (
            "GraphDef",
            "2201 08 1801",
            ErrorKind::Malformed,
            "versions.producer",
            2,
        ),
        (
            "GraphDef",
            "0AFFFFFFFF07 0A01",
            ErrorKind::Truncated,
            "node[0].name",
            8,
        ),
        (
            "TensorProto",
            "3A0B FFFFFFFFFFFFFFFFFFFF01",
            ErrorKind::Malformed,
            "int_val",
            0,
        ),
        (
            "Legacy",
            "43 1202 0880 44",
            ErrorKind::Malformed,
            "detail.inner.plain",
            3,
        ),
    ] {
        let error = ty(name).decode(hex(input)).unwrap_err();
        assert_eq!(
            (error.kind(), error.path(), error.offset()),
            (kind, Some(path), Some(offset)),
            "{error}"
        );
    }
}

#[test]
fn every_prefix_of_a_real_file_is_whole_or_truncated() {
    let bytes = crate::support::fixture("config.pb");
    for length in 0..bytes.len() {
        if let Err(error) = ty("ConfigProto").decode_slice(&bytes[..length]) {
            assert_eq!(
                (error.kind(), error.offset()),
                (ErrorKind::Truncated, Some(length as u64)),
                "{error}"
            );
        }
    }
}

#[test]
fn bytes_are_not_copied_until_a_message_is_detached() {
    let input = tfproto::Bytes::from(hex("4207 2205 0102030405"));
    let attr = ty("AttrValue").decode(input.clone()).unwrap();
    let tensor = attr
        .get("tensor")
        .unwrap()
        .as_message()
        .unwrap()
        .to_message();
    let shares_input = |tensor: &tfproto::DynamicMessage| {
        input.as_ptr_range().contains(
            &tensor
                .get("tensor_content")
                .unwrap()
                .as_bytes()
                .unwrap()
                .as_ptr(),
        )
    };
    assert!(shares_input(&tensor) && !shares_input(&tensor.detach()));
    assert_eq!(tensor.detach(), tensor);
}

#[test]
fn long_packed_lists_index_like_they_iterate() {
    let numbers: Vec<i64> = (0..500)
        .map(|index| (index - 250) * index * index)
        .collect();
    let mut built = ty("Int64List").new_message();
    built
        .list_mut("value")
        .unwrap()
        .extend(numbers.iter().copied())
        .unwrap();
    let decoded = built.detach();
    let list = decoded.get("value").unwrap().as_list().unwrap();
    assert_eq!(
        (0..=500)
            .map_while(|index| list.get(index)?.as_i64())
            .collect::<Vec<_>>(),
        numbers
    );
    assert!(
        list.iter()
            .rev()
            .map(|value| value.as_i64().unwrap())
            .eq(numbers.into_iter().rev())
    );
}

#[test]
fn the_last_of_a_repeated_key_counts_in_short_and_long_maps() {
    for keys in [3, 100] {
        let entry = |key: u8, value: u8| [0x0A, 5, 0x0A, 1, key, 0x10, value];
        let bytes: Vec<u8> = (0..keys)
            .map(|key| entry(key, 1))
            .chain([entry(1, 2)])
            .flatten()
            .collect();
        let config = ty("ConfigProto").decode(bytes).unwrap();
        let map = config.get("device_count").unwrap().as_map().unwrap();
        assert_eq!(
            (map.len(), map.get("\x01")),
            (keys.into(), Some(Value::I32(2)))
        );
        assert_eq!(
            map.iter()
                .filter_map(|(_, value)| value.as_u64())
                .sum::<u64>(),
            u64::from(keys) + 1
        );
    }
}

#[test]
fn a_dropped_message_frees_its_input_and_leaves_no_trace_in_the_next() {
    // Out of order, with an unknown field, so that its arena has all that one can have.
    let input = tfproto::Bytes::from(super::hex("1201 62 0a01 61 f801 01"));
    let ty = super::ty("NodeDef");
    for is_edited in [false, true] {
        let mut first = ty.decode(input.clone()).unwrap();
        if is_edited {
            first.set("device", "d").unwrap();
        }
        let clone = first.clone();
        drop(first);
        let second = super::decode("NodeDef", "0a01 78");
        assert_eq!(clone.get("name").unwrap().as_str(), Some("a"));
        drop((second, clone));
        assert!(input.is_unique());

        let next = super::decode("NodeDef", "1201 79");
        assert_eq!(next.to_json().unwrap(), r#"{"op":"y"}"#);
    }
}
