//! `convert` on files of many messages: TFRecord and JSON Lines.

use std::process::Command;

use tempfile::TempDir;
use tfproto::records::{Compression, Reader};

use crate::support::{failure, record_file, run_with, success, tfproto};

/// Enough for several batches on each thread.
const MANY: u64 = 12_000;

fn convert(arguments: &str) -> Command {
    tfproto(
        ["convert", "-"]
            .into_iter()
            .chain(arguments.split_whitespace()),
    )
}

fn events(count: u64) -> Vec<Vec<u8>> {
    let ty = tfproto::Schema::latest().message("Event").unwrap();
    let event = |step| {
        ty.parse_text(format!("wall_time: 1.5 step: {step}"))
            .unwrap()
            .encode_to_vec()
            .unwrap()
    };
    (1..=count).map(event).collect()
}

fn lines(steps: impl IntoIterator<Item = u64>) -> String {
    steps
        .into_iter()
        .map(|step| format!("{{\"wallTime\":1.5,\"step\":\"{step}\"}}\n"))
        .collect()
}

fn plain(payloads: &[Vec<u8>]) -> Vec<u8> {
    record_file(payloads, Compression::None)
}

#[test]
fn records_go_to_json_lines_in_order_and_back() {
    let events = events(MANY);
    let lines = lines(1..=MANY);
    for compression in [Compression::None, Compression::Gzip, Compression::Zlib] {
        assert!(
            success(run_with(
                &mut convert("--to jsonl"),
                &record_file(&events, compression)
            )) == lines.as_bytes()
        );
    }
    assert!(success(run_with(&mut convert("--to tfrecord"), lines.as_bytes())) == plain(&events));
}

#[test]
fn skip_and_limit_select_records_which_keep_their_numbers() {
    assert_run!(
        "convert_records_text",
        convert("--skip 40 --limit 2").pass_stdin(plain(&events(50)))
    );
    let selected = |flags| success(run_with(&mut convert(flags), lines(1..=5).as_bytes()));
    assert_eq!(selected("--to jsonl --skip 3"), lines(4..=5).as_bytes());
    assert_eq!(selected("--to binary --skip 1 --limit 1"), events(2)[1]);
    assert_eq!(
        (selected("--limit 0"), selected("--skip 9")),
        (vec![], vec![])
    );
    assert_run!(
        "convert_records_several",
        convert("--to binary").pass_stdin(lines(1..=2))
    );
    assert_run!(
        "convert_records_none_to_skip",
        convert("--skip 1").pass_stdin("allow_soft_placement: true")
    );
}

#[test]
fn a_cut_off_last_record_is_a_warning_and_damage_an_error() {
    let mut file = plain(&events(3));
    assert_run!(
        "convert_records_cut_off",
        convert("--to jsonl").pass_stdin(&file[..file.len() - 5])
    );
    file[27 + 14] ^= 1;
    assert_run!(
        "convert_records_damaged",
        convert("--to jsonl").pass_stdin(file)
    );
}

#[test]
fn a_record_that_is_no_message_is_named_after_all_before_it() {
    let mut events = events(MANY);
    events[9_000] = b"\x09\x01".to_vec();
    let output = run_with(&mut convert("--to jsonl"), &plain(&events));
    assert!(output.status.code() == Some(2) && output.stdout == lines(1..=9_000).as_bytes());
    assert!(
        output
            .stderr
            .starts_with(b"error: record 9,000 of standard input ends 7 bytes early"),
        "{output:?}"
    );
}

#[test]
fn a_fault_in_json_lines_names_its_line() {
    let text = format!("{}\n{{\"stepp\": 3}}\n", lines(1..=2));
    assert_run!(
        "convert_records_misspelt",
        convert("--to jsonl").pass_stdin(text)
    );
}

#[test]
fn json_of_several_messages_in_another_shape_is_explained() {
    let wide: Vec<u8> = lines(1..=2)
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert!(failure(run_with(&mut convert(""), &wide)).contains("save them as UTF-8"));
    assert!(
        failure(run_with(&mut convert("--type Event"), b"[{}, {}]"))
            .contains("this is a JSON array")
    );
}

#[test]
fn records_that_are_no_messages_can_only_be_copied() {
    let payloads = [b"first line".to_vec(), b"other line".to_vec()];
    assert_run!(
        "convert_records_no_messages",
        convert("").pass_stdin(plain(&payloads))
    );
    assert_eq!(
        success(run_with(
            &mut convert("--to tfrecord --skip 1"),
            &plain(&payloads)
        )),
        plain(&payloads[1..])
    );
    assert_eq!(
        success(run_with(&mut convert("--from tfrecord --to jsonl"), b"")),
        b""
    );
}

#[test]
fn the_size_limit_holds_for_each_record_and_not_for_the_file() {
    for (file, size) in [(plain(&events(9)), 11), (lines(1..=9).into_bytes(), 27)] {
        let limited = |size| {
            run_with(
                &mut convert(&format!("--type Event --to jsonl --max-size {size}")),
                &file,
            )
        };
        assert_eq!(success(limited(size)), lines(1..=9).as_bytes());
        assert!(failure(limited(size - 1)).contains("limit"));
    }
}

#[test]
fn the_name_of_the_output_chooses_its_format_and_compression() {
    let folder = TempDir::new().unwrap();
    let records = folder.path().join("log.tfrecord.zz");
    let json = folder.path().join("log.jsonl.gz");
    success(run_with(convert("-o").arg(&json), &plain(&events(3))));
    let json = std::fs::read(json).unwrap();
    assert!(json.starts_with(b"\x1F\x8B"));
    success(run_with(convert("-o").arg(&records), &json));
    let reader = Reader::new(std::fs::File::open(records).unwrap()).unwrap();
    assert_eq!(reader.compression(), Compression::Zlib);
    assert_eq!(reader.map(Result::unwrap).collect::<Vec<_>>(), events(3));
}
