//! Reads every value of a generated message. build.rs adds the messages and oneofs to these field types.

use std::collections::BTreeMap;

use buffa::{EnumValue, Enumeration, MapView, MessageFieldView, RepeatedView};
use bytes::Bytes;
use tfproto_peers::checksum::{blob, float, list, map, signed, unsigned};

pub trait Checksum {
    fn checksum(&self) -> u64;
}

macro_rules! checksums {
    ($([$($generics:tt)*] $type:ty, |$value:ident| $body:expr;)*) => {$(
        impl<$($generics)*> Checksum for $type {
            #[inline]
            fn checksum(&self) -> u64 {
                let $value = self;
                $body
            }
        }
    )*};
}

checksums! {
    [] bool, |value| unsigned((*value).into());
    [] u32, |value| unsigned((*value).into());
    [] u64, |value| unsigned(*value);
    [] i32, |value| signed((*value).into());
    [] i64, |value| signed(*value);
    [] f32, |value| float((*value).into());
    [] f64, |value| float(*value);
    [] &str, |value| blob(value.as_bytes());
    [] String, |value| blob(value.as_bytes());
    [] &[u8], |value| blob(value);
    [] Bytes, |value| blob(value);
    [E: Enumeration] EnumValue<E>, |value| value.to_i32().checksum();
    [T: Checksum] Box<T>, |value| T::checksum(value);
    [T: Checksum] Option<T>, |value| value.as_ref().map_or(0, T::checksum);
    [T: Checksum] MessageFieldView<T>, |value| value.as_option().map_or(0, T::checksum);
    [T: Checksum] Vec<T>, |values| list(values.iter().map(T::checksum));
    [T: Checksum] RepeatedView<'_, T>, |values| list(values.iter().map(T::checksum));
    [K: Checksum, V: Checksum] BTreeMap<K, V>, |entries| map(entries.iter().map(|(k, v)| (k.checksum(), v.checksum())));
    [K: Checksum, V: Checksum] MapView<'_, K, V>, |entries| map(entries.iter().map(|(k, v)| (k.checksum(), v.checksum())));
}
