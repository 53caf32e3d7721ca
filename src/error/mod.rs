//! The one error type: what went wrong, where, and what to do next.

mod excerpt;
mod wording;

use std::{fmt, io};

pub use excerpt::Excerpt;
pub(crate) use wording::{Count, Printable, closest};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with its [kind](Error::kind), its [field path](Error::path), and its place in the
/// input: a [byte offset](Error::offset), or a [line](Error::line) and [column](Error::column).
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    message: String,
    path: String,
    offset: Option<u64>,
    excerpts: Vec<Excerpt>,
    hint: Option<String>,
    cause: Option<io::Error>,
}

/// The category of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Binary input ends in the middle of a value or a record.
    Truncated,
    /// Binary input breaks the rules of its format.
    Malformed,
    /// Text, JSON or a field path breaks its grammar.
    Syntax,
    /// There is no release, type, field or enum value of that name.
    UnknownName,
    /// A value does not suit its field.
    InvalidValue,
    /// A path, index or key selects nothing.
    NoMatch,
    /// A required field is not set.
    MissingRequired,
    /// The result could not hold all of the data.
    DataLoss,
    /// A message is too large or too deeply nested.
    LimitExceeded,
    /// Descriptors are damaged, incomplete or contradictory.
    InvalidSchema,
    /// Reading or writing failed.
    Io,
}

impl Error {
    /// The category of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What went wrong, without the place or the hint.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The field at fault, such as `node[12].attr[value].tensor`.
    pub fn path(&self) -> Option<&str> {
        Some(self.0.path.as_str()).filter(|path| !path.is_empty())
    }

    /// Where in binary input the fault lies, in bytes from its start.
    pub fn offset(&self) -> Option<u64> {
        self.0.offset
    }

    /// The line of the fault in text or JSON, from 1.
    pub fn line(&self) -> Option<usize> {
        self.0.excerpts.first().map(Excerpt::line)
    }

    /// The column of the fault in text or JSON, in characters from 1.
    pub fn column(&self) -> Option<usize> {
        self.0.excerpts.first().map(Excerpt::column)
    }

    /// The source lines that show a fault in text or JSON: the fault, then any related place.
    pub fn excerpts(&self) -> &[Excerpt] {
        &self.0.excerpts
    }

    /// What to try next, such as ``did you mean `constant_folding`?``.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            path: String::new(),
            offset: None,
            excerpts: Vec::new(),
            hint: None,
            cause: None,
        }))
    }

    /// Puts `step` (`field`, `field[key]` or `[key]`) in front of the path, as an error unwinds.
    pub(crate) fn within(mut self, step: impl fmt::Display) -> Self {
        let (step, rest) = (step.to_string(), &self.0.path);
        let joined = step.is_empty() || rest.is_empty() || rest.starts_with('[');
        self.0.path = format!("{step}{}{rest}", if joined { "" } else { "." });
        self
    }

    /// Says what was being read, such as a file's name, in front of the message.
    pub(crate) fn about(mut self, subject: impl fmt::Display) -> Self {
        self.0.message = format!("{subject}: {}", self.0.message);
        self
    }

    pub(crate) fn at_offset(mut self, offset: u64) -> Self {
        self.0.offset = Some(offset);
        self
    }

    pub(crate) fn with_excerpt(mut self, excerpt: Excerpt) -> Self {
        self.0.excerpts.push(excerpt);
        self
    }

    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Hints at the one of `names` that `misspelt` was likely meant to be, if any is near.
    pub(crate) fn suggesting<'a>(
        self,
        misspelt: &str,
        names: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        match closest(misspelt, names) {
            Some(name) => self.with_hint(format!("did you mean `{}`?", Printable(name))),
            None => self,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        if let Some(excerpt) = self.excerpts().first() {
            write!(
                f,
                ", at line {}, column {}",
                excerpt.line(),
                excerpt.column()
            )?;
        } else if let Some(offset) = self.offset() {
            write!(f, ", at byte {}", Count(offset))?;
        }
        if let Some(path) = self.path() {
            write!(f, ", inside {path}")?;
        }
        self.hint().map_or(Ok(()), |hint| write!(f, "; {hint}"))
    }
}

/// As `Display`, so that `unwrap` and a `main` that returns the error print something readable.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.cause.as_ref().map(|cause| cause as _)
    }
}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        let mut error = Self::new(ErrorKind::Io, cause.to_string());
        error.0.cause = Some(cause);
        error
    }
}
