//! The audit: on models that `scripts/make_audit_models.py` had TensorFlow write, on edits of them
//! that hide a path where a saver or a table has its own, and on small graphs.

use tfproto::DynamicMessage;
use tfproto::graph::{Audit, Finding, FindingKind};

use crate::support::{fixtures, parse, test_data};

fn audit_of(fixture: &str) -> Audit {
    Audit::of_input(tfproto::open(fixtures().join(fixture)).unwrap()).unwrap()
}

fn model(name: &str) -> DynamicMessage {
    let input = tfproto::open(fixtures().join("audit").join(name));
    input.unwrap().into_message().unwrap()
}

/// The model with `to` wherever its text has `from`.
fn edited(name: &str, from: &str, to: &str) -> Audit {
    let text = model(name).to_text();
    assert!(text.contains(from), "{from}");
    Audit::of(&parse("SavedModel", text.replace(from, to))).unwrap()
}

fn findings_in(graph: &str) -> Vec<Finding> {
    Audit::of(&parse("GraphDef", graph)).unwrap().findings
}

fn ops(findings: &[Finding]) -> Vec<&str> {
    let mut ops: Vec<_> = findings.iter().map(|it| it.op.as_str()).collect();
    ops.sort_unstable();
    ops
}

fn find<'a>(audit: &'a Audit, op: &str) -> &'a Finding {
    audit.findings.iter().find(|it| it.op == op).unwrap()
}

fn constant(name: &str, text: &str) -> String {
    format!(
        r#"node {{ name: "{name}" op: "Const" attr {{ key: "value" value {{
             tensor {{ dtype: DT_STRING string_val: "{text}" }} }} }} }}"#
    )
}

#[test]
fn savers_and_tables_from_assets_are_no_findings() {
    for name in ["audit/lookup", "audit/tf1_lookup"] {
        let audit = audit_of(name);
        assert_eq!(ops(&audit.findings), [""; 0], "{name}");
        assert!(audit.saver_nodes >= 3, "{name}");
        assert_eq!(audit.asset_nodes, 1, "{name}");
    }
}

#[test]
fn paths_and_signatures_are_followed_through_functions_branches_and_loops() {
    let audit = audit_of("audit/outside");
    let expected: [(_, _, &[&str]); 5] = [
        ("ReadFile", "read", &["data/notes.txt"]),
        ("WriteFile", "write", &["logs/<?>/seen.txt"]),
        ("PrintV2", "log", &["file://logs/words.txt"]),
        ("EagerPyFunc", "log", &[]),
        ("SaveV2", "save", &["copy"]),
    ];
    assert_eq!(audit.findings.len(), expected.len());
    let model = model("outside");
    for (op, signature, targets) in expected {
        let finding = find(&audit, op);
        assert_eq!(finding.signatures, [signature], "{op}");
        assert_eq!(finding.targets, targets, "{op}");
        assert!(!finding.runs_on_load, "{op}");
        let selected = model.select(&format!("{}.op", finding.path)).unwrap();
        assert_eq!(selected[0].value().as_str(), Some(op));
    }
}

#[test]
fn a_table_from_another_file_and_a_save_in_a_signature_are_findings() {
    let audit = audit_of("audit/tf1_outside");
    let table = "InitializeTableFromTextFileV2";
    assert_eq!(
        ops(&audit.findings),
        [table, "MergeV2Checkpoints", "SaveV2"]
    );
    assert_eq!(find(&audit, table).targets, ["words.txt"]);
    assert!(find(&audit, table).runs_on_load);
    assert_eq!(find(&audit, "SaveV2").signatures, ["serving_default"]);
}

#[test]
fn a_saver_that_leaves_its_checkpoint_is_a_finding() {
    for name in ["lookup", "tf1_lookup"] {
        let audit = edited(name, "\"_temp/part\"", "\"/../../../part\"");
        assert_eq!(ops(&audit.findings), ["MergeV2Checkpoints", "SaveV2"]);
        let targets = &find(&audit, "SaveV2").targets;
        let is_shown = |it: &String| it.starts_with("<checkpoint>/../../../part");
        assert!(targets.iter().any(is_shown), "{targets:?}");
    }
}

#[test]
fn a_save_that_is_declared_as_the_restore_is_a_finding() {
    let restore = r#"restore_op_name: "save/restore_all""#;
    let audit = edited("tf1_lookup", restore, r#"restore_op_name: "save/Identity""#);
    assert!(find(&audit, "SaveV2").runs_on_load);
}

#[test]
fn an_asset_outside_the_folder_is_a_finding() {
    for name in ["lookup", "tf1_lookup"] {
        // These are as long as the name, which TensorFlow 1 keeps inside a serialized message.
        for (asset, target) in [
            ("../../key", "assets/../../key"),
            ("/srv/keys", "/srv/keys"),
        ] {
            let audit = edited(name, "words.txt", asset);
            assert_eq!(ops(&audit.findings), ["InitializeTableFromTextFileV2"]);
            assert_eq!(audit.findings[0].targets[0], target);
            assert_eq!(audit.warnings.len(), 1);
        }
    }
}

#[cfg(unix)]
#[test]
fn an_asset_that_is_a_link_out_of_the_folder_is_a_finding() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("model");
    std::fs::create_dir_all(folder.join("assets")).unwrap();
    let bytes = model("lookup").encode_to_vec().unwrap();
    std::fs::write(folder.join("saved_model.pb"), bytes).unwrap();
    std::fs::write(root.path().join("key"), "one").unwrap();
    std::os::unix::fs::symlink("../../key", folder.join("assets/words.txt")).unwrap();

    let audit = Audit::of_input(tfproto::open(folder).unwrap()).unwrap();
    assert!(audit.findings[0].targets[0].ends_with("/key"));
}

