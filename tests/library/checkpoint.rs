//! Checkpoints: those that `scripts/make_checkpoints.py` had TensorFlow write, and forged ones.

mod forge;
mod mutations;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use tempfile::TempDir;
use tfproto::checkpoint::{Checkpoint, PathKind};
use tfproto::tensor::{DType, Element, Tensor};
use tfproto::{ErrorKind, Schema};

use crate::support::{fixture, fixtures, parse, test_data};

fn path(name: &str) -> PathBuf {
    fixtures().join("checkpoints").join(name)
}

fn open(name: &str) -> Checkpoint {
    Checkpoint::open(path(name)).unwrap()
}

/// A copy of the files of a folder among the fixtures.
fn copy_of(folder: &str) -> TempDir {
    let copy = TempDir::new().unwrap();
    for entry in fs::read_dir(path(folder)).unwrap() {
        let file = entry.unwrap().path();
        if file.is_file() {
            fs::copy(&file, copy.path().join(file.file_name().unwrap())).unwrap();
        }
    }
    copy
}

fn edit(file: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(file).unwrap();
    change(&mut bytes);
    fs::write(file, bytes).unwrap();
}

fn strings(tensor: &Tensor) -> Vec<&[u8]> {
    let string = |index| match tensor.get(index) {
        Some(Element::String(bytes)) => bytes,
        other => panic!("{other:?} is no string"),
    };
    (0..tensor.elements()).map(string).collect()
}

fn assert_words(tensor: &Tensor) {
    let long = b"long".repeat(40);
    let words: [&[u8]; 6] = [b"a", b"", b"\xFF\0", &long, b"e", b"f"];
    assert_eq!(tensor.shape(), [2, 3]);
    assert_eq!(strings(tensor), words);
}

/// A bundle of a header and entries in the text format, and one data file.
fn forged(header: &str, entries: &[(&[u8], String)], data: &[u8]) -> (TempDir, PathBuf) {
    let encode = |ty, text: &str| parse(ty, text).encode_to_vec().unwrap();
    let header = encode("BundleHeaderProto", &format!("num_shards: 1 {header}"));
    let mut rows = vec![(Vec::new(), header)];
    for (key, entry) in entries {
        rows.push((key.to_vec(), encode("BundleEntryProto", entry)));
    }
    let folder = TempDir::new().unwrap();
    let index = forge::table(&forge::block(&rows), forge::UNCOMPRESSED);
    fs::write(folder.path().join("b.index"), index).unwrap();
    fs::write(folder.path().join("b.data-00000-of-00001"), data).unwrap();
    let prefix = folder.path().join("b");
    (folder, prefix)
}

/// The only data block of a small table among the fixtures.
fn data_block(name: &str) -> Vec<u8> {
    let table = fixture(&format!("checkpoints/{name}"));
    let mut footer = &table[table.len() - 48..];
    let meta_index = prost::encoding::decode_varint(&mut footer).unwrap();
    table[..meta_index as usize - 5].to_vec()
}

#[test]
fn each_dtype_is_read() {
    let checkpoint = open("dtypes");
    for name in [
        "uint8",
        "int16",
        "int64",
        "float16",
        "bfloat16",
        "float32",
        "float8_e4m3fn",
    ] {
        let tensor = checkpoint.tensor(name).unwrap();
        assert_eq!(tensor.dtype().to_string(), name);
        let values = [0, 1, 2].map(|index| tensor.get(index).unwrap().as_f64().unwrap());
        assert_eq!(values, [0.0, 1.0, 2.0], "{name}");
    }
    let tensor = |name| checkpoint.tensor(name).unwrap();
    assert_eq!(
        tensor("bool").to_vec::<bool>().unwrap(),
        [false, true, true]
    );
    assert_eq!(
        tensor("complex64").get(2),
        Some(Element::Complex64([2.0, 0.0]))
    );
    assert_eq!(tensor("empty").shape(), [0, 2]);
    assert_words(&tensor("string"));
    assert_eq!(checkpoint.entry("int16").unwrap().byte_size(), Some(6));
}

