//! The node that stands in for a tensor.

use crate::error::Printable;
use crate::graph::Node;
use crate::graph::reading::message;
use crate::graph::wiring::OutputTypes;
use crate::{DynamicMessage, Error, ErrorKind, MessageRef, Result};

/// A `Placeholder` called `name` for the output of `node` at `index`.
pub(super) fn new<'a>(
    node: Node<'a>,
    index: u64,
    name: &str,
    types: &mut OutputTypes<'a>,
) -> Result<DynamicMessage> {
    if node.op() == "Placeholder" {
        return Ok(node.def().to_message());
    }
    let Some(dtype) = types.value_type(node, index) else {
        return Err(without_type(node, index, types));
    };
    let mut def = node.def().message_type().new_message();
    def.set("name", name)?;
    def.set("op", "Placeholder")?;
    let mut attrs = def.map_mut("attr")?;
    attrs.message_mut("dtype")?.set("type", dtype)?;
    if let Some(shape) = recorded_shape(node, index) {
        attrs.message_mut("shape")?.set("shape", shape)?;
    }
    Ok(def)
}

fn without_type<'a>(node: Node<'a>, index: u64, types: &mut OutputTypes<'a>) -> Error {
    let name = Printable(node.name());
    let op = Printable(node.op());
    let words = match types.count(node) {
        Some(0) => format!("{name} cannot be an input, as a {op} has no output"),
        _ => {
            format!("the type of {name}:{index} is not known, as the op {op} or its attrs are not")
        }
    };
    Error::new(ErrorKind::InvalidValue, words).with_hint("cut at a node before or after it")
}

/// The `TensorShapeProto` of an output, where the graph says what it is.
fn recorded_shape(node: Node<'_>, index: u64) -> Option<MessageRef<'_>> {
    if let Some(shapes) = node.attr("_output_shapes") {
        let shapes = message(shapes, "list")?.get("shape").ok()?.as_list()?;
        return shapes.get(usize::try_from(index).ok()?)?.as_message();
    }
    match node.op() {
        "Const" => message(message(node.attr("value")?, "tensor")?, "tensor_shape"),
        "PlaceholderWithDefault" | "VariableV2" => message(node.attr("shape")?, "shape"),
        _ => None,
    }
}
