//! Counts how often a feature has each of its values, as long as it has few, as a label does.

/// More would not fit a line or two, and would be no classes.
const MOST_VALUES: usize = 20;
/// A longer string is content, not the name of a class.
const LONGEST_TEXT: usize = 64;

#[derive(Clone, Debug, Default)]
pub(super) struct ValueCounts {
    counts: Vec<(Key, u64)>,
    has_given_up: bool,
}

#[derive(Clone, Debug, PartialEq, PartialOrd)]
enum Key {
    Integer(i64),
    /// Never NaN.
    Float(f32),
    Text(String),
}

impl ValueCounts {
    pub fn add_integer(&mut self, integer: i64) {
        self.add(Key::Integer(integer));
    }

    /// A NaN is left out, as it has a count of its own.
    pub fn add_float(&mut self, float: f32) {
        if !float.is_nan() {
            self.add(Key::Float(float));
        }
    }

    pub fn add_bytes(&mut self, bytes: &[u8]) {
        if self.has_given_up {
            return;
        }
        if bytes.len() <= LONGEST_TEXT
            && let Ok(text) = str::from_utf8(bytes)
        {
            self.add(Key::Text(text.to_owned()));
        } else {
            self.give_up();
        }
    }

    #[inline]
    fn add(&mut self, key: Key) {
        if self.has_given_up {
            return;
        }
        let is_full = self.counts.len() == MOST_VALUES;
        match self.counts.iter_mut().find(|(own, _)| *own == key) {
            Some((_, count)) => *count += 1,
            None if is_full => self.give_up(),
            None => self.counts.push((key, 1)),
        }
    }

    fn give_up(&mut self) {
        self.has_given_up = true;
        self.counts = Vec::new();
    }

    /// Each value as text with its count, the lowest value first.
    pub fn sorted(&self) -> Option<Vec<(String, u64)>> {
        if self.has_given_up {
            return None;
        }
        let mut counts = self.counts.clone();
        counts.sort_by(|a, b| a.partial_cmp(b).expect("no key is NaN"));
        let spelt = counts.into_iter().map(|(key, count)| match key {
            Key::Integer(integer) => (integer.to_string(), count),
            Key::Float(float) => (crate::Value::F32(float).to_string(), count),
            Key::Text(text) => (text, count),
        });
        Some(spelt.collect())
    }
}