#[test]
fn slices_are_joined_in_both_formats() {
    for name in ["sliced", "v1.ckpt", "single.ckpt"] {
        let checkpoint = open(name);
        assert!(checkpoint.names().eq(["grid", "line", "scalar", "words"]));
        let tensor = |name| checkpoint.tensor(name).unwrap();
        assert_eq!(tensor("grid").shape(), [5, 7]);
        assert_eq!(
            tensor("grid").to_vec::<i32>().unwrap(),
            Vec::from_iter(0..35)
        );
        let line: Vec<f32> = (0..200_u8).map(f32::from).collect();
        assert_eq!(tensor("line").to_vec::<f32>().unwrap(), line);
        assert_eq!(tensor("scalar").to_vec::<f64>().unwrap(), [2.5]);
        assert_words(&tensor("words"));
        assert!(checkpoint.verify().is_empty());
    }
}

#[test]
fn a_saved_model_gives_all_its_tensors() -> tfproto::Result<()> {
    let model = fixtures().join("tiny_saved_model");
    let mut elements = 0;
    let checkpoint = Checkpoint::open(model)?;
    for name in checkpoint.names() {
        let weights = checkpoint.tensor(name)?;
        elements += weights.elements();
    }
    // A kernel of 4 by 3, its bias, a counter and the object graph.
    assert_eq!(elements, 12 + 3 + 1 + 1);
    Ok(())
}

#[test]
fn a_tensor_larger_than_the_buffer_is_streamed() {
    const COUNT: u32 = 200_001;
    let data = Vec::from_iter((0..COUNT).flat_map(|number| (number as f32).to_be_bytes()));
    let shape = format!("shape {{ dim {{ size: {COUNT} }} }}");
    let crc = forge::masked_crc(&data);
    let entry = format!("dtype: DT_FLOAT {shape} size: {} crc32c: {crc}", data.len());
    let (folder, prefix) = forged("endianness: BIG", &[(b"t", entry)], &data);
    let checkpoint = Checkpoint::open(prefix).unwrap();
    let entry = checkpoint.entry("t").unwrap();

    let statistics = entry.statistics().unwrap().unwrap();
    assert_eq!(statistics.max(), Some(200_000.0));
    assert_eq!(statistics.mean(), Some(100_000.0));

    #[cfg(feature = "export")]
    {
        use tfproto::tensor::{Export, ExportFormat};

        let mut export = Export::new(ExportFormat::Npy);
        export.add_variable(entry).unwrap();
        let mut file = Vec::new();
        export.write(&mut file).unwrap();
        let swapped = (0..COUNT).flat_map(|number| (number as f32).to_le_bytes());
        assert!(file[128..].iter().copied().eq(swapped));

        // Damage at the start shows only at the end, but then the file is not completed.
        let data_file = folder.path().join("b.data-00000-of-00001");
        edit(&data_file, |bytes| bytes[9] ^= 1);
        let mut damaged = Vec::new();
        let error = export.write(&mut damaged).unwrap_err();
        assert_eq!(error.file(), data_file.to_str());
        assert!(damaged.len() < file.len());
    }
    drop(folder);
}

#[test]
fn records_that_are_named_like_data_files_are_no_checkpoint() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("train.data-00000-of-00001");
    let mut writer = tfproto::records::Writer::new(Vec::new());
    writer.write(b"record").unwrap();
    fs::write(&file, writer.finish().unwrap()).unwrap();
    assert_eq!(Checkpoint::detect(&file), None);
}

#[test]
fn a_variant_is_listed_and_verified_but_not_read() {
    let checkpoint = open("iterator");
    let state = checkpoint
        .entry("iterator/.ATTRIBUTES/ITERATOR_STATE")
        .unwrap();
    assert_eq!(state.dtype().to_string(), "variant");
    assert!(state.checksum().is_some());
    assert_eq!(state.read().unwrap_err().kind(), ErrorKind::InvalidValue);
    assert!(checkpoint.verify().is_empty());
}

