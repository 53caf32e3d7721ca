//! The tree of conds and while loops that TensorFlow 1's control-flow contexts describe.

use std::collections::HashSet;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::message::MessageRef;
use crate::prelude::*;
use crate::schema::Schema;
use crate::typed::List;
use crate::typed::tensorflow::{
    CondContextDef, ControlFlowContextDef, MetaGraphDef, WhileContextDef,
};

/// The collections of a MetaGraph that hold contexts, and their types.
const COLLECTIONS: [(&str, &str); 2] = [
    ("cond_context", "tensorflow.CondContextDef"),
    ("while_context", "tensorflow.WhileContextDef"),
];

/// A branch of a cond, or a while loop, in a graph of TensorFlow 1.
///
/// ```
/// use tfproto::summary::{ContextKind, Summary};
///
/// let def = tfproto::Schema::latest().message("WhileContextDef")?.parse_text(
///     "context_name: 'loop' loop_enter_names: 'loop/Enter:0'
///      nested_contexts { cond_ctxt { context_name: 'loop/even' branch: 1 } }",
/// )?;
/// let contexts = Summary::of(&def)?.control_flow.unwrap();
/// assert!(matches!(contexts[0].kind, ContextKind::While { .. }));
/// assert_eq!(contexts[0].nested[0].name, "loop/even");
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Context {
    /// Its name, which starts with the name scope of its nodes.
    pub name: String,
    /// The tensor on which its nodes without other inputs depend.
    pub pivot: String,
    /// Whether it is a cond or a loop, with the facts of that.
    #[serde(flatten)]
    pub kind: ContextKind,
    /// The contexts directly inside it.
    pub nested: Vec<Context>,
}

/// The two kinds of [`Context`] that TensorFlow has.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum ContextKind {
    /// One branch of a cond.
    #[non_exhaustive]
    Cond {
        /// The tensor that chooses the branch.
        predicate: String,
        /// 1 for the true branch, and 0 for the false one.
        branch: i32,
    },
    /// A while loop.
    #[non_exhaustive]
    While {
        /// How many iterations may run at once.
        parallel_iterations: i32,
        /// Whether gradients can be taken through it.
        back_prop: bool,
        /// Whether tensors may move from a GPU to the host until the backward pass.
        swap_memory: bool,
        /// The tensor that limits the iterations; empty if none does.
        maximum_iterations: String,
        /// The pivot of its condition.
        pivot_for_pred: String,
        /// The pivot of its body.
        pivot_for_body: String,
        /// What it carries from one iteration to the next.
        loop_variables: Vec<LoopVariable>,
    },
}

/// A value that a while loop's [`Context`] carries. An end is `None` if the context lacks it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LoopVariable {
    /// The tensor by which it enters the loop.
    pub enter: Option<String>,
    /// The tensor by which it leaves.
    pub exit: Option<String>,
}

/// The outermost contexts in a MetaGraph's collections. One that cannot be read is a warning.
pub(super) fn contexts_in(
    meta: MetaGraphDef<MessageRef<'_>>,
    warnings: &mut Vec<Error>,
) -> Vec<Context> {
    let schema = meta.into_dynamic().schema();
    let mut contexts = Vec::new();
    for (key, type_name) in COLLECTIONS {
        let Some(collection) = meta.collection_def().get(key) else {
            continue;
        };
        for (index, bytes) in collection.bytes_list().value().iter().enumerate() {
            match decode(schema, type_name, bytes) {
                Ok(Some(context)) => contexts.push(context),
                Ok(None) => {}
                Err(error) => {
                    let place = format!("collection_def[{key}].bytes_list.value[{index}]");
                    warnings.push(error.about(place));
                }
            }
        }
    }

    // A context can be both in a collection and inside another.
    let mut nested = HashSet::new();
    for context in &contexts {
        context.collect_nested_names(&mut nested);
    }
    contexts.retain(|context| !nested.contains(&context.name));
    contexts
}

fn decode(schema: &Schema, type_name: &str, bytes: &[u8]) -> Result<Option<Context>> {
    let message = schema.message(type_name)?.decode_slice(bytes)?;
    Context::of(message.as_view())
}

impl Context {
    /// `None` for a ControlFlowContextDef that holds neither kind.
    pub(super) fn of(message: MessageRef<'_>) -> Result<Option<Self>> {
        Ok(match message.type_name() {
            "tensorflow.CondContextDef" => {
                Some(Self::of_cond(CondContextDef::from_dynamic(message)?))
            }
            "tensorflow.WhileContextDef" => {
                Some(Self::of_while(WhileContextDef::from_dynamic(message)?))
            }
            _ => Self::of_either(ControlFlowContextDef::from_dynamic(message)?),
        })
    }

    fn of_either(def: ControlFlowContextDef<MessageRef<'_>>) -> Option<Self> {
        if def.has_cond_ctxt() {
            Some(Self::of_cond(def.cond_ctxt()))
        } else if def.has_while_ctxt() {
            Some(Self::of_while(def.while_ctxt()))
        } else {
            None
        }
    }

    fn of_each(defs: List<'_, ControlFlowContextDef>) -> Vec<Self> {
        defs.iter().filter_map(Self::of_either).collect()
    }

    fn of_cond(def: CondContextDef<MessageRef<'_>>) -> Self {
        Self {
            name: def.context_name().to_owned(),
            pivot: def.pivot_name().to_owned(),
            kind: ContextKind::Cond {
                predicate: def.pred_name().to_owned(),
                branch: def.branch(),
            },
            nested: Self::of_each(def.nested_contexts()),
        }
    }

    fn of_while(def: WhileContextDef<MessageRef<'_>>) -> Self {
        Self {
            name: def.context_name().to_owned(),
            pivot: def.pivot_name().to_owned(),
            kind: ContextKind::While {
                parallel_iterations: def.parallel_iterations(),
                back_prop: def.back_prop(),
                swap_memory: def.swap_memory(),
                maximum_iterations: def.maximum_iterations_name().to_owned(),
                pivot_for_pred: def.pivot_for_pred_name().to_owned(),
                pivot_for_body: def.pivot_for_body_name().to_owned(),
                loop_variables: loop_variables(def),
            },
            nested: Self::of_each(def.nested_contexts()),
        }
    }

    fn collect_nested_names(&self, names: &mut HashSet<String>) {
        for context in &self.nested {
            names.insert(context.name.clone());
            context.collect_nested_names(names);
        }
    }
}

fn loop_variables(def: WhileContextDef<MessageRef<'_>>) -> Vec<LoopVariable> {
    let enters = def.loop_enter_names();
    let exits = def.loop_exit_names();
    let variable_at = |index| LoopVariable {
        enter: enters.get(index).map(str::to_owned),
        exit: exits.get(index).map(str::to_owned),
    };
    let count = enters.len().max(exits.len());
    (0..count).map(variable_at).collect()
}
