//! Numbers as people like to read them, and the small charts beside them.

const BAR_WIDTH: usize = 10;

/// A number with thousands separators.
pub fn grouped(number: u64) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1000), number % 1000)
    }
}

pub fn counted(count: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        grouped(count),
        if count == 1 { "" } else { "s" }
    )
}

pub fn bytes(count: u64) -> String {
    scaled(count, &["B", "kB", "MB", "GB", "TB", "PB", "EB"])
}

pub fn micros(count: u64) -> String {
    match count / 60_000_000 {
        0..2 => scaled(count, &["µs", "ms", "s"]),
        minutes @ 2..60 => format!("{minutes} min {} s", count / 1_000_000 % 60),
        minutes => format!("{} h {} min", grouped(minutes / 60), minutes % 60),
    }
}

/// In the first of the units, each a thousand times the last, that needs three digits at most.
fn scaled(count: u64, units: &[&str]) -> String {
    let (mut value, mut unit) = (count as f64, 0);
    while value >= 999.95 && unit + 1 < units.len() {
        (value, unit) = (value / 1000.0, unit + 1);
    }
    format!("{value:.*} {}", usize::from(unit > 0), units[unit])
}

/// Rounded, but never to all or nothing.
pub fn percent(part: u64, whole: u64) -> String {
    match 100.0 * part as f64 / whole.max(1) as f64 {
        share if part > 0 && share < 1.0 => "<1%".into(),
        share if part < whole && share > 99.0 => ">99%".into(),
        share => format!("{share:.0}%"),
    }
}

/// Four significant digits, or all of a whole number that has few.
pub fn rounded(value: f64) -> String {
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    match value.abs() {
        size if size.is_nan() => "nan".into(),
        size if size == 0.0 || (1e3..1e7).contains(&size) => format!("{value:.0}"),
        size if (1e-3..1e3).contains(&size) => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}

/// `3`, or `1 to 5`.
pub fn span(low: impl ToString, high: impl ToString) -> String {
    let (low, high) = (low.to_string(), high.to_string());
    if low == high {
        low
    } else {
        format!("{low} to {high}")
    }
}

pub fn bar(value: u64, longest: u64) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let length = (value.min(longest) as f64 / longest.max(1) as f64 * (8 * BAR_WIDTH) as f64).ceil()
        as usize;
    "█".repeat(length / 8) + EIGHTHS[length % 8]
}

/// One character a value, with `!` for one that is not finite.
pub fn sparkline(values: &[f64]) -> String {
    const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    // Halved, so that the range cannot overflow.
    let halves = || {
        values
            .iter()
            .filter(|value| value.is_finite())
            .map(|value| value / 2.0)
    };
    let (low, high) = (
        halves().fold(f64::INFINITY, f64::min),
        halves().fold(f64::NEG_INFINITY, f64::max),
    );
    let height = |value: f64| {
        if high > low {
            (value / 2.0 - low) / (high - low)
        } else {
            0.4
        }
    };
    let level = |value: f64| LEVELS[(height(value) * (LEVELS.len() - 1) as f64).round() as usize];
    values
        .iter()
        .map(|&value| if value.is_finite() { level(value) } else { '!' })
        .collect()
}