#[test]
fn any_name_of_a_checkpoint_opens_it() {
    for (name, prefix, kind) in [
        ("sliced", "sliced", PathKind::Checkpoint),
        ("sliced.index", "sliced", PathKind::Checkpoint),
        ("sliced.data-00001-of-00002", "sliced", PathKind::Checkpoint),
        ("single.ckpt", "single.ckpt", PathKind::Checkpoint),
        ("v1.ckpt", "v1.ckpt", PathKind::Checkpoint),
        ("v1.ckpt-00001-of-00002", "v1.ckpt", PathKind::Checkpoint),
        ("v1.ckpt-?????-of-00002", "v1.ckpt", PathKind::Checkpoint),
        ("training", "training/ckpt-10", PathKind::TrainingFolder),
        ("training/checkpoint", "training/ckpt-10", PathKind::Message),
    ] {
        assert_eq!(Checkpoint::detect(path(name)), Some(kind), "{name}");
        assert_eq!(open(name).prefix(), path(prefix), "{name}");
        assert!(open(name).warnings().is_empty(), "{name}");
    }
    let files = ["index", "data-00000-of-00002", "data-00001-of-00002"];
    assert_eq!(
        open("sliced").files(),
        files.map(|it| path(&format!("sliced.{it}")))
    );

    let model = fixtures().join("tiny_saved_model");
    for name in ["", "saved_model.pb", "variables"] {
        let checkpoint = Checkpoint::open(model.join(name)).unwrap();
        assert_eq!(checkpoint.prefix(), model.join("variables/variables"));
    }
    for name in ["config.pb", "records", "absent", "control_flow_v1.meta.pb"] {
        let other = fixtures().join(name);
        assert_eq!(Checkpoint::detect(&other), None, "{name}");
        assert!(Checkpoint::open(&other).is_err(), "{name}");
    }
}

#[test]
fn a_variable_is_found_by_its_key_or_its_unique_name() {
    let checkpoint = open("training");
    let key = "layer/bias/.ATTRIBUTES/VARIABLE_VALUE";
    for name in [key, "layer/bias", "dense/bias", "dense/bias:0"] {
        let entry = checkpoint.entry(name).unwrap();
        assert_eq!(entry.name(), key);
        assert_eq!(entry.variable_name(), Some("dense/bias"));
    }
    let twins = checkpoint.entry("twin").unwrap_err();
    let keys = [0, 1].map(|n| format!("twins/{n}/.ATTRIBUTES/VARIABLE_VALUE"));
    assert_eq!(twins.candidates(), keys);
    let misspelt = checkpoint.entry("dense/kernl").unwrap_err();
    assert_eq!(misspelt.suggestion(), Some("dense/kernel"));
}

#[test]
fn a_training_folder_that_has_moved_is_still_read() {
    let folder = copy_of("training");
    let state = folder.path().join("checkpoint");
    for stale in ["/gone/ckpt-9", r"C:\\runs\\ckpt-9", "gs://bucket/ckpt-9"] {
        fs::write(&state, format!("model_checkpoint_path: \"{stale}\"")).unwrap();
        let checkpoint = Checkpoint::open(folder.path()).unwrap();
        assert_eq!(checkpoint.prefix(), folder.path().join("ckpt-9"));
        assert_eq!(checkpoint.warnings().len(), 1, "{stale}");
    }

    // A path that still exists wins, as in TensorFlow, but not in silence.
    let original = path("training/ckpt-9");
    fs::write(&state, format!("model_checkpoint_path: {original:?}")).unwrap();
    let checkpoint = Checkpoint::open(folder.path()).unwrap();
    assert_eq!(checkpoint.prefix(), original);
    assert_eq!(checkpoint.warnings().len(), 1);

    fs::write(&state, "model_checkpoint_path: 'ckpt-11'").unwrap();
    let error = Checkpoint::open(folder.path()).unwrap_err();
    assert_eq!(error.candidates().len(), 2, "{error}");

    fs::remove_file(&state).unwrap();
    let checkpoint = Checkpoint::open(folder.path()).unwrap();
    assert_eq!(checkpoint.prefix(), folder.path().join("ckpt-10"));
    assert_eq!(checkpoint.warnings().len(), 1);
}

#[test]
fn a_missing_shard_names_the_file_and_each_tensor() {
    let folder = copy_of("");
    let shard = folder.path().join("sliced.data-00001-of-00002");
    fs::remove_file(&shard).unwrap();
    let checkpoint = Checkpoint::open(folder.path().join("sliced")).unwrap();
    let damage = checkpoint.verify();
    let names: Vec<_> = damage.iter().map(|damage| damage.name()).collect();
    assert!(names.starts_with(&["grid", "line"]), "{names:?}");
    for damage in &damage {
        assert_eq!(damage.error().file(), shard.to_str());
        assert!(damage.error().message().contains(damage.name()));
    }

    for (missing, name) in [
        ("dtypes.index", "dtypes"),
        ("v1.ckpt-00000-of-00002", "v1.ckpt"),
    ] {
        let missing = folder.path().join(missing);
        fs::remove_file(&missing).unwrap();
        let error = Checkpoint::open(folder.path().join(name)).unwrap_err();
        assert_eq!(error.file(), missing.to_str());
    }
}

