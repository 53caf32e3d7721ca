//! Edits to a text keep its comments, order, layout, line ends and encoding.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use tfproto::{DynamicMessage, FieldPath};

use crate::support::parse;

/// `PATH=VALUE`, `PATH+=VALUE`, or a bare path to remove.
fn apply(message: &mut DynamicMessage, edit: &str) -> tfproto::Result<()> {
    let (path, rest) = FieldPath::parse_prefix(edit)?;
    match rest.split_once('=') {
        Some(("+", value)) => message.append_path(&path.to_string(), value),
        Some((_, value)) => message.set_path(&path.to_string(), value),
        None => message.remove_path(edit),
    }
}

#[track_caller]
fn patched(ty: &str, text: impl AsRef<[u8]>, edit: &str) -> Vec<u8> {
    let mut message = parse(ty, &text);
    apply(&mut message, edit).unwrap();
    message.patch_text(text).unwrap()
}

#[track_caller]
fn assert_patches(ty: &str, cases: &[(&str, &str, &str)]) {
    for (before, edit, after) in cases {
        assert_eq!(
            String::from_utf8(patched(ty, before, edit)).unwrap(),
            *after,
            "{edit}"
        );
    }
}

#[test]
fn a_new_value_replaces_just_the_old_one() {
    let cases = [
        (
            "op :'A' ; # c\nname: \"a\" 'b'",
            "op=it's",
            "op :'it\\'s' ; # c\nname: \"a\" 'b'",
        ),
        ("name: \"a\"\n  \"b\" # c\n", "name=d", "name: \"d\" # c\n"),
        (
            "attr <value<list{i:[0x10, 02]}> key:'k'>",
            "attr[k].list.i[1]=3",
            "attr <value<list{i:[0x10, 3]}> key:'k'>",
        ),
        ("name: 'a' # c\n", "name=", "name: '' # c\n"),
        ("name: '' op: 'A'", "op=B", "name: '' op: 'B'"),
        (
            "attr { key: 'k' value { f: 1.0f } }",
            "attr[k].f=1",
            "attr { key: 'k' value { f: 1.0f } }",
        ),
        ("99: 1 op: 'A'", "op=B", "99: 1 op: 'B'"),
    ];
    assert_patches("NodeDef", &cases);
}

#[test]
fn a_new_field_is_laid_out_like_its_neighbours() {
    let cases = [
        (
            "",
            "gpu_options.allow_growth=false",
            "gpu_options {\n  allow_growth: false\n}\n",
        ),
        (
            "# c",
            "use_per_session_threads=true",
            "# c\nuse_per_session_threads: true\n",
        ),
        (
            "gpu_options {}",
            "gpu_options.allow_growth=true",
            "gpu_options { allow_growth: true }",
        ),
        (
            "gpu_options {\n  # c\n}",
            "gpu_options.allow_growth=true",
            "gpu_options {\n  # c\n  allow_growth: true\n}",
        ),
        (
            "gpu_options { allow_growth: true }\n",
            "gpu_options.experimental.use_unified_memory=true",
            "gpu_options { allow_growth: true experimental { use_unified_memory: true } }\n",
        ),
        (
            "gpu_options {\r\n\tallow_growth: true # c\r\n}\r\n",
            "gpu_options.experimental.use_unified_memory=true",
            "gpu_options {\r\n\tallow_growth: true # c\r\n\texperimental {\r\n\t\tuse_unified_memory: true\r\n\t}\r\n}\r\n",
        ),
        (
            "device_filters: 'a' # c\r",
            "device_filters+=b",
            "device_filters: 'a' # c\rdevice_filters: \"b\"\r",
        ),
    ];
    assert_patches("ConfigProto", &cases);
}

#[test]
fn lists_keep_their_form() {
    let cases = [
        (
            "i: 1\ni: 2 # c\nb: true\n",
            "i+=3",
            "i: 1\ni: 2 # c\ni: 3\nb: true\n",
        ),
        (
            "i: 1 # a\ni: 2 # b\ni: 3 # c\n",
            "i[1]",
            "i: 1 # a\ni: 3 # c\n",
        ),
        (
            "i: 1 # a\ni: 3 # c\n",
            "i=[1, 2, 3]",
            "i: 1 # a\ni: 2\ni: 3 # c\n",
        ),
        ("i: [1, 2]", "i+=[3, 4]", "i: [1, 2, 3, 4]"),
        ("i: []", "i+=3", "i: [3]"),
        ("i: [1, 2, 3]", "i[0]", "i: [2, 3]"),
        ("i: [1, 2, 3]", "i[2]", "i: [1, 2]"),
        ("i: [1, 2], b: true", "i", "b: true"),
        (
            "i: [\n  1, # a\n  2 # b\n]",
            "i+=3",
            "i: [\n  1, # a\n  2, # b\n  3\n]",
        ),
        ("i: [\n  1, # a\n  2 # b\n]", "i[1]", "i: [\n  1 # a\n]"),
    ];
    assert_patches("tensorflow.AttrValue.ListValue", &cases);
}

