//! How two lists differ: by name where their elements have one, else by content and position.

use super::differ::{Differ, Side, is_same};
use super::pairing::{Names, Pair, by_content};
use super::{DifferenceKind, wording};
use crate::error::Count;
use crate::message::{DynamicMessage, List, Value};
use crate::tensor::Detail;

/// A list of scalars that takes no more characters than this is shown whole.
const SHORT_LIST: usize = 48;
/// More changes than this to a list of numbers are summed up.
const FEW_CHANGES: usize = 8;

type ListSide<'a> = Side<'a, List<'a>>;
/// Some elements of a list, one after the other.
type Elements<'a> = Side<'a, &'a [Value<'a>]>;

impl<'a> ListSide<'a> {
    fn whole(self) -> Side<'a> {
        self.with(self.value.into())
    }

    /// `None` for an empty list, which does not show what it would hold.
    fn holds_messages(self) -> Option<bool> {
        Some(self.around.is_message(self.value.get(0)?))
    }

    /// For each element, the message in its bytes. An `Any` stays closed, as its URL counts too.
    fn open_bytes(self) -> Vec<Option<DynamicMessage>> {
        let open = |element| match element {
            Value::Bytes(_) => self.around.open(element)?.ok(),
            _ => None,
        };
        self.value.iter().map(open).collect()
    }

    /// The elements, with the `opened` messages in place of their bytes.
    fn elements(self, opened: &'a [Option<DynamicMessage>]) -> Vec<Value<'a>> {
        let both = self.value.iter().zip(opened);
        both.map(|(element, opened)| opened.as_ref().map_or(element, Value::from))
            .collect()
    }
}

impl Differ<'_> {
    pub(super) fn lists<'a>(&mut self, old: ListSide<'a>, new: ListSide<'a>) {
        let holds_messages = old.holds_messages().or_else(|| new.holds_messages());
        if holds_messages == Some(true) {
            self.message_lists(old, new);
        } else {
            self.scalar_lists(old, new);
        }
    }

    fn message_lists<'a>(&mut self, old: ListSide<'a>, new: ListSide<'a>) {
        let old_opened = old.open_bytes();
        let new_opened = new.open_bytes();
        let old_elements = old.elements(&old_opened);
        let new_elements = new.elements(&new_opened);

        let Some(names) = Names::of(&old_elements, &new_elements) else {
            let common = CommonEnds::of(old.value, new.value);
            let old = old.with(common.middle_of(&old_elements));
            let new = new.with(common.middle_of(&new_elements));
            return self.unnamed_elements(old, new, common.start);
        };
        let pairs = names.pairs();
        for &pair in &pairs {
            let step = names.step(pair).unwrap_or_else(|| index_step(pair, 0));
            let old = old.with(&old_elements[..]);
            let new = new.with(&new_elements[..]);
            self.pair(&step, pair, old, new);
        }

        // The pairs follow the old list, so their places in the new one show any move.
        let kept = pairs.iter().filter(|pair| pair.old.is_some());
        let is_in_order = kept.filter_map(|pair| pair.new).is_sorted();
        if !is_in_order && !self.options.ignores_order {
            let description = "the elements are in another order".to_owned();
            let kind = DifferenceKind::Reordered;
            self.note(kind, Some(old.whole()), Some(new.whole()), description);
        }
    }

    fn scalar_lists<'a>(&mut self, old: ListSide<'a>, new: ListSide<'a>) {
        let common = CommonEnds::of(old.value, new.value);
        if common.middle(old.value).len() + common.middle(new.value).len() == 0 {
            return;
        }
        let are_short = is_short(old.value) && is_short(new.value);
        if are_short || old.value.is_empty() || new.value.is_empty() {
            return self.note_replacement(old.whole(), new.whole());
        }
        if self.options.detail == Detail::Elided
            && let Some(summary) = summarise_numbers(old.value, new.value, common)
        {
            return self.note_change(old.whole(), new.whole(), summary);
        }
        let old_middle: Vec<_> = common.middle(old.value).collect();
        let new_middle: Vec<_> = common.middle(new.value).collect();
        let old = old.with(&old_middle[..]);
        let new = new.with(&new_middle[..]);
        self.unnamed_elements(old, new, common.start);
    }

    /// The elements start at the index `start` of their lists.
    fn unnamed_elements(&mut self, old: Elements<'_>, new: Elements<'_>, start: usize) {
        for pair in by_content(old.value, new.value) {
            self.pair(&index_step(pair, start), pair, old, new);
        }
    }

    fn pair(&mut self, step: &str, pair: Pair, old: Elements<'_>, new: Elements<'_>) {
        let old = pair.old.map(|index| old.with(old.value[index]));
        let new = pair.new.map(|index| new.with(new.value[index]));
        self.at(step, old, new);
    }
}

fn is_short(list: List<'_>) -> bool {
    // The first test spares spelling out a long list.
    list.len() <= SHORT_LIST && Value::List(list).to_string().len() <= SHORT_LIST
}

/// One line for two lists of numbers, if they differ in too many places to name each.
fn summarise_numbers(old: List<'_>, new: List<'_>, common: CommonEnds) -> Option<String> {
    if old.get(0)?.as_bytes().is_some() {
        return None;
    }
    let longer_middle = common.middle(old).len().max(common.middle(new).len());
    if old.len() != new.len() && longer_middle > FEW_CHANGES {
        let old = Count(old.len() as u64);
        let new = Count(new.len() as u64);
        let start = common.start;
        return Some(format!(
            "{old} -> {new} elements, which differ from [{start}] on"
        ));
    }
    let pairs = common.middle(old).zip(common.middle(new));
    let changed = pairs.filter(|&(old, new)| !is_same(old, new));
    let changes = wording::numbers(changed, old.len());
    if changes.changed() <= FEW_CHANGES as u64 {
        return None;
    }
    Some(changes.to_string())
}

/// How many elements two lists share at their start, and then at their end.
#[derive(Clone, Copy)]
struct CommonEnds {
    start: usize,
    end: usize,
}

impl CommonEnds {
    fn of(old: List<'_>, new: List<'_>) -> Self {
        let is_shared = |&(old, new): &(Value<'_>, Value<'_>)| is_same(old, new);
        let start = old.iter().zip(new).take_while(is_shared).count();
        let rest = old.len().min(new.len()) - start;
        let backwards = old.iter().rev().zip(new.iter().rev());
        let end = backwards.take(rest).take_while(is_shared).count();
        Self { start, end }
    }

    /// The elements between the ends.
    fn middle(self, list: List<'_>) -> impl ExactSizeIterator<Item = Value<'_>> {
        let count = list.len() - self.start - self.end;
        list.iter().skip(self.start).take(count)
    }

    fn middle_of<T>(self, elements: &[T]) -> &[T] {
        &elements[self.start..elements.len() - self.end]
    }
}

/// An element goes by its index in the new list, unless only the old one has it.
fn index_step(pair: Pair, start: usize) -> String {
    let index = pair.new.or(pair.old).unwrap_or(0);
    format!("[{}]", start + index)
}
