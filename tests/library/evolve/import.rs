//! Each kind of schema source gives the descriptor that is in it, and a damaged one gives an error.

use std::io::{Cursor, Write};

use flate2::{Compression, write::GzEncoder};
use tfproto::{ErrorKind, Result, evolve};
use zip::{ZipWriter, write::SimpleFileOptions};

use super::*;

/// A descriptor that imports nothing.
fn descriptor() -> Vec<u8> {
    release("2.10")
        .message("VersionDef")
        .unwrap()
        .file_descriptor()
        .to_vec()
}

fn spell(bytes: &[u8], each: impl Fn(u8) -> String) -> String {
    bytes.iter().map(|&byte| each(byte)).collect()
}

fn python(descriptor: &[u8]) -> String {
    format!(
        "DESCRIPTOR = _descriptor_pool.Default().AddSerializedFile(b'{}')\n",
        descriptor.escape_ascii()
    )
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn wheel(files: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut wheel = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, descriptor) in files {
        wheel
            .start_file(
                name.replace(".proto", "_pb2.py"),
                SimpleFileOptions::default(),
            )
            .unwrap();
        wheel.write_all(python(descriptor).as_bytes()).unwrap();
    }
    wheel.finish().unwrap().into_inner()
}

/// Loads one file, under a name that says nothing of its kind.
fn load(content: impl AsRef<[u8]>) -> Result<Schema> {
    Schema::builder()
        .add_source(folder(&[("source", content)]).path().join("source"))?
        .build()
}

/// The descriptor in each form that some version of protoc gives it.
fn generated_code() -> Vec<String> {
    let bytes = descriptor();
    let size = bytes.len();
    let escaped = bytes.escape_ascii();
    let (head, tail) = bytes.split_at(20);
    let hex = |bytes: &[u8]| spell(bytes, |byte| format!("{byte:#04x}, "));
    let octal = |bytes: &[u8]| spell(bytes, |byte| format!("\\{byte:03o}"));
    let characters = spell(&bytes, |byte| format!("'\\{byte:03o}', "));
    let array = "const char descriptor_table_protodef_v_2eproto[] SECTION(cold) =";
    vec![
        python(&bytes),
        format!("D = FileDescriptor(\n  name='v',\n  serialized_pb=_b('{escaped}')\n)\n"),
        format!(
            "D = FileDescriptor(serialized_pb=(\n  b\"{}\"  # cut\n  b\"{}\"\n), x=1)\n",
            octal(head),
            octal(tail)
        ),
        format!(
            "D = FileDescriptor(serialized_pb=b''.join([b'{}', b'{}']))\n",
            octal(head),
            octal(tail)
        ),
        format!(
            "var file_v_proto_rawDesc = []byte{{\n{}\n}}\nfunc f() {{ file_v_proto_rawDesc = nil }}\n",
            hex(&bytes)
        ),
        format!(
            "var file_v_proto_rawDesc = string([]byte{{\n{}\n}})\n",
            hex(&bytes)
        ),
        format!(
            "const file_v_proto_rawDesc = \"\" +\n\t\"{}\" +\n\t\"{}\"\n\nvar x int\n",
            octal(head),
            octal(tail)
        ),
        format!(
            "var fileDescriptor_5f2a = []byte{{\n// gzipped\n{}\n}}\n",
            hex(&gzip(&bytes))
        ),
        format!(
            "{array}\n\"{}\"\n\"{}\"\n;\nT t = {{ &i, descriptor_table_protodef_v_2eproto, \"v\", {size}, }};",
            octal(head),
            octal(tail)
        ),
        format!(
            "{array} {{\"{}\"}};\nT t = {{ false, {size},\n descriptor_table_protodef_v_2eproto, \"v\" }};",
            octal(&bytes)
        ),
        format!(
            "{array} {{ {characters} '\\0' }};\nT t = {{ false, {size}, descriptor_table_protodef_v_2eproto }};"
        ),
        format!("{array} {{ {characters} '\\0', }};"),
        format!(
            "static const char descriptor[] COLD = {{ \"{}\" }};\nInternalAddGeneratedFile(descriptor, {size});",
            octal(&bytes)
        ),
        format!(
            "DescriptorPool::InternalAddGeneratedFile(\n\"{}\", {size});",
            octal(&bytes)
        ),
    ]
}