#[test]
fn ops_are_findings_only_with_a_target_that_is_outside() {
    let graph = constant("nothing", "")
        + &constant("folder", "cache")
        + &constant("host", "example.com:80")
        + r#"node { name: "a" op: "CacheDataset" input: ["x", "nothing"] }
             node { name: "b" op: "CacheDataset" input: ["x", "folder"] }
             node { name: "c" op: "PrintV2" input: "x" }
             node { name: "d" op: "Rpc" input: ["host", "x", "x"] }
             node { name: "e" op: "Mystery" }
             node { name: "f" op: "helper" }
             library { function { signature { name: "helper" } } }"#;
    let findings = findings_in(&graph);
    let found: Vec<_> = findings
        .iter()
        .map(|it| (it.node.as_str(), it.kind, it.targets.join(",")))
        .collect();
    let expected = [
        ("b", FindingKind::WritesFiles, "cache".to_owned()),
        ("d", FindingKind::Network, "example.com:80".to_owned()),
        ("e", FindingKind::CustomOp, String::new()),
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_function_hides_nothing_by_its_name_its_attrs_or_by_not_being_called() {
    let findings = findings_in(
        r#"node { name: "a" op: "WriteFile" }
           library { function {
             signature { name: "WriteFile" }
             node_def { name: "b" op: "PrintV2"
                        attr { key: "output_stream" value { placeholder: "stream" } } }
           } }"#,
    );
    assert_eq!(ops(&findings), ["PrintV2", "WriteFile"]);
    assert!(findings.iter().all(|it| it.has_unknown_target));
    assert_eq!(findings[1].path, "library.function[0].node_def[0]");
}

#[test]
fn long_chains_cycles_and_paths_that_double_come_to_an_end() {
    let chain = |op: &str, length: usize, first: String| {
        let mut graph = first;
        for index in 0..length {
            let next = index + 1;
            graph += &format!(
                r#"node {{ name: "n{next}" op: "{op}" input: ["n{index}", "n{index}"] }}"#
            );
        }
        graph += &format!(r#"node {{ name: "read" op: "ReadFile" input: "n{length}" }}"#);
        findings_in(&graph).remove(0)
    };
    assert_eq!(chain("Merge", 20_000, constant("n0", "a")).targets, ["a"]);
    assert!(chain("Add", 200, constant("n0", "a")).has_unknown_target);
    let ring = r#"node { name: "n0" op: "Identity" input: "n3" }"#;
    assert!(chain("Merge", 3, ring.to_owned()).has_unknown_target);
}

#[test]
fn lambda_layers_are_found_once_wherever_keras_keeps_them() {
    let lambda = |name| format!(r#"{{"class_name": "Lambda", "config": {{"name": "{name}"}}}}"#);
    let operator = |function| {
        format!(
            r#"{{"class_name": "TFOpLambda", "name": "op", "config": {{"function": "{function}"}}}}"#
        )
    };
    let layers = [lambda("own"), lambda("nested"), operator("math.add")].join(",");
    let whole = format!(r#"{{"class_name": "Functional", "limit": NaN, "layers": [{layers}]}}"#);
    let nodes = [whole, lambda("own"), operator("io.write_file")];
    let nodes = nodes.map(|json| format!("nodes {{ metadata: '{json}' }}"));

    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("saved_model.pb", model("lookup")),
        ("keras_metadata.pb", parse("SavedMetadata", nodes.concat())),
    ];
    for (name, message) in files {
        std::fs::write(folder.path().join(name), message.encode_to_vec().unwrap()).unwrap();
    }
    let audit = Audit::of_input(tfproto::open(folder.path()).unwrap()).unwrap();
    let layers: Vec<_> = audit.findings.iter().map(|it| &it.node).collect();
    assert_eq!(layers, ["own", "op", "nested"]);
    assert_eq!(audit.findings[0].path, "nodes[1].metadata");
    assert_eq!(audit.findings[0].file.as_deref(), Some("keras_metadata.pb"));

    let object = format!(
        "nodes {{ user_object {{ metadata: '{}' }} }}",
        lambda("old")
    );
    let old = parse("MetaGraphDef", format!("object_graph_def {{ {object} }}"));
    let findings = Audit::of(&old).unwrap().findings;
    assert_eq!(findings[0].kind, FindingKind::KerasLambda);
}

#[test]
#[ignore = "needs TFPROTO_TEST_DATA"]
fn ordinary_models_have_no_findings() {
    let mut count = 0;
    for folder in ["corpus", "public"] {
        let manifest = std::fs::read_to_string(test_data(folder).join("manifest.tsv")).unwrap();
        for row in manifest.lines() {
            let cells: Vec<_> = row.split('\t').collect();
            if !matches!(
                cells[1],
                "tensorflow.SavedModel" | "tensorflow.MetaGraphDef"
            ) {
                continue;
            }
            let input = tfproto::open(test_data(folder).join(cells[0])).unwrap();
            let mut findings = Audit::of_input(input).unwrap().findings;
            findings.retain(|it| !matches!(it.kind, FindingKind::CustomOp));
            assert_eq!(ops(&findings), [""; 0], "{}", cells[0]);
            count += 1;
        }
    }
    assert!(count > 20);
}
