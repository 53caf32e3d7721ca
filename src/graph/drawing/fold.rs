//! Folds items into boxes by the scopes in their names.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::PAGE;
use super::body::{Dependency, Item, Items, Role};
use crate::error::{Count, Printable};
use crate::graph::order::stuck_vertices;

/// A picture with fewer boxes says so little that one of several pages is better.
const FEWEST: usize = 6;
const SEVERAL_PAGES: usize = 10 * PAGE;
/// How far the search for a level goes.
const DEEPEST: usize = 8;
const MOST_WORDS: usize = 3;

/// How much of their names the nodes of one box share.
#[derive(Clone, Copy)]
pub(super) struct Level {
    /// So many parts between slashes.
    depth: usize,
    /// Of the last of those, only so many words between underscores. Keras gives each layer a scope
    /// of its own, and shows the blocks only in names such as `block_3_expand`.
    words: Option<usize>,
}

impl Level {
    pub const UNFOLDED: Self = Self::at_depth(usize::MAX);

    /// `depth` is 1 or more.
    pub const fn at_depth(depth: usize) -> Self {
        Self { depth, words: None }
    }

    /// The scope of a name at this depth, or all of a shorter name.
    fn scope(self, name: &str) -> &str {
        let slash = name.match_indices('/').nth(self.depth - 1);
        slash.map_or(name, |(end, _)| &name[..end])
    }

    /// The start of a name that all nodes of its box share.
    fn stem(self, name: &str) -> &str {
        let scope = self.scope(name);
        // The names of nodes are mostly those of ops, which say nothing of the model's structure.
        let Some(words) = self.words.filter(|_| scope.len() < name.len()) else {
            return scope;
        };
        // A number at the end tells layers of one kind apart, wherever in the model they are.
        let last_word = scope.rsplit('_').next().unwrap_or_default();
        if last_word.parse::<u32>().is_ok() {
            return scope;
        }
        let start = scope.rfind('/').map_or(0, |slash| slash + 1);
        let underscore = scope[start..].match_indices('_').nth(words - 1);
        underscore.map_or(scope, |(end, _)| &scope[..start + end])
    }
}

/// The finest level at which the boxes fit a page.
pub(super) fn level_for_page(items: &Items<'_>) -> Level {
    let mut best: Option<(Level, usize)> = None;
    for depth in 1..=DEEPEST {
        let whole = Level::at_depth(depth);
        let folded = Folded::new(items, whole);
        if folded.boxes.len() <= PAGE {
            best = Some((whole, folded.boxes.len()));
            continue;
        }

        let mut finer = (whole, folded.boxes.len());
        for words in (1..=MOST_WORDS).rev() {
            let level = Level {
                depth,
                words: Some(words),
            };
            let grouped = Folded::new(items, level);
            // A cycle shows that layers were grouped by their kind, as `conv_1_bn` with `conv_7_bn`.
            if grouped.boxes.len() < FEWEST || (grouped.has_cycle() && !folded.has_cycle()) {
                break;
            }
            finer = (level, grouped.boxes.len());
            if grouped.boxes.len() <= PAGE {
                return level;
            }
        }
        let (level, count) = finer;
        return match best {
            Some((coarser, few)) if few >= FEWEST || count > SEVERAL_PAGES => coarser,
            _ => level,
        };
    }
    best.map_or(Level::UNFOLDED, |(level, _)| level)
}

#[derive(Clone, Debug)]
pub(super) struct Folded {
    pub boxes: Vec<Shape>,
    /// By the boxes that they lead from and to. One that carries any data is drawn as data.
    pub arrows: BTreeMap<(usize, usize), Dependency>,
}

/// A box, with its lines of text. These have no control characters.
#[derive(Clone, Debug)]
pub(super) struct Shape {
    pub lines: Vec<String>,
    pub look: Look,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Look {
    Terminal,
    Node,
    Scope,
}

impl Folded {
    pub fn new(items: &Items<'_>, level: Level) -> Self {
        let mut groups: Vec<Vec<&Item<'_>>> = Vec::new();
        let mut by_stem = HashMap::new();
        let mut box_of = Vec::new();
        for (place, item) in items.list.iter().enumerate() {
            if item.is_hidden {
                box_of.push(None);
                continue;
            }
            let mut group = groups.len();
            if items.is_node(place) {
                group = *by_stem.entry(level.stem(item.name)).or_insert(group);
            }
            if group == groups.len() {
                groups.push(Vec::new());
            }
            groups[group].push(item);
            box_of.push(Some(group));
        }

        let mut arrows = BTreeMap::new();
        for &(from, to, dependency) in &items.edges {
            if let Some((from, to)) = box_of[from].zip(box_of[to])
                && from != to
            {
                let arrow = arrows.entry((from, to)).or_insert(dependency);
                *arrow = dependency.min(*arrow);
            }
        }
        Self {
            boxes: groups.iter().map(|it| Shape::of(it, level)).collect(),
            arrows,
        }
    }

    fn has_cycle(&self) -> bool {
        let mut consumers = vec![Vec::new(); self.boxes.len()];
        let mut awaited = vec![0; self.boxes.len()];
        for &(from, to) in self.arrows.keys() {
            consumers[from].push(to);
            awaited[to] += 1;
        }
        stuck_vertices(&consumers, awaited).contains(&true)
    }
}

impl Shape {
    /// `group` is not empty.
    fn of(group: &[&Item<'_>], level: Level) -> Self {
        let first = group[0];
        let scope = level.scope(first.name);
        let has_one_scope = group.iter().all(|item| level.scope(item.name) == scope);
        let title = if has_one_scope {
            Printable(scope).to_string()
        } else {
            format!("{}*", Printable(level.stem(first.name)))
        };
        if group.len() > 1 {
            return Self {
                // On one line, as a model is mostly a tall stack of these.
                lines: vec![format!("{title}, {} nodes", Count(group.len() as u64))],
                look: Look::Scope,
            };
        }
        let mut lines = vec![title, Printable(first.op).to_string()];
        if let Some(callee) = first.callee {
            lines.push(Printable(callee).to_string());
        }
        let look = match first.role {
            Role::Terminal => Look::Terminal,
            Role::Auxiliary | Role::Computation => Look::Node,
        };
        Self { lines, look }
    }
}
