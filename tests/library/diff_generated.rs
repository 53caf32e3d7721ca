//! Generated names are summed up, and no real change passes for one.

use tfproto::diff::{DiffOptions, DifferenceKind};

use crate::support::parse;

/// The differences that are left when generated names are ignored.
fn real_changes(ty: &str, old: &str, new: &str) -> Vec<String> {
    let options = DiffOptions::new().ignore_generated_names(true);
    let differences = options.messages(&parse(ty, old), &parse(ty, new)).unwrap();
    differences.iter().map(|it| format!("{it:?}")).collect()
}

/// A graph with a node for each call, and a function of one op for each definition.
fn graph(calls: &[&str], definitions: &[(&str, &str)]) -> String {
    let mut text = String::new();
    for (number, callee) in calls.iter().enumerate() {
        text += &format!(
            "node {{ name: 'call{number}' op: 'PartitionedCall'
                attr {{ key: 'f' value {{ func {{ name: '{callee}' }} }} }} }}"
        );
    }
    text += "library {";
    for (name, op) in definitions {
        text += &format!(
            "function {{ signature {{ name: '{name}' }} node_def {{ name: 'y' op: '{op}' }} }}"
        );
    }
    text + "}"
}

#[test]
fn functions_of_one_stem_are_paired_whatever_their_numbers_and_order() {
    let old = graph(&["f_1", "f_2"], &[("f_1", "Relu"), ("f_2", "Tanh")]);
    // `f_2` is on both sides, and is not the same function.
    let new = graph(&["f_2", "f_3"], &[("f_3", "Tanh"), ("f_2", "Relu")]);
    assert_eq!(real_changes("GraphDef", &old, &new), [""; 0]);

    let (old, new) = (parse("GraphDef", old), parse("GraphDef", new));
    let differences = tfproto::diff::messages(&old, &new).unwrap();
    assert_eq!(differences.len(), 1);
    assert_eq!(differences[0].kind(), DifferenceKind::GeneratedNames);
    assert_eq!(
        differences[0].description(),
        "2 function names, the order of the functions"
    );
}

/// Two calls of two functions compute the same if and only if each call leads to the same op. The
/// name `f_2` may be left without a definition.
#[test]
fn no_choice_of_names_hides_a_change_or_invents_one() {
    let mut graphs = Vec::new();
    for names in [
        ["f_1", "f_2"],
        ["f_2", "f_1"],
        ["f_2", "f_3"],
        ["f_4", "f_3"],
    ] {
        for ops in [["Relu", "Tanh"], ["Relu", "Relu"], ["Tanh", "Elu"]] {
            let definitions = [(names[0], ops[0]), (names[1], ops[1])];
            let op_of = |callee| definitions.iter().find(|it| it.0 == callee).map(|it| it.1);
            for calls in [names, [names[1], names[0]], [names[0], "f_2"]] {
                let is_whole = calls[0] != calls[1] && calls.map(op_of)[1].is_some();
                graphs.push((graph(&calls, &definitions), calls.map(op_of), is_whole));
            }
        }
    }
    for (old, old_ops, old_is_whole) in &graphs {
        for (new, new_ops, new_is_whole) in &graphs {
            let changes = real_changes("GraphDef", old, new);
            if old_ops != new_ops {
                assert!(!changes.is_empty(), "{old}\n{new}");
            } else if *old_is_whole && *new_is_whole {
                assert_eq!(changes, [""; 0], "{old}\n{new}");
            }
        }
    }
}

#[test]
fn a_function_with_another_stem_is_another_function() {
    let old = graph(&["block1_7"], &[("block1_7", "Relu")]);
    let new = graph(&["block2_9"], &[("block2_9", "Relu")]);
    assert_eq!(real_changes("GraphDef", &old, &new).len(), 3);
}

#[test]
fn arguments_are_paired_by_position() {
    let function = |first: u32, second: u32, operands: [u32; 2]| {
        format!(
            "function {{
                signature {{ name: 'f' input_arg {{ name: 'w_{first}' }} input_arg {{ name: 'w_{second}' }} }}
                node_def {{ name: 'y' op: 'Sub' input: ['w_{}', 'w_{}'] }}
            }}",
            operands[0], operands[1]
        )
    };
    let changes = |new: String| real_changes("FunctionDefLibrary", &function(1, 2, [1, 2]), &new);
    assert_eq!(changes(function(2, 3, [2, 3])), [""; 0]);
    assert_eq!(changes(function(2, 3, [3, 2])).len(), 1);
    assert_eq!(changes(function(2, 1, [1, 2])).len(), 1);
}

#[test]
fn tables_may_be_renumbered_but_not_joined() {
    let changes = |op: &str, old: [&str; 2], new: [&str; 2]| {
        let nodes = |shared_names: [&str; 2]| {
            let node = |(number, shared_name)| {
                format!(
                    "node {{ name: 'n{number}' op: '{op}'
                        attr {{ key: 'shared_name' value {{ s: '{shared_name}' }} }} }}"
                )
            };
            String::from_iter(shared_names.into_iter().enumerate().map(node))
        };
        real_changes("GraphDef", &nodes(old), &nodes(new)).len()
    };
    let uuid = "t_0f8fad5b-d9cb-469f-a165-70867728950e";
    let other_uuid = "t_7c9e6679-7425-40de-944b-e07fc1f90ae7";
    assert_eq!(changes("HashTableV2", ["1", uuid], ["7", other_uuid]), 0);
    assert_eq!(changes("HashTableV2", ["t_1", "t_2"], ["t_2", "t_2"]), 1);
    assert_eq!(changes("HashTableV2", ["t_1", "t_1"], ["t_2", "t_1"]), 1);
    assert_eq!(changes("VarHandleOp", ["v_1", "v_2"], ["v_3", "v_4"]), 2);
}

#[test]
fn only_the_list_that_keras_makes_of_a_set_may_be_in_any_order() {
    let changes = |list: &str, [first, second]: [u32; 2]| {
        let objects = |first, second| {
            format!(
                "nodes {{ children {{ node_id: 1 local_name: '{list}' }} }}
                 nodes {{ children {{ node_id: {first} local_name: '0' }}
                          children {{ node_id: {second} local_name: '1' }} }}"
            )
        };
        real_changes("SavedObjectGraph", &objects(2, 3), &objects(first, second)).len()
    };
    assert_eq!(changes("_all_variables", [3, 2]), 0);
    assert_eq!(changes("_all_variables", [2, 4]), 1);
    assert_eq!(changes("layers", [3, 2]), 2);
}
