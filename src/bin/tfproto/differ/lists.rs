//! How two lists differ: by name where their elements have one, else by content and position.

use std::io;

use tfproto::{DynamicMessage, List, Value};

use super::pairing::{Names, Pair, by_content};
use super::{Differ, Side, is_same, wording};
use crate::render::display::Tone;
use crate::render::figures::grouped;
use crate::tensor::Detail;

/// A list of scalars that takes no more characters than this is shown whole.
const SHORT_LIST: usize = 48;
/// More changes than this to a list of numbers are summed up.
const FEW_CHANGES: usize = 8;

impl Differ<'_> {
    pub(super) fn lists<'a>(
        &mut self,
        old: (List<'a>, Side<'a>),
        new: (List<'a>, Side<'a>),
    ) -> io::Result<()> {
        let first = [old, new]
            .into_iter()
            .find_map(|(list, side)| Some(side.with(list.get(0)?)));
        if first.is_none_or(|first| {
            first.value.as_message().is_none() && first.around.open(first.value).is_none()
        }) {
            return self.scalar_lists(old, new);
        }
        // An `Any` stays closed here, as its URL is to be compared too.
        let open = |(list, side): (List<'a>, Side<'a>)| -> Vec<Option<DynamicMessage>> {
            list.iter()
                .map(|element| {
                    element
                        .as_bytes()
                        .and_then(|_| side.around.open(element)?.ok())
                })
                .collect()
        };
        let (old_opened, new_opened) = (open(old), open(new));
        let (mine, theirs) = (elements(old.0, &old_opened), elements(new.0, &new_opened));
        let Some(names) = Names::of(&mine, &theirs) else {
            let (start, end) = common_ends(old.0, new.0);
            let (mine, theirs) = (
                &mine[start..mine.len() - end],
                &theirs[start..theirs.len() - end],
            );
            return self.by_index(
                &by_content(mine, theirs),
                start,
                (mine, old.1),
                (theirs, new.1),
            );
        };
        let pairs = names.pairs();
        for &pair in &pairs {
            let step = names.step(pair).unwrap_or_else(|| index_step(pair, 0));
            self.at(
                step,
                pair.0.map(|at| old.1.with(mine[at])),
                pair.1.map(|at| new.1.with(theirs[at])),
            )?;
        }
        if self.ignores_order
            || pairs
                .iter()
                .filter_map(|&(mine, theirs)| mine.and(theirs))
                .is_sorted()
        {
            return Ok(());
        }
        self.say(Tone::Changed, "the elements are in another order")
    }

    fn scalar_lists<'a>(
        &mut self,
        old: (List<'a>, Side<'a>),
        new: (List<'a>, Side<'a>),
    ) -> io::Result<()> {
        let (start, end) = common_ends(old.0, new.0);
        let middle = |list: List<'a>| list.iter().skip(start).take(list.len() - start - end);
        let (old_count, new_count) = (middle(old.0).len(), middle(new.0).len());
        if old_count + new_count == 0 {
            return Ok(());
        }
        let is_short = |list: List<'_>| {
            list.len() <= SHORT_LIST && Value::List(list).to_string().len() <= SHORT_LIST
        };
        if is_short(old.0) && is_short(new.0) || old.0.is_empty() || new.0.is_empty() {
            return self.say(Tone::Changed, &wording::change(old.1, new.1, self.detail));
        }
        if self.detail == Detail::Elided
            && old.0.get(0).is_some_and(|first| first.as_bytes().is_none())
        {
            let changes = || {
                middle(old.0)
                    .zip(middle(new.0))
                    .filter(|&(mine, theirs)| !is_same(mine, theirs))
            };
            let total = |list: List<'_>| grouped(list.len() as u64);
            if old_count != new_count && old_count.max(new_count) > FEW_CHANGES {
                let (old, new) = (total(old.0), total(new.0));
                return self.say(
                    Tone::Changed,
                    &format!("{old} -> {new} elements, which differ from [{start}] on"),
                );
            }
            if changes().nth(FEW_CHANGES).is_some() {
                return self.say(Tone::Changed, &wording::numbers(changes(), old.0.len()));
            }
        }
        let (mine, theirs): (Vec<_>, Vec<_>) = (middle(old.0).collect(), middle(new.0).collect());
        self.by_index(
            &by_content(&mine, &theirs),
            start,
            (&mine, old.1),
            (&theirs, new.1),
        )
    }

    /// The slices start at the index `start` of their lists.
    fn by_index<'a>(
        &mut self,
        pairs: &[Pair],
        start: usize,
        (mine, old): (&[Value<'a>], Side<'a>),
        (theirs, new): (&[Value<'a>], Side<'a>),
    ) -> io::Result<()> {
        pairs.iter().try_for_each(|&pair| {
            self.at(
                index_step(pair, start),
                pair.0.map(|at| old.with(mine[at])),
                pair.1.map(|at| new.with(theirs[at])),
            )
        })
    }
}

fn elements<'a>(list: List<'a>, opened: &'a [Option<DynamicMessage>]) -> Vec<Value<'a>> {
    list.iter()
        .zip(opened)
        .map(|(element, opened)| opened.as_ref().map_or(element, Value::from))
        .collect()
}

/// How many elements the lists share at their start, and then at their end.
fn common_ends(old: List<'_>, new: List<'_>) -> (usize, usize) {
    let is_shared = |&(mine, theirs): &(Value<'_>, Value<'_>)| is_same(mine, theirs);
    let start = old.iter().zip(new).take_while(is_shared).count();
    let backwards = old
        .iter()
        .rev()
        .zip(new.iter().rev())
        .take(old.len().min(new.len()) - start);
    (start, backwards.take_while(is_shared).count())
}

/// An element goes by its index in the new list, unless only the old one has it.
fn index_step((old, new): Pair, start: usize) -> String {
    format!("[{}]", start + new.or(old).unwrap_or(0))
}
