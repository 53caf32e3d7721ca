//! What a file is: its type, format and release.

use std::collections::BTreeSet;

use clap::ValueEnum;
use serde::Serialize;
use tfproto::MessageType;
use tfproto::records::Compression;

use crate::format::InputFormat;
use crate::input::Opened;
use crate::record_input::Records;
use crate::render::figures::{self, grouped};
use crate::render::page::Page;

#[derive(Serialize)]
pub struct Identity {
    pub file: String,
    #[serde(rename = "type")]
    pub type_name: String,
    pub(super) format: String,
    compression: Option<String>,
    pub(super) release: String,
    #[serde(skip)]
    schema: String,
    /// As stored. Unknown for records or compressed data from a pipe.
    bytes: Option<u64>,
    /// `None` for a single message.
    pub(super) records: Option<u64>,
}

impl Identity {
    pub fn of_message(
        Opened {
            message,
            format,
            source,
        }: &Opened,
    ) -> Self {
        let metadata = source
            .path
            .as_ref()
            .and_then(|path| path.metadata().ok())
            .filter(|it| it.is_file());
        let is_as_stored = source.compression == Compression::None && *format != InputFormat::Hex;
        let bytes = metadata
            .map(|metadata| metadata.len())
            .or(is_as_stored.then_some(source.bytes.len() as u64));
        Self {
            bytes,
            ..Self::new(
                &source.name,
                message.message_type(),
                *format,
                source.compression,
            )
        }
    }

    pub fn of_records(Records { payloads, decoder }: &Records) -> Self {
        let identity = Self::new(
            &payloads.name,
            &decoder.message_type,
            payloads.format,
            payloads.compression,
        );
        Self {
            bytes: payloads.size,
            records: Some(0),
            ..identity
        }
    }

    fn new(file: &str, ty: &MessageType, format: InputFormat, compression: Compression) -> Self {
        let schema = ty.schema().to_string();
        Self {
            file: file.to_owned(),
            type_name: ty.full_name().to_owned(),
            format: format
                .to_possible_value()
                .map(|value| value.get_name().to_owned())
                .unwrap_or_default(),
            compression: (compression != Compression::None).then(|| compression.to_string()),
            release: ty
                .schema()
                .release()
                .map_or_else(|| schema.clone(), str::to_owned),
            schema,
            bytes: None,
            records: None,
        }
    }
}

pub fn records_in(files: &[Identity]) -> Option<u64> {
    files
        .iter()
        .filter_map(|file| file.records)
        .reduce(u64::saturating_add)
}

pub fn print(files: &[Identity], page: &mut Page) {
    let distinct = |property: fn(&Identity) -> String| {
        Vec::from_iter(BTreeSet::from_iter(files.iter().map(property))).join("; ")
    };
    match files {
        [only] => page.heading(&only.file),
        _ => page.heading(&figures::counted(files.len() as u64, "file")),
    }
    page.fact("type", &distinct(|file| file.type_name.clone()));
    let format = |file: &Identity| match &file.compression {
        Some(compression) => format!("{}, compressed with {compression}", file.format),
        None => file.format.clone(),
    };
    page.fact("format", &distinct(format));
    page.fact("read with", &distinct(|file| file.schema.clone()));
    page.fact(
        "size",
        &files
            .iter()
            .map(|file| file.bytes)
            .sum::<Option<u64>>()
            .map(figures::bytes)
            .unwrap_or_default(),
    );
    page.fact(
        "records",
        &records_in(files).map(grouped).unwrap_or_default(),
    );
}
