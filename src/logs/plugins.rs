//! Detects what kind of data each value of a summary is, which TensorBoard calls its plugin.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::{Error, Result};
use crate::message::MessageRef;
use crate::prelude::*;
use crate::tally::entry;
use crate::tensor::{Element, Tensor};
use crate::typed::tensorflow::summary::value::Value as Content;
use crate::typed::tensorflow::{DataClass, summary};

const SCALARS: &str = "scalars";

/// The plugin of each tag of one run. A writer may name it only with the tag's first value.
#[derive(Clone, Debug, Default)]
pub(super) struct Plugins {
    by_tag: BTreeMap<String, String>,
    warnings: Warnings,
}

/// What was odd about the tensors of scalars. What is odd at one step mostly is at all of them, so
/// only a tag's first is kept.
#[derive(Clone, Debug, Default)]
struct Warnings {
    tags: BTreeSet<String>,
    errors: Vec<Error>,
}

/// One value of a summary.
pub(super) struct Sample<'a, 'p> {
    pub tag: &'a str,
    /// The name of the plugin that shows it, such as `scalars` or `images`.
    pub kind: &'p str,
    /// The value, if it is a scalar.
    pub number: Option<Number>,
}

/// An element that is a real number.
#[derive(Clone, Copy, Debug)]
pub(super) struct Number {
    pub exact: Element<'static>,
    pub nearest: f64,
}

impl Plugins {
    /// Fails for an invalid tensor that claims to be a scalar.
    pub fn read<'a>(&mut self, value: summary::Value<MessageRef<'a>>) -> Result<Sample<'a, '_>> {
        // The first writers of tensors gave a node's name in place of a tag.
        let tag = match value.tag() {
            "" => value.node_name(),
            tag => tag,
        };
        let warnings = &mut self.warnings;
        let (kind, number) = match value.value() {
            Some(Content::SimpleValue(simple)) => (SCALARS, Number::of(Element::Float32(simple))),
            Some(Content::Histo(_) | Content::ObsoleteOldStyleHistogram(_)) => ("histograms", None),
            Some(Content::Image(_)) => ("images", None),
            Some(Content::Audio(_)) => ("audio", None),
            Some(Content::Tensor(tensor)) => match plugin_of(&mut self.by_tag, tag, value) {
                SCALARS => (SCALARS, only_number(tensor.into_dynamic(), tag, warnings)?),
                // Without a plugin, whatever looks like a scalar is taken for one.
                "" => match only_number(tensor.into_dynamic(), tag, warnings) {
                    Ok(Some(number)) => (SCALARS, Some(number)),
                    _ => ("tensors", None),
                },
                plugin => (plugin, None),
            },
            _ => (plugin_of(&mut self.by_tag, tag, value), None),
        };
        Ok(Sample { tag, kind, number })
    }

    pub fn warnings(&self) -> &[Error] {
        &self.warnings.errors
    }
}

/// The plugin that the value names, or else the one that its tag had before; empty if none.
fn plugin_of<'p>(
    by_tag: &'p mut BTreeMap<String, String>,
    tag: &str,
    value: summary::Value<MessageRef<'_>>,
) -> &'p str {
    let metadata = value.metadata();
    let named = if metadata.data_class() == DataClass::Scalar {
        SCALARS
    } else {
        metadata.plugin_data().plugin_name()
    };
    let known = entry(by_tag, tag);
    if !named.is_empty() {
        named.clone_into(known);
    }
    known
}

impl Number {
    fn of(element: Element<'_>) -> Option<Self> {
        // Made anew, so that it does not borrow its tensor as a string would.
        let exact = match element {
            Element::Bool(value) => Element::Bool(value),
            Element::Integer(value) => Element::Integer(value),
            Element::Float32(value) => Element::Float32(value),
            Element::Float64(value) => Element::Float64(value),
            _ => return None,
        };
        let nearest = exact.as_f64()?;
        Some(Self { exact, nearest })
    }
}

/// `None` unless the tensor has just one element, and that is a real number.
fn only_number(
    proto: MessageRef<'_>,
    tag: &str,
    warnings: &mut Warnings,
) -> Result<Option<Number>> {
    let tensor = Tensor::named(proto, tag)?;
    if tensor.elements() != 1 {
        return Ok(None);
    }
    if !tensor.warnings().is_empty() && warnings.tags.insert(tag.to_owned()) {
        warnings.errors.extend_from_slice(tensor.warnings());
    }
    Ok(tensor.get(0).and_then(Number::of))
}
