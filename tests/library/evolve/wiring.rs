//! Whether a graph hangs together.

use tfproto::evolve::{Finding, FindingKind, Report, Target, Verdict, new_wiring_faults};

use super::*;

fn check(message: &DynamicMessage) -> Report {
    Target::new(&Schema::latest()).check(message).unwrap()
}

fn rules(report: &Report) -> Vec<&str> {
    report.findings().iter().filter_map(Finding::rule).collect()
}

fn graph(text: &str) -> DynamicMessage {
    parse(&Schema::latest(), "GraphDef", text)
}

/// `scripts/try_wiring.py` confirms on TensorFlow which of these it refuses.
#[test]
fn each_rule_finds_its_fault_and_no_other() {
    let cases = String::from_utf8(support::fixture("wiring.txt")).unwrap();
    for case in cases.split("\n## ").skip(1) {
        let (heading, text) = case.split_once('\n').unwrap();
        let (rule, _) = heading.split_once(':').unwrap();
        let ty = if text.starts_with("graph_def") {
            "MetaGraphDef"
        } else {
            "GraphDef"
        };
        let message = parse(&Schema::latest(), ty, text);
        let report = check(&message);
        let found: Vec<_> = report.findings().iter().map(Finding::rule).collect();
        if rule == "valid" {
            assert_eq!(report.findings(), [], "{heading}");
        } else {
            assert_eq!(found, [Some(rule)], "{heading}: {report:?}");
            assert_eq!(report.verdict(), Verdict::Incompatible);
        }
    }
}

#[test]
fn a_finding_says_where_and_why() {
    let text = "meta_graphs { graph_def {
        node { name: 'count' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }
        node { name: 'out' op: 'AssignAdd' input: ['count', 'count']
               attr { key: 'T' value { type: DT_FLOAT } } } }
        collection_def { key: 'train_op' value { node_list { value: ['out', 'neg'] } } } }";
    let report = check(&parse(&Schema::latest(), "SavedModel", text));
    let lines: Vec<_> = report.findings().iter().map(Finding::to_string).collect();
    assert_eq!(
        lines,
        [
            "meta_graphs[0].graph_def.node[1].input[0]: \
             input 0 of AssignAdd needs float_ref and gets float from count",
            "meta_graphs[0].collection_def[train_op].node_list.value[1]: \
             the collection train_op names neg, which is no node"
        ]
    );
    assert_eq!(report.findings()[0].node(), Some("out"));
    assert_eq!(report.out_of_scope(), ["shapes", "kernels"]);
}

#[test]
fn the_runtime_may_use_names_that_start_with_an_underscore() {
    let node = "node { name: '_SOURCE' op: 'NoOp' }";
    let metadata = format!("partition_graphs {{ {node} }}");
    let report = check(&parse(&Schema::latest(), "RunMetadata", &metadata));
    assert_eq!(report.findings(), []);

    let fed = "node { name: '_arg_x' op: '_Arg' attr { key: 'index' value { i: 0 } }
                      attr { key: 'T' value { type: DT_FLOAT } } }";
    assert_eq!(check(&graph(&format!("{node} {fed}"))).findings(), []);
}

#[test]
fn a_custom_op_may_have_any_inputs_and_outputs() {
    let report = check(&graph(
        "node { name: 'a' op: 'Mine' }
         node { name: 'b' op: 'Mine' input: ['a:7', 'c'] }
         node { name: 'n' op: 'Neg' input: 'b:3' attr { key: 'T' value { type: DT_FLOAT } } }",
    ));
    assert_eq!(rules(&report), ["input_node"]);
}