#[test]
fn every_kind_of_source_is_told_by_its_content_and_keeps_its_bytes() {
    let set = descriptor_set([&descriptor()]);
    let containers = [set.clone(), gzip(&set), wheel(&files_of(&set))];
    for source in generated_code()
        .into_iter()
        .map(String::into_bytes)
        .chain(containers)
    {
        let loaded =
            load(&source).unwrap_or_else(|error| panic!("{error}: {}", source.escape_ascii()));
        assert_eq!(loaded.to_descriptor_set(), set, "{}", source.escape_ascii());
    }
}

#[test]
fn generated_code_that_is_cut_off_inside_its_descriptor_is_refused() {
    for source in generated_code() {
        let error = load(&source[..source.len() / 2]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidSchema, "{source}");
        assert!(
            error.message().contains("source: ") && error.message().contains("at line"),
            "{error}"
        );
    }
}

#[test]
fn a_cpp_descriptor_that_lost_a_byte_is_refused() {
    let source = generated_code()[8].replacen("\\157", "", 1);
    let size = descriptor().len();
    let expected = format!("it has {} bytes, where the code declares {size}", size - 1);
    assert!(load(source).unwrap_err().message().ends_with(&expected));
}

#[test]
fn what_is_no_schema_is_refused() {
    let set = descriptor_set([&descriptor()]);
    let whole_wheel = wheel(&files_of(&set));
    let graph = fixture("2.22", "GraphDef", "compat/add.pb")
        .encode_to_vec()
        .unwrap();
    for source in [
        &b""[..],
        b"import os\n",
        &set[..set.len() - 1],
        &whole_wheel[..40],
        &gzip(&set)[..30],
        &graph,
    ] {
        assert_eq!(
            load(source).unwrap_err().kind(),
            ErrorKind::InvalidSchema,
            "{}",
            source.escape_ascii()
        );
    }
}

#[test]
fn a_package_folder_gives_its_generated_code_and_the_protos_that_have_none() {
    let package = folder(&[
        ("__init__.py", "raise SystemExit".to_owned()),
        ("core/versions_pb2.py", python(&descriptor())),
        (
            "core/forwarder_pb2.py",
            "from elsewhere import *".to_owned(),
        ),
        (
            "tensorflow/core/framework/versions.proto",
            "stale".to_owned(),
        ),
        ("include/vendored.proto", "not compiled".to_owned()),
        ("google/protobuf/unittest_pb2.py", python(b"damaged")),
        ("extra.proto", "message Extra {}".to_owned()),
    ]);
    let schema = Schema::builder()
        .add_source(package.path())
        .unwrap()
        .build()
        .unwrap();
    assert_eq!(
        schema
            .messages()
            .map(|ty| ty.to_string())
            .collect::<Vec<_>>(),
        ["tensorflow.VersionDef", "Extra"]
    );
}

#[test]
fn an_edited_proto_wins_over_the_code_that_was_generated_from_it() {
    let edited = "package tensorflow; message VersionDef { optional string later = 9; }";
    let package = folder(&[
        ("versions_pb2.py", &*python(&descriptor())),
        ("tensorflow/core/framework/versions.proto", edited),
    ]);
    let ty = Schema::builder()
        .add_source(package.path())
        .unwrap()
        .build()
        .unwrap()
        .message("VersionDef")
        .unwrap();
    assert_eq!(
        (ty.field(9).unwrap().name(), ty.file_name()),
        ("later", "tensorflow/core/framework/versions.proto")
    );
}

