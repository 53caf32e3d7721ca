//! The tree of conds and while loops that TensorFlow 1's control-flow contexts describe.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::{Value, json};
use tfproto::MessageRef;
use tfproto::prelude::*;
use tfproto::typed::List;
use tfproto::typed::tensorflow::{
    CondContextDef, ControlFlowContextDef, MetaGraphDef, WhileContextDef,
};

use super::Summary;
use crate::failure::{Failure, Result};
use crate::render::figures;
use crate::render::page::{Column, Page, Table};
use crate::terminal::report;

/// The collections of a MetaGraph that hold contexts, and their types.
const COLLECTIONS: [(&str, &str); 2] = [
    ("cond_context", "tensorflow.CondContextDef"),
    ("while_context", "tensorflow.WhileContextDef"),
];

#[derive(Default, Serialize)]
pub struct ControlFlow {
    #[serde(rename = "control_flow")]
    roots: Vec<Context>,
}

#[derive(Serialize)]
struct Context {
    name: String,
    pivot: String,
    #[serde(flatten)]
    kind: Kind,
    nested: Vec<Context>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Kind {
    Cond {
        predicate: String,
        branch: i32,
    },
    While {
        parallel_iterations: i32,
        back_prop: bool,
        swap_memory: bool,
        maximum_iterations: String,
        pivot_for_pred: String,
        pivot_for_body: String,
        loop_variables: Vec<LoopVariable>,
    },
}

#[derive(Serialize)]
struct LoopVariable {
    enter: Option<String>,
    exit: Option<String>,
}

impl ControlFlow {
    pub fn inside(meta: MetaGraphDef<MessageRef<'_>>, file: &str) -> Self {
        let mut flow = Self::default();
        for (key, type_name) in COLLECTIONS {
            let values = meta
                .collection_def()
                .get(key)
                .into_iter()
                .flat_map(|collection| collection.bytes_list().value());
            for (index, bytes) in values.enumerate() {
                let decoded = meta
                    .as_dynamic()
                    .schema()
                    .message(type_name)
                    .and_then(|ty| ty.decode_slice(bytes));
                if let Err(failure) = decoded
                    .map_err(Failure::from)
                    .and_then(|context| flow.add(context.as_view(), file))
                {
                    report::warning(&failure.in_file(format_args!(
                        "collection_def[{key}].bytes_list.value[{index}] of {file}"
                    )));
                }
            }
        }
        // A context can be both in a collection and inside another.
        let mut nested = HashSet::new();
        flow.roots
            .iter()
            .for_each(|root| root.collect_nested_names(&mut nested));
        flow.roots.retain(|root| !nested.contains(&root.name));
        flow
    }
}

impl Summary for ControlFlow {
    fn add(&mut self, message: MessageRef<'_>, _file: &str) -> Result<()> {
        self.roots.extend(match message.type_name() {
            "tensorflow.CondContextDef" => {
                Some(Context::of_cond(CondContextDef::from_dynamic(message)?))
            }
            "tensorflow.WhileContextDef" => {
                Some(Context::of_while(WhileContextDef::from_dynamic(message)?))
            }
            _ => Context::of_either(ControlFlowContextDef::from_dynamic(message)?),
        });
        Ok(())
    }

    fn json(&self) -> Value {
        json!(self)
    }

    fn print(&self, page: &mut Page) {
        if self.roots.is_empty() {
            return;
        }
        page.heading("Control flow");
        let (shown, rest) = page.split(&self.roots);
        shown.iter().for_each(|root| root.print("", "", page));
        page.remainder(rest.len());
    }
}

impl Context {
    fn of_either(either: ControlFlowContextDef<MessageRef<'_>>) -> Option<Self> {
        let cond = either
            .has_cond_ctxt()
            .then(|| Self::of_cond(either.cond_ctxt()));
        cond.or_else(|| {
            either
                .has_while_ctxt()
                .then(|| Self::of_while(either.while_ctxt()))
        })
    }

