//! The testee for Google's protobuf conformance suite, which `scripts/conformance.sh` runs.
//!
//! Nothing of the suite is compiled in: its messages, the request and response too, come from the
//! descriptor set that `CONFORMANCE_SCHEMA` names.

use std::error::Error;
use std::io::{self, Read, Write};

use tfproto::{DynamicMessage, JsonOptions, MessageType, Schema, TextOptions};

fn main() -> Result<(), Box<dyn Error>> {
    let schema = Schema::from_descriptor_set(std::fs::read(std::env::var("CONFORMANCE_SCHEMA")?)?)?;
    let requests = schema.message("ConformanceRequest")?;
    let responses = schema.message("ConformanceResponse")?;
    let mut input = io::stdin().lock();
    let mut output = io::stdout().lock();
    let mut length = [0; 4];
    while input.read_exact(&mut length).is_ok() {
        let mut request = vec![0; u32::from_le_bytes(length) as usize];
        input.read_exact(&mut request)?;
        let (field, value) = answer(&schema, &requests.decode(request)?)?;

        let mut response = responses.new_message();
        response.set(field, value)?;
        let response = response.encode_to_vec()?;
        output.write_all(&(response.len() as u32).to_le_bytes())?;
        output.write_all(&response)?;
        output.flush()?;
    }
    Ok(())
}

/// The field of the response to set, and its value.
fn answer(schema: &Schema, request: &DynamicMessage) -> tfproto::Result<(&'static str, Vec<u8>)> {
    let ty = schema.message(request.get("message_type")?.as_str().unwrap_or_default())?;
    let mut message = match parse(&ty, request)? {
        Ok(message) => message,
        Err(error) => return Ok(("parse_error", error.to_string().into())),
    };
    let (field, written) = match request.get("requested_output_format")?.to_string().as_str() {
        // The suite expects the bytes of a fresh encoding, where the default would repeat the input.
        "PROTOBUF" => ("protobuf_payload", message.encode_canonical()),
        "JSON" => (
            "json_payload",
            message
                .to_json_with(JsonOptions::new().lossy(true))
                .map(String::into_bytes),
        ),
        "TEXT_FORMAT" => {
            if !request.has("print_unknown_fields")? {
                message.as_mut().clear_unknown_fields();
            }
            let mut text = Vec::new();
            (
                "text_payload",
                message
                    .write_text(&mut text, TextOptions::new().lossy(true))
                    .map(|()| text),
            )
        }
        other => (
            "skipped",
            Ok(format!("{other} is internal to Google").into()),
        ),
    };
    Ok(written.map_or_else(
        |error| ("serialize_error", error.to_string().into()),
        |bytes| (field, bytes),
    ))
}

fn parse(
    ty: &MessageType,
    request: &DynamicMessage,
) -> tfproto::Result<tfproto::Result<DynamicMessage>> {
    let format = request
        .which_oneof("payload")?
        .map_or("protobuf_payload", |field| field.name());
    let payload = request.get(format)?.as_bytes().unwrap_or_default();
    let ignore_unknown =
        request.get("test_category")?.to_string() == "JSON_IGNORE_UNKNOWN_PARSING_TEST";
    Ok(match format {
        "json_payload" => {
            ty.parse_json_with(payload, JsonOptions::new().ignore_unknown(ignore_unknown))
        }
        "text_payload" => ty.parse_text(payload),
        _ => ty.decode_slice(payload),
    })
}
