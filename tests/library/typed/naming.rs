//! The generator's rule for names, on clashes that no bundled release has yet.

#[path = "../../../build/typed/names.rs"]
mod names;

use names::Scope;

#[test]
fn a_name_that_is_taken_gets_underscores() {
    let mut methods = Scope::of_methods();
    let claimed =
        ["async", "async", "self", "clear", "clear", "2d"].map(|name| methods.claim(name));
    assert_eq!(
        claimed,
        ["r#async", "async_", "self_", "clear_", "clear__", "_2d"]
    );
    assert_eq!(Scope::of_variants().claim("Unrecognized"), "Unrecognized_");
}

#[test]
fn modules_and_variants_are_named_as_prost_names_them() {
    assert_eq!(
        names::modules("tensorflow.GPUOptions.type"),
        ["tensorflow", "gpu_options", "r#type"]
    );
    let variants = ["FILE_FORMAT_UNKNOWN", "FILE_FORMAT_2", "FILE_FORMATS"]
        .map(|name| names::variant("FileFormat", name));
    assert_eq!(variants, ["Unknown", "FileFormat2", "FileFormats"]);
}

#[test]
fn no_accessor_can_hide_a_method_that_all_messages_have() {
    let traits = include_str!("../../../src/typed/message.rs");
    let methods: Vec<&str> = traits
        .lines()
        .filter_map(|line| line.strip_prefix("    fn ")?.split(['(', '<']).next())
        .collect();
    assert!(methods.contains(&"clear"));
    let mut scope = Scope::of_methods();
    scope.reserve_yielding_methods();
    for method in methods {
        assert!(
            scope.has(method),
            "a later field called `{method}` would hide that method"
        );
    }
}