#[test]
fn a_release_that_is_not_bundled_is_loaded_from_its_wheel() {
    // The latest release, but for a new field in a file that has moved.
    let old_name = "tensorflow/core/protobuf/rewriter_config.proto";
    let new_name = "tensorflow/grappler/rewriter_config.proto";
    let mut files = files_of(&Schema::latest().to_descriptor_set());
    files.retain(|(name, _)| !name.starts_with("google/"));
    for (_, bytes) in &mut files {
        let mut file: prost_reflect::prost_types::FileDescriptorProto =
            prost::Message::decode(&bytes[..]).unwrap();
        if file.name() == old_name {
            let config = file
                .message_type
                .iter_mut()
                .find(|message| message.name() == "RewriterConfig")
                .unwrap();
            let mut field = config
                .field
                .iter()
                .find(|field| field.name() == "constant_folding")
                .unwrap()
                .clone();
            (field.name, field.number) = (Some("time_travel".into()), Some(999));
            config.field.push(field);
        }
        file.dependency
            .iter_mut()
            .chain(&mut file.name)
            .filter(|name| *name == old_name)
            .for_each(|name| *name = new_name.into());
        *bytes = prost::Message::encode_to_vec(&file);
    }
    let downloads = folder(&[("next.whl", wheel(&files))]);
    let next = Schema::builder()
        .base(&Schema::latest())
        .add_source(downloads.path().join("next.whl"))
        .unwrap()
        .build()
        .unwrap();

    // graph_options { rewrite_options { 999: 2 } }
    let config = b"\x52\x05\x52\x03\xb8\x3e\x02";
    let read = |schema: &Schema| {
        schema
            .message("ConfigProto")
            .unwrap()
            .decode_slice(config)
            .unwrap()
            .to_text()
    };
    assert!(read(&Schema::latest()).contains("999: 2"));
    assert!(read(&next).contains("time_travel: OFF"));
    let changes = evolve::diff(&Schema::latest(), &next);
    assert_eq!(
        changes
            .iter()
            .map(|change| change.symbol())
            .collect::<Vec<_>>(),
        ["tensorflow.RewriterConfig.time_travel"]
    );
}

#[test]
fn a_proto_finds_its_imports_above_itself_in_include_folders_and_in_the_base() {
    let tree = folder(&[
        (
            "src/app/job.proto",
            "import 'app/step.proto'; import 'unit.proto'; message Job { optional Step s = 1; optional Unit u = 2; }",
        ),
        (
            "src/app/step.proto",
            "import 'tensorflow/core/lib/core/error_codes.proto'; message Step { optional tensorflow.error.Code code = 1; }",
        ),
        (
            "vendor/unit.proto",
            "import 'google/protobuf/struct.proto'; message Unit { optional google.protobuf.Value v = 1; }",
        ),
    ]);
    let builder = || Schema::builder().imports_from(&release("2.22"));
    for source in ["src/app/job.proto", "src/app", "src"] {
        let schema = builder()
            .add_sources([tree.path().join(source)], &[tree.path().join("vendor")])
            .unwrap()
            .build()
            .unwrap();
        assert_eq!(schema.message("Job").unwrap().file_name(), "app/job.proto");
        parse(
            &schema,
            "Job",
            "s { code: NOT_FOUND } u { v { bool_value: true } }",
        );
    }
    let error = builder().add_source(tree.path().join("src")).unwrap_err();
    assert!(
        error
            .message()
            .starts_with("app/job.proto:1:26: import 'unit.proto' not found"),
        "{error}"
    );
}

#[test]
fn a_proto_that_cannot_be_compiled_says_where_or_what_to_do() {
    let error = load("syntax = 'proto3';\nmessage A { Missing m = 1; }").unwrap_err();
    assert!(
        error.message().starts_with("source:2:13: ") && error.message().contains("Missing"),
        "{error}"
    );
    let error = load("edition = \"2023\";\nmessage A {}").unwrap_err();
    assert!(
        error.hint().unwrap().contains("--descriptor_set_out"),
        "{error}"
    );
}

#[test]
#[ignore = "needs TFPROTO_TEST_DATA"]
fn real_generated_code_loads_unless_it_is_damaged() {
    let load = |name| {
        Schema::builder()
            .base(&release("2.10"))
            .add_source(test_data("generated").join(name))?
            .build()
    };
    for name in ["control_flow.pb.go", "step_stats.pb.cc"] {
        assert_eq!(evolve::diff(&release("2.10"), &load(name).unwrap()), []);
    }
    for (name, fault) in [
        ("rewriter_config.pb.go", "cut off"),
        ("toco_flags.pb.cc", "damaged"),
        ("rewriter_config.pb.h", "no descriptor"),
    ] {
        let error = load(name).unwrap_err().to_string();
        assert!(error.contains(name) && error.contains(fault), "{error}");
    }
}

