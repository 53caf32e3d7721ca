//! Random messages go to a table and back, and come out as the engine reads them.

use std::collections::HashSet;

use fastrand::Rng;
use prost::encoding::{WireType, encode_key, encode_varint};
use tfproto::table::{Scan, Table, TableFormat, arrow_60};
use tfproto::{DynamicMessage, MessageType, Schema};

use super::{builder, messages, ty, written};
use crate::engine::model::Model;
use crate::engine::sample_schema;

/// `None` stands for batches in memory.
const WAYS: [Option<TableFormat>; 4] = [
    None,
    Some(TableFormat::Parquet),
    Some(TableFormat::Arrow),
    Some(TableFormat::Csv),
];

fn there_and_back(scan: &Scan, way: Option<TableFormat>) -> Vec<DynamicMessage> {
    let table = match way {
        None => arrow_60::table(arrow_60::batches(scan)),
        Some(format) => Table::read(&written(scan, format).unwrap()[..], "table", format).unwrap(),
    };
    if way != Some(TableFormat::Csv) {
        assert_eq!(table.type_name(), scan.message_type().full_name());
    }
    messages(table, scan.message_type()).unwrap()
}

/// Two messages end to end are one, with fields, keys and oneofs that are given twice.
fn random_record(rng: &mut Rng, ty: &MessageType) -> Vec<u8> {
    let parts = if rng.u8(..3) == 0 { 2 } else { 1 };
    (0..parts)
        .flat_map(|_| Model::random(rng, ty, 12).1.encode_to_vec().unwrap())
        .collect()
}

fn check_fields(ty: &MessageType, seed: u64, way: Option<TableFormat>) {
    let mut rng = Rng::with_seed(seed);
    let records: Vec<_> = (0..5).map(|_| random_record(&mut rng, ty)).collect();
    let scan = builder(ty, &records)
        .with_rows(".".parse().unwrap())
        .build()
        .unwrap();
    let mut expected: Vec<_> = records
        .iter()
        .map(|it| ty.decode_slice(it).unwrap())
        .collect();
    let mut found = there_and_back(&scan, way);
    // CSV has no row without values.
    if way == Some(TableFormat::Csv) {
        expected.retain(|message| !message.as_view().is_empty());
        found.retain(|message| !message.as_view().is_empty());
    }
    assert_eq!(found, expected, "{ty}, seed {seed}, by way of {way:?}");
}

#[test]
fn every_type_of_every_release_comes_back_unchanged() {
    let mut seen = HashSet::new();
    for release in Schema::releases().rev() {
        for ty in Schema::tensorflow(release).unwrap().messages() {
            if !seen.insert(ty.full_name().to_owned()) {
                continue;
            }
            let seed = seen.len();
            check_fields(&ty, seed as u64, None);
            if ty.fields().len() > 0 {
                check_fields(&ty, seed as u64 + 10_000, WAYS[1 + seed % 3]);
            }
        }
    }
    assert!(seen.len() > 700);
}

#[test]
fn groups_extensions_and_editions_come_back_unchanged() {
    for name in ["Legacy", "Modern"] {
        let ty = sample_schema().message(name).unwrap();
        for seed in 0..40 {
            check_fields(&ty, seed, WAYS[seed as usize % 4]);
        }
    }
}

fn delimited(number: u32, contents: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    encode_key(number, WireType::LengthDelimited, &mut out);
    encode_varint(contents.len() as u64, &mut out);
    [&out, contents].concat()
}

/// Each name has one kind, which its place decides.
const NAMES: [&str; 9] = [
    "a",
    "id",
    "image/encoded",
    "é,\"x\"",
    "=1",
    "label",
    "a_name_of_over_sixteen_bytes",
    "file",
    "007",
];

/// Writes Examples in all the ways that protobuf allows.
struct OddWriter {
    rng: Rng,
    has_only_text: bool,
}

impl OddWriter {
    fn rarely(&mut self) -> bool {
        self.rng.u8(..25) == 0
    }

    /// One value in packed form, or the contents of a bytes value.
    fn value(&mut self, kind: u32) -> Vec<u8> {
        const TEXTS: [&str; 12] = [
            "",
            " ",
            "plain",
            "12",
            "-1.5",
            "'tis",
            "a,b\n\"c\"",
            "[1]",
            "true",
            "NA",
            "1,5",
            "é😀",
        ];
        let mut out = Vec::new();
        match kind {
            1 if !self.has_only_text && self.rarely() => out.extend([0xFF; 200]),
            1 => out.extend(TEXTS[self.rng.usize(..TEXTS.len())].as_bytes()),
            2 => {
                let floats = [-0.0, 1.0, f32::NAN, f32::INFINITY, f32::MAX, self.rng.f32()];
                out.extend(floats[self.rng.usize(..floats.len())].to_le_bytes());
            }
            _ => encode_varint((self.rng.i64(..) >> self.rng.u8(..64)) as u64, &mut out),
        }
        out
    }

