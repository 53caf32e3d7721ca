//! Numbers, names and suggestions as error messages spell them.

use std::fmt::{self, Write};

/// A number with thousands separators.
pub(crate) struct Count(pub u64);

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            ..1000 => write!(f, "{}", self.0),
            _ => write!(f, "{},{:03}", Count(self.0 / 1000), self.0 % 1000),
        }
    }
}

/// Text from a user's file, cut short and with its control characters escaped, so that a message
/// which quotes it cannot flood or steer a terminal.
pub(crate) struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST: usize = 200;
        match self.0.char_indices().nth(LONGEST) {
            Some((cut, _)) => write!(f, "{}…", Escaped(&self.0[..cut])),
            None => Escaped(self.0).fmt(f),
        }
    }
}

/// As [`Printable`], but whole.
pub(crate) struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for character in self.0.chars() {
            let reorders_text =
                matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
            if character.is_control() || reorders_text {
                write!(f, "{}", character.escape_default())?;
            } else {
                f.write_char(character)?;
            }
        }
        Ok(())
    }
}

/// The name nearest to `misspelt`, if it is near enough to have been meant.
pub(crate) fn closest<'a>(
    misspelt: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    // Case and underscores are free, which also finds `allow_growth` from `allowGrowth`.
    let fold = |name: &str| name.replace('_', "").to_lowercase();
    let wanted = fold(misspelt);
    let allowed = (wanted.len() / 3).clamp(1, 4);
    let near = |name: &'a str| {
        let folded = fold(name);
        if folded.len().abs_diff(wanted.len()) <= allowed {
            let distance = strsim::osa_distance(&wanted, &folded);
            if distance <= allowed && distance < wanted.len() {
                return Some((distance, name));
            }
        }
        // A forgotten prefix, as in `FLOAT` for `DT_FLOAT`.
        let (_, unprefixed) = name.split_once('_')?;
        (fold(unprefixed) == wanted).then_some((1, name))
    };
    names
        .into_iter()
        .filter_map(near)
        .min()
        .map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_have_separators() {
        assert_eq!(Count(999).to_string(), "999");
        assert_eq!(Count(2_000_045).to_string(), "2,000,045");
    }

    #[test]
    fn control_characters_are_escaped() {
        assert_eq!(Printable("a\x1b[2J\n").to_string(), "a\\u{1b}[2J\\n");
    }

    #[test]
    fn only_near_names_are_suggested() {
        let names = ["name", "allow_growth", "DT_FLOAT", "i"];
        assert_eq!(closest("nmae", names), Some("name"));
        assert_eq!(closest("allowGrowth", names), Some("allow_growth"));
        assert_eq!(closest("float", names), Some("DT_FLOAT"));
        assert_eq!(closest("device", names), None);
        assert_eq!(closest("x", names), None);
    }
}
