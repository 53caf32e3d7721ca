//! The shape of a tensor, which in a signature or a placeholder may be partly unknown.

use std::fmt;

use tfproto::{MessageRef, Value};

/// The size of each dimension, negative where it is unknown; `None` if even the rank is.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Shape(pub Option<Vec<i64>>);

impl Shape {
    /// Reads a TensorShapeProto.
    pub fn of(shape: MessageRef<'_>) -> Self {
        let size = |dim: Value<'_>| dim.as_message()?.get("size").ok()?.as_i64();
        let dims = shape.get("dim").ok().and_then(Value::as_list);
        let has_rank = !shape.has("unknown_rank").unwrap_or(false);
        Self(
            dims.filter(|dims| has_rank || !dims.is_empty())
                .and_then(|dims| dims.iter().map(size).collect()),
        )
    }

    /// How many elements there are, if that is known and can be counted.
    pub fn elements(&self) -> Option<u64> {
        let sizes = self.0.as_ref()?;
        let product = sizes.iter().try_fold(1_u64, |product, &size| {
            product.checked_mul(size.try_into().ok()?)
        });
        if sizes.contains(&0) { Some(0) } else { product }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(sizes) = &self.0 else {
            return f.write_str("[unknown rank]");
        };
        let sizes: Vec<_> = sizes.iter().map(i64::to_string).collect();
        write!(f, "[{}]", sizes.join(", "))
    }
}
