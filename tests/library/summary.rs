//! Summaries as data. The expected values follow from each message's text and the wire format.

use serde_json::{Value, json};
use tfproto::summary::{ContextKind, FeatureKind, GraphSummary, Summary};
use tfproto::{ErrorKind, Schema};

use crate::support::{fixture, parse};

fn summary(ty: &str, text: &str) -> Summary {
    Summary::of(&parse(ty, text)).unwrap()
}

fn decoded(ty: &str, bytes: &[u8]) -> Summary {
    let ty = Schema::latest().message(ty).unwrap();
    Summary::of(&ty.decode_slice(bytes).unwrap()).unwrap()
}

fn first_graph(summary: &Summary) -> &GraphSummary {
    &summary.model.as_ref().unwrap().graphs[0]
}

fn as_json(summary: &Summary) -> Value {
    serde_json::to_value(summary).unwrap()
}

fn constant(name: &str, tensor: &str) -> String {
    let value = format!("attr {{ key: 'value' value {{ tensor {{ {tensor} }} }} }}");
    format!("node {{ name: '{name}' op: 'Const' {value} }}")
}

#[test]
fn a_message_without_a_file_or_a_part_still_has_its_sizes() {
    let expected = json!({
        "type": "tensorflow.VersionDef",
        "format": null,
        "release": Schema::latest().release(),
        "files": [],
        "unknown_bytes": 0,
        "size_by_field": [{ "field": "producer", "count": 1, "bytes": 3, "fields": [] }],
    });
    assert_eq!(as_json(&summary("VersionDef", "producer: 300")), expected);
}

#[test]
fn unknown_fields_count_at_any_depth_and_groups_among_them() {
    // A node that holds a varint under the number 127, and then a group of that number.
    let bytes = [0x0A, 3, 0xF8, 0x07, 1, 0xFB, 0x07, 0x08, 1, 0xFC, 0x07];
    let summary = decoded("GraphDef", &bytes);
    assert_eq!(summary.unknown_bytes, 9);
    let fields = summary.sizes[0].fields.iter();
    let sizes: Vec<_> = fields
        .map(|size| (size.name.as_str(), size.bytes))
        .collect();
    assert_eq!(sizes, [("(unknown fields)", 6), ("node", 5)]);
}

#[test]
fn constants_are_ranked_and_an_invalid_one_is_a_warning() {
    let graph = [
        constant("small", "dtype: DT_INT32 int_val: 1"),
        constant("cut", "dtype: DT_FLOAT tensor_content: 'abc'"),
        constant(
            "large",
            "dtype: DT_DOUBLE tensor_shape { dim { size: 1000 } }",
        ),
        constant("handle", "dtype: DT_RESOURCE"),
    ];
    let summary = summary("GraphDef", &graph.join(" "));
    let constants = &first_graph(&summary).constants;
    assert_eq!((constants.count, constants.bytes), (4, 8004));
    assert_eq!(constants.largest[0].name, "large");

    let [warning] = &summary.warnings[..] else {
        panic!("{:?}", summary.warnings);
    };
    assert_eq!(warning.kind(), ErrorKind::InvalidValue);
}

#[test]
fn the_empty_shape_of_an_old_placeholder_is_unknown() {
    // TensorFlow's `versions.h` dates scalar placeholders from version 22.
    for (producer, shape) in [(21, None), (22, Some(&[][..]))] {
        let text = format!(
            "versions {{ producer: {producer} }}
             node {{ name: 'x' op: 'Placeholder' attr {{ key: 'shape' value {{ shape {{}} }} }} }}"
        );
        let summary = summary("GraphDef", &text);
        let input = &first_graph(&summary).likely_inputs[0];
        assert_eq!(input.tensor_type.shape().dims(), shape);
    }
}

#[test]
fn the_first_graph_of_a_model_wins_a_signature_name() {
    let meta_graph = |method: &str| {
        let signature = format!("signature_def {{ key: 's' value {{ method_name: '{method}' }} }}");
        format!("meta_graphs {{ {signature} graph_def {{ node {{ op: 'NoOp' }} }} }}")
    };
    let text = meta_graph("first") + &meta_graph("second");
    let model = summary("SavedModel", &text).model.unwrap();
    assert_eq!(model.signatures()["s"].method_name, "first");
    assert_eq!(model.ops()["NoOp"], 2);
}

#[test]
fn the_branches_inside_a_loop_are_listed_only_there() {
    // The graph has a cond, and a loop of two variables with another cond in its body.
    let summary = decoded("MetaGraphDef", &fixture("tf1.15/control_flow_v1.meta.pb"));
    let [if_true, if_false, in_loop] = &first_graph(&summary).control_flow[..] else {
        panic!("{summary:?}");
    };
    assert!(matches!(if_true.kind, ContextKind::Cond { branch: 1, .. }));
    assert!(matches!(if_false.kind, ContextKind::Cond { branch: 0, .. }));
    assert!(
        matches!(&in_loop.kind, ContextKind::While { loop_variables, .. } if loop_variables.len() == 2)
    );
    assert_eq!(in_loop.nested.len(), 2);
}

#[test]
fn a_damaged_context_is_a_warning_and_the_others_are_read() {
    let summary = summary(
        "MetaGraphDef",
        r"collection_def { key: 'cond_context' value { bytes_list { value: ['\n\5a', '\n\1b'] } } }",
    );
    assert_eq!(first_graph(&summary).control_flow[0].name, "b");
    assert_eq!(summary.warnings[0].kind(), ErrorKind::Truncated);
}

#[test]
fn settings_are_a_tree_for_people_and_paths_in_json() {
    let summary = summary(
        "ConfigProto",
        "device_filters: ['a', 'b'] gpu_options { allow_growth: true } graph_options {}",
    );
    let mut rows = Vec::new();
    for setting in summary.settings.as_ref().unwrap() {
        let value = setting.value.as_ref().map(ToString::to_string);
        rows.push(json!([setting.depth, setting.name, value]));
    }
    let expected = [
        json!([0, "device_filters", r#"["a", "b"]"#]),
        json!([0, "gpu_options", null]),
        json!([1, "allow_growth", "true"]),
        json!([0, "graph_options", "{}"]),
    ];
    assert_eq!(rows, expected);

    let expected = json!([
        { "path": "device_filters", "value": ["a", "b"], "default": null, "deprecated": false },
        { "path": "gpu_options.allow_growth", "value": true, "default": false, "deprecated": false },
        { "path": "graph_options", "value": {}, "default": null, "deprecated": false },
    ]);
    assert_eq!(as_json(&summary)["settings"], expected);
}

#[test]
fn the_steps_of_a_feature_list_are_one_record_and_may_conflict() {
    let summary = summary(
        "SequenceExample",
        "feature_lists { feature_list { key: 'x' value { feature [
           { float_list { value: [nan, 0.5] } }, { float_list { value: -1 } },
           { bytes_list { value: 'abc' } }, {} ] } } }",
    );
    let examples = summary.examples.unwrap();
    let usage = &examples.feature_lists["x"];
    assert_eq!(usage.steps, Some([4, 4]));

    let floats = &usage.kinds[&FeatureKind::Float];
    assert_eq!((floats.records, floats.nans), (1, 1));
    assert_eq!(floats.floats, Some([-1.0, 0.5]));
    assert_eq!(usage.kinds[&FeatureKind::Bytes].sizes, Some([3, 3]));
    assert_eq!(examples.conflicts().count(), 1);
}
