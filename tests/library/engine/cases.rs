//! Files with C++ protobuf's results: the edge cases in `tests/fixtures/cases`, and, where
//! `TFPROTO_TEST_DATA` is set, all cases and whole real files.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use sha2::{Digest, Sha256};
use tfproto::{DynamicMessage, JsonOptions, MessageType, Schema, TextOptions};

use crate::support::{fixtures, test_data};

type Row = HashMap<String, String>;

fn rows(table: &Path) -> Vec<Row> {
    let text = fs::read_to_string(table).unwrap();
    let mut lines = text.lines().map(|line| line.split('\t').map(String::from));
    let header = lines.next().unwrap();
    lines
        .map(|cells| header.clone().zip(cells).collect())
        .collect()
}

fn read(row: &Row, path: &Path) -> (MessageType, tfproto::Result<DynamicMessage>) {
    let schema = Schema::tensorflow(&row["schema"]).unwrap_or_else(|_| {
        Schema::from_descriptor_set(
            fs::read(test_data(&format!("schemas/{}.binpb", row["schema"]))).unwrap(),
        )
        .unwrap()
    });
    let ty = schema.message(&row["type"]).unwrap();
    let input = fs::read(path).unwrap();
    let message = match row["format"].as_str() {
        "binary" => ty
            .decode_slice(&input)
            .inspect(|message| assert!(message.encode_to_vec().unwrap() == input)),
        "text" => ty.parse_text(input),
        _ => ty.parse_json(input),
    };
    (ty, message)
}

fn check_cases(folder: &Path) {
    let rows = rows(&folder.join("cases.tsv"));
    assert!(rows.len() > 90);
    for row in rows {
        let name = &row["name"];
        let why = &row["why"];
        let message = match (
            read(&row, &folder.join(&row["input"])).1,
            row["outcome"].as_str(),
        ) {
            (Ok(message), "accept" | "either") => message,
            (Err(_), "reject" | "either") => continue,
            (outcome, _) => panic!("{name}, where {why}: {outcome:?}"),
        };
        let expected =
            |extension: &str| fs::read(folder.join(format!("{name}.expected.{extension}"))).ok();
        if let Some(expected) = expected("binpb") {
            assert_eq!(message.encode_canonical().unwrap(), expected, "{name}");
        }
        if let Some(expected) = expected("txtpb") {
            let mut text = Vec::new();
            message
                .write_text(&mut text, TextOptions::new().lossy(true))
                .unwrap();
            assert_eq!(
                String::from_utf8(text),
                String::from_utf8(expected),
                "{name}"
            );
        }
        if let Some(expected) = expected("json") {
            assert_eq!(
                Ok(message
                    .to_json_with(JsonOptions::new().lossy(true))
                    .unwrap()),
                String::from_utf8(expected),
                "{name}"
            );
        }
    }
}

#[test]
fn edge_cases_come_out_as_in_cpp() {
    check_cases(&fixtures().join("cases"));
}

#[test]
#[ignore = "needs TFPROTO_TEST_DATA"]
fn all_edge_cases_come_out_as_in_cpp() {
    check_cases(&test_data("cases"));
}

#[test]
#[ignore = "needs TFPROTO_TEST_DATA"]
fn real_files_have_the_digests_of_cpp_also_after_text_and_json() {
    let digest = |bytes: &[u8]| format!("{:x}", Sha256::digest(bytes));
    let mut checked = 0;
    for folder in ["corpus", "public"].map(test_data) {
        // Of the files of TensorFlow Serving, the tests of importing read the one whose type its wheel has.
        let is_covered =
            |row: &Row| row["format"] != "tfrecord" && row["schema"] != "tensorflow-serving-api";
        for row in rows(&folder.join("manifest.tsv"))
            .into_iter()
            .filter(is_covered)
        {
            let (ty, message) = read(&row, &folder.join(&row["file"]));
            let message = message.unwrap();
            let through_json = message.to_json().map(|json| ty.parse_json(json).unwrap());
            assert!(
                through_json
                    .as_ref()
                    .err()
                    .is_none_or(|error| error.message().contains("the Any of"))
            );
            for message in [ty.parse_text(message.to_text()).unwrap(), message]
                .into_iter()
                .chain(through_json)
            {
                assert_eq!(
                    digest(&message.encode_canonical().unwrap()),
                    row["canonical_sha256"],
                    "{}",
                    row["file"]
                );
                assert_eq!(
                    digest(message.to_text().as_bytes()),
                    row["text_sha256"],
                    "{}",
                    row["file"]
                );
            }
            checked += 1;
        }
    }
    assert!(checked > 100);
}
