//! The walk over graphs, and the op definitions.

use tfproto::graph::{Graph, Node, OpDefs};
use tfproto::{DynamicMessage, ErrorKind, Schema};

fn parse(type_name: &str, text: &str) -> DynamicMessage {
    let ty = Schema::latest().message(type_name).unwrap();
    ty.parse_text(text).unwrap()
}

const GRAPH: &str = r#"
    node { name: "w" op: "Const" attr { key: "value" value { tensor { float_val: 1 } } } }
    node { name: "empty" op: "Const" }
    node { name: "y" op: "f" input: ["w:0", "^empty"] }
    library { function {
      signature { name: "f" }
      node_def { name: "b" op: "HostConst" attr { key: "value" value { tensor {} } } }
    } }"#;

#[test]
fn a_walk_goes_through_function_bodies() {
    let message = parse("GraphDef", GRAPH);
    let graph = Graph::all_in(&message).unwrap()[0];

    let names: Vec<_> = graph.nodes().map(Node::qualified_name).collect();
    assert_eq!(names, ["w", "empty", "y", "b@f"]);
    let constants: Vec<_> = graph.constants().map(|(node, _)| node.name()).collect();
    assert_eq!(constants, ["w", "b"]);
    let call = graph.own_nodes().last().unwrap();
    assert_eq!(Vec::from_iter(call.inputs()), ["w:0", "^empty"]);
}

#[test]
fn graphs_are_found_in_each_type_that_holds_them() {
    let count = |type_name, text: &str| Some(Graph::all_in(&parse(type_name, text))?.len());
    assert_eq!(count("MetaGraphDef", ""), Some(1));
    assert_eq!(count("SavedModel", "meta_graphs: [{}, {}]"), Some(2));
    assert_eq!(count("RunMetadata", "partition_graphs {}"), Some(1));
    assert_eq!(count("RunMetadata", ""), Some(0));
    assert_eq!(count("ConfigProto", ""), None);
}

#[test]
fn op_definitions_are_those_of_the_release_and_those_added() {
    let old = OpDefs::of(&Schema::tensorflow("1.15").unwrap());
    assert!(old.get("MatMul").is_some());
    assert!(old.get("BatchMatMulV3").is_none());

    let count = old.iter().count();
    let custom = parse("OpList", r#"op { name: "MatMul" } op { name: "ZeroOut" }"#);
    let extended = old.with_op_list(&custom).unwrap();
    assert_eq!(extended.iter().count(), count + 1);
    assert!(!extended.get("MatMul").unwrap().has("input_arg").unwrap());

    let error = extended.with_op_list(&parse("OpDef", "")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidValue);
}
