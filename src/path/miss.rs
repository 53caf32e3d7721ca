//! Explains why a path selects nothing: at which step, and what is there instead.

use super::place::Match;
use super::syntax::{FieldPath, Step};
use crate::error::{Count, Error, ErrorKind, Result, closest};
use crate::message::{AsMessage, DynamicMessage, Value};

impl FieldPath {
    /// As [`select`](Self::select), but to select nothing is an error, which says what is there instead.
    ///
    /// ```
    /// let graph = tfproto::Schema::latest().message("GraphDef")?.parse_text("node { name: 'conv1' }")?;
    /// let error = "node[name=conv].op".parse::<tfproto::FieldPath>()?.select_nonempty(&graph).unwrap_err();
    /// assert_eq!(error.hint(), Some("did you mean `node[name=conv1]`?"));
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn select_nonempty(&self, message: &(impl AsMessage + ?Sized)) -> Result<Vec<Match>> {
        let matches = self.select(message)?;
        if matches.is_empty() {
            Err(self.no_match(&message.to_dynamic()))
        } else {
            Ok(matches)
        }
    }

    #[cold]
    pub(super) fn no_match(&self, message: &DynamicMessage) -> Error {
        let error = Error::new(ErrorKind::NoMatch, format!("`{self}` matches nothing"));
        match self.explain_miss(message) {
            Some(Explanation::Meant(path)) => error.with_suggestion(&path.to_string()),
            Some(Explanation::Fact(hint)) => error.with_hint(hint),
            None => error,
        }
    }

    /// Looks at the step after the longest start of the path that still selects something.
    fn explain_miss(&self, message: &DynamicMessage) -> Option<Explanation> {
        for length in (0..self.steps.len()).rev() {
            let steps = self.steps[..length].into();
            let start = Self { steps };
            if let Ok(places) = start.select(message)
                && !places.is_empty()
            {
                return explain(&start, &places, &self.steps[length]);
            }
        }
        None
    }
}

enum Explanation {
    Meant(FieldPath),
    Fact(String),
}

/// Why `step` leads nowhere from `places`, which `start` selects.
fn explain(start: &FieldPath, places: &[Match], step: &Step) -> Option<Explanation> {
    match (step, places[0].value()) {
        (_, Value::List(list)) if places.len() == 1 && list.is_empty() => {
            Some(Explanation::Fact(format!("`{start}` is empty")))
        }
        (_, Value::Map(map)) if places.len() == 1 && map.is_empty() => {
            Some(Explanation::Fact(format!("`{start}` is empty")))
        }
        (Step::Key(_), Value::List(list)) if places.len() == 1 => {
            let elements = if list.len() == 1 {
                "element"
            } else {
                "elements"
            };
            let count = Count(list.len() as u64);
            Some(Explanation::Fact(format!(
                "`{start}` has {count} {elements}"
            )))
        }
        (Step::Key(key), Value::Map(_)) => {
            let entries = places
                .iter()
                .filter_map(|place| place.value().as_map())
                .flatten();
            let keys = entries.filter_map(|(key, _)| key.as_str());
            let meant = closest(str::from_utf8(key).ok()?, keys)?;
            Some(Explanation::Meant(start.then(Step::Key(meant.into()))))
        }
        (Step::Where(path, literal), Value::List(_)) => {
            let elements = places
                .iter()
                .filter_map(|place| place.value().as_list())
                .flatten();
            let tested = elements.filter_map(|element| path.select(&element.as_message()?).ok());
            let tested: Vec<Match> = tested.flatten().collect();
            let names = tested.iter().filter_map(|place| place.value().as_str());
            let meant = closest(str::from_utf8(literal).ok()?, names)?;
            let step = Step::Where(path.clone(), meant.into());
            Some(Explanation::Meant(start.then(step)))
        }
        (Step::Field(name), Value::Message(message)) if places.len() == 1 => {
            let oneof = message.field(name).ok()?.oneof()?;
            let chosen = message.which_oneof(oneof.name()).ok()??;
            let chosen = start.then(Step::Field(chosen.text_name().into()));
            Some(Explanation::Fact(format!("`{chosen}` is set instead")))
        }
        _ => None,
    }
}