#[test]
fn every_cut_and_every_changed_byte_is_noticed() {
    let folder = copy_of("");
    for name in [
        "dtypes.index",
        "dtypes.data-00000-of-00001",
        "iterator.data-00000-of-00001",
        "v1.ckpt-00001-of-00002",
    ] {
        let file = folder.path().join(name);
        let original = fs::read(&file).unwrap();
        let assert_noticed = |bytes: &[u8], at: usize| {
            fs::write(&file, bytes).unwrap();
            let error = match Checkpoint::open(&file) {
                Ok(checkpoint) => checkpoint.verify().pop().map(|it| it.error().clone()),
                Err(error) => Some(error),
            };
            let error = error.unwrap_or_else(|| panic!("byte {at} of {name}"));
            assert_eq!(error.file(), file.to_str(), "{error}");
        };
        // The zeros in a table's footer mean nothing.
        let padding = original.len() - 42..original.len() - 8;
        for at in 0..original.len() {
            assert_noticed(&original[..at], at);
            if name.contains(".data") || !padding.contains(&at) {
                let mut changed = original.clone();
                changed[at] ^= 0x10;
                assert_noticed(&changed, at);
            }
        }
        fs::write(&file, original).unwrap();
    }
}

#[test]
fn a_damaged_object_graph_costs_only_the_names() {
    let folder = copy_of("training");
    let data = folder.path().join("ckpt-10.data-00000-of-00001");
    edit(&data, |bytes| bytes.truncate(bytes.len() - 1));
    let checkpoint = Checkpoint::open(folder.path()).unwrap();
    assert_eq!(checkpoint.warnings()[0].kind(), ErrorKind::Truncated);
    assert!(checkpoint.tensor("dense/bias").is_err());
    assert!(checkpoint.tensor("layer/bias").is_ok());
}

#[test]
fn snappy_blocks_are_read_and_their_sizes_not_trusted() {
    let folder = copy_of("");
    let index = folder.path().join("dtypes.index");
    let block = data_block("dtypes.index");
    let compressed = snap::raw::Encoder::new().compress_vec(&block).unwrap();
    fs::write(&index, forge::table(&compressed, forge::SNAPPY)).unwrap();
    assert_words(&Checkpoint::open(&index).unwrap().tensor("string").unwrap());

    fs::write(
        &index,
        forge::table(b"\xFF\xFF\xFF\xFF\x0F\0a", forge::SNAPPY),
    )
    .unwrap();
    let error = Checkpoint::open(&index).unwrap_err();
    assert!(
        error.message().contains("claims to hold 4,294,967,295"),
        "{error}"
    );
}

#[test]
fn a_big_endian_bundle_is_swapped_after_it_is_verified() {
    let complex = [1.5_f32.to_be_bytes(), (-2.0_f32).to_be_bytes()].concat();
    let length = 2_u32.to_be_bytes();
    let after_length = [&forge::masked_crc(&length).to_be_bytes()[..], b"hi"].concat();
    let complex_crc = forge::masked_crc(&complex);
    let string_crc = forge::masked_crc(&[&length[..], &after_length].concat());
    let entries: [(&[u8], _); 2] = [
        (
            b"c",
            format!("dtype: DT_COMPLEX64 size: 8 crc32c: {complex_crc}"),
        ),
        (
            b"s\xFF",
            format!("dtype: DT_STRING offset: 8 size: 7 crc32c: {string_crc}"),
        ),
    ];
    let data = [&complex[..], &[2], &after_length].concat();
    let (_folder, prefix) = forged("endianness: BIG", &entries, &data);
    let checkpoint = Checkpoint::open(prefix).unwrap();
    let number = checkpoint.tensor("c").unwrap();
    assert_eq!(number.get(0), Some(Element::Complex64([1.5, -2.0])));
    assert_eq!(strings(&checkpoint.tensor(r"s\xff").unwrap()), [b"hi"]);
}

