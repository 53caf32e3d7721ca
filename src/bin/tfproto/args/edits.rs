//! The edits on a command line, for `set` and `new`.

use tfproto::{DynamicMessage, Error, ErrorKind, FieldPath, Match, MessageType, Schema};

use crate::args::schema::SchemaArgs;
use crate::failure::{Failure, Result};
use crate::terminal::printable::printable;

pub struct Edit {
    path: FieldPath,
    action: Action,
}

enum Action {
    Set(String),
    Append(String),
    Unset,
}

impl Edit {
    /// Reads `PATH=VALUE` or `PATH+=VALUE`.
    pub fn assignment(text: &str) -> Result<Self> {
        let (path, rest) = FieldPath::parse_prefix(text)?;
        let action = match rest.trim_start().split_once('=') {
            Some(("", value)) => Action::Set(value_after(rest, value)),
            Some(("+", value)) => Action::Append(value_after(rest, value)),
            _ => {
                let failure = Failure::new(format!("`{}` is no edit", printable(text)));
                return Err(failure.with_hint(format!(
                    "write `{path}=VALUE`, or `{path}+=VALUE` to add to a list"
                )));
            }
        };
        Ok(Self { path, action })
    }

    pub fn removal(path: &str) -> Result<Self> {
        Ok(Self {
            path: path.parse()?,
            action: Action::Unset,
        })
    }

    pub fn apply(&self, message: &mut DynamicMessage) -> tfproto::Result<()> {
        let path = self.path.to_string();
        match &self.action {
            Action::Set(value) => message.set_path(&path, value),
            Action::Append(value) => message.append_path(&path, value),
            Action::Unset => message.remove_path(&path),
        }
    }

    /// The failure of this edit on a `ty`, with a hint if another release has the names that it lacks.
    pub fn explain(&self, error: Error, ty: &MessageType, schemas: &SchemaArgs) -> Failure {
        let knows_names = |schema: &Schema| {
            let outcome = schema
                .message(ty.full_name())
                .and_then(|ty| self.apply(&mut ty.new_message()));
            outcome.map_or_else(|error| error.kind() == ErrorKind::NoMatch, |()| true)
        };
        let others = schemas
            .candidates()
            .ok()
            .filter(|_| error.kind() == ErrorKind::UnknownName);
        let other = others
            .and_then(|mut others| others.find(knows_names)?.release())
            .filter(|_| !knows_names(ty.schema()));
        let hint = other
            .map(|release| format!("TensorFlow {release} has it; choose that with --tf {release}"));
        hint.into_iter().fold(error.into(), Failure::with_hint)
    }

    /// A warning if the edit dropped a message, which can hold much, by choosing another member of its oneof.
    pub fn displaced(&self, before: &DynamicMessage, after: &DynamicMessage) -> Option<Failure> {
        let rival = |place: Match| {
            let field = place.field()?;
            let owner = place.path().strip_suffix(field.name())?;
            let mut rivals = field
                .oneof()?
                .fields()
                .filter(|rival| *rival != field && rival.message_type().is_some());
            let rival = rivals.find_map(|rival| {
                before
                    .select(&format!("{owner}{}", rival.name()))
                    .ok()?
                    .pop()
            })?;
            let (new, old) = (place.path(), rival.path());
            Some(Failure::new(format!(
                "setting `{new}` unsets `{old}`, as they are members of one oneof"
            )))
        };
        let starts = std::iter::successors(Some(self.path.clone()), FieldPath::parent);
        starts
            .flat_map(|start| start.select(after).unwrap_or_default())
            .find_map(rival)
    }
}

/// In `PATH = VALUE` the spaces are layout; in `PATH= VALUE` the space is the value's.
fn value_after(rest: &str, value: &str) -> String {
    if rest.starts_with(' ') {
        value.trim_start()
    } else {
        value
    }
    .into()
}
