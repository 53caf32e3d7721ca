//! Generated enums, alone and in fields.

use tfproto::prelude::*;
use tfproto::typed::tensorflow::{DataType, RewriterConfig, rewriter_config::Toggle};
use tfproto::typed::toco::{IoDataType, TocoFlags};
use tfproto::{ErrorKind, Result};

use super::release;

#[test]
fn names_and_numbers_lead_to_each_other() -> Result<()> {
    assert_eq!(
        (
            Toggle::Off.name(),
            Toggle::Off.number(),
            Toggle::Off.to_string()
        ),
        (Some("OFF"), 2, "OFF".into())
    );
    assert_eq!(
        ("DT_INT32".parse::<DataType>()?, DataType::from_number(3)),
        (DataType::DtInt32, DataType::DtInt32)
    );
    assert_eq!(
        (Toggle::is_valid(3), Toggle::is_valid(99), Toggle::default()),
        (true, false, Toggle::Default)
    );
    assert_eq!(
        "OF".parse::<Toggle>().unwrap_err().hint(),
        Some("did you mean `OFF`?")
    );

    let listed = Toggle::VALUES
        .iter()
        .map(|value| (value.name().unwrap(), value.number()));
    assert!(listed.eq(Toggle::descriptor().values()));
    Ok(())
}

#[test]
fn serde_spells_an_enum_as_json_does() {
    let values = [Toggle::On, Toggle::Unrecognized(99)];
    assert_eq!(serde_json::to_string(&values).unwrap(), r#"["ON",99]"#);
    assert_eq!(
        serde_json::from_str::<[Toggle; 2]>(r#"["ON",99]"#).unwrap(),
        values
    );
    assert_eq!(serde_json::from_str::<Toggle>("2").unwrap(), Toggle::Off);
    assert!(serde_json::from_str::<Toggle>(r#""on""#).is_err());
}

#[test]
fn an_open_enum_keeps_a_number_without_a_name() -> Result<()> {
    let mut config = RewriterConfig::new();
    config.set_constant_folding(Toggle::Unrecognized(99))?;
    assert_eq!(config.encode_to_vec()?, [0x18, 99]);
    let value = config.constant_folding();
    assert_eq!(
        (value, value.name(), value.to_string().parse()?),
        (Toggle::Unrecognized(99), None, value)
    );
    Ok(())
}

#[test]
fn a_closed_enum_refuses_one() -> Result<()> {
    let mut flags = TocoFlags::decode_slice(&[0x20, 99])?;
    assert_eq!(
        (flags.has_inference_type(), flags.inference_type()),
        (false, IoDataType::Unknown)
    );
    assert_eq!(
        flags
            .set_inference_type(IoDataType::Unrecognized(99))
            .unwrap_err()
            .kind(),
        ErrorKind::UnknownName
    );
    assert_eq!(
        (flags.unknown_fields().count(), flags.encode_to_vec()?),
        (1, vec![0x20, 99])
    );
    Ok(())
}

#[test]
fn a_variant_stands_for_a_name_whatever_its_number() -> Result<()> {
    for (version, number, nine) in [
        ("1.15", 9, IoDataType::Int8),
        ("2.14", 18, IoDataType::QuantizedInt8),
    ] {
        let mut flags = TocoFlags::decode_in(&release(version), vec![0x20, 9])?;
        assert_eq!(flags.inference_type(), nine);
        flags.set_inference_type(IoDataType::Int8)?;
        assert_eq!(flags.encode_to_vec()?, [0x20, number]);
    }
    let error = TocoFlags::new_in(&release("1.15"))?
        .set_inference_type(IoDataType::QuantizedInt8)
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "toco.IODataType has no value `QUANTIZED_INT8` in TensorFlow 1.15.5"
    );
    Ok(())
}
