//! Choosing records with `--where` and `--sample`, and looking at those that are odd.

use std::fs;

use serde_json::{Value, json};
use tfproto::records::Compression;

use crate::shards::{DataSet, ID, examples};
use crate::support::record_file;

#[test]
fn all_conditions_hold_and_come_before_skip_and_limit() {
    let set = DataSet::new();
    assert_eq!(set.ids("data --where label<0"), [4, 9]);
    assert_eq!(
        set.ids("data --where label>0 --where image/name~*1*"),
        [1, 10, 11]
    );
    assert_eq!(set.ids("data --where id>=3 --skip 1 --limit 2"), [4, 5]);
}

#[test]
fn to_find_no_record_is_a_finding_and_a_typo_is_pointed_out() {
    let output = DataSet::new().run("show data --where lable<0");
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(stderr.contains("did you mean `label`?"), "{stderr}");
}

#[test]
fn a_seed_settles_the_sample() {
    let set = DataSet::new();
    let sample = set.ids("data --sample 5 --seed 1");
    assert_eq!(sample.len(), 5);
    assert_eq!(set.ids("data --sample 5 --seed 1"), sample);
    assert_ne!(set.ids("data --sample 5 --seed 2"), sample);
    assert_eq!(
        set.ids("data --sample 99999999999999 --where label<0"),
        [4, 9]
    );
}

#[test]
fn bad_records_are_neither_matched_nor_sampled() {
    let set = DataSet::new();
    let bad = record_file(&[b"\x0a\x7f"; 9], Compression::None);
    set.write("data/train-00000-of-00004", &bad);
    set.assert_fails("show data --where id=1", "record 0 of data/train-00000");
    assert_eq!(set.ids("data --skip-bad --where id=1"), [1]);
    assert_eq!(set.ids("data --skip-bad --sample 12").len(), 12);
    assert_eq!(set.stdout("convert data --skip-bad --where id=99"), "");
}

#[test]
fn a_file_that_is_replaced_keeps_all_its_records() {
    let set = DataSet::new();
    set.write("a.tfrecord", &examples(0..6, Compression::None));
    for flag in ["--where label<0", "--sample 2"] {
        set.assert_fails(
            &format!("convert a.tfrecord {flag} -o a.tfrecord"),
            "would drop",
        );
    }
    set.assert_fails(
        "set a.tfrecord --unset features --where id=9 -i",
        "no record meets",
    );
    set.stdout(&format!("set a.tfrecord {ID}=[40] --where label<0 -i"));
    assert_eq!(set.ids("a.tfrecord"), [0, 1, 2, 3, 40, 5]);
}

#[test]
fn values_become_files_that_are_named_by_numbers() {
    let set = DataSet::new();
    let names = "features.feature[image/name].bytes_list.value";
    let line = format!("get data {names} --where label<0 --output-dir out/deep");
    assert!(set.stderr(&line).contains("wrote 2 files"));
    assert_eq!(
        fs::read_dir(set.path().join("out/deep")).unwrap().count(),
        2
    );
    assert_eq!(set.read("out/deep/00002-000000-000.bin"), b"../4.png");
    assert_eq!(set.read("out/deep/00003-000001-000.bin"), b"../9.png");
    set.assert_fails(&line, "is not replaced");
    set.assert_fails(
        &format!("get data {ID} --output-dir ids"),
        "bytes and strings",
    );
    assert!(!set.path().join("ids").exists());
}

#[test]
fn inspect_names_the_first_odd_records_and_counts_few_values() {
    let set = DataSet::new();
    let odd = "features.feature[label].float_list.value=[nan]";
    set.stdout(&format!(
        "set data/train-00003-of-00004 {odd} --where id=10 -i"
    ));
    let page = set.stdout("inspect data");
    for words in [
        "label: -1 (2), 1 (9)",
        "First NaN\n  label  record 2 of data/train-00003-of-00004",
        "label is first float in record 2 of data/train-00003-of-00004",
    ] {
        assert!(page.contains(words), "{page}");
    }
    let report: Value = serde_json::from_str(&set.stdout("inspect data --json")).unwrap();
    let counts = json!({"feature": "label", "kind": "int64", "counts": {"-1": 2, "1": 9}});
    assert!(report["value_counts"].as_array().unwrap().contains(&counts));
    assert_eq!(report["first_nans"][0]["record"], 2);
    assert_eq!(report["first_of_kinds"][0], report["first_nans"][0]);
    assert_eq!(report["files"][0]["shards"], 4);
}
