//! Rust names for what `.proto` files declare. They are prost's, and a name that is taken gets
//! underscores appended until it is free. All of this is public API, and must never change.

use std::collections::HashSet;

use heck::{ToSnakeCase, ToUpperCamelCase};

const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum \
    false final fn for gen if impl in let loop macro match mod move mut override priv pub ref \
    return static struct trait true try type typeof unsafe unsized use virtual where while yield";

/// Keywords that cannot be raw identifiers.
const PATH_KEYWORDS: &str = "crate extern self Self super";

/// What every message has through a trait, and an accessor of the same name would hide.
const MESSAGE_METHODS: &str = "as_dynamic as_dynamic_mut as_mut as_view check_required clear \
    clear_unknown_fields clone clone_from decode decode_in decode_slice default descriptor \
    descriptor_in deserialize detach encode encode_canonical encode_to_vec encoded_len eq fmt \
    from from_dynamic into into_dynamic merge merge_from_bytes message_type ne new new_in \
    parse_json parse_json_in parse_text parse_text_in serialize to_json to_message to_owned \
    to_string to_text try_from try_into unknown_fields";

/// Methods of all messages that yield to a type's own accessors, as `set_path` does to the field
/// `path` of `TfRecordFile`. A new method belongs here, where it cannot rename an accessor.
const YIELDING_METHODS: &str =
    "append_path as_message encode_into remove_path select set_path to_dynamic";

/// The names that are taken among a module's types, an enum's variants or a message's methods.
#[derive(Default)]
pub struct Scope(HashSet<String>);

impl Scope {
    pub fn of_methods() -> Self {
        Self(words(MESSAGE_METHODS).collect())
    }

    /// Keeps the fields that a later release adds from hiding these methods.
    pub fn reserve_yielding_methods(&mut self) {
        self.0.extend(words(YIELDING_METHODS));
    }

    pub fn of_variants() -> Self {
        Self(["Unrecognized".to_owned()].into())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    pub fn claim(&mut self, wanted: &str) -> String {
        let mut name = identifier(wanted);
        while !self.0.insert(name.clone()) {
            name = format!("{}_", name.trim_start_matches("r#"));
        }
        name
    }
}

fn words(list: &str) -> impl Iterator<Item = String> {
    list.split_whitespace().map(str::to_owned)
}

fn identifier(name: &str) -> String {
    let is_among = |list: &str| list.split_whitespace().any(|word| word == name);
    if is_among(KEYWORDS) {
        format!("r#{name}")
    } else if is_among(PATH_KEYWORDS) {
        format!("{name}_")
    } else if name.starts_with(char::is_alphabetic) {
        name.to_owned()
    } else {
        format!("_{name}")
    }
}

/// The modules for a package, or for what a message nests.
pub fn modules(scope: &str) -> Vec<String> {
    scope
        .split('.')
        .filter(|part| !part.is_empty())
        .map(|part| identifier(&part.to_snake_case()))
        .collect()
}

/// `SCHEDULING_HEURISTICS` is `SchedulingHeuristics`; in the enum `Scheduling` it is `Heuristics`.
pub fn variant(enumeration: &str, value: &str) -> String {
    let name = value.to_upper_camel_case();
    match name.strip_prefix(&enumeration.to_upper_camel_case()) {
        Some(rest) if rest.starts_with(char::is_uppercase) => rest.to_owned(),
        _ => name,
    }
}