    fn feature(&mut self, place: usize) -> Vec<u8> {
        let kind = 1 + place as u32 % 3;
        let count = if place < 5 {
            1
        } else {
            [0, 1, 2, 70][self.rng.usize(..4)]
        };
        let values: Vec<_> = (0..count).map(|_| self.value(kind)).collect();
        let list = if kind == 1 || self.rarely() {
            // Bytes, and numbers that are packed one by one.
            values
                .iter()
                .flat_map(|value| delimited(1, value))
                .collect()
        } else if self.rarely() {
            let tag = if kind == 2 { 0x0D } else { 0x08 };
            values
                .iter()
                .flat_map(|value| [&[tag], &value[..]].concat())
                .collect()
        } else {
            delimited(1, &values.concat())
        };
        // Of two kinds, the last one counts.
        let overridden = if self.rarely() {
            delimited(1 + kind % 3, &[])
        } else {
            Vec::new()
        };
        [overridden, delimited(kind, &list)].concat()
    }

    fn feature_list(&mut self, place: usize) -> Vec<u8> {
        let mut list = Vec::new();
        for _ in 0..self.rng.usize(..4) {
            let step = if self.rarely() {
                Vec::new()
            } else {
                self.feature(place)
            };
            list.extend(delimited(1, &step));
        }
        list
    }

    fn map(&mut self, value: fn(&mut Self, usize) -> Vec<u8>) -> Vec<u8> {
        // The first is always there, so that no row is without values.
        let mut places: Vec<_> = (0..NAMES.len())
            .filter(|&it| it == 1 || self.rng.u8(..5) > 0)
            .collect();
        if self.rng.bool() {
            self.rng.shuffle(&mut places);
        }
        let mut map = Vec::new();
        for place in places {
            let key = delimited(1, NAMES[place].as_bytes());
            if self.rarely() {
                // An entry of another kind, which the next one hides.
                map.extend(delimited(
                    1,
                    &[key.clone(), delimited(2, &value(self, place + 1))].concat(),
                ));
            }
            let mut parts = [key, delimited(2, &value(self, place))];
            if self.rarely() {
                parts.reverse();
            }
            map.extend(delimited(1, &parts.concat()));
        }
        map
    }

    fn record(&mut self, is_sequence: bool) -> Vec<u8> {
        let mut parts = vec![delimited(1, &self.map(Self::feature))];
        if self.rarely() {
            parts.push(delimited(1, &self.map(Self::feature)));
        }
        if is_sequence && !self.rarely() {
            parts.push(delimited(2, &self.map(Self::feature_list)));
        }
        if self.rarely() {
            parts.reverse();
        }
        parts.concat()
    }
}

#[test]
fn odd_examples_come_back_unchanged_as_features_and_as_fields() {
    for seed in 0..48 {
        let way = WAYS[seed as usize % 4];
        let is_sequence = seed / 4 % 2 == 1;
        let ty = ty(if is_sequence {
            "SequenceExample"
        } else {
            "Example"
        });
        let mut writer = OddWriter {
            rng: Rng::with_seed(seed),
            // CSV does not say which columns are base64.
            has_only_text: way == Some(TableFormat::Csv),
        };
        let records: Vec<_> = (0..40).map(|_| writer.record(is_sequence)).collect();
        let expected: Vec<_> = records
            .iter()
            .map(|it| ty.decode_slice(it).unwrap())
            .collect();
        let as_features = builder(&ty, &records);
        let as_fields = builder(&ty, &records).with_rows(".".parse().unwrap());
        for builder in [as_features, as_fields] {
            let found = there_and_back(&builder.build().unwrap(), way);
            assert_eq!(found.len(), expected.len());
            for (found, expected) in found.iter().zip(&expected) {
                assert_eq!(found, expected, "seed {seed}, by way of {way:?}");
            }
        }
    }
}

/// The readers skip the engine, so they must refuse all that it refuses.
#[test]
fn a_damaged_record_is_refused_or_read_as_the_engine_reads_it() {
    let mut writer = OddWriter {
        rng: Rng::with_seed(7),
        has_only_text: false,
    };
    let types = [
        ty("Example"),
        ty("SequenceExample"),
        ty("NodeDef"),
        sample_schema().message("Legacy").unwrap(),
    ];
    let mut refused = 0;
    for round in 0..1200 {
        let place = round % types.len();
        let ty = &types[place];
        let mut record = match place {
            0 | 1 => writer.record(place == 1),
            _ => random_record(&mut writer.rng, ty),
        };
        if let Some(at) = writer.rng.choice(0..record.len()) {
            record[at] ^= 1 << writer.rng.u8(..8);
        }
        let table = builder(ty, [&record])
            .build()
            .map(|scan| arrow_60::table(arrow_60::batches(&scan)));
        let found = table.and_then(|table| messages(table, ty));
        match (ty.decode_slice(&record), found) {
            (Ok(expected), Ok(found)) if place > 1 => {
                assert_eq!(found, [expected], "round {round}")
            }
            (Err(_), found) => {
                assert!(found.is_err(), "round {round}");
                refused += 1;
            }
            // A valid message can still have unknown fields, or features without a kind.
            _ => {}
        }
    }
    assert!(refused > 200);
}
