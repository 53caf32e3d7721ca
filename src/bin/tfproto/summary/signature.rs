//! A model's signatures: the inputs and outputs that `saved_model_cli show` lists.

use std::collections::BTreeMap;

use serde::Serialize;
use tfproto::MessageRef;
use tfproto::prelude::*;
use tfproto::typed::Map;
use tfproto::typed::tensorflow::{MetaGraphDef, TensorInfo};

use crate::render::page::{Column, Page, Table};
use crate::tensor::{Shape, TensorType};

#[derive(Serialize)]
pub struct Signature {
    method_name: String,
    inputs: BTreeMap<String, Argument>,
    outputs: BTreeMap<String, Argument>,
}

#[derive(Serialize)]
struct Argument {
    /// Empty if it has components instead.
    name: String,
    #[serde(flatten)]
    ty: TensorType,
    /// The tensors that make up a sparse or ragged one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    components: Vec<String>,
    /// The class of a composite tensor, such as `RAGGED_TENSOR_SPEC`, which has no type and shape of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    type_spec: Option<String>,
}

pub fn all_in(meta: MetaGraphDef<MessageRef<'_>>) -> BTreeMap<String, Signature> {
    let arguments = |infos: Map<'_, str, TensorInfo>| {
        infos
            .iter()
            .map(|(key, info)| (key.into(), Argument::of(info)))
            .collect()
    };
    let signatures = meta.signature_def().iter().map(|(name, def)| {
        let (inputs, outputs) = (arguments(def.inputs()), arguments(def.outputs()));
        (
            name.to_owned(),
            Signature {
                method_name: def.method_name().to_owned(),
                inputs,
                outputs,
            },
        )
    });
    signatures.collect()
}

/// The loader keeps ops of its own, such as the one to run first, in the form of signatures.
pub fn is_internal(name: &str) -> bool {
    name.starts_with("__saved_model_")
}

impl Signature {
    pub fn print(&self, name: &str, page: &mut Page) {
        let method = if self.method_name.is_empty() {
            String::new()
        } else {
            format!(" ({})", self.method_name)
        };
        page.heading(&format!("Signature {name}{method}"));
        let mut rows = Vec::new();
        for (direction, arguments) in [("input", &self.inputs), ("output", &self.outputs)] {
            for (
                key,
                Argument {
                    name: tensor,
                    ty,
                    components,
                    type_spec,
                },
            ) in arguments
            {
                let tensor = if components.is_empty() {
                    tensor.clone()
                } else {
                    "made of:".into()
                };
                let class = type_spec
                    .as_ref()
                    .map(|class| class.trim_end_matches("_SPEC").to_lowercase());
                rows.push(match is_internal(name) {
                    true => ["op".into(), String::new(), String::new(), tensor],
                    false => [
                        direction.into(),
                        key.clone(),
                        class.unwrap_or_else(|| ty.to_string()),
                        tensor,
                    ],
                });
                rows.extend(
                    components
                        .iter()
                        .map(|part| [String::new(), String::new(), String::new(), part.clone()]),
                );
            }
        }
        page.table(Table::new(
            [
                Column::Fixed(""),
                Column::Whole(""),
                Column::Fixed(""),
                Column::Whole(""),
            ],
            rows,
        ));
    }
}

impl Argument {
    fn of(info: TensorInfo<MessageRef<'_>>) -> Self {
        let sparse = info.coo_sparse();
        let parts = [
            sparse.values_tensor_name(),
            sparse.indices_tensor_name(),
            sparse.dense_shape_tensor_name(),
        ];
        let parts = parts.into_iter().chain(
            info.composite_tensor()
                .components()
                .iter()
                .map(|part| part.name()),
        );
        Self {
            name: info.name().to_owned(),
            ty: TensorType {
                dtype: info.dtype().into(),
                shape: Shape::of(info.tensor_shape().into_dynamic()),
            },
            components: parts
                .filter(|name| !name.is_empty())
                .map(str::to_owned)
                .collect(),
            type_spec: info.has_composite_tensor().then(|| {
                info.composite_tensor()
                    .type_spec()
                    .type_spec_class()
                    .to_string()
            }),
        }
    }
}
