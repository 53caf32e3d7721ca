//! What profiles, logs and summaries count with: totals by name, and ranges of numbers.

use std::collections::BTreeMap;

use serde_json::Value;

pub(crate) use crate::tensor::json_float;

/// The entry under `key`, whose text is copied only when it is new.
pub(crate) fn entry<'m, V: Default>(map: &'m mut BTreeMap<String, V>, key: &str) -> &'m mut V {
    if !map.contains_key(key) {
        map.insert(key.to_owned(), V::default());
    }
    map.get_mut(key).expect("it was just inserted")
}

/// Widens a range, which is its lowest and its highest number, to take in `value`. NaN is left out.
pub(crate) fn widen<T: Copy + PartialOrd>(range: &mut Option<[T; 2]>, value: T) {
    let is_nan = value.partial_cmp(&value).is_none();
    if is_nan {
        return;
    }
    let [low, high] = range.get_or_insert([value; 2]);
    if value < *low {
        *low = value;
    } else if value > *high {
        *high = value;
    }
}

/// Null, or both ends as [`json_float`] has them.
pub(crate) fn json_range(range: Option<[impl Into<f64>; 2]>) -> Value {
    match range {
        Some(ends) => ends.into_iter().map(|end| json_float(end.into())).collect(),
        None => Value::Null,
    }
}
