//! One compiled newtype over many bundled releases.

use tfproto::prelude::*;
use tfproto::typed::tensorflow::{
    ConfigProto, GraphDef, RewriterConfig, boosted_trees, data, rewriter_config::Toggle,
};
use tfproto::typed::toco::TocoFlags;
use tfproto::{ErrorKind, Result, Schema};

use super::{fixture, release};

#[test]
fn the_same_code_reads_and_edits_under_every_release() -> Result<()> {
    for schema in Schema::releases().map(release) {
        let mut config = ConfigProto::new_in(&schema)?;
        config
            .graph_options_mut()?
            .rewrite_options_mut()?
            .set_constant_folding(Toggle::Off)?;
        assert_eq!(
            config.encode_to_vec()?,
            [0x52, 4, 0x52, 2, 0x18, 2],
            "{schema}"
        );

        let graph = GraphDef::decode_in(&schema, fixture("tf1.15/graph.pb"))?;
        assert!(
            graph.node().iter().any(|node| node.op() == "LoopCond"),
            "{schema}"
        );
    }
    Ok(())
}

#[test]
fn a_default_is_that_of_the_release() -> Result<()> {
    assert!(TocoFlags::new_in(&release("2.10"))?.unfold_batchmatmul());
    assert!(!TocoFlags::new_in(&release("2.14"))?.unfold_batchmatmul());
    Ok(())
}

#[test]
fn a_type_that_is_gone_comes_from_the_last_release_with_it() {
    use boosted_trees::TreeEnsemble as Gone;
    assert_eq!(Gone::new().message_type().schema().release(), Some("2.8.4"));
    assert_eq!(
        Gone::new_in(&release("2.22")).unwrap_err().to_string(),
        "TensorFlow 2.22.0 has no message type `tensorflow.boosted_trees.TreeEnsemble`"
    );
}

#[test]
fn an_absent_field_reads_as_its_default_and_cannot_be_set() -> Result<()> {
    let old = release("1.15");
    let mut flags = TocoFlags::new_in(&old)?;
    assert_eq!(
        (
            flags.lower_tensor_list_ops(),
            flags.has_lower_tensor_list_ops()
        ),
        (true, false)
    );
    assert!(flags.supported_backends().is_empty());
    assert_eq!(
        flags.supported_backends_mut().unwrap_err().kind(),
        ErrorKind::UnknownName
    );
    flags.clear_lower_tensor_list_ops();

    let mut graph = GraphDef::new_in(&old)?;
    assert!(graph.debug_info().traces().is_empty() && graph.take_debug_info().is_none());
    let error = graph.debug_info_mut().unwrap_err();
    assert_eq!(
        error.to_string(),
        "tensorflow.GraphDef has no field `debug_info` in TensorFlow 1.15.5"
    );
    assert_eq!(
        RewriterConfig::new_in(&old)?.use_plugin_optimizers(),
        Toggle::Default
    );
    Ok(())
}

#[test]
fn a_message_of_another_release_is_converted_or_refused() -> Result<()> {
    let mut config = ConfigProto::new_in(&release("1.15"))?;
    let mut rewrites = RewriterConfig::parse_text("remapping: OFF")?;
    config
        .graph_options_mut()?
        .set_rewrite_options(rewrites.clone())?;
    let stored = config.graph_options().rewrite_options();
    assert_eq!(
        (stored.remapping(), stored.message_type().schema().release()),
        (Toggle::Off, Some("1.15.5"))
    );

    rewrites.set_use_plugin_optimizers(Toggle::Off)?;
    let error = config
        .graph_options_mut()?
        .set_rewrite_options(rewrites)
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.path()),
        (ErrorKind::DataLoss, Some("use_plugin_optimizers"))
    );
    Ok(())
}

#[test]
fn a_field_that_a_release_retyped_stops_the_conversion_only_if_it_is_set() -> Result<()> {
    use data::model::ModelProto;
    let is_retyped = |schema: &Schema| {
        ModelProto::descriptor_in(schema)
            .is_ok_and(|ty| ty.field("output").unwrap().message_type().is_some())
    };
    let schema = Schema::releases().map(release).find(is_retyped).unwrap();
    assert_eq!(
        ModelProto::parse_text_in(&schema, "id_counter: 2")?.output(),
        0
    );
    assert_eq!(
        ModelProto::parse_text_in(&schema, "output {}")
            .unwrap_err()
            .path(),
        Some("output")
    );
    Ok(())
}