#[test]
fn maps_keep_their_order_and_a_removed_key_leaves_no_hidden_twin() {
    let text = "# z\ndevice_count { key: 'z' value: 1 }\ndevice_count { key: 'a' }\ndevice_count { key: 'z' value: 2 }\n";
    let cases = [
        (text, "device_count[z]=0", &*text.replace('2', "0")),
        (
            text,
            "device_count[a]=3",
            &text.replace("'a'", "'a' value: 3"),
        ),
        (text, "device_count[z]", "# z\ndevice_count { key: 'a' }\n"),
        (
            text,
            "device_count[b]=4",
            &format!("{text}device_count {{\n  key: \"b\"\n  value: 4\n}}\n"),
        ),
    ];
    assert_patches("ConfigProto", &cases);
}

#[test]
fn an_expanded_any_stays_expanded() {
    let text = "any_info {\n  [type.googleapis.com/tensorflow.VersionDef] {\n    min_consumer: 2 # c\n  }\n}\n";
    let cases = [
        (
            text,
            "any_info.producer=1",
            &*text.replace("# c\n", "# c\n    producer: 1\n"),
        ),
        (
            text,
            "any_info={ type_url: 'a/b' }",
            "any_info {\n  type_url: \"a/b\"\n}\n",
        ),
    ];
    assert_patches("tensorflow.MetaGraphDef.MetaInfoDef", &cases);
}

#[test]
fn multiline_strings_stay_multiline() {
    let text = "op {\n  summary: 'a'\n  description: <<END\n# One }\ntwo.\nEND\n}\n";
    let cases = [
        (text, "op[0].summary=b", &*text.replace("'a'", "'b'")),
        (
            text,
            "op[0].description=x\n\"é\"",
            &text.replace("# One }\ntwo.", "x\n\"é\""),
        ),
        (
            text,
            "op[0].description=x\nEND",
            "op {\n  summary: 'a'\n  description: \"x\\nEND\"\n}\n",
        ),
        (text, "op[0].description", "op {\n  summary: 'a'\n}\n"),
        (
            text,
            "op[0].arg_order+=x",
            &text.replace("END\n}", "END\n  arg_order: \"x\"\n}"),
        ),
        (
            "op {\r\n  summary: <<END\r\na\r\nEND\r\n}\r\n",
            "op[0].arg_order+=x",
            "op {\r\n  summary: <<END\r\na\r\nEND\r\n  arg_order: \"x\"\r\n}\r\n",
        ),
    ];
    assert_patches("ApiDefs", &cases);
}

#[test]
fn of_a_field_that_is_given_twice_the_last_is_set_and_both_are_removed() {
    let text = "model_checkpoint_path: 'C:\\m' # a\nmodel_checkpoint_path: 'b' # b\n";
    let cases = [
        (
            text,
            "model_checkpoint_path=c",
            &*text.replace("'b'", "'c'"),
        ),
        (text, "model_checkpoint_path=", &text.replace("'b'", "''")),
        (text, "model_checkpoint_path", ""),
    ];
    assert_patches("CheckpointState", &cases);
}

#[test]
fn a_field_after_a_lone_carriage_return_is_no_part_of_a_comment() {
    let text = "name: 'a' # c\rop: 'B'\ndevice: 'd'\n";
    assert_patches("NodeDef", &[(text, "name", "op: 'B'\ndevice: 'd'\n")]);
}

