//! Compares the values of fields with a literal, for the conditions in paths and on records.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::sync::OnceLock;

use glob::Pattern;

use super::operand::Operand;
use super::place::Presence;
use super::syntax::FieldPath;
use crate::error::{Error, ErrorKind, Printable, Result};
use crate::message::{DynamicMessage, Item, Value};
use crate::schema::Field;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Glob,
}

impl Operator {
    /// The operator that `text` starts with, and what follows it.
    pub fn parse_prefix(text: &str) -> Option<(Self, &str)> {
        // The longer of two that start alike comes first.
        let symbols = [
            ("=", Self::Equal),
            ("!=", Self::NotEqual),
            ("<=", Self::AtMost),
            ("<", Self::Less),
            (">=", Self::AtLeast),
            (">", Self::Greater),
            ("~", Self::Glob),
        ];
        let mut symbols = symbols.into_iter();
        symbols.find_map(|(symbol, operator)| Some((operator, text.strip_prefix(symbol)?)))
    }

    fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual)
    }
}

/// When two numbers are equal.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Equality {
    /// If their bits are, as for [`Value`].
    Exact,
    /// Also 0 and -0, 1 and 1.0, and any two NaNs.
    Numeric,
}

/// An operator and its right side.
#[derive(Clone)]
pub(super) struct Comparison {
    operator: Operator,
    literal: Vec<u8>,
    equality: Equality,
    /// Set for [`Operator::Glob`].
    pattern: Option<Pattern>,
    /// The literal as the first field that was compared reads it. Mostly there is no other.
    first_reading: OnceLock<Reading>,
}

/// The literal as one field reads it.
#[derive(Clone)]
enum Reading {
    Value(Operand),
    /// A number that the field of this name cannot hold, such as the one in `step>1e3`.
    Number(f64, String),
}

impl Comparison {
    pub fn new(operator: Operator, literal: &[u8], equality: Equality) -> Result<Self> {
        let is_glob = operator == Operator::Glob;
        Ok(Self {
            operator,
            literal: literal.to_owned(),
            equality,
            pattern: is_glob.then(|| parse_glob(literal)).transpose()?,
            first_reading: OnceLock::new(),
        })
    }

    /// Whether the comparison holds of some values, given whether any of them is a hit.
    pub fn verdict(&self, has_hit: bool) -> bool {
        has_hit != (self.operator == Operator::NotEqual)
    }

    /// Whether any value at `path` is a hit, or `None` if the path selects nothing.
    pub fn has_hit_at(&self, path: &FieldPath, message: DynamicMessage) -> Result<Option<bool>> {
        let mut outcome = None;
        for place in path.follow(message, 0)? {
            let Some(field) = place.field() else { continue };
            // Also where the place is not there, so that a literal of the wrong type is an error.
            let has_hit = self.has_hit(field, place.value())?;
            if place.presence == Presence::Found {
                outcome = Some(has_hit);
                if has_hit {
                    break;
                }
            }
        }
        Ok(outcome)
    }

    /// Whether `value`, or any element of it, is a hit: it meets the comparison, or for `!=` is equal.
    pub fn has_hit(&self, field: Field<'_>, value: Value<'_>) -> Result<bool> {
        self.with_test(field, |test| test.has_hit(value))
    }

