//! Why a command fails: an error of the library or of the program's own, and the file it is about.

use std::io;

use tfproto::ErrorKind;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct Failure {
    pub cause: Cause,
    pub file: Option<String>,
    /// What to do next, in terms of the command line.
    pub hints: Vec<String>,
}

#[derive(Debug)]
pub enum Cause {
    Library(tfproto::Error),
    Program(String),
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            cause: Cause::Program(message.into()),
            file: None,
            hints: Vec::new(),
        }
    }

    /// Names the file that the failure is about, unless one is named already.
    pub fn in_file(mut self, file: impl ToString) -> Self {
        match self.cause {
            Cause::Library(error) => self.cause = Cause::Library(error.in_file(file.to_string())),
            Cause::Program(_) => _ = self.file.get_or_insert_with(|| file.to_string()),
        }
        self
    }

    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// The kind of a library's error.
    pub fn kind(&self) -> Option<ErrorKind> {
        if let Cause::Library(error) = &self.cause {
            Some(error.kind())
        } else {
            None
        }
    }

    pub fn is_closed_pipe(&self) -> bool {
        let Cause::Library(error) = &self.cause else {
            return false;
        };
        let cause =
            std::error::Error::source(error).and_then(|cause| cause.downcast_ref::<io::Error>());
        cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl From<tfproto::Error> for Failure {
    fn from(error: tfproto::Error) -> Self {
        Self {
            cause: Cause::Library(error),
            file: None,
            hints: Vec::new(),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        tfproto::Error::from(error).into()
    }
}

/// [`Failure::in_file`] for a result.
pub trait InFile<T> {
    fn in_file(self, file: impl ToString) -> Result<T>;
}

impl<T, E: Into<Failure>> InFile<T> for Result<T, E> {
    fn in_file(self, file: impl ToString) -> Result<T> {
        self.map_err(|error| error.into().in_file(file))
    }
}