#[test]
#[ignore = "needs TFPROTO_TEST_DATA"]
fn the_bundled_files_have_the_bytes_of_the_reference_sets() {
    let own_files = |set: &[u8]| {
        files_of(set)
            .into_iter()
            .filter(|(name, _)| !name.starts_with("google/"))
            .collect::<std::collections::BTreeMap<_, _>>()
    };
    for version in Schema::releases() {
        let reference = fs::read(test_data(&format!("schemas/{version}.binpb"))).unwrap();
        assert!(
            own_files(&release(version).to_descriptor_set()) == own_files(&reference),
            "{version}"
        );
    }
}

#[test]
#[ignore = "needs TFPROTO_TEST_DATA, and the tensorflow-serving-api wheel in TFPROTO_SERVING_WHEEL"]
fn the_real_serving_wheel_reads_a_model_config() {
    use sha2::{Digest, Sha256};

    let Some(wheel) = std::env::var_os("TFPROTO_SERVING_WHEEL") else {
        return eprintln!("skipped, as TFPROTO_SERVING_WHEEL is not set");
    };
    let schema = Schema::builder()
        .base(&Schema::latest())
        .add_source(wheel)
        .unwrap()
        .build()
        .unwrap();
    let text = std::fs::read(test_data("public/serving__good_model_config.txt")).unwrap();
    let config = schema
        .message("ModelServerConfig")
        .unwrap()
        .parse_text(text)
        .unwrap();
    let digests = [config.encode_canonical().unwrap(), config.to_text().into()]
        .map(|bytes| format!("{:x}", Sha256::digest(bytes)));
    assert!(
        std::fs::read_to_string(test_data("public/manifest.tsv"))
            .unwrap()
            .contains(&digests.join("\t"))
    );
}

#[test]
fn a_string_imports_from_the_release_and_from_earlier_strings() {
    let task = r#"import "tensorflow/core/framework/versions.proto";
                  message Task { optional tensorflow.VersionDef versions = 1; }"#;
    let job = r#"import "task.proto";
                 import "google/protobuf/duration.proto";
                 message Job {
                   repeated Task task = 1;
                   optional google.protobuf.Duration timeout = 2;
                 }"#;
    let builder = Schema::builder().imports_from(&release("2.10"));
    let builder = builder.add_proto("task.proto", task).unwrap();
    let schema = builder
        .add_proto("job.proto", job)
        .unwrap()
        .build()
        .unwrap();
    let job = parse(
        &schema,
        "Job",
        "task { versions { producer: 7 } } timeout { seconds: 1 }",
    );
    assert_eq!(
        job.encode_to_vec().unwrap(),
        b"\x0a\x04\x0a\x02\x08\x07\x12\x02\x08\x01"
    );
}

#[test]
fn an_error_in_a_string_has_its_line_and_column() {
    for (source, line, column) in [
        ("message A {\n  optional int32 = 1;\n}", 2, 18),
        ("message A {\n  optional Absent a = 1;\n}", 2, 12),
        ("message A {}\n\n  message A {}", 3, 11),
        ("\nmessage A {\n", 2, 12),
        ("\nimport \"absent.proto\";", 2, 1),
    ] {
        let error = Schema::builder().add_proto("a.proto", source).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidSchema, "{error}");
        assert_eq!(error.file(), Some("a.proto"), "{error}");
        assert_eq!(
            (error.line(), error.column()),
            (Some(line), Some(column)),
            "{error}"
        );
    }
}

#[test]
fn generated_code_that_stands_in_for_its_source_is_warned_of() {
    let load = |source: &str| {
        let generated = python(&descriptor());
        let folder = folder(&[
            ("tensorflow/core/framework/versions.proto", source),
            ("tensorflow/core/framework/versions_pb2.py", &generated),
        ]);
        Schema::builder().add_source(folder.path()).unwrap()
    };
    assert!(load("message Fresh {}").warnings().is_empty());

    let builder = load("\nmessage Fresh { int32 }");
    let [warning] = builder.warnings() else {
        panic!("{:?}", builder.warnings());
    };
    assert!(warning.message().contains("versions.proto:2:"), "{warning}");
    assert!(builder.build().unwrap().message("VersionDef").is_ok());

    let cut_off = load("message Fresh {");
    assert!(cut_off.warnings()[0].message().contains("versions.proto: "));
}
