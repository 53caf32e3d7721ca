//! The generated API may grow, and may never lose a name or change a type.
//!
//! In the listing, the letters after a field are its accessors: get, has, set, clear, mut and take.
//! Its consuming accessor has a line of its own.

use std::collections::BTreeSet;

const LISTING: &str = include_str!(concat!(env!("OUT_DIR"), "/typed_api.txt"));

/// Each line with the type that it stands under.
fn promises(listing: &str) -> BTreeSet<(&str, &str)> {
    let mut ty = "";
    let lines = listing.lines().map(|line| {
        if !line.starts_with(' ') {
            ty = line;
        }
        (ty, line)
    });
    lines.collect()
}

fn broken<'a>(before: &'a str, after: &'a str) -> Vec<(&'a str, &'a str)> {
    promises(before)
        .difference(&promises(after))
        .copied()
        .collect()
}

#[test]
fn the_api_only_grows() {
    let accepted = std::fs::read_to_string(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/snapshots/typed/api.snap"
    ))
    .unwrap();
    let accepted = accepted.replace('\r', "");
    let (_header, accepted) = accepted.split_once("\n---\n").unwrap();
    // Ahead of the snapshot, so that a break never turns into a snapshot that could be accepted.
    assert_eq!(
        broken(accepted, LISTING),
        [],
        "these are gone or changed, which breaks programs"
    );

    let folder = "../../../snapshots/typed";
    insta::with_settings!({ snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("api", LISTING);
    });
}

#[test]
fn a_retyped_or_moved_field_is_a_break_and_a_new_one_is_not() {
    let before = "struct A\n  x: i32\nstruct B";
    assert_eq!(
        broken(before, "struct A\n  x: i32\n  y: i32\nstruct B\nstruct C"),
        []
    );
    assert_eq!(
        broken(before, "struct A\n  x: i64\nstruct B"),
        [("struct A", "  x: i32")]
    );
    assert_eq!(
        broken(before, "struct A\nstruct B\n  x: i32"),
        [("struct A", "  x: i32")]
    );
}

#[test]
fn all_that_any_release_declares_is_generated() {
    let mut generated = BTreeSet::new();
    for (ty, line) in promises(LISTING) {
        let full_name = ty.rsplit(' ').next().unwrap();
        let part = if line == ty {
            None
        } else if ty.starts_with("enum") {
            line.split_whitespace().nth(2)
        } else {
            line.trim().split_once(": ").map(|(name, _)| name)
        };
        generated.insert((full_name.to_owned(), part.unwrap_or_default().to_owned()));
    }
    let expect = |ty: &str, part: &str| {
        assert!(generated.contains(&(ty.into(), part.into())), "{ty} {part}")
    };
    for schema in tfproto::Schema::releases().map(super::release) {
        for ty in schema.messages() {
            expect(ty.full_name(), "");
            ty.fields()
                .filter(|field| !field.is_extension())
                .for_each(|field| expect(ty.full_name(), field.name()));
            ty.oneofs()
                .for_each(|oneof| expect(ty.full_name(), &format!("oneof {}", oneof.name())));
        }
        for ty in schema.enums() {
            ty.values()
                .for_each(|(name, _)| expect(ty.full_name(), name));
        }
    }
}