    fn new(name: &str, pivot: &str, kind: Kind, nested: List<'_, ControlFlowContextDef>) -> Self {
        Self {
            name: name.into(),
            pivot: pivot.into(),
            kind,
            nested: nested.iter().filter_map(Self::of_either).collect(),
        }
    }

    fn of_cond(def: CondContextDef<MessageRef<'_>>) -> Self {
        let kind = Kind::Cond {
            predicate: def.pred_name().into(),
            branch: def.branch(),
        };
        Self::new(
            def.context_name(),
            def.pivot_name(),
            kind,
            def.nested_contexts(),
        )
    }

    fn of_while(def: WhileContextDef<MessageRef<'_>>) -> Self {
        let (enters, exits) = (def.loop_enter_names(), def.loop_exit_names());
        let variable = |index| LoopVariable {
            enter: enters.get(index).map(Into::into),
            exit: exits.get(index).map(Into::into),
        };
        let kind = Kind::While {
            parallel_iterations: def.parallel_iterations(),
            back_prop: def.back_prop(),
            swap_memory: def.swap_memory(),
            maximum_iterations: def.maximum_iterations_name().into(),
            pivot_for_pred: def.pivot_for_pred_name().into(),
            pivot_for_body: def.pivot_for_body_name().into(),
            loop_variables: (0..enters.len().max(exits.len())).map(variable).collect(),
        };
        Self::new(
            def.context_name(),
            def.pivot_name(),
            kind,
            def.nested_contexts(),
        )
    }

    fn collect_nested_names(&self, names: &mut HashSet<String>) {
        for context in &self.nested {
            names.insert(context.name.clone());
            context.collect_nested_names(names);
        }
    }

    /// `lead` stands before this context's first line, and `margin` before all that follow it.
    fn print(&self, lead: &str, margin: &str, page: &mut Page) {
        let (title, details) = self.describe();
        page.table(Table::new(
            [Column::Fixed("")],
            [[format!("{lead}{title}")]],
        ));
        let trunk = if self.nested.is_empty() { ' ' } else { '│' };
        let rows = details
            .into_iter()
            .map(|(label, value)| [format!("{margin}{trunk}  {label}"), value]);
        page.table(Table::new([Column::Fixed(""), Column::Short("")], rows));
        for (index, context) in self.nested.iter().enumerate() {
            let (branch, trunk) = if index + 1 < self.nested.len() {
                ('├', '│')
            } else {
                ('└', ' ')
            };
            context.print(
                &format!("{margin}{branch}─ "),
                &format!("{margin}{trunk}  "),
                page,
            );
        }
    }

    fn describe(&self) -> (String, Vec<(&'static str, String)>) {
        let pivot = ("pivot", self.pivot.clone());
        match &self.kind {
            Kind::Cond { predicate, branch } => (
                format!("cond {} ({} branch)", self.name, *branch == 1),
                vec![("predicate", predicate.clone()), pivot],
            ),
            Kind::While {
                parallel_iterations,
                back_prop,
                swap_memory,
                maximum_iterations,
                loop_variables,
                ..
            } => {
                let mut runs = vec![figures::counted(
                    (*parallel_iterations).max(0) as u64,
                    "parallel iteration",
                )];
                runs.extend((!back_prop).then(|| "no back_prop".into()));
                runs.extend(swap_memory.then(|| "swap_memory".into()));
                let mut details = vec![("options", runs.join(", ")), pivot];
                details.extend(
                    (!maximum_iterations.is_empty())
                        .then(|| ("at most", maximum_iterations.clone())),
                );
                details.extend(loop_variables.iter().map(|LoopVariable { enter, exit }| {
                    (
                        "variable",
                        format!(
                            "{} → {}",
                            enter.as_deref().unwrap_or("?"),
                            exit.as_deref().unwrap_or("?")
                        ),
                    )
                }));
                (format!("while {}", self.name), details)
            }
        }
    }
}