#[test]
fn the_encoding_stays() {
    let encodings: [fn(&str) -> Vec<u8>; 5] = [
        |text| format!("\u{FEFF}{text}").into(),
        |text| text.chars().map(|latin1| latin1 as u8).collect(),
        |text| {
            format!("\u{FEFF}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| {
            format!("\u{FEFF}{text}")
                .chars()
                .map(u32::from)
                .flat_map(u32::to_le_bytes)
                .collect()
        },
    ];
    for encode in encodings {
        assert_eq!(
            patched("NodeDef", encode("# café\r\nop: 'A'\r\n"), "op=B"),
            encode("# café\r\nop: 'B'\r\n")
        );
    }
}

#[test]
fn a_message_from_elsewhere_is_written_whole() {
    let other = parse("AttrValue", "f: -nan 99: 2 98 { 1: 1 }");
    let text = other.patch_text("# c\n99: 1\ns: 'x'\n").unwrap();
    assert_eq!(
        String::from_utf8(text).unwrap(),
        "# c\nf: nan\n99: 2\n98 {\n  1: 1\n}\n"
    );
}

/// `~` is where a separator may stand.
const TOKENS: &str = "node { name : 'a' ~ input : [ 'x' , 'y' , 'x' ] ~ op : 'A' ~ input : 'z' ~ \
    attr { key : 'k' ~ value < list { i : [ 1 , 2 ] ~ i : 3 ~ f : [ ] ~ } ~ > } ~ attr { key : 'T' value { type : 1 } } } ~ \
    versions { producer : 0 ~ } ~ node : [ { name : 'b' attr : [ { key : 'k' } , { key : 'k' value { i : 1 } } , \
    { key : 'T' } ] } , { } ] ~ 77 : 1 ~ library { } ~";

const EDITS: &[&str] = &[
    "node[0]",
    "node[-1]",
    "node[name=b]",
    "node+={ name: 'n' input: 'i' }",
    "node=[{ op: 'B' }, { name: 'a' }]",
    "node[*].device=/CPU:0",
    "node[*].name",
    "node[0].op=",
    "node[*].input+=[p, q]",
    "node[0].input[1]",
    "node[0].input[-1]",
    "node[0].input=[x, w, y, x, z]",
    "node[0].input=[]",
    "node[0].input=[w, x, y, x, z]",
    "node[0].attr[k].list.i=[0, 1, 3, 4]",
    "node[*].attr[k]",
    "node[*].attr[T]",
    "node[*].attr={ key: 'only' }",
    "node[*].attr[new].s=text",
    "node[0].attr[k].f=nan",
    "node[0].attr[k].list.i+=0",
    "node[0].attr[k].list.i[0]",
    "node[0].attr[k].list.f+=[0.1, -0]",
    "node[0]={ name: 'a' 50: 1 }",
    "versions",
    "versions.producer=5",
    "versions.min_consumer=0",
    "library.function+={}",
];

fn any_layout() -> impl Strategy<Value = String> {
    let gaps = select(
        &[
            " ",
            " ",
            "",
            "\t",
            "\n",
            "\n  ",
            "\n\n",
            " # }, ]\n",
            "\n# own line\n\t",
        ][..],
    );
    let choices = prop::collection::vec(
        (gaps, select(&["", ",", ";"][..])),
        TOKENS.split(' ').count(),
    );
    (choices, select(&["\n", "\r\n", "\r"][..])).prop_map(|(choices, newline)| {
        let mut text = String::new();
        for (token, (gap, separator)) in TOKENS.split(' ').zip(choices) {
            text += if token == "~" { separator } else { token };
            text += if gap.is_empty() && text.ends_with(char::is_numeric) {
                " "
            } else {
                gap
            };
        }
        format!("# first\n{text}\n# last").replace('\n', newline)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_patched_text_reads_as_the_edited_message(
        original in any_layout(),
        edits in prop::collection::vec(select(EDITS), 1..6),
    ) {
        let mut message = parse("GraphDef", &original);
        prop_assert_eq!(message.patch_text(&original).unwrap(), original.as_bytes());
        let mut stepwise = original.clone().into_bytes();
        for edit in edits {
            match apply(&mut message, edit) {
                Ok(()) => stepwise = message.patch_text(&stepwise).unwrap(),
                Err(error) => prop_assert_eq!(error.kind(), tfproto::ErrorKind::NoMatch),
            }
        }
        for text in [stepwise, message.patch_text(&original).unwrap()] {
            let text = String::from_utf8(text).unwrap();
            prop_assert_eq!(&parse("GraphDef", &text), &message);
            prop_assert!(text.starts_with("# first") && text.ends_with("# last"), "{}", text);
            let has = |text: &str| (text.replace("\r\n", "").contains('\n'), text.replace("\r\n", "").contains('\r'));
            prop_assert_eq!(has(&text), has(&original));
        }
    }
}

#[test]
fn comments_stay_with_elements_that_are_edited_after_others_have_gone() {
    let node =
        |name: &str, more: &str| format!("node {{\n  name: '{name}'  # About {name}.\n{more}}}\n");
    let text = ["a", "b", "c"].map(|name| node(name, "")).concat();
    let mut graph = crate::support::parse("GraphDef", &text);
    graph.remove_path("node[0]").unwrap();
    graph.set_path("node[*].op", "Abs").unwrap();
    let expected = ["b", "c"]
        .map(|name| node(name, "  op: \"Abs\"\n"))
        .concat();
    assert_eq!(
        String::from_utf8(graph.patch_text(&text).unwrap()).unwrap(),
        expected
    );
}

#[test]
fn comments_stay_with_their_elements_when_a_batch_both_adds_and_removes() {
    let lines = "i: 1 # a\ni: 2 # b\ni: 3 # c\n";
    let brackets = "i: [\n  1, # a\n  2, # b\n  3 # c\n]";
    for (before, edits, after) in [
        (lines, &["i[0]", "i+=4"][..], "i: 2 # b\ni: 3 # c\ni: 4\n"),
        (
            lines,
            &["i+=[4, 5]", "i[1]"],
            "i: 1 # a\ni: 3 # c\ni: 4\ni: 5\n",
        ),
        (lines, &["i[0]", "i[0]", "i+=4"], "i: 3 # c\ni: 4\n"),
        (lines, &["i=[0, 1, 3]"], "i: 0\ni: 1 # a\ni: 3 # c\n"),
        (lines, &["i[0]=2"], "i: 2 # a\ni: 2 # b\ni: 3 # c\n"),
        (
            brackets,
            &["i[0]", "i+=4"],
            "i: [\n  2, # b\n  3, # c\n  4\n]",
        ),
        (
            brackets,
            &["i=[0, 1, 2]"],
            "i: [\n  0,\n  1, # a\n  2 # b\n]",
        ),
        ("i: [1, 2]", &["i=[0, 1]"], "i: [0, 1]"),
        ("# top\ni: 1\n", &["i=[0, 1]"], "# top\ni: 0\ni: 1\n"),
        (
            "b: true\n# a\ni: 1\n",
            &["i=[0, 1]"],
            "b: true\ni: 0\n# a\ni: 1\n",
        ),
    ] {
        let mut list = parse("tensorflow.AttrValue.ListValue", before);
        for edit in edits {
            apply(&mut list, edit).unwrap();
        }
        let patched = String::from_utf8(list.patch_text(before).unwrap()).unwrap();
        assert_eq!(patched, after, "{edits:?}");
    }
}

#[test]
fn comments_stay_inside_edited_messages_when_a_batch_both_adds_and_removes() {
    let text = "node { name: 'a' } # A\nnode { name: 'b' } # B\nnode { name: 'c' } # C\n";
    let mut graph = parse("GraphDef", text);
    for edit in ["node[0]", "node[*].op=X", "node+={ name: 'd' }"] {
        apply(&mut graph, edit).unwrap();
    }
    assert_eq!(
        String::from_utf8(graph.patch_text(text).unwrap()).unwrap(),
        "node { name: 'b' op: \"X\" } # B\nnode { name: 'c' op: \"X\" } # C\nnode {\n  name: \"d\"\n}\n"
    );
}

/// A few changed elements are kept beside the decoded ones, and many make a copy of them all.
#[test]
fn any_number_of_elements_can_change_in_any_order() {
    const COUNT: usize = 200;
    let spell = |values: &[usize]| -> String {
        let numbered = || values.iter().enumerate();
        let inputs = numbered().map(|(at, value)| format!("input: 'n{value}'  # {at}\n"));
        let attrs = numbered()
            .map(|(at, value)| format!("attr {{ key: 'k{at}' value {{ i: {value} }} }}\n"));
        inputs.chain(attrs).collect()
    };
    let mut values = vec![0; COUNT];
    let original = spell(&values);
    let mut node = parse("NodeDef", &original);
    let mut editor = tfproto::TextEditor::new(original.as_bytes()).unwrap();

    for step in 1..=COUNT + 20 {
        let at = step * 37 % COUNT;
        values[at] = step;
        for edit in [
            format!("input[{at}]=n{step}"),
            format!("attr[k{at}].i={step}"),
        ] {
            apply(&mut node, &edit).unwrap();
            editor.update(&node).unwrap();
        }
        let expected = parse("NodeDef", spell(&values));
        assert_eq!(node, expected);
        assert_eq!(
            node.encode_to_vec().unwrap(),
            expected.encode_to_vec().unwrap()
        );
    }
    assert_eq!(editor.finish().unwrap(), spell(&values).as_bytes());
}
