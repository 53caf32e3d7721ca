//! Subgraphs. `scripts/try_subgraphs.py` has TensorFlow import and run such cuts.

use tfproto::graph::{Graph, Subgraph};
use tfproto::{DynamicMessage, ErrorKind};

use crate::support::{fixtures, parse};

const FLOAT: &str = r#"attr { key: "T" value { type: DT_FLOAT } }"#;
const X: &str =
    r#"node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }"#;

fn cut(graph: &DynamicMessage, outputs: &[&str], inputs: &[&str]) -> tfproto::Result<Subgraph> {
    Subgraph::cut(Graph::main_of(graph)?, outputs, inputs)
}

/// Each node as `name = Op(inputs)`.
fn nodes(subgraph: &Subgraph) -> Vec<String> {
    let nodes = Graph::main_of(subgraph.def()).unwrap().own_nodes();
    let written = nodes.map(|node| {
        let inputs = Vec::from_iter(node.inputs()).join(", ");
        format!("{} = {}({inputs})", node.name(), node.op())
    });
    written.collect()
}

fn branching() -> DynamicMessage {
    let text = format!(
        r#"{X}
        node {{ name: "a" op: "Relu" input: "x" {FLOAT} }}
        node {{ name: "u" op: "Unique" input: "a" {FLOAT} }}
        node {{ name: "first" op: "NoOp" }}
        node {{ name: "b" op: "Neg" input: ["a", "^first", "^a"] {FLOAT}
                attr {{ key: "_class" value {{ list {{ s: "loc:@u" }} }} }} }}
        node {{ name: "g" op: "Gather" input: ["u", "u:1"]
                attr {{ key: "Tparams" value {{ type: DT_FLOAT }} }}
                attr {{ key: "Tindices" value {{ type: DT_INT32 }} }} }}
        versions {{ producer: 27 }}"#
    );
    parse("GraphDef", text)
}

#[test]
fn a_cut_keeps_control_inputs_and_versions_and_drops_lost_colocations() {
    let expected = format!(
        r#"node {{ name: "a" op: "Placeholder" attr {{ key: "dtype" value {{ type: DT_FLOAT }} }} }}
        node {{ name: "first" op: "NoOp" }}
        node {{ name: "b" op: "Neg" input: ["a", "^first", "^a"] {FLOAT} }}
        versions {{ producer: 27 }}"#
    );
    let subgraph = cut(&branching(), &["b"], &["a"]).unwrap();
    assert_eq!(*subgraph.def(), parse("GraphDef", expected));
    assert!(subgraph.warnings().is_empty());
}

#[test]
fn one_of_several_outputs_gets_a_placeholder_of_its_own_type() {
    let subgraph = cut(&branching(), &["g"], &["u:1", "a", "b"]).unwrap();
    let expected = [
        "a = Placeholder()",
        "u = Unique(a)",
        "u_1 = Placeholder()",
        "g = Gather(u, u_1)",
    ];
    assert_eq!(nodes(&subgraph), expected);
    let dtype = subgraph.def().select("node[2].attr[dtype].type").unwrap();
    assert_eq!(dtype[0].value().as_enum().unwrap().name(), Some("DT_INT32"));

    let warnings: Vec<_> = subgraph.warnings().iter().map(|it| it.message()).collect();
    let expected = [
        "no output needs the input b:0, so it is left out",
        "the placeholder for u:1 is called u_1",
    ];
    assert_eq!(warnings, expected);
}

#[test]
fn only_the_functions_that_are_needed_stay() {
    let graph = parse(
        "GraphDef",
        r#"node { name: "call" op: "outer" }
           node { name: "other" op: "unused" }
           library {
             function { signature { name: "unused" } }
             function { signature { name: "inner" } }
             function { signature { name: "slope" } }
             function { signature { name: "outer" } node_def { name: "n" op: "NoOp"
               attr { key: "_branches" value { list { func { name: "inner" } } } } } }
             gradient { function_name: "unused" gradient_func: "slope" }
             gradient { function_name: "inner" gradient_func: "slope" }
           }"#,
    );
    let subgraph = cut(&graph, &["call"], &[]).unwrap();
    let functions = Graph::main_of(subgraph.def()).unwrap().functions();
    let names: Vec<_> = functions.map(|function| function.name()).collect();
    assert_eq!(names, ["inner", "slope", "outer"]);
    assert_eq!(
        subgraph.def().select("library.gradient[*]").unwrap().len(),
        1
    );
}

#[test]
fn a_loop_of_tensorflow_1_stays_whole_and_cannot_be_fed_inside() {
    let input = tfproto::open(fixtures().join("tf1.15/graph.pb")).unwrap();
    let graph = input.into_message().unwrap();
    let kept = nodes(&cut(&graph, &["loop/Exit_1"], &[]).unwrap());
    assert!(kept.iter().any(|node| node.contains("= NextIteration(")));

    let error = cut(&graph, &["loop/Exit_1"], &["loop/Identity"]).unwrap_err();
    assert!(error.message().contains("cannot be fed"), "{error}");
}

#[test]
fn a_name_that_is_no_tensor_is_an_error() {
    let error = |outputs: &[&str], inputs: &[&str]| cut(&branching(), outputs, inputs).unwrap_err();
    assert_eq!(error(&["frist"], &[]).suggestion(), Some("first"));
    assert_eq!(error(&["u:2"], &[]).kind(), ErrorKind::NoMatch);
    assert!(
        error(&["b"], &["first"])
            .message()
            .contains("has no output")
    );
    assert!(error(&[], &[]).message().contains("needs an output"));
}

#[test]
fn a_cut_that_tensorflow_would_not_import_is_refused() {
    let text = format!(
        r#"{X}
        node {{ name: "v" op: "VariableV2" attr {{ key: "dtype" value {{ type: DT_FLOAT }} }} }}
        node {{ name: "set" op: "Assign" input: ["v", "x"] {FLOAT} }}"#
    );
    let error = cut(&parse("GraphDef", text), &["set"], &["v"]).unwrap_err();
    assert!(error.message().contains("needs float_ref"), "{error}");
}
