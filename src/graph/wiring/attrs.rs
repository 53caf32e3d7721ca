//! The rules for attrs that hold in every release: valid types, placeholders that something fills,
//! and calls that suit their function.

use super::body::Body;
use super::ports::DataType;
use super::{Faults, Rule};
use crate::MessageRef;
use crate::error::Printable;
use crate::graph::Node;
use crate::graph::attrs::{invalid_type_in, objection, path_of};
use crate::graph::reading::text;

/// Where the attrs of a node get the values of their placeholders.
#[derive(Clone, Copy)]
pub(super) enum Filler {
    /// The node is a graph's own, so nothing fills them.
    Nothing,
    /// The attrs of the function that the node is in.
    Function,
    /// The node stands alone, and may be meant for any function.
    Unknown,
}

pub(super) fn check(body: &Body<'_>, filler: Filler, faults: &mut Faults) {
    for member in &body.members {
        let Some(declaration) = &member.declaration else {
            continue;
        };
        for (name, value) in member.node.attrs() {
            // TensorFlow looks no further into an attr that is not declared.
            let Some(&definition) = declaration.attrs.get(name) else {
                continue;
            };
            let mut broken = broken_rule(value, filler, body);
            if broken.is_none() && declaration.is_function {
                broken = objection(definition, value).map(|words| (Rule::CallAttr, words));
            }
            if let Some((rule, words)) = broken {
                note(rule, member.node, name, &words, faults);
            }
        }
        let mut required = declaration.required_of_calls.iter();
        if let Some(name) = required.find(|name| member.node.attr(name).is_none()) {
            let words = "is unset, and the function requires it";
            note(Rule::CallAttr, member.node, name, words, faults);
        }
    }
}

/// The rule that a value breaks whatever its attr, with words to follow the attr's name.
fn broken_rule(value: MessageRef<'_>, filler: Filler, body: &Body<'_>) -> Option<(Rule, String)> {
    if let Some(number) = invalid_type_in(value) {
        let words = format!("is {}, which is no type for an attr", DataType(number));
        return Some((Rule::AttrType, words));
    }
    let placeholder = text(value, "placeholder");
    if placeholder.is_empty() {
        return None;
    }
    let reason = match filler {
        Filler::Nothing => "outside any function",
        Filler::Function if !body.declares_attr(placeholder) => "which is no attr of its function",
        Filler::Function | Filler::Unknown => return None,
    };
    let words = format!("is the placeholder {}, {reason}", Printable(placeholder));
    Some((Rule::Placeholder, words))
}

fn note(rule: Rule, node: Node<'_>, attr: &str, words: &str, faults: &mut Faults) {
    let op = Printable(node.op());
    let words = format!("attr {} of {op} {words}", Printable(attr));
    faults.add_at(rule, node, &path_of(attr), words);
}
