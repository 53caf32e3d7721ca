//! `records count`, `verify` and `salvage`: what they print, their exit status, and what salvage writes.

use std::fs;
use std::process::Command;

use tempfile::TempDir;
use tfproto::records::{Compression, Reader};

use crate::support::{failure, record_file, run_with, success, tfproto};

/// Each is 24 bytes long in a file.
fn payloads(numbers: impl IntoIterator<Item = usize>) -> Vec<String> {
    numbers
        .into_iter()
        .map(|number| format!("{number:08}"))
        .collect()
}

fn file_of(records: usize, compression: Compression) -> Vec<u8> {
    record_file(&payloads(0..records), compression)
}

fn contents(file: &[u8]) -> (Compression, Vec<String>) {
    let reader = Reader::new(file).unwrap();
    (
        reader.compression(),
        reader
            .map(|payload| String::from_utf8(payload.unwrap().into()).unwrap())
            .collect(),
    )
}

struct Files(TempDir);

impl Files {
    fn new() -> Self {
        let files = Self(TempDir::new().unwrap());
        let sound = file_of(10, Compression::None);
        let mut damaged = sound.clone();
        damaged[0] ^= 1; // The length of record 0.
        damaged[3 * 24 + 14] ^= 1; // The payload of record 3.
        damaged[6 * 24 + 20..7 * 24 + 14].fill(0); // The end of record 6 and the start of record 7.
        files.add("damaged", &damaged);
        files.add("cut", &sound[..sound.len() - 5]);
        files.add("sound", &sound);
        files.add("sound.gz", &file_of(1200, Compression::Gzip));
        files.add("sound.zz", &file_of(1, Compression::Zlib));
        files.add("empty", b"");
        files.add("page.html", b"<!DOCTYPE html><html></html>");
        files
    }

    fn add(&self, name: &str, bytes: &[u8]) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn records(&self, arguments: &str) -> Command {
        let mut command = tfproto(["records"].into_iter().chain(arguments.split_whitespace()));
        command.current_dir(self.0.path());
        command
    }

    fn status(&self, arguments: &str) -> Option<i32> {
        self.records(arguments).output().unwrap().status.code()
    }
}

#[test]
fn one_file_is_counted_as_a_bare_number() {
    let files = Files::new();
    assert_eq!(
        success(files.records("count sound.gz").output().unwrap()),
        b"1200\n"
    );
    assert_eq!(
        success(run_with(
            &mut files.records("count -"),
            &files.read("sound.zz")
        )),
        b"1\n"
    );
}

#[test]
fn a_file_that_is_large_enough_for_several_cores_gives_the_same_report() {
    let files = Files::new();
    let verify = |file: &[u8]| {
        files.add("large", file);
        String::from_utf8(files.records("verify large").output().unwrap().stdout).unwrap()
    };
    let mut file = file_of(100_000, Compression::None);
    assert_eq!(verify(&file), "large: 100,000 records, all sound\n");
    assert_eq!(
        verify(&file[..file.len() - 1]),
        "large: 99,999 records, 1 cut off\n"
    );
    // Wherever this one is cut, the next header is that of a record inside a payload.
    let nested = record_file(&[&file[..], b"last"], Compression::None);
    assert_eq!(verify(&nested), "large: 2 records, all sound\n");
    file[90_000 * 24 + 14] ^= 1;
    assert!(
        verify(&file).starts_with("large: record 90000 has a damaged payload, at offset 2160000")
    );
}

#[test]
fn several_files_are_counted_with_a_total() {
    let files = Files::new();
    assert_run!(
        "records_count",
        files.records("count sound sound.gz empty cut damaged")
    );
}

#[test]
fn verify_names_the_file_record_and_offset_of_each_fault() {
    let files = Files::new();
    assert_run!(
        "records_verify",
        files.records("verify sound.gz damaged sound.zz")
    );
}

#[test]
fn a_cut_off_last_record_is_a_warning_unless_strict() {
    let files = Files::new();
    assert_run!("records_verify_cut", files.records("verify cut"));
    assert_eq!(files.status("verify --strict cut"), Some(1));
    assert_eq!(files.status("verify --strict sound"), Some(0));
    assert_eq!(
        contents(&success(files.records("salvage cut").output().unwrap())).1,
        payloads(0..9)
    );
}

#[test]
fn an_unreadable_file_is_an_error_that_spares_the_others() {
    let files = Files::new();
    assert_run!(
        "records_verify_unreadable",
        files.records("verify page.html absent-* sound")
    );
}

#[test]
fn results_keep_the_order_of_the_files() {
    let files = Files::new();
    // The first takes longest, and has more faults than a thread may run ahead by.
    let mut file = file_of(20_000, Compression::None);
    file.iter_mut()
        .skip(12)
        .step_by(100 * 24)
        .for_each(|byte| *byte ^= 1);
    files.add("long", &file);
    let output = String::from_utf8(
        files
            .records("verify long empty long sound")
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap();
    let names: Vec<_> = output
        .lines()
        .flat_map(|line| line.split(':').next())
        .collect();
    assert_eq!(
        names,
        [
            vec!["long"; 201],
            vec!["empty"],
            vec!["long"; 201],
            vec!["sound"]
        ]
        .concat()
    );
}

#[test]
fn salvage_loses_only_the_damaged_records() {
    let files = Files::new();
    assert_run!(
        "records_salvage",
        files.records("salvage damaged sound.zz -o mended")
    );
    assert_eq!(
        contents(&files.read("mended")),
        (Compression::None, payloads([1, 2, 4, 5, 8, 9, 0]))
    );
}

#[test]
fn salvage_compresses_as_the_name_or_the_flag_says() {
    let files = Files::new();
    for (output, flags, compression) in [
        ("out.gz", "", Compression::Gzip),
        ("out.zz", "", Compression::Zlib),
        ("out.gz", "--compression none", Compression::None),
        ("sound", "--compression zlib", Compression::Zlib),
    ] {
        assert_eq!(
            files.status(&format!("salvage sound -o {output} {flags}")),
            Some(0)
        );
        assert_eq!(
            contents(&files.read(output)),
            (compression, payloads(0..10))
        );
    }
}

#[test]
fn a_failed_salvage_leaves_the_old_output_whole() {
    let files = Files::new();
    let before = files.read("cut");
    assert!(
        failure(
            files
                .records("salvage sound page.html -o cut")
                .output()
                .unwrap()
        )
        .contains("not a TFRecord")
    );
    assert_eq!(files.read("cut"), before);
}

#[test]
fn a_record_over_the_given_limit_is_an_error() {
    let files = Files::new();
    assert_run!(
        "records_max_size",
        files.records("count sound --max-size 7")
    );
    assert_eq!(files.status("count sound --max-size 8"), Some(0));
}

#[test]
fn standard_input_is_read_once() {
    assert!(failure(Files::new().records("count - -").output().unwrap()).contains("only once"));
}
