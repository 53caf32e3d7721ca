//! The Rust types of fields' values: how each is read from storage, and what can be stored as one.

use bytes::Bytes;

use super::bind;
use super::form::{Form, Newtype};
use crate::error::{Error, ErrorKind, Result};
use crate::message::{DynamicMessage, Item, MessageRef, NewValue, Value};
use crate::schema::{Field, Kind, MessageDef, Schema};

/// The type of a field, a list's elements, or a map's keys or values: a number, `bool`, `str`,
/// `[u8]`, or a generated enum or message.
pub trait Element: Sealed {
    /// What reading one gives: the value itself, a `&str`, a `&[u8]`, or the newtype around a
    /// [`MessageRef`].
    type Ref<'a>: Read<'a>;
    /// What taking one out gives: the value itself, a `String`, [`Bytes`], or the owned newtype.
    type Owned: for<'a> Read<'a>;
}

/// What can be stored where a `T` belongs.
///
/// | `T` | Takes |
/// |---|---|
/// | a number or `bool` | the value, or a reference to it |
/// | an enum | the value |
/// | `str` | `&str`, `&&str`, `String`, `&String` |
/// | `[u8]` | `&[u8]`, `&[u8; N]`, `&Vec<u8>`, `&str`, `&&str`, `&&[u8]`, `&String`; `Vec<u8>`, `String` and [`Bytes`], which are not copied |
/// | a message | its newtype around any form. One of another schema is converted, if nothing is lost by that |
pub trait IntoValue<T: ?Sized>: Store<T> {}

impl<T: ?Sized, V: Store<T>> IntoValue<T> for V {}

pub trait Sealed {}

/// One stored value, and the field that says what it means.
#[derive(Clone, Copy)]
#[allow(
    missing_debug_implementations,
    reason = "public only for a sealed trait, and never handed out"
)]
pub struct Raw<'a> {
    pub(super) field: Field<'a>,
    pub(super) item: Item<'a>,
}

pub trait Read<'a>: Sized {
    fn read(raw: Raw<'a>) -> Self;
}

pub trait Store<T: ?Sized> {
    /// The value for `field`, which is a singular field, a list, or the value field of a map's entries.
    fn prepare<'v>(self, field: Field<'_>) -> Result<NewValue<'v>>
    where
        Self: 'v;
}

macro_rules! elements {
    ($($element:ty: $borrowed:ty, $owned:ty;)*) => {$(
        impl Sealed for $element {}

        impl Element for $element {
            type Ref<'a> = $borrowed;
            type Owned = $owned;
        }
    )*};
}

elements! {
    bool: bool, bool;
    i32: i32, i32;
    i64: i64, i64;
    u32: u32, u32;
    u64: u64, u64;
    f32: f32, f32;
    f64: f64, f64;
    str: &'a str, String;
    [u8]: &'a [u8], Bytes;
}

macro_rules! reads {
    ($($read:ty = |$raw:ident| $value:expr;)*) => {$(
        impl<'a> Read<'a> for $read {
            #[inline(always)]
            fn read($raw: Raw<'a>) -> Self {
                $value
            }
        }
    )*};
}

// The schema's type may be narrower than the accessor's, so its kind decides what the bits mean.
reads! {
    bool = |raw| raw.item.bits() != 0;
    i32 = |raw| raw.integer() as i32;
    i64 = |raw| raw.integer();
    u32 = |raw| raw.item.bits() as u32;
    u64 = |raw| raw.integer() as u64;
    f32 = |raw| f32::from_bits(raw.item.bits() as u32);
    f64 = |raw| match raw.field.kind() {
        Kind::Float => f32::read(raw).into(),
        _ => f64::from_bits(raw.item.bits()),
    };
    &'a str = |raw| raw.item.text();
    &'a [u8] = |raw| raw.item.bytes();
    String = |raw| raw.item.text().to_owned();
    Bytes = |raw| Bytes::copy_from_slice(raw.item.bytes());
}

/// The `item` of `field` as a Rust value.
#[inline(always)]
pub(super) fn read<'a, T: Read<'a>>(field: Field<'a>, item: Item<'a>) -> T {
    T::read(Raw { field, item })
}

impl Raw<'_> {
    #[inline(always)]
    fn integer(self) -> i64 {
        match self.field.kind() {
            Kind::Uint32 => (self.item.bits() as u32).into(),
            kind => kind.signed(self.item.bits()),
        }
    }
}

impl<T: Newtype<Form = DynamicMessage>> Sealed for T {}

