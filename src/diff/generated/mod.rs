//! Takes out of a comparison what differs whenever a model is exported again.
//!
//! TensorFlow numbers functions, tables and captured tensors from counters of the process. Nothing
//! is dropped here: the old message gets the names and the orders of the new one, and is then
//! compared in full.

mod matching;
mod mentions;
mod order;
mod stem;

use matching::Renaming;
use mentions::Kind;
pub(super) use order::object_graph;

use super::wording::counted;
use crate::error::Result;
use crate::graph::reading;
use crate::message::{DynamicMessage, MessageMut, MessageRef};

/// What has been aligned.
#[derive(Default)]
pub(super) struct Generated {
    functions: u64,
    other_names: u64,
    has_other_function_order: bool,
    has_other_variable_order: bool,
}

impl Generated {
    /// Gives `old` the generated names and the orders of `new`, if they are of a type that has any.
    pub fn align(&mut self, old: &mut DynamicMessage, new: &DynamicMessage) -> Result<()> {
        let new = new.as_view();
        match new.type_name() {
            "tensorflow.SavedModel" => self.align_meta_graphs(old, new),
            "tensorflow.MetaGraphDef"
            | "tensorflow.GraphDef"
            | "tensorflow.FunctionDefLibrary"
            | "tensorflow.SavedObjectGraph"
            | "tensorflow.TrackableObjectGraph" => {
                self.align_names(old, new)?;
                self.align_orders(old.as_mut(), new)
            }
            _ => Ok(()),
        }
    }

    /// One line on all that was aligned, if anything was.
    pub fn summary(&self, ignores_order: bool) -> Option<String> {
        let mut parts = Vec::new();
        if self.functions > 0 {
            parts.push(counted(self.functions, "function name"));
        }
        if self.other_names > 0 {
            parts.push(counted(self.other_names, "other name"));
        }
        if self.has_other_function_order && !ignores_order {
            parts.push("the order of the functions".to_owned());
        }
        if self.has_other_variable_order {
            parts.push("the order of Keras's list of variables".to_owned());
        }
        (!parts.is_empty()).then(|| parts.join(", "))
    }

    /// Each meta graph has functions of its own.
    fn align_meta_graphs(&mut self, old: &mut DynamicMessage, new: MessageRef<'_>) -> Result<()> {
        let old_graphs = reading::messages(old.as_view(), "meta_graphs");
        let old_graphs: Vec<_> = old_graphs.map(MessageRef::to_message).collect();
        let new_graphs = reading::messages(new, "meta_graphs");
        for (index, (mut graph, new_graph)) in old_graphs.into_iter().zip(new_graphs).enumerate() {
            self.align(&mut graph, &new_graph.to_message())?;
            old.list_mut("meta_graphs")?.set(index, graph)?;
        }
        Ok(())
    }

    fn align_names(&mut self, old: &mut DynamicMessage, new: MessageRef<'_>) -> Result<()> {
        let original = old.clone();
        let original = original.as_view();
        let renaming = Renaming::between(mentions::all_in(original)?, mentions::all_in(new)?);
        if renaming.changes().next().is_none() {
            return Ok(());
        }
        for kind in renaming.changes() {
            match kind {
                Kind::Function => self.functions += 1,
                _ => self.other_names += 1,
            }
        }
        let mut rename = |mention| renaming.new_name(mention);
        if let Some(renamed) = mentions::renamed(original, &mut rename)? {
            *old = renamed;
        }
        Ok(())
    }

    fn align_orders(&mut self, mut old: MessageMut<'_>, new: MessageRef<'_>) -> Result<()> {
        match new.type_name() {
            "tensorflow.FunctionDefLibrary" => {
                self.has_other_function_order |= order::align_library(old, new)?;
            }
            "tensorflow.SavedObjectGraph" | "tensorflow.TrackableObjectGraph" => {
                self.has_other_variable_order |= order::align_variables(old, new)?;
            }
            type_name => {
                if type_name == "tensorflow.GraphDef" {
                    self.has_other_variable_order |=
                        order::align_saver_constant(old.as_mut(), new)?;
                }
                for field in ["graph_def", "library", "object_graph_def"] {
                    if reading::is_set(old.as_view(), field)
                        && let Some(new_part) = reading::message(new, field)
                    {
                        self.align_orders(old.message_mut(field)?, new_part)?;
                    }
                }
            }
        }
        Ok(())
    }
}
