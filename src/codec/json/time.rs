//! `Timestamp` and `Duration` as ProtoJSON spells them: a strict subset of RFC 3339, and seconds
//! with an `s`.

use std::ops::RangeInclusive;

use jiff::SignedDuration;
use jiff::civil::{DateTime, datetime};

/// From 0001-01-01T00:00:00Z to 9999-12-31T23:59:59Z.
const TIMESTAMP_SECONDS: RangeInclusive<i64> = -62_135_596_800..=253_402_300_799;
/// Ten thousand years.
const DURATION_SECONDS: u64 = 315_576_000_000;
const SECOND: u32 = 1_000_000_000;
/// Times are civil ones, counted from here. jiff's `Timestamp` ends a day before the year 9999
/// does.
const EPOCH: DateTime = datetime(1970, 1, 1, 0, 0, 0, 0);

pub(super) fn format_timestamp(seconds: i64, nanos: i32) -> Option<String> {
    let nanos = u32::try_from(nanos).ok()?;
    if nanos >= SECOND || !TIMESTAMP_SECONDS.contains(&seconds) {
        return None;
    }
    let time = EPOCH.checked_add(SignedDuration::from_secs(seconds)).ok()?;
    Some(format!("{time}{}Z", fraction(nanos)))
}

/// jiff would take much more than C++ does, so it only gets a date and time of the right shape.
pub(super) fn parse_timestamp(text: &str) -> Option<(i64, i32)> {
    const SHAPE: &str = "0000-00-00T00:00:00";
    let (time, rest) = text.split_at_checked(SHAPE.len())?;
    // jiff reads a leap second as the second before it.
    if !has_shape(time, SHAPE) || time.ends_with(":60") {
        return None;
    }
    let time: DateTime = time.parse().ok()?;
    let (nanos, zone) = split_fraction(rest)?;
    let seconds = time.duration_since(EPOCH).as_secs() - offset_seconds(zone)?;
    if time.year() < 1 || !TIMESTAMP_SECONDS.contains(&seconds) {
        return None;
    }
    Some((seconds, nanos))
}

/// How far `Z`, `+01:00` or `-08:00` is ahead of UTC.
fn offset_seconds(zone: &str) -> Option<i64> {
    let (sign, offset) = match zone.split_at_checked(1)? {
        ("Z", "") => return Some(0),
        ("+", offset) => (1, offset),
        ("-", offset) => (-1, offset),
        _ => return None,
    };
    if !has_shape(offset, "00:00") {
        return None;
    }
    let hours: i64 = offset[..2].parse().ok()?;
    let minutes: i64 = offset[3..].parse().ok()?;
    if hours >= 24 || minutes >= 60 {
        return None;
    }
    Some(sign * (hours * 3600 + minutes * 60))
}

pub(super) fn format_duration(seconds: i64, nanos: i32) -> Option<String> {
    let signs_agree = seconds.signum() * i64::from(nanos) >= 0;
    let sign = if seconds < 0 || nanos < 0 { "-" } else { "" };
    let seconds = seconds.unsigned_abs();
    let nanos = nanos.unsigned_abs();
    if !signs_agree || seconds > DURATION_SECONDS || nanos >= SECOND {
        return None;
    }
    Some(format!("{sign}{seconds}{}s", fraction(nanos)))
}

pub(super) fn parse_duration(text: &str) -> Option<(i64, i32)> {
    let (sign, magnitude) = match text.strip_prefix('-') {
        Some(magnitude) => (-1, magnitude),
        None => (1, text),
    };
    let (seconds, rest) = split_digits(magnitude);
    let seconds: u64 = seconds.parse().ok()?;
    let (nanos, unit) = split_fraction(rest)?;
    if seconds > DURATION_SECONDS || unit != "s" {
        return None;
    }
    Some((i64::from(sign) * seconds as i64, sign * nanos))
}

/// Whether `text` has digits just where `shape` has zeros, and is otherwise the same.
fn has_shape(text: &str, shape: &str) -> bool {
    let zeroed = |byte: u8| if byte.is_ascii_digit() { b'0' } else { byte };
    text.bytes().map(zeroed).eq(shape.bytes())
}

/// Nothing, or a point and three, six or nine digits.
fn fraction(nanos: u32) -> String {
    if nanos == 0 {
        return String::new();
    }
    format!(".{nanos:09}").trim_end_matches("000").into()
}

/// The nanoseconds that `text` may start with, as a point and up to nine digits, and the rest.
fn split_fraction(text: &str) -> Option<(i32, &str)> {
    let Some(text) = text.strip_prefix('.') else {
        return Some((0, text));
    };
    let (digits, rest) = split_digits(text);
    let missing_digits = 9_usize.checked_sub(digits.len())?;
    let nanos = digits.parse::<i32>().ok()? * 10_i32.pow(missing_digits as u32);
    Some((nanos, rest))
}

/// The digits that `text` starts with, and the rest.
fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timestamps_agree_with_prost_in_every_year() {
        for seconds in TIMESTAMP_SECONDS
            .step_by(7_654_321)
            .chain([951_782_400, *TIMESTAMP_SECONDS.end()])
        {
            let expected = prost_reflect::prost_types::Timestamp {
                seconds,
                nanos: 120_000_000,
            }
            .to_string();
            assert_eq!(
                format_timestamp(seconds, 120_000_000).as_ref(),
                Some(&expected)
            );
            assert_eq!(parse_timestamp(&expected), Some((seconds, 120_000_000)));
        }
    }

    #[test]
    fn only_strict_rfc_3339_in_the_years_1_to_9999_is_read() {
        for text in [
            "0000-12-31T23:59:59Z",
            "0000-12-31T23:59:59-01:00",
            "0001-01-01T00:00:00+00:01",
            "9999-12-31T23:59:59-00:01",
            "10000-01-01T00:00:00Z",
            "1970-01-01 00:00:00Z",
            "1970-01-01t00:00:00Z",
            "1970-01-01T00:00:00z",
            "1970-01-01T00:00:00",
            "1970-01-01T00:00Z",
            "19700101T000000Z",
            "1970-01-01T24:00:00Z",
            "2016-12-31T23:59:60Z",
            "1970-01-01T00:00:00,5Z",
            "1970-01-01T00:00:00.Z",
            "1970-01-01T00:00:00.0123456789Z",
            "1970-01-01T00:00:00+0100",
            "1970-01-01T00:00:00+24:00",
            "1970-01-01T00:00:00Z[UTC]",
        ] {
            assert_eq!(parse_timestamp(text), None, "{text}");
        }
        assert_eq!(
            parse_timestamp("1970-01-01T08:00:01.5+08:00"),
            Some((1, 500_000_000))
        );
        assert_eq!(parse_timestamp("1969-12-31T16:00:01-08:00"), Some((1, 0)));
    }

    #[test]
    fn a_day_must_exist() {
        assert_eq!(parse_timestamp("1900-02-29T00:00:00Z"), None);
        assert_eq!(
            parse_timestamp("2000-02-29T00:00:00Z"),
            Some((951_782_400, 0))
        );
    }
}