impl<T: Newtype<Form = DynamicMessage>> Element for T {
    type Ref<'a> = T::With<MessageRef<'a>>;
    type Owned = T;
}

impl<'a, T: Newtype<Form: From<MessageRef<'a>>>> Read<'a> for T {
    #[inline(always)]
    fn read(raw: Raw<'a>) -> Self {
        let schema = raw.field.schema;
        let def = schema.message_def(raw.field.def.message_id());
        T::wrap(MessageRef::new(schema, def, raw.item.body()).into())
    }
}

macro_rules! stores {
    ($($element:ty: $($source:ty => |$this:ident| $value:expr),*;)*) => {$($(
        impl Store<$element> for $source {
            #[inline]
            fn prepare<'v>(self, _: Field<'_>) -> Result<NewValue<'v>>
            where
                Self: 'v,
            {
                let $this = self;
                Ok($value.into())
            }
        }
    )*)*};
}

stores! {
    bool: bool => |value| value, &bool => |value| *value;
    i32: i32 => |value| value, &i32 => |value| *value;
    i64: i64 => |value| value, &i64 => |value| *value;
    u32: u32 => |value| value, &u32 => |value| *value;
    u64: u64 => |value| value, &u64 => |value| *value;
    f32: f32 => |value| value, &f32 => |value| *value;
    str: &str => |text| text, &&str => |text| *text, String => |text| text, &String => |text| text;
    [u8]: &[u8] => |bytes| bytes, &&[u8] => |bytes| *bytes, &Vec<u8> => |bytes| bytes;
    [u8]: Vec<u8> => |bytes| bytes, Bytes => |bytes| bytes;
    [u8]: &str => |text| text.as_bytes(), &&str => |text| text.as_bytes();
    [u8]: String => |text| text.into_bytes(), &String => |text| text.as_bytes();
}

impl<const N: usize> Store<[u8]> for &[u8; N] {
    fn prepare<'v>(self, _: Field<'_>) -> Result<NewValue<'v>>
    where
        Self: 'v,
    {
        Ok(self.into())
    }
}

impl Store<f64> for f64 {
    /// The dynamic layer would round it, but a caller who was promised a double does not expect that.
    #[inline]
    fn prepare<'v>(self, field: Field<'_>) -> Result<NewValue<'v>> {
        if field.kind() == Kind::Float && f64::from(self as f32) != self && !self.is_nan() {
            let message = format!(
                "{} is of type float in {}, and cannot hold {self:?}",
                field.full_name(),
                field.schema
            );
            return Err(Error::new(ErrorKind::InvalidValue, message));
        }
        Ok(self.into())
    }
}

impl Store<f64> for &f64 {
    #[inline]
    fn prepare<'v>(self, field: Field<'_>) -> Result<NewValue<'v>>
    where
        Self: 'v,
    {
        (*self).prepare(field)
    }
}

impl<T: Newtype> Store<T::With<DynamicMessage>> for T {
    #[inline]
    fn prepare<'v>(self, field: Field<'_>) -> Result<NewValue<'v>>
    where
        Self: 'v,
    {
        prepare_message(self.unwrap().into_message(), field)
    }
}

fn prepare_message<'v>(message: DynamicMessage, field: Field<'_>) -> Result<NewValue<'v>> {
    let def = field.schema.message_def(field.def.message_id());
    let converted = convert_and_check(message.as_view(), field.schema, def)?;
    Ok(converted.unwrap_or(message).into())
}

/// A message from another schema may fill a field that is retyped in this one. Where that is
/// possible it is converted here, ahead of the edit, so that the outcome can be checked.
pub(super) fn convert_and_check(
    message: MessageRef<'_>,
    schema: &Schema,
    def: &MessageDef,
) -> Result<Option<DynamicMessage>> {
    if message.schema == schema || !bind::reaches_retyped(schema, def) {
        return Ok(None);
    }
    let mut converted = schema.message_type(def.id).new_message();
    converted.merge(message)?;
    bind::check_readable(converted.as_view())?;
    Ok(Some(converted))
}

/// The type of a map's keys: an integer, `bool` or `str`.
pub trait Key: Element + AsKey {}

pub trait AsKey {
    /// What a look-up takes.
    type Given<'k>: Into<Value<'k>>;
}

macro_rules! keys {
    ($($key:ty as $given:ty),*) => {$(
        impl Key for $key {}

        impl AsKey for $key {
            type Given<'k> = $given;
        }
    )*};
}

keys!(
    bool as bool,
    i32 as i32,
    i64 as i64,
    u32 as u32,
    u64 as u64,
    str as &'k str
);
