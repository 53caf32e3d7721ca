//! Sources are layered over a release by symbol.

use tfproto::{Result, evolve};

use super::*;

fn over(base: &str, files: &[(&str, &str)]) -> Result<Schema> {
    Schema::builder()
        .base(&release(base))
        .add_source(folder(files).path())?
        .build()
}

/// Just the one file of a release.
fn file_over(base: &str, version: &str, ty: &str) -> Result<Schema> {
    let file = release(version).message(ty)?.file_descriptor().to_vec();
    Schema::builder()
        .base(&release(base))
        .add_descriptor_set(descriptor_set([&file]))?
        .build()
}

#[test]
fn a_type_from_any_file_replaces_the_bases_and_the_base_uses_it() {
    let schema = over(
        "2.22",
        &[(
            "mine.proto",
            "package tensorflow; message VersionDef { optional string tag = 9; }",
        )],
    )
    .unwrap();
    parse(&schema, "GraphDef", "versions { tag: 'x' }");
    assert!(
        schema
            .message("VersionDef")
            .unwrap()
            .field("producer")
            .is_err()
    );
}

#[test]
fn an_import_of_a_file_that_has_moved_finds_its_types() {
    // 2.10's config.proto defines RPCOptions, which has since moved out, and imports a file that has moved.
    let schema = file_over("2.22", "2.10", "ConfigProto").unwrap();
    assert_eq!(
        schema.message("RPCOptions").unwrap().file_name(),
        "tensorflow/core/protobuf/config.proto"
    );
    let source = "import 'tensorflow/tsl/protobuf/histogram.proto'; message M { optional tensorflow.HistogramProto h = 1; }";
    parse(
        &over("2.22", &[("m.proto", source)]).unwrap(),
        "M",
        "h { min: 1 }",
    );
}

#[test]
fn a_newer_file_finds_the_types_that_have_moved_out_of_it() {
    // 2.22's summary.proto imports HistogramProto, which 2.10 has in the very file that it replaces.
    parse(
        &file_over("2.10", "2.22", "Summary").unwrap(),
        "Summary",
        "value { histo { min: 1 } }",
    );
}

#[test]
fn what_a_replaced_file_lacks_is_gone_unless_the_base_needs_it() {
    let schema = over(
        "2.22",
        &[(
            "tensorflow/core/framework/attr_value.proto",
            "package tensorflow; message Other {}",
        )],
    )
    .unwrap();
    parse(
        &schema,
        "NodeDef",
        "attr { key: 'f' value { func { name: 'g' } } }",
    );
    let schema = file_over("2.22", "1.15", "SavedObjectGraph").unwrap();
    assert!(schema.message("SaveableObject").is_err());
}

#[test]
fn a_whole_release_wins_over_any_other() {
    for (source, base) in [("1.15", "2.22"), ("2.22", "1.15"), ("2.13", "2.18")] {
        assert_layers_whole(source, base);
    }
}

#[test]
#[ignore = "slow"]
fn every_release_wins_over_the_oldest_and_the_newest() {
    for source in Schema::releases() {
        ["1.15", "2.22"]
            .into_iter()
            .for_each(|base| assert_layers_whole(source, base));
    }
}

fn assert_layers_whole(source: &str, base: &str) {
    let set = release(source).to_descriptor_set();
    let layered = Schema::builder()
        .base(&release(base))
        .add_descriptor_set(&set)
        .unwrap()
        .build();
    let layered = layered.unwrap_or_else(|error| panic!("{source} over {base}: {error}"));
    let breaking: Vec<_> = evolve::diff(&release(source), &layered)
        .into_iter()
        .filter(|it| it.is_breaking())
        .collect();
    assert_eq!(breaking, [], "{source} over {base}");
    let layered_files = files_of(&layered.to_descriptor_set());
    assert!(
        files_of(&set)
            .iter()
            .all(|file| layered_files.contains(file)),
        "{source} over {base}"
    );
}

#[test]
fn imports_from_takes_only_what_is_imported() {
    let load = |ty| {
        let file = release("2.15")
            .message(ty)
            .unwrap()
            .file_descriptor()
            .to_vec();
        Schema::builder()
            .imports_from(&release("2.15"))
            .add_descriptor_set(descriptor_set([&file]))
            .unwrap()
            .build()
            .unwrap()
    };
    let example = load("Example");
    let names: Vec<_> = files_of(&example.to_descriptor_set())
        .into_iter()
        .map(|(name, _)| name)
        .collect();
    assert_eq!(
        names,
        [
            "tensorflow/core/example/feature.proto",
            "tensorflow/core/example/example.proto"
        ]
    );
    assert_eq!(
        (example.release(), load("VersionDef").release()),
        (Some("2.15.1"), None)
    );
}

#[test]
fn sources_may_repeat_a_type_but_not_contradict_each_other() {
    let first = ("a.proto", "package p; message M { optional int32 x = 1; }");
    over("2.22", &[first, ("b.proto", first.1)]).unwrap();
    let error = over(
        "2.22",
        &[
            first,
            ("b.proto", "package p; message M { optional int32 y = 1; }"),
        ],
    )
    .unwrap_err();
    assert_eq!(
        error.message(),
        "a.proto and b.proto clash: they disagree on p.M"
    );

    let versions = ["message M {}", "message M {} message N {}"]
        .map(|source| compile(source).to_descriptor_set());
    let error = Schema::from_descriptor_set(versions.concat()).unwrap_err();
    assert_eq!(
        error.message(),
        "two files named test.proto clash: they disagree on N"
    );
}

#[test]
fn two_spellings_of_a_default_are_one_definition() {
    use prost::Message;
    use prost_reflect::prost_types::FileDescriptorSet;

    let set = compile("message M { optional double x = 1 [default = 1e-5]; }").to_descriptor_set();
    let beside = |default: &str| {
        let mut other = FileDescriptorSet::decode(&set[..]).unwrap();
        other.file[0].message_type[0].field[0].default_value = Some(default.into());
        Schema::from_descriptor_set([set.clone(), other.encode_to_vec()].concat())
    };
    // The first is how protoc spells it.
    assert!(beside("1e-05").is_ok() && beside("0.00001").is_ok() && beside("1e-06").is_err());
}

#[test]
fn a_missing_import_is_named() {
    let error = file_over("1.15", "2.10", "NodeDef").unwrap_err();
    let expected = "tensorflow/core/framework/node_def.proto imports tensorflow/core/framework/full_type.proto, which is missing";
    assert_eq!(error.message(), expected);
}
