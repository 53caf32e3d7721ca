//! Whether a release can use a graph.

use tfproto::evolve::FindingKind::*;
use tfproto::evolve::Verdict::*;
use tfproto::evolve::{FindingKind, Target, Verdict};

use super::*;

fn findings(target: &Target, message: &DynamicMessage) -> Vec<(String, FindingKind)> {
    target
        .check(message)
        .unwrap()
        .findings()
        .iter()
        .map(|it| (it.path().to_owned(), it.kind()))
        .collect()
}

#[track_caller]
fn assert_findings(target: &str, ty: &str, text: &str, expected: &[(&str, FindingKind)]) {
    let found = findings(
        &Target::new(&release(target)),
        &parse(&release("2.22"), ty, text),
    );
    assert_eq!(
        found
            .iter()
            .map(|(path, kind)| (&**path, *kind))
            .collect::<Vec<_>>(),
        expected
    );
}

const X: &str =
    "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }";
const FLOAT: &str = "attr { key: 'T' value { type: DT_FLOAT } }";

/// The verdicts for 1.15 and 2.10, as `scripts/load_migrated.py` confirms them on the real releases.
const VERDICTS: [(&str, [Verdict; 2]); 17] = [
    ("add", [Compatible, Compatible]),
    ("addv2_uint64", [Incompatible, Compatible]),
    ("bincount", [Incompatible, Compatible]),
    ("cast_float8", [Incompatible, Incompatible]),
    ("concat_reshape", [Compatible, Compatible]),
    ("conv2d", [Compatible, Compatible]),
    ("conv_nd", [Incompatible, Incompatible]),
    ("matmul", [Migratable, Migratable]),
    ("maxpool", [Migratable, Compatible]),
    ("maxpool_explicit", [Incompatible, Compatible]),
    ("plain_function", [Compatible, Compatible]),
    ("relu_softmax", [Compatible, Compatible]),
    ("segment_sum_v2", [Incompatible, Incompatible]),
    ("topk", [Migratable, Migratable]),
    ("topk_in_function", [Incompatible, Incompatible]),
    ("topk_int64", [Incompatible, Incompatible]),
    ("xlog1py", [Incompatible, Compatible]),
];

#[test]
fn verdicts_are_those_of_the_real_releases_and_migrations_agree() {
    for (name, verdicts) in VERDICTS {
        let graph = fixture("2.22", "GraphDef", &format!("compat/{name}.pb"));
        assert_eq!(findings(&Target::new(&release("2.22")), &graph), []);
        for (version, verdict) in ["1.15", "2.10"].into_iter().zip(verdicts) {
            let target = Target::new(&release(version));
            assert_eq!(
                target.check(&graph).unwrap().verdict(),
                verdict,
                "{name} on {version}"
            );
            let Ok((migrated, _)) = target.migrate(&graph) else {
                assert_eq!(verdict, Incompatible, "{name} on {version}");
                continue;
            };
            assert_eq!(findings(&target, &migrated), [], "{name} on {version}");
            let is_untouched = migrated.encode_to_vec().unwrap() == graph.encode_to_vec().unwrap();
            assert_eq!(
                verdict,
                if is_untouched { Compatible } else { Migratable },
                "{name} on {version}"
            );
        }
    }
}

#[test]
fn function_bodies_are_checked() {
    let found = findings(
        &Target::new(&release("2.10")),
        &fixture("2.22", "GraphDef", "compat/topk_in_function.pb"),
    );
    assert!(
        found.contains(&(
            "library.function[0].node_def[1].attr[index_type]".into(),
            Dropped
        )),
        "{found:?}"
    );
}

#[test]
fn attrs_must_suit_their_definitions() {
    let node = |text: &str, expected| assert_findings("1.15", "NodeDef", text, expected);
    node(
        &format!("op: 'Relu' {FLOAT} attr {{ key: '_note' value {{ i: 1 }} }}"),
        &[],
    );
    node(
        "op: 'Relu' attr { key: 'T' value { placeholder: 'T' } }",
        &[],
    );
    node(
        "op: 'Relu' attr { key: 'T' value { type: DT_STRING } }",
        &[("attr[T]", Unsupported)],
    );
    node(
        "op: 'Relu' attr { key: 'T' value { i: 1 } }",
        &[("attr[T]", Unsupported)],
    );
    node(
        "op: 'Relu' attr { key: 'T' value { list { type: DT_FLOAT } } }",
        &[("attr[T]", Unsupported)],
    );
    node("op: 'Relu'", &[("attr[T]", Unsupported)]);
    node(
        &format!("op: 'Relu' {FLOAT} attr {{ key: 'odd' value {{ i: 0 }} }}"),
        &[("attr[odd]", Dropped)],
    );
    node(
        &format!("op: 'AddN' {FLOAT} attr {{ key: 'N' value {{ i: 0 }} }}"),
        &[("attr[N]", Unsupported)],
    );
    node(
        "op: 'IdentityN' attr { key: 'T' value { list {} } }",
        &[("attr[T]", Unsupported)],
    );
    node(
        &format!("op: 'BiasAdd' {FLOAT} attr {{ key: 'data_format' value {{ s: 'X' }} }}"),
        &[("attr[data_format]", Unsupported)],
    );
}

#[test]
fn a_deprecated_op_is_refused_from_the_version_that_removed_it() {
    let graph = |producer| {
        format!(
            "node {{ name: 'c' op: 'BatchCholesky' input: 'x' {FLOAT} }} {X} versions {{ producer: {producer} }}"
        )
    };
    assert_findings("2.22", "GraphDef", &graph(12), &[]);
    assert_findings(
        "2.22",
        "GraphDef",
        &graph(13),
        &[("node[0].op", Unsupported)],
    );
}

