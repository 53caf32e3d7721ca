//! `Timestamp` and `Duration` as ProtoJSON spells them: a strict subset of RFC 3339, and seconds
//! with an `s`.

use std::ops::RangeInclusive;

/// From 0001-01-01T00:00:00Z to 9999-12-31T23:59:59Z.
const TIMESTAMP_SECONDS: RangeInclusive<i64> = -62_135_596_800..=253_402_300_799;
/// Ten thousand years.
const DURATION_SECONDS: u64 = 315_576_000_000;
const SECOND: u32 = 1_000_000_000;
const DAY: i64 = 86_400;

pub(super) fn format_timestamp(seconds: i64, nanos: i32) -> Option<String> {
    let nanos = u32::try_from(nanos)
        .ok()
        .filter(|&nanos| nanos < SECOND && TIMESTAMP_SECONDS.contains(&seconds))?;
    let (days, time) = (seconds.div_euclid(DAY), seconds.rem_euclid(DAY));
    let estimate = 1970 + days * 400 / 146_097;
    let year = (estimate - 2..=estimate + 1).rfind(|&year| days_since_epoch(year, 1) <= days)?;
    let month = (1..=12).rfind(|&month| days_since_epoch(year, month) <= days)?;
    let day = days - days_since_epoch(year, month) + 1;
    Some(format!(
        "{year:04}-{month:02}-{day:02}T{:02}:{:02}:{:02}{}Z",
        time / 3600,
        time / 60 % 60,
        time % 60,
        fraction(nanos)
    ))
}

pub(super) fn parse_timestamp(text: &str) -> Option<(i64, i32)> {
    let [year, month, day, hour, minute, second] = numbers(text.get(..19)?, "0000-00-00T00:00:00")?;
    let (nanos, zone) = split_fraction(&text[19..])?;
    let offset = match zone.split_at_checked(1)? {
        ("Z", "") => 0,
        (sign @ ("+" | "-"), offset) => {
            let [hours, minutes] =
                numbers(offset, "00:00").filter(|&[hours, minutes]| hours < 24 && minutes < 60)?;
            (hours * 60 + minutes) * if sign == "+" { 60 } else { -60 }
        }
        _ => return None,
    };
    let month_start = days_since_epoch(year, Some(month).filter(|month| (1..=12).contains(month))?);
    let days = Some(month_start + day - 1)
        .filter(|days| (month_start..days_since_epoch(year, month + 1)).contains(days))?;
    let seconds = days * DAY + hour * 3600 + minute * 60 + second - offset;
    (year > 0 && hour < 24 && minute < 60 && second < 60 && TIMESTAMP_SECONDS.contains(&seconds))
        .then_some((seconds, nanos))
}

pub(super) fn format_duration(seconds: i64, nanos: i32) -> Option<String> {
    let signs_agree = seconds.signum() * i64::from(nanos) >= 0;
    let sign = if seconds < 0 || nanos < 0 { "-" } else { "" };
    let (seconds, nanos) = (seconds.unsigned_abs(), nanos.unsigned_abs());
    (signs_agree && seconds <= DURATION_SECONDS && nanos < SECOND)
        .then(|| format!("{sign}{seconds}{}s", fraction(nanos)))
}

pub(super) fn parse_duration(text: &str) -> Option<(i64, i32)> {
    let (sign, size) = text.strip_prefix('-').map_or((1, text), |size| (-1, size));
    let (seconds, rest) = size.split_at(size.bytes().take_while(u8::is_ascii_digit).count());
    let seconds = seconds
        .parse()
        .ok()
        .filter(|&seconds: &u64| seconds <= DURATION_SECONDS)?;
    let (nanos, unit) = split_fraction(rest)?;
    (unit == "s").then_some((i64::from(sign) * seconds as i64, sign * nanos))
}

/// The days from 1970-01-01 to the first of a month; month 13 is the next January.
fn days_since_epoch(year: i64, month: i64) -> i64 {
    // In a year that starts in March the leap day comes last, and five months always have 153 days.
    let (year, month) = if month > 2 {
        (year, month - 3)
    } else {
        (year - 1, month + 9)
    };
    year * 365 + year.div_euclid(4) - year.div_euclid(100)
        + year.div_euclid(400)
        + (153 * month + 2) / 5
        - 719_468
}

/// The numbers in `text`, which has digits just where `pattern` has zeros, and is otherwise the same.
fn numbers<const N: usize>(text: &str, pattern: &str) -> Option<[i64; N]> {
    let shape = text
        .bytes()
        .map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
    let mut numbers = text
        .split(|c: char| !c.is_ascii_digit())
        .flat_map(str::parse);
    shape
        .eq(pattern.bytes())
        .then(|| [(); N].map(|()| numbers.next().unwrap_or_default()))
}

/// Nothing, or a point and three, six or nine digits.
fn fraction(nanos: u32) -> String {
    format!(".{nanos:09}")
        .trim_end_matches("000")
        .trim_end_matches('.')
        .into()
}

/// The nanoseconds that `text` may start with, as a point and up to nine digits, and the rest.
fn split_fraction(text: &str) -> Option<(i32, &str)> {
    let Some(text) = text.strip_prefix('.') else {
        return Some((0, text));
    };
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    Some((
        digits.parse::<i32>().ok()? * 10_i32.pow(9_usize.checked_sub(digits.len())? as u32),
        rest,
    ))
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
    fn a_day_must_exist() {
        assert_eq!(parse_timestamp("1900-02-29T00:00:00Z"), None);
        assert_eq!(
            parse_timestamp("2000-02-29T00:00:00Z"),
            Some((951_782_400, 0))
        );
    }
}
