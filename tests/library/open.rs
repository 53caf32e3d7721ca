//! Opening a path or a reader: what an input says of itself, and how it yields its messages.

use std::io::{Cursor, Write};
use std::sync::{Arc, Mutex};

use tfproto::open::{Format, Input, OpenOptions, Schemas};
use tfproto::records::{Compression, Writer};
use tfproto::{ErrorKind, Limits, Result, Schema};

use crate::support::{fixture, fixtures, parse};

fn read(options: &OpenOptions, content: impl Into<Vec<u8>>) -> Result<Input> {
    options.read(Cursor::new(content.into()), "input")
}

fn example(id: u64) -> Vec<u8> {
    let value = format!("value {{ int64_list {{ value: {id} }} }}");
    let text = format!("features {{ feature {{ key: 'id' {value} }} }}");
    parse("Example", text).encode_to_vec().unwrap()
}

fn record_file(payloads: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new());
    for payload in payloads {
        writer.write(payload).unwrap();
    }
    writer.finish().unwrap()
}

#[test]
fn a_saved_model_folder_says_what_it_is() {
    let input = tfproto::open(fixtures().join("tiny_saved_model")).unwrap();
    let stored = fixture("tiny_saved_model/saved_model.pb");
    assert!(input.path().unwrap().ends_with("saved_model.pb"));
    assert_eq!(input.size(), Some(stored.len() as u64));
    assert_eq!(input.format(), Format::Binary);
    assert_eq!(input.release(), Schema::latest().release());
    let ty = Schema::latest().message("SavedModel").unwrap();
    assert_eq!(input.into_message().unwrap(), ty.decode(stored).unwrap());
}

#[test]
fn compressed_records_stream_and_are_not_one_message() {
    let file = fixtures().join("records/train.tfrecord.gz");
    let input = tfproto::open(&file).unwrap();
    assert_eq!(input.compression(), Compression::Gzip);
    assert!(input.into_message().is_err());

    let payloads = tfproto::records::Reader::new(std::fs::File::open(&file).unwrap()).unwrap();
    let ty = Schema::latest().message("Example").unwrap();
    let expected: Vec<_> = payloads.map(|it| ty.decode(it.unwrap()).unwrap()).collect();
    let messages = tfproto::open(&file).unwrap().into_messages().unwrap();
    assert_eq!(messages.collect::<Result<Vec<_>>>().unwrap(), expected);
}

#[test]
fn text_reads_alike_in_every_encoding() {
    let text = "# größer\r\ndevice_filters: 'é𝄞'\r\nallow_soft_placement: true\r\n";
    let expected = parse("ConfigProto", text);
    for text in [text.to_owned(), format!("\u{FEFF}{text}")] {
        let characters = || text.chars().map(u32::from);
        let forms: [Vec<u8>; 5] = [
            text.clone().into(),
            text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            characters().flat_map(u32::to_le_bytes).collect(),
            characters().flat_map(u32::to_be_bytes).collect(),
        ];
        for form in forms {
            assert_eq!(expected.patch_text(&form).unwrap(), form);
            let input = read(&OpenOptions::new(), form).unwrap();
            assert_eq!(input.into_message().unwrap(), expected);
        }
    }
}

#[test]
fn a_fault_in_utf16_has_its_offset() {
    let lone_surrogate = b"\xFF\xFE#\0\x00\xD8a\0";
    let ty = Schema::latest().message("ConfigProto").unwrap();
    assert_eq!(ty.parse_text(lone_surrogate).unwrap_err().offset(), Some(4));
}

#[test]
fn an_older_release_is_chosen_with_a_note_unless_one_is_set() {
    let text = "experimental { coordination_service: 'standalone' } allow_soft_placement: true";
    let input = read(&OpenOptions::new(), text).unwrap();
    assert_ne!(input.release(), Schema::latest().release());
    assert_eq!(input.notes().len(), 1);

    let pinned =
        OpenOptions::new().with_schemas(Schemas::only(&Schema::tensorflow("1.15").unwrap()));
    let error = read(&pinned, text).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::UnknownName);
    assert_eq!(error.file(), Some("input"));
}

#[test]
fn an_undetected_type_is_an_error_with_candidates_unless_that_is_deferred() {
    let ambiguous = b"\x0A\x03abc\x10\x01".to_vec();
    let error = read(&OpenOptions::new(), ambiguous.clone()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unrecognized);
    assert!(error.candidates().len() > 1);
    assert!(!error.to_string().contains("--"), "{error}");

    let input = read(&OpenOptions::new().defer_errors(), ambiguous.clone()).unwrap();
    assert!(input.message_type().is_err());
    let payload = input.into_payloads().next().unwrap().unwrap();
    assert_eq!(*payload.bytes(), ambiguous);
}

#[test]
fn the_limits_are_the_schemas_unless_others_are_set() {
    let small = Limits::new().with_max_size(10).unwrap();
    let options = OpenOptions::new().with_schema(&Schema::latest().with_limits(small));
    let error = read(&options, fixture("config.pb")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LimitExceeded);
    read(&options.with_limits(Limits::new()), fixture("config.pb")).unwrap();
}

#[test]
fn a_record_file_without_records_has_no_messages() {
    let input = OpenOptions::new().read(&[][..], "empty.tfrecord").unwrap();
    assert_eq!(input.into_messages().unwrap().count(), 0);
}

#[test]
fn a_cut_off_record_is_an_error_unless_it_is_allowed() {
    let mut file = record_file((0..3).map(example));
    file.pop();
    let messages = |options: &OpenOptions| -> Vec<_> {
        let input = read(options, file.clone()).unwrap();
        input.into_messages().unwrap().collect()
    };
    let strict = messages(&OpenOptions::new());
    let error = strict[2].as_ref().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Truncated);
    assert_eq!(error.record(), Some(2));

    let reported = Arc::new(Mutex::new(Vec::new()));
    let sink = Arc::clone(&reported);
    let options =
        OpenOptions::new().allow_cut_off(move |it| sink.lock().unwrap().push(it.record()));
    assert_eq!(messages(&options).len(), 2);
    assert_eq!(*reported.lock().unwrap(), [Some(2)]);
}

#[test]
fn an_error_in_json_lines_has_the_line_of_the_file() {
    let lines = "{\"step\":\"1\"}\n\n{\"step\":\"2\"}\n{\"stpe\":\"3\"}\n{}\n";
    let input = read(&OpenOptions::new().with_type("Event"), lines).unwrap();
    let results: Vec<_> = input.into_messages().unwrap().collect();
    let [Ok(_), Ok(_), Err(error)] = &results[..] else {
        panic!("{results:?}");
    };
    assert_eq!(error.line(), Some(4));
    assert_eq!(error.suggestion(), Some("step"));
}

#[test]
fn records_are_written_in_order_up_to_the_one_that_fails() {
    let bad = std::iter::once(b"\xFF".to_vec());
    let file = record_file(
        (0..5000)
            .map(example)
            .chain(bad)
            .chain((0..5000).map(example)),
    );
    let input = read(&OpenOptions::new(), file).unwrap();
    let mut out = Vec::new();
    let written = input
        .into_records()
        .unwrap()
        .write_each(&mut out, |record, out| {
            Ok(writeln!(out, "{}", record.index().unwrap())?)
        });
    assert_eq!(written.unwrap_err().record(), Some(5000));
    let expected: String = (0..5000).map(|index| format!("{index}\n")).collect();
    assert_eq!(out, expected.as_bytes());
}
