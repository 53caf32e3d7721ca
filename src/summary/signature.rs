//! A model's signatures: the inputs and outputs that `saved_model_cli show` lists.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::message::MessageRef;
use crate::tensor::TensorType;
use crate::typed::Map;
use crate::typed::tensorflow::{MetaGraphDef, TensorInfo};

/// How the names start that the loader keeps for itself.
const INTERNAL_PREFIX: &str = "__saved_model_";

/// One way to call a model.
///
/// ```
/// let file = tfproto::open("tests/fixtures/tiny_saved_model")?;
/// let model = tfproto::summary::Summary::of_input(file)?.model.unwrap();
///
/// let input = &model.signatures()["serving_default"].inputs["x"];
/// assert_eq!(input.name, "serving_default_x:0");
/// assert_eq!(input.tensor_type.to_string(), "float32[-1, 4]");
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Signature {
    /// What kind of call it is, such as `tensorflow/serving/predict`.
    pub method_name: String,
    /// What a caller passes, by key.
    pub inputs: BTreeMap<String, Argument>,
    /// What a caller gets, by key.
    pub outputs: BTreeMap<String, Argument>,
    /// Whether it only names an op for the loader, such as the one to run first.
    #[serde(skip)]
    pub is_internal: bool,
}

/// An input or an output of a [`Signature`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Argument {
    /// The name of its tensor in the graph; empty if it has components instead.
    pub name: String,
    /// Its element type and shape.
    #[serde(flatten)]
    pub tensor_type: TensorType,
    /// The tensors that make up a sparse or ragged one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub components: Vec<String>,
    /// The class of a composite tensor, such as `RAGGED_TENSOR_SPEC`, which has no type and shape
    /// of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub type_spec: Option<String>,
}

pub(super) fn signatures_in(meta: MetaGraphDef<MessageRef<'_>>) -> BTreeMap<String, Signature> {
    let mut signatures = BTreeMap::new();
    for (name, def) in meta.signature_def() {
        let signature = Signature {
            method_name: def.method_name().to_owned(),
            inputs: arguments(def.inputs()),
            outputs: arguments(def.outputs()),
            is_internal: name.starts_with(INTERNAL_PREFIX),
        };
        signatures.insert(name.to_owned(), signature);
    }
    signatures
}

fn arguments(infos: Map<'_, str, TensorInfo>) -> BTreeMap<String, Argument> {
    let argument = |(key, info): (&str, _)| (key.to_owned(), Argument::of(info));
    infos.iter().map(argument).collect()
}

impl Argument {
    fn of(info: TensorInfo<MessageRef<'_>>) -> Self {
        let type_spec = if info.has_composite_tensor() {
            let class = info.composite_tensor().type_spec().type_spec_class();
            Some(class.to_string())
        } else {
            None
        };
        Self {
            name: info.name().to_owned(),
            tensor_type: TensorType::from_proto(info),
            components: components(info),
            type_spec,
        }
    }
}

fn components(info: TensorInfo<MessageRef<'_>>) -> Vec<String> {
    let sparse = info.coo_sparse();
    let mut names = vec![
        sparse.values_tensor_name(),
        sparse.indices_tensor_name(),
        sparse.dense_shape_tensor_name(),
    ];
    for component in info.composite_tensor().components() {
        names.push(component.name());
    }
    names.retain(|name| !name.is_empty());
    names.into_iter().map(str::to_owned).collect()
}
