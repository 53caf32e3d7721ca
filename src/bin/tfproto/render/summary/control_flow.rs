//! Conds and while loops, as a tree.

use tfproto::summary::{Context, ContextKind, LoopVariable};

use crate::render::figures;
use crate::render::page::{Column, Page, Table};

pub fn print(contexts: &[Context], page: &mut Page) {
    if contexts.is_empty() {
        return;
    }
    page.heading("Control flow");
    let (shown, rest) = page.split(contexts);
    for context in shown {
        print_tree(context, "", "", page);
    }
    page.remainder(rest.len());
}

/// `lead` stands before the context's first line, and `margin` before all that follow it.
fn print_tree(context: &Context, lead: &str, margin: &str, page: &mut Page) {
    let first_line = format!("{lead}{}", title(context));
    page.table(Table::new([Column::Fixed("")], [[first_line]]));

    let trunk = if context.nested.is_empty() {
        ' '
    } else {
        '│'
    };
    let row = |(label, value)| [format!("{margin}{trunk}  {label}"), value];
    let rows = details(context).into_iter().map(row);
    page.table(Table::new([Column::Fixed(""), Column::Short("")], rows));

    let Some((last, others)) = context.nested.split_last() else {
        return;
    };
    for inner in others {
        print_tree(
            inner,
            &format!("{margin}├─ "),
            &format!("{margin}│  "),
            page,
        );
    }
    print_tree(last, &format!("{margin}└─ "), &format!("{margin}   "), page);
}

fn title(context: &Context) -> String {
    let name = &context.name;
    match context.kind {
        ContextKind::Cond { branch: 1, .. } => format!("cond {name} (true branch)"),
        ContextKind::Cond { .. } => format!("cond {name} (false branch)"),
        ContextKind::While { .. } => format!("while {name}"),
    }
}

/// Labels with their values.
fn details(context: &Context) -> Vec<(&'static str, String)> {
    let pivot = ("pivot", context.pivot.clone());
    match &context.kind {
        ContextKind::Cond { predicate, .. } => vec![("predicate", predicate.clone()), pivot],
        ContextKind::While {
            parallel_iterations,
            back_prop,
            swap_memory,
            maximum_iterations,
            loop_variables,
            ..
        } => {
            let at_once = u64::try_from(*parallel_iterations).unwrap_or(0);
            let mut options = figures::counted(at_once, "parallel iteration");
            if !back_prop {
                options += ", no back_prop";
            }
            if *swap_memory {
                options += ", swap_memory";
            }
            let mut details = vec![("options", options), pivot];
            if !maximum_iterations.is_empty() {
                details.push(("at most", maximum_iterations.clone()));
            }
            for variable in loop_variables {
                details.push(("variable", passage(variable)));
            }
            details
        }
    }
}

fn passage(variable: &LoopVariable) -> String {
    let enter = variable.enter.as_deref().unwrap_or("?");
    let exit = variable.exit.as_deref().unwrap_or("?");
    format!("{enter} → {exit}")
}