#[test]
fn a_reference_type_is_read_as_its_base() {
    let no_lengths = forge::masked_crc(&[]).to_le_bytes();
    let crc = forge::masked_crc(&no_lengths);
    let entry = format!("dtype: DT_STRING_REF shape {{ dim {{}} }} size: 4 crc32c: {crc}");
    let (_folder, prefix) = forged("", &[(b"t", entry)], &no_lengths);
    let checkpoint = Checkpoint::open(prefix).unwrap();
    let entry = checkpoint.entry("t").unwrap();
    assert_eq!(entry.dtype(), DType::STRING);
    assert_eq!(entry.read().unwrap().tensor_type(), entry.tensor_type());
}

#[test]
fn no_claim_of_the_index_is_trusted() {
    const HUGE: u64 = 1 << 60;
    let vector = |dtype, size| format!("dtype: {dtype} shape {{ dim {{ size: {size} }} }}");
    let huge_bytes = vector("DT_UINT8", HUGE);
    let huge_strings = vector("DT_STRING", HUGE);
    for (entry, complaint) in [
        (format!("{huge_bytes} size: {HUGE}"), "cut off"),
        (format!("{huge_strings} size: {HUGE}"), "cut off"),
        (format!("{huge_bytes} size: 4"), "its size is 4 bytes"),
        (format!("{huge_strings} size: 4"), "its size is 4 bytes"),
        ("dtype: DT_FLOAT size: 4 offset: -1".into(), "offset is -1"),
        ("dtype: DT_FLOAT size: 4 shard_id: 1".into(), "shard 1 of 1"),
        ("dtype: DT_FLOAT shape { dim { size: -1 } }".into(), "shape"),
        (
            format!("{huge_bytes} slices {{ extent {{}} }}"),
            "not in the index",
        ),
        (
            format!("{huge_bytes} slices {{ extent {{ start: 1 }} }}"),
            "ends at",
        ),
        (format!("{huge_bytes} slices {{}}"), "dimensions"),
    ] {
        let (_folder, prefix) = forged("", &[(b"t", entry)], &[0; 4]);
        let tensor = Checkpoint::open(prefix).and_then(|checkpoint| checkpoint.tensor("t"));
        let error = tensor.unwrap_err();
        assert!(error.message().contains(complaint), "{error}");
        assert!(error.message().contains("`t`"), "{error}");
    }
}

#[test]
fn slices_have_to_make_up_the_whole() {
    // Each slice of four bytes has a start, a length and an offset in the data file.
    let read = |slices: &[[u8; 3]]| {
        let keys = slices.iter().map(|[start, length, _]| {
            [b"\0t\0\x01\x01\x01", &[0x80 | start, 0x80 | length][..]].concat()
        });
        let keys: Vec<Vec<u8>> = keys.collect();
        let mut entries = Vec::new();
        let mut whole = "dtype: DT_UINT8 shape { dim { size: 4 } }".to_owned();
        for (key, [start, length, offset]) in keys.iter().zip(slices) {
            let crc = forge::masked_crc(&vec![7; usize::from(*length)]);
            let shape = format!("dtype: DT_UINT8 shape {{ dim {{ size: {length} }} }}");
            let entry = format!("{shape} offset: {offset} size: {length} crc32c: {crc}");
            entries.push((&key[..], entry));
            whole += &format!(" slices {{ extent {{ start: {start} length: {length} }} }}");
        }
        entries.push((b"t", whole));
        let (_folder, prefix) = forged("", &entries, &[7; 8]);
        Checkpoint::open(prefix).unwrap().tensor("t")
    };
    assert_eq!(
        read(&[[0, 1, 0], [1, 3, 1]])
            .unwrap()
            .to_vec::<u8>()
            .unwrap(),
        [7; 4]
    );
    for (slices, complaint) in [
        ([[0, 1, 0], [2, 2, 1]], "only 3 of its 4"),
        ([[0, 2, 0], [1, 2, 2]], "overlap"),
        ([[0, 3, 0], [2, 2, 3]], "overlap"),
        ([[0, 2, 0], [2, 2, 0]], "share their data"),
    ] {
        let error = read(&slices).unwrap_err();
        assert!(error.message().contains(complaint), "{error}");
    }
}

