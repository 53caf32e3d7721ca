//! Explains why a path selects nothing: at which step, and what is there instead.

use super::select::Match;
use super::syntax::{FieldPath, Step};
use crate::error::{Count, Error, ErrorKind, Result, closest};
use crate::message::{DynamicMessage, Value};

impl FieldPath {
    /// As [`select`](Self::select), but to select nothing is an error, which says what is there instead.
    ///
    /// ```
    /// let graph = tfproto::Schema::latest().message("GraphDef")?.parse_text("node { name: 'conv1' }")?;
    /// let error = "node[name=conv].op".parse::<tfproto::FieldPath>()?.select_nonempty(&graph).unwrap_err();
    /// assert_eq!(error.hint(), Some("did you mean `node[name=conv1]`?"));
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn select_nonempty(&self, message: &DynamicMessage) -> Result<Vec<Match>> {
        let matches = self.select(message)?;
        if matches.is_empty() {
            Err(self.no_match(message))
        } else {
            Ok(matches)
        }
    }

    #[cold]
    pub(super) fn no_match(&self, message: &DynamicMessage) -> Error {
        let error = Error::new(ErrorKind::NoMatch, format!("`{self}` matches nothing"));
        let mut starts = (0..self.steps.len()).rev().map(|length| Self {
            steps: self.steps[..length].into(),
        });
        let reached = starts.find_map(|start| {
            Some((
                start
                    .select(message)
                    .ok()
                    .filter(|found| !found.is_empty())?,
                start,
            ))
        });
        match reached
            .and_then(|(places, start)| explain(&start, &places, &self.steps[start.steps.len()]))
        {
            Some(Explanation::Meant(path)) => error.with_suggestion(&path.to_string()),
            Some(Explanation::Fact(hint)) => error.with_hint(hint),
            None => error,
        }
    }
}

enum Explanation {
    Meant(FieldPath),
    Fact(String),
}

/// Why `step` leads nowhere from `places`, which `start` selects.
fn explain(start: &FieldPath, places: &[Match], step: &Step) -> Option<Explanation> {
    let suggest =
        |wanted: &[u8], names: &mut dyn Iterator<Item = &str>, step: &dyn Fn(Vec<u8>) -> Step| {
            let name = closest(str::from_utf8(wanted).ok()?, names)?;
            Some(Explanation::Meant(start.then(step(name.into()))))
        };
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
            suggest(
                key,
                &mut entries.filter_map(|(key, _)| key.as_str()),
                &Step::Key,
            )
        }
        (Step::Where(path, literal), Value::List(_)) => {
            let elements = places
                .iter()
                .filter_map(|place| place.value().as_list())
                .flatten();
            let tested = elements
                .filter_map(|element| path.select(&element.as_message()?.to_message()).ok());
            let tested: Vec<Match> = tested.flatten().collect();
            let mut names = tested.iter().filter_map(|place| place.value().as_str());
            suggest(literal, &mut names, &|name| Step::Where(path.clone(), name))
        }
        (Step::Field(name), Value::Message(message)) if places.len() == 1 => {
            let chosen = message
                .which_oneof(message.field(name).ok()?.oneof()?.name())
                .ok()??;
            let chosen = start.then(Step::Field(chosen.text_name().into()));
            Some(Explanation::Fact(format!("`{chosen}` is set instead")))
        }
        _ => None,
    }
}
