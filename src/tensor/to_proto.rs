//! Writes a tensor as a TensorProto.

use super::dtype::Encoding;
use super::element::{le_bits, low_signed, low_unsigned};
use super::{Tensor, Values};
use crate::error::{Error, ErrorKind, Result};
use crate::message::{DynamicMessage, Value};
use crate::schema::Schema;

impl Tensor {
    /// The tensor as a TensorProto of a release, which has to know its dtype.
    ///
    /// Numbers go into `tensor_content`, without a copy. Strings, a single number, and numbers
    /// with a tail that is not stored go into their list, such as `float_val`.
    pub fn to_proto(&self, schema: &Schema) -> Result<DynamicMessage> {
        let mut proto = schema.message("tensorflow.TensorProto")?.new_message();
        self.write_dtype(&mut proto)?;

        let mut dims = proto.message_mut("tensor_shape")?.into_list_mut("dim")?;
        for &size in self.shape() {
            dims.push_message()?.set("size", size)?;
        }

        let encoding = self.layout.encoding;
        let field = encoding.list_field();
        match &self.values {
            Values::Strings(strings) => proto.list_mut(field)?.extend(strings.iter().cloned())?,
            Values::Numbers(bytes) if bytes.is_empty() => {}
            Values::Numbers(bytes) if self.is_dense() => {
                proto.set("tensor_content", bytes.clone())?;
            }
            Values::Numbers(bytes) if !proto.as_view().field(field)?.is_list() => {
                proto.set(field, bytes.clone())?;
            }
            Values::Numbers(bytes) => {
                let numbers = bytes.chunks_exact(encoding.width());
                let values = numbers.map(|number| list_value(encoding, le_bits(number)));
                proto.list_mut(field)?.extend(values)?;
            }
        }
        Ok(proto)
    }

    fn write_dtype(&self, proto: &mut DynamicMessage) -> Result<()> {
        proto.set("dtype", self.dtype().number())?;
        // The enum is open, so it takes a number that the release could not read.
        let written = proto.get("dtype")?.as_enum();
        if written.is_some_and(|dtype| dtype.name().is_some()) {
            return Ok(());
        }
        let schema = proto.message_type().schema();
        let message = format!("{schema} has no dtype {}", self.dtype());
        Err(Error::new(ErrorKind::UnknownName, message))
    }
}

/// The number with the bits `raw`, as the list of its encoding holds it.
fn list_value(encoding: Encoding, raw: u64) -> Value<'static> {
    match encoding {
        Encoding::Bool => Value::Bool(raw != 0),
        Encoding::Signed { bits } => Value::I64(low_signed(raw, bits)),
        Encoding::Unsigned { bits } => Value::U64(low_unsigned(raw, bits)),
        Encoding::Float32 | Encoding::Complex64 => Value::F32(f32::from_bits(raw as u32)),
        Encoding::Float64 | Encoding::Complex128 => Value::F64(f64::from_bits(raw)),
        // `half_val` holds a float's bits.
        Encoding::Mini(_) | Encoding::String => Value::U64(raw),
    }
}
