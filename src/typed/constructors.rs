//! Handwritten constructors for the messages that programs build most.
//!
//! Like `new`, they use the newest bundled release. The result can still be put into a message of
//! another release, which converts it.

use std::borrow::Borrow;

use super::element::IntoValue;
use super::form::Form;
use super::message::{OwnedMessage, TypedMessage};
use super::tensorflow::{AttrValue, DataType, Feature, TensorProto, TensorShapeProto};
use crate::error::{Error, Result};
use crate::schema::Schema;
use crate::tensor::Tensor;

/// A new message, after an edit that cannot fail in the newest release.
fn build<T: OwnedMessage>(edit: impl FnOnce(&mut T) -> Result<()>) -> T {
    let mut message = T::new();
    edit(&mut message).expect("the newest release has this field, with the accessor's type");
    message
}

impl Feature {
    /// A feature with a `float_list`.
    ///
    /// ```
    /// use tfproto::prelude::*;
    /// use tfproto::typed::tensorflow::{Feature, Features};
    ///
    /// let mut features = Features::new();
    /// features.feature_mut()?.extend([
    ///     ("embedding", Feature::from_floats([0.5, -1.25])),
    ///     ("label", Feature::from_integers([3])),
    ///     ("city", Feature::from_bytes(["Oslo"])),
    /// ])?;
    /// assert_eq!(features.feature().get("label").unwrap().int64_list().value().to_vec(), [3]);
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn from_floats(values: impl IntoIterator<Item: IntoValue<f32>>) -> Self {
        build(|feature: &mut Self| feature.float_list_mut()?.set_value(values))
    }

    /// A feature with an `int64_list`.
    pub fn from_integers(values: impl IntoIterator<Item: IntoValue<i64>>) -> Self {
        build(|feature: &mut Self| feature.int64_list_mut()?.set_value(values))
    }

    /// A feature with a `bytes_list`, of these strings or byte strings. To read a serialized
    /// feature, use [`decode`](OwnedMessage::decode).
    pub fn from_bytes(values: impl IntoIterator<Item: IntoValue<[u8]>>) -> Self {
        build(|feature: &mut Self| feature.bytes_list_mut()?.set_value(values))
    }
}

impl TensorShapeProto {
    /// A shape of known rank. A size of -1 is unknown, and no sizes at all make a scalar.
    ///
    /// ```
    /// use tfproto::prelude::*;
    /// use tfproto::typed::tensorflow::TensorShapeProto;
    ///
    /// let shape = TensorShapeProto::from_dims([-1, 3]);
    /// assert_eq!(shape, TensorShapeProto::parse_text("dim { size: -1 } dim { size: 3 }")?);
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn from_dims(sizes: impl IntoIterator<Item: Borrow<i64>>) -> Self {
        build(|shape: &mut Self| {
            let mut dims = shape.dim_mut()?;
            for size in sizes {
                dims.push_message()?.set_size(*size.borrow())?;
            }
            Ok(())
        })
    }
}

macro_rules! attr_from {
    ($($(#[$doc:meta])* $source:ty => $setter:ident;)*) => {$(
        $(#[$doc])*
        impl From<$source> for AttrValue {
            fn from(value: $source) -> Self {
                build(|attr: &mut Self| attr.$setter(value))
            }
        }
    )*};
}

attr_from! {
    /// An `int` attr.
    ///
    /// ```
    /// use tfproto::prelude::*;
    /// use tfproto::typed::tensorflow::{AttrValue, DataType, NodeDef, TensorShapeProto};
    ///
    /// let mut node = NodeDef::new();
    /// node.attr_mut()?.extend([
    ///     ("axis", AttrValue::from(-1)),
    ///     ("epsilon", AttrValue::from(0.001)),
    ///     ("is_training", AttrValue::from(false)),
    ///     ("padding", AttrValue::from("SAME")),
    ///     ("T", AttrValue::from(DataType::DtFloat)),
    ///     ("shape", AttrValue::try_from(TensorShapeProto::from_dims([-1, 3]))?),
    /// ])?;
    /// assert_eq!(node.attr().get("padding").unwrap().s(), b"SAME");
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    i64 => set_i;
    /// A `float` attr.
    f32 => set_f;
    /// A `bool` attr.
    bool => set_b;
    /// A `string` attr.
    &str => set_s;
    /// A `string` attr.
    String => set_s;
    /// A `string` attr.
    &[u8] => set_s;
    /// A `string` attr.
    Vec<u8> => set_s;
    /// A `type` attr.
    DataType => set_type;
}

/// An `int` attr.
impl From<i32> for AttrValue {
    fn from(value: i32) -> Self {
        i64::from(value).into()
    }
}

/// An empty attr for a message of `schema`. It is of the same schema if that has the type, so that
/// the message needs no conversion.
fn attr_in(schema: &Schema) -> AttrValue {
    AttrValue::new_in(schema).unwrap_or_default()
}

macro_rules! attr_try_from {
    ($($(#[$doc:meta])* $source:ident => $setter:ident;)*) => {$(
        $(#[$doc])*
        impl<M: Form> TryFrom<$source<M>> for AttrValue {
            type Error = Error;

            fn try_from(message: $source<M>) -> Result<Self> {
                let mut attr = attr_in(message.as_dynamic().schema());
                attr.$setter(message)?;
                Ok(attr)
            }
        }

        $(#[$doc])*
        impl<M: Form> TryFrom<&$source<M>> for AttrValue {
            type Error = Error;

            fn try_from(message: &$source<M>) -> Result<Self> {
                Self::try_from(message.as_view())
            }
        }
    )*};
}

attr_try_from! {
    /// A `shape` attr, of the shape's own release. This can only fail with a custom schema.
    TensorShapeProto => set_shape;
    /// A `tensor` attr, of the tensor's own release. This can only fail with a custom schema.
    TensorProto => set_tensor;
}

/// A `tensor` attr. It fails where [`Tensor::to_proto`] does.
///
/// ```
/// use tfproto::tensor::Tensor;
/// use tfproto::typed::tensorflow::AttrValue;
///
/// let tensor = Tensor::from_slice(&[2], &[1.0_f32, 2.0])?;
/// let attr = AttrValue::try_from(&tensor)?;
/// assert_eq!(Tensor::from_proto(&attr.tensor())?, tensor);
/// # Ok::<(), tfproto::Error>(())
/// ```
impl TryFrom<&Tensor> for AttrValue {
    type Error = Error;

    fn try_from(tensor: &Tensor) -> Result<Self> {
        let proto = tensor.to_proto(Self::descriptor().schema())?;
        Self::try_from(TensorProto::try_from(proto)?)
    }
}

/// A `tensor` attr. It fails where [`Tensor::to_proto`] does.
impl TryFrom<Tensor> for AttrValue {
    type Error = Error;

    fn try_from(tensor: Tensor) -> Result<Self> {
        Self::try_from(&tensor)
    }
}
