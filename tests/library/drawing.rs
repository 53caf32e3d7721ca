//! Drawings, as DOT and as Mermaid.

use tfproto::DynamicMessage;
use tfproto::graph::{DrawOptions, Drawing, Graph};

use crate::support::{fixtures, parse, test_data};

fn draw(options: DrawOptions, model: &DynamicMessage) -> Drawing {
    options.draw(Graph::main_of(model).unwrap()).unwrap()
}

fn box_count(drawing: &Drawing) -> usize {
    drawing.to_dot().matches("[label=").count()
}

/// Blocks in a row, each of three layers that have a constant and an op.
fn network(blocks: usize) -> DynamicMessage {
    let mut text = r#"node { name: "x" op: "Placeholder" }"#.to_owned();
    let mut last = "x".to_owned();
    for block in 0..blocks {
        for layer in ["expand", "filter", "project"] {
            let scope = format!("net/block_{block}_{layer}");
            text += &format!(
                r#"node {{ name: "{scope}/w" op: "Const" }}
                   node {{ name: "{scope}/y" op: "Mul" input: ["{last}", "{scope}/w"] }}"#
            );
            last = format!("{scope}/y");
        }
    }
    parse("GraphDef", text)
}

#[test]
fn a_depth_folds_scopes_and_merges_their_arrows() {
    let graph = parse(
        "GraphDef",
        r#"node { name: "x" op: "Placeholder" }
           node { name: "layer/a" op: "Relu" input: "x" }
           node { name: "layer/b" op: "Add" input: ["layer/a", "x:0", "^x"] }
           node { name: "done" op: "NoOp" input: ["^layer/b", "^gone"] }"#,
    );
    let expected = r#"flowchart TD
  n0(["x<br>Placeholder"])
  n1[["layer, 2 nodes"]]
  n2["done<br>NoOp"]
  n3(["gone<br>no such node"])
  n0 --> n1
  n1 -.-> n2
  n3 -.-> n2
"#;
    let drawing = draw(DrawOptions::new().with_depth(1), &graph);
    assert_eq!(drawing.to_mermaid(), expected);
    assert!(drawing.to_dot().contains("n1 -> n2 [style=dashed];"));
}

#[test]
fn without_a_depth_the_finest_folding_that_fits_a_page_is_drawn() {
    let boxes = |options, blocks| box_count(&draw(options, &network(blocks)));
    // Nodes, then layers, then blocks; and the input.
    assert_eq!(boxes(DrawOptions::new(), 2), 2 * 6 + 1);
    assert_eq!(boxes(DrawOptions::new(), 10), 10 * 3 + 1);
    assert_eq!(boxes(DrawOptions::new(), 20), 20 + 1);
    assert_eq!(boxes(DrawOptions::new().with_depth(0), 20), 20 * 6 + 1);
}

#[test]
fn a_model_is_drawn_as_the_function_that_does_its_work() {
    let input = tfproto::open(fixtures().join("audit/lookup")).unwrap();
    let model = input.into_message().unwrap();
    let drawing = draw(DrawOptions::new(), &model);
    assert!(drawing.to_dot().contains("LookupTableFindV2"));
    assert!(drawing.notes()[0].contains("serving_default"));
    let top_level = draw(DrawOptions::new().top_level(), &model);
    assert!(top_level.to_dot().contains("saver_filename"));

    let options = DrawOptions::new().with_function("traced_save");
    let error = options.draw(Graph::main_of(&model).unwrap()).unwrap_err();
    assert!(
        error
            .suggestion()
            .unwrap()
            .contains("__inference__traced_save")
    );
}

#[test]
fn names_stay_text() {
    let graph = parse(
        "GraphDef",
        r#"node { name: 'a"];\\N&lt;\n<b>`%%{' op: "*x*" }"#,
    );
    let drawing = draw(DrawOptions::new(), &graph);
    let dot = drawing.to_dot();
    assert!(
        dot.contains(r#"[label="a\"];\\N&amp;lt;\\n<b>`%%{\n*x*"];"#),
        "{dot}"
    );
    let label = "a#34;#93;#59;#92;N#38;lt#59;#92;n#60;b#62;#96;#37;#37;#123;<br>#42;x#42;";
    assert_eq!(
        drawing.to_mermaid(),
        format!("flowchart TD\n  n0[\"{label}\"]\n")
    );
}

#[test]
#[ignore = "needs TFPROTO_TEST_DATA"]
fn mobilenet_fits_a_page() {
    let input = tfproto::open(test_data("corpus/mobilenet_v2_frozen.pb")).unwrap();
    let drawing = draw(DrawOptions::new(), &input.into_message().unwrap());
    assert!((17..=40).contains(&box_count(&drawing)));
}