#[test]
fn a_graph_can_rule_out_consumers() {
    assert_findings("1.15", "GraphDef", "versions { min_consumer: 134 }", &[]);
    assert_findings(
        "1.15",
        "GraphDef",
        "versions { min_consumer: 135 }",
        &[("versions.min_consumer", Unsupported)],
    );
    assert_findings(
        "1.15",
        "GraphDef",
        "versions { bad_consumers: 134 }",
        &[("versions.bad_consumers", Unsupported)],
    );
}

#[test]
fn an_op_that_no_release_has_is_custom_unless_it_is_a_function_or_listed() {
    assert_findings(
        "2.22",
        "GraphDef",
        "node { name: 'a' op: 'Mine' }",
        &[("node[0].op", CustomOp)],
    );
    assert_findings(
        "2.22",
        "GraphDef",
        "node { name: 'a' op: 'Mine' } library { function { signature { name: 'Mine' } } }",
        &[],
    );
    let target = Target::new(&release("2.22"))
        .with_ops(&parse(&release("2.22"), "OpList", "op { name: 'Mine' }"))
        .unwrap();
    assert_eq!(
        findings(
            &target,
            &parse(
                &release("2.22"),
                "GraphDef",
                "node { name: 'a' op: 'Mine' } node { name: 'b' op: 'NoOp' }"
            )
        ),
        []
    );
}

#[test]
fn a_target_without_ops_says_what_it_left_unchecked() {
    let target =
        Target::new(&Schema::from_descriptor_set(release("1.15").to_descriptor_set()).unwrap());
    let report = target
        .check(&fixture("2.22", "GraphDef", "compat/topk_in_function.pb"))
        .unwrap();
    assert_eq!(
        (report.verdict(), report.unchecked().len()),
        (Compatible, 2)
    );
    assert!(
        target
            .check(&fixture("2.22", "Example", "example.pb"))
            .unwrap()
            .unchecked()
            .is_empty()
    );
}

#[test]
fn embedded_messages_are_checked() {
    let mut event = parse(&release("2.22"), "Event", "step: 1");
    event
        .set(
            "graph_def",
            fixture("2.22", "GraphDef", "compat/xlog1py.pb")
                .encode_to_vec()
                .unwrap(),
        )
        .unwrap();
    assert_eq!(
        findings(&Target::new(&release("1.15")), &event),
        [("graph_def.node[2].op".into(), Unsupported)]
    );

    let any = "collection_def { key: 'k' value { any_list { value { [x/tensorflow.TensorProto] { dtype: DT_INT4 } } } } }";
    assert_findings(
        "2.10",
        "MetaGraphDef",
        any,
        &[("collection_def[k].any_list.value[0].dtype", Dropped)],
    );
}

#[test]
fn the_producers_own_op_list_gives_defaults_and_is_no_obstacle() {
    let text = format!(
        "meta_info_def {{ stripped_op_list {{ op {{ name: 'Relu' attr {{ name: 'future' type: 'type'
             default_value {{ type: DT_BOOL }} allowed_values {{ list {{ type: [DT_BOOL, DT_INT4] }} }} }} }} }} }}
         graph_def {{ {X}
             node {{ name: 'y' op: 'Relu' input: 'x' {FLOAT} attr {{ key: 'future' value {{ type: DT_BOOL }} }} }} }}"
    );
    let report = Target::new(&release("2.10"))
        .check(&parse(&release("2.22"), "MetaGraphDef", &text))
        .unwrap();
    assert_eq!(
        report
            .findings()
            .iter()
            .map(|it| it.verdict())
            .collect::<Vec<_>>(),
        [Compatible, Migratable]
    );
}

#[test]
fn a_rename_matters_to_text_and_a_new_number_to_binary() {
    let verdicts = |new| {
        let message = parse(&compile("message M { optional int32 a = 1; }"), "M", "a: 1");
        [false, true].map(|names| {
            Target::new(&compile(new))
                .reads_names(names)
                .check(&message)
                .unwrap()
                .verdict()
        })
    };
    assert_eq!(
        verdicts("message M { optional int32 b = 1; }"),
        [Compatible, Migratable]
    );
    assert_eq!(
        verdicts("message M { optional int32 a = 2; }"),
        [Migratable, Compatible]
    );
    assert_eq!(verdicts("message N {}"), [Incompatible, Incompatible]);
}

/// `scripts/try_harmless.py` confirms on the real releases that the results are the same.
#[test]
fn what_cannot_change_a_result_is_migratable() {
    let model = fixture("2.22", "SavedModel", "tiny_saved_model/saved_model.pb");
    let target = Target::new(&release("2.13"));
    let (migrated, report) = target.migrate(&model).unwrap();
    assert_eq!(report.verdict(), Migratable);
    assert!(report.findings()[0].path().ends_with("attr[debug_name]"));
    assert_eq!(findings(&target, &migrated), []);

    let stacks = "debug_info { files: 'train.py' }";
    assert_findings("2.10", "GraphDef", stacks, &[("debug_info", Stripped)]);
    let on_another_op = "op: 'NoOp' attr { key: 'debug_name' value { s: 'x' } }";
    assert_findings(
        "2.13",
        "NodeDef",
        on_another_op,
        &[("attr[debug_name]", Dropped)],
    );
}