    /// Lends `apply` the test for the values of `field`.
    #[inline]
    pub fn with_test<T>(&self, field: Field<'_>, apply: impl FnOnce(Test<'_>) -> T) -> Result<T> {
        if field.def.kind.is_message() && !self.operator.is_equality() {
            let name = field.full_name();
            let message = format!("{name} holds messages, which only `=` and `!=` compare");
            let error = Error::new(ErrorKind::InvalidValue, message);
            return Err(error.with_hint("go on to one of their fields"));
        }
        if let Some(pattern) = &self.pattern {
            return Ok(apply(Test::Glob(pattern)));
        }
        let reading = self.reading_for(field)?;
        let expected = match &*reading {
            Reading::Value(operand) => operand.element()?,
            Reading::Number(number, _) => Value::F64(*number),
        };
        Ok(apply(match expected {
            Value::String(text) if self.operator.is_equality() => Test::Text(text),
            _ => Test::Value(self, expected),
        }))
    }

    fn is_hit(&self, value: Value<'_>, expected: Value<'_>) -> bool {
        let is = |test: fn(Ordering) -> bool| order(value, expected).is_some_and(test);
        match self.operator {
            Operator::Less => is(Ordering::is_lt),
            Operator::AtMost => is(Ordering::is_le),
            Operator::Greater => is(Ordering::is_gt),
            Operator::AtLeast => is(Ordering::is_ge),
            _ if value == expected => true,
            _ if self.equality == Equality::Exact => false,
            _ => is(Ordering::is_eq) || (is_nan(value) && is_nan(expected)),
        }
    }

    fn reading_for(&self, field: Field<'_>) -> Result<Cow<'_, Reading>> {
        match self.first_reading.get() {
            Some(first @ Reading::Value(operand)) if operand.is_for(field.def) => {
                return Ok(Cow::Borrowed(first));
            }
            Some(first @ Reading::Number(_, name)) if name == field.full_name() => {
                return Ok(Cow::Borrowed(first));
            }
            _ => {}
        }
        let reading = self.read(field)?;
        self.first_reading.get_or_init(|| reading.clone());
        Ok(Cow::Owned(reading))
    }

    fn read(&self, field: Field<'_>) -> Result<Reading> {
        let error = match Operand::parse_literal(field.schema, field.def, &self.literal) {
            Ok(operand) => return Ok(Reading::Value(operand)),
            Err(error) => error,
        };
        let is_exact = self.operator.is_equality() && self.equality == Equality::Exact;
        match String::from_utf8_lossy(&self.literal).parse() {
            Ok(number) if holds_integers(field) && !is_exact => {
                Ok(Reading::Number(number, field.full_name().to_owned()))
            }
            _ => Err(error),
        }
    }
}

/// A comparison whose literal has been read for one field.
#[derive(Clone, Copy)]
pub(super) enum Test<'a> {
    /// Equality with a string, which is how nodes are mostly found.
    Text(&'a str),
    Glob(&'a Pattern),
    Value(&'a Comparison, Value<'a>),
}

impl Test<'_> {
    /// As [`Comparison::has_hit`].
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn has_hit(self, value: Value<'_>) -> bool {
        match value {
            Value::List(list) => list.iter().any(|element| self.is_hit(element)),
            single => self.is_hit(single),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_hit(self, value: Value<'_>) -> bool {
        match self {
            Self::Text(wanted) => value.as_bytes() == Some(wanted.as_bytes()),
            Self::Glob(pattern) => pattern.matches(&text_of(value)),
            Self::Value(comparison, expected) => comparison.is_hit(value, expected),
        }
    }
}

fn holds_integers(field: Field<'_>) -> bool {
    let zero = Value::new(field.schema, field.def, Item::default_of(field.def));
    zero.integer().is_some()
}

fn parse_glob(literal: &[u8]) -> Result<Pattern> {
    // A value is no file's path: `*` goes past `/`, which leaves `**` nothing to add.
    let mut symbols: Vec<char> = String::from_utf8_lossy(literal).chars().collect();
    symbols.dedup_by(|a, b| *a == '*' && *b == '*');
    let text = String::from_iter(symbols);
    Pattern::new(&text).map_err(|fault| {
        let message = format!("`{}` is no valid glob: {}", Printable(&text), fault.msg);
        Error::new(ErrorKind::Syntax, message).with_hint("`[[]` stands for a bracket itself")
    })
}

fn text_of(value: Value<'_>) -> Cow<'_, str> {
    match value.as_bytes() {
        Some(bytes) => String::from_utf8_lossy(bytes),
        None => value.to_string().into(),
    }
}

/// `None` for a NaN and for messages.
fn order(left: Value<'_>, right: Value<'_>) -> Option<Ordering> {
    if let (Some(left), Some(right)) = (integer(left), integer(right)) {
        return Some(left.cmp(&right));
    }
    if let (Some(left), Some(right)) = (left.as_bytes(), right.as_bytes()) {
        return Some(left.cmp(right));
    }
    float(left)?.partial_cmp(&float(right)?)
}

fn integer(value: Value<'_>) -> Option<i128> {
    match value {
        Value::Bool(flag) => Some(flag.into()),
        Value::Enum(value) => Some(value.number().into()),
        other => other.integer(),
    }
}

fn float(value: Value<'_>) -> Option<f64> {
    value.as_f64().or_else(|| Some(value.integer()? as f64))
}

fn is_nan(value: Value<'_>) -> bool {
    value.as_f64().is_some_and(f64::is_nan)
}