#[test]
fn neither_a_long_chain_nor_a_huge_count_is_an_obstacle() {
    const LENGTH: usize = 50_000;
    let link = |index| {
        format!(
            "node {{ name: 'n{index}' op: 'NoOp' input: '^n{}' }}",
            (index + 1) % LENGTH
        )
    };
    let ring: String = (0..LENGTH).map(link).collect();
    let report = check(&graph(&ring));
    assert_eq!(rules(&report), ["cycle"]);
    assert!(
        report.findings()[0]
            .message()
            .ends_with("n5 and 49,994 more")
    );

    let report = check(&graph(
        "node { name: 'sum' op: 'AddN' attr { key: 'T' value { type: DT_FLOAT } }
                attr { key: 'N' value { i: 9223372036854775807 } } }",
    ));
    assert_eq!(rules(&report), ["input_count"]);
}

#[test]
fn a_migration_goes_on_past_wiring() {
    let broken = graph("node { name: 'a' op: 'NoOp' input: '^b' }");
    let (migrated, report) = Target::new(&Schema::latest()).migrate(&broken).unwrap();
    assert_eq!(migrated, broken);
    assert_eq!(report.findings()[0].kind(), FindingKind::Wiring);
}

#[test]
fn only_the_faults_that_an_edit_makes_are_new() {
    let before = graph(
        "node { name: 'a' op: 'NoOp' }
         node { name: 'b' op: 'NoOp' input: '^gone' }
         node { name: 'c' op: 'NoOp' input: '^a' }",
    );
    assert_eq!(new_wiring_faults(&before, &before).findings(), []);

    let mut after = before.clone();
    after.list_mut("node").unwrap().remove(0).unwrap();
    let report = new_wiring_faults(&before, &after);
    let paths: Vec<_> = report.findings().iter().map(Finding::path).collect();
    assert_eq!(paths, ["node[1].input[0]"]);
}

#[test]
#[ignore = "needs TFPROTO_TEST_DATA"]
fn damaged_graphs_get_the_verdict_of_tensorflow() {
    let folder = test_data("wiring");
    let ty = release("2.22").message("GraphDef").unwrap();
    let target = Target::new(ty.schema());
    let verdicts = fs::read_to_string(folder.join("verdicts.tsv")).unwrap();
    for row in verdicts.lines().skip(1) {
        let columns: Vec<_> = row.split('\t').collect();
        let graph = ty
            .decode(fs::read(folder.join(columns[0])).unwrap())
            .unwrap();
        let report = target.check(&graph).unwrap();
        let is_refused = columns[1] == "refuses";
        assert_eq!(
            report.findings().is_empty(),
            !is_refused,
            "{row}: {report:?}"
        );
        assert_eq!(rules(&report).is_empty(), !is_refused, "{row}: {report:?}");
    }
}

/// The real files that TensorFlow 2.22 refuses too.
const REFUSED: &[&str] = &[
    "tensorboard__graph_app_demo.pbtxt",
    "tbx__caffe_mnist.expect",
];

#[test]
#[ignore = "needs TFPROTO_TEST_DATA"]
fn real_graphs_have_no_faults_unless_tensorflow_refuses_them() {
    let mut faulty = Vec::new();
    for folder in ["corpus", "public"].map(test_data) {
        let manifest = fs::read_to_string(folder.join("manifest.tsv")).unwrap();
        for row in manifest.lines().skip(1) {
            let columns: Vec<_> = row.split('\t').collect();
            let Ok(schema) = Schema::tensorflow(columns[3]) else {
                continue;
            };
            let ty = schema.message(columns[1]).unwrap();
            let bytes = fs::read(folder.join(columns[0])).unwrap();
            let messages = match columns[2] {
                "binary" => vec![ty.decode(bytes).unwrap()],
                "text" => vec![ty.parse_text(bytes).unwrap()],
                _ if columns[1] == "tensorflow.Event" => {
                    let records = tfproto::records::Reader::new(&bytes[..]).unwrap();
                    records.map(|it| ty.decode(it.unwrap()).unwrap()).collect()
                }
                _ => continue,
            };
            let empty = ty.new_message();
            for message in &messages {
                if let Some(first) = new_wiring_faults(&empty, message).findings().first() {
                    println!("{}: {first}", columns[0]);
                    faulty.push(columns[0].to_owned());
                }
            }
        }
    }
    assert_eq!(faulty, REFUSED);
}