/// The rows of a table of the test data, without its header.
fn rows(table: &Path) -> Vec<Vec<String>> {
    let text = fs::read_to_string(table).unwrap();
    let cells = |row: &str| row.split('\t').map(str::to_owned).collect();
    text.lines().skip(1).map(cells).collect()
}

fn digest(tensor: &Tensor) -> String {
    let mut hash = Sha256::new();
    if tensor.dtype() == DType::STRING {
        for string in strings(tensor) {
            hash.update((string.len() as u64).to_le_bytes());
            hash.update(string);
        }
    } else if tensor.elements() == 1 {
        // A single number does not go into `tensor_content`.
        match tensor.get(0).unwrap() {
            Element::Bool(value) => hash.update([u8::from(value)]),
            Element::Float32(value) => hash.update(value.to_le_bytes()),
            Element::Float64(value) => hash.update(value.to_le_bytes()),
            Element::Integer(value) => {
                hash.update(&value.to_le_bytes()[..tensor.byte_size() as usize])
            }
            other => panic!("no digest for {other:?}"),
        }
    } else {
        let proto = tensor.to_proto(&Schema::latest()).unwrap();
        hash.update(proto.get("tensor_content").unwrap().as_bytes().unwrap());
    }
    format!("{:x}", hash.finalize())
}

#[test]
#[ignore = "needs TFPROTO_TEST_DATA"]
fn every_tensor_is_what_tensorflow_reads() {
    let schema = Schema::latest();
    let dtypes = schema.enum_type("DataType").unwrap();
    for folder in ["models/checkpoints", "models/resaved"].map(test_data) {
        let mut expected: HashMap<String, Vec<Vec<String>>> = HashMap::new();
        for row in rows(&folder.join("expected.tsv")) {
            expected.entry(row[0].clone()).or_default().push(row);
        }
        let names = rows(&folder.join("object_names.tsv"));
        for (prefix, rows) in expected {
            let checkpoint = Checkpoint::open(folder.join(&prefix)).unwrap();
            assert!(
                checkpoint.names().eq(rows.iter().map(|row| &row[1])),
                "{prefix}"
            );
            assert!(checkpoint.verify().is_empty(), "{prefix}");
            for (entry, row) in checkpoint.entries().iter().zip(&rows) {
                let dtype = dtypes.value(&row[2]).unwrap().number();
                assert_eq!(entry.dtype().number(), dtype, "{row:?}");
                assert_eq!(format!("{:?}", entry.shape()).replace(' ', ""), row[3]);
                if row[4] != "-" {
                    assert_eq!(digest(&entry.read().unwrap()), row[4], "{row:?}");
                }
                let named = names.iter().find(|named| named[..2] == row[..2]);
                let name = named.map(|named| &named[3][..]).filter(|it| !it.is_empty());
                assert_eq!(entry.variable_name(), name, "{row:?}");
            }
        }
    }
}

#[test]
#[ignore = "needs TFPROTO_TEST_DATA"]
fn the_latest_is_the_one_that_tensorflow_recorded() {
    let folder = test_data("models/checkpoints");
    for row in rows(&folder.join("latest.tsv")) {
        let checkpoint = Checkpoint::open(folder.join(&row[0])).unwrap();
        assert_eq!(
            checkpoint.prefix().file_name(),
            Path::new(&row[1]).file_name()
        );
        assert_eq!(checkpoint.warnings().is_empty(), row[2] != "None");
    }
}

#[test]
#[ignore = "needs TFPROTO_TEST_DATA"]
fn nans_and_infinities_are_those_that_numpy_counts() {
    let folder = test_data("models/checkpoints");
    let checkpoint = Checkpoint::open(folder.join("tf2_nonfinite/ckpt")).unwrap();
    let mut found = Vec::new();
    for entry in checkpoint.entries() {
        let Some(statistics) = entry.statistics().unwrap() else {
            continue;
        };
        let counts = [statistics.nans(), statistics.infinities()];
        if counts != [0, 0] {
            let [nans, infinities] = counts.map(|count| count.to_string());
            let prefix = "tf2_nonfinite/ckpt".to_owned();
            found.push(vec![prefix, entry.name().to_owned(), nans, infinities]);
        }
    }
    assert_eq!(found, rows(&folder.join("nonfinite.tsv")));
}
