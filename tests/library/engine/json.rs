//! The ProtoJSON mapping beyond the conformance suite: options, losses, and other serde formats.

use serde::de::DeserializeSeed;
use tfproto::{ErrorKind, JsonOptions};

use super::{decode, line, parse, ty};

#[test]
fn well_known_types_have_their_own_forms() {
    let text = r#"any { [t/google.protobuf.Duration] { seconds: -1 nanos: -500000000 } } time { seconds: 951782400 nanos: 1000 }
        mask { paths: ["a_b", "c.d_e"] } json { list_value { values { null_value: 0 } values { struct_value {} } } } wrapped {}"#;
    let json = concat!(
        r#"{"any":{"@type":"t/google.protobuf.Duration","value":"-1.500s"},"time":"2000-02-29T00:00:00.000001Z","#,
        r#""mask":"aB,c.dE","json":[null,{}],"wrapped":"0"}"#
    );
    assert_eq!(parse("Modern", text).to_json().unwrap(), json);
    assert_eq!(
        ty("Modern").parse_json(json).unwrap(),
        parse("Modern", text)
    );
}

#[test]
fn options_change_names_defaults_enums_and_layout() {
    let options = parse("AutoParallelOptions", "num_replicas: 2");
    assert_eq!(options.to_json().unwrap(), r#"{"numReplicas":2}"#);
    let all = JsonOptions::new()
        .proto_names(true)
        .write_defaults(true)
        .pretty(true);
    assert_eq!(
        options.to_json_with(all).unwrap(),
        "{\n  \"enable\": false,\n  \"num_replicas\": 2\n}"
    );
    let attr = parse("AttrValue", "list { type: DT_INT32 shape {} }");
    assert_eq!(
        attr.to_json_with(JsonOptions::new().enums_as_numbers(true))
            .unwrap(),
        r#"{"list":{"type":[3],"shape":[{}]}}"#
    );

    let unknown = r#"{"x": [{"y": 1}], "type": ["DT_NEW", "DT_INT32"]}"#;
    assert_eq!(
        ty("AttrValue.ListValue")
            .parse_json(unknown)
            .unwrap_err()
            .kind(),
        ErrorKind::UnknownName
    );
    let read = ty("AttrValue.ListValue")
        .parse_json_with(unknown, JsonOptions::new().ignore_unknown(true))
        .unwrap();
    assert_eq!(line(&read), "type: DT_INT32");
}

#[test]
fn what_json_cannot_hold_is_listed_unless_loss_is_allowed() {
    // unchecked: "\377" delimited { 99: 1 } any { type_url: "t/Gone" }
    let message = decode("Modern", "3201FF 3B 980601 3C 4A08 0A06742F476F6E65");
    let error = message.to_json().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::DataLoss);
    for loss in [
        "not UTF-8 in unchecked",
        "unknown field 99 in delimited",
        "`t/Gone`, whose type the schema lacks, in any",
    ] {
        assert!(error.message().contains(loss), "{error}");
    }
    let lossy = message
        .to_json_with(JsonOptions::new().lossy(true))
        .unwrap();
    assert_eq!(
        lossy,
        "{\"unchecked\":\"\u{FFFD}\",\"delimited\":{},\"any\":{}}"
    );
}

#[test]
fn integers_are_read_exactly_or_not_at_all() {
    let read = |number: &str| {
        ty("AttrValue")
            .parse_json(format!(r#"{{"i": {number}}}"#))
            .ok()
            .map(|attr| line(&attr))
    };
    assert_eq!(read("9007199254740993").unwrap(), "i: 9007199254740993");
    assert_eq!(
        read("\"900719925474099.30e1\"").unwrap(),
        "i: 9007199254740993"
    );
    assert_eq!(
        read("-9223372036854775808").unwrap(),
        "i: -9223372036854775808"
    );
    for refused in [
        "-9223372036854775809",
        "9223372036854775808",
        "1.5",
        "\"1e-1\"",
        "\"+1\"",
        "\" 1\"",
        "\"1e999999999999\"",
        "true",
    ] {
        assert_eq!(read(refused), None, "{refused}");
    }
}

#[test]
fn a_float_survives_being_read_as_a_double() {
    // Its shortest spelling, 7.038531e-26, would not.
    let tensor = decode("TensorProto", "2A08 FD43AE15 00000080");
    assert_eq!(
        tensor.to_json().unwrap(),
        r#"{"floatVal":[7.03853069e-26,-0.0]}"#
    );
    assert_eq!(
        ty("TensorProto")
            .parse_json(tensor.to_json().unwrap())
            .unwrap(),
        tensor
    );
}

#[test]
fn messages_go_through_cbor_and_json_values() {
    let ty = ty("MetaGraphDef");
    let graph = ty
        .decode(crate::support::fixture("control_flow_v1.meta.pb"))
        .unwrap();
    assert_eq!(
        (&ty)
            .deserialize(serde_json::to_value(&graph).unwrap())
            .unwrap(),
        graph
    );

    // ciborium takes no seed, so the seed goes into a type.
    struct Graph(tfproto::DynamicMessage);
    impl<'de> serde::Deserialize<'de> for Graph {
        fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            super::ty("MetaGraphDef")
                .deserialize(deserializer)
                .map(Self)
        }
    }
    let mut cbor = Vec::new();
    ciborium::into_writer(&graph, &mut cbor).unwrap();
    assert_eq!(
        ciborium::from_reader::<Graph, _>(&cbor[..]).unwrap().0,
        graph
    );
}

#[test]
fn serde_errors_carry_the_path() {
    let error = ty("GraphDef")
        .deserialize(serde_json::json!({"node": [{}, {"nmae": "x"}]}))
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "tensorflow.NodeDef has no field `nmae`, inside node[1]; did you mean `name`?"
    );
}
