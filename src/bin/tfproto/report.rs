//! What goes to standard error: errors, warnings and notes, with the source line where there is one.

use std::borrow::Cow;
use std::io::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use tfproto::{Error, ErrorKind, Excerpt};

use crate::failure::{Cause, Failure};
use crate::figures::grouped;
use crate::printable::printable;
use crate::progress;

pub fn error(failure: &Failure) {
    print(Level::ERROR, failure);
}

pub fn warning(failure: &Failure) {
    print(Level::WARNING, failure);
}

pub fn note(message: impl Into<String>) {
    print(Level::NOTE, &Failure::new(message));
}

fn print(level: Level<'_>, failure: &Failure) {
    let file = failure.file.as_deref().map(printable);
    let (title, mut hint, excerpts, path) = match &failure.cause {
        Cause::Program(message) => (prefixed(file.as_deref(), message), None, &[][..], None),
        Cause::Library(error) if error.excerpts().is_empty() => (
            sentence(file.as_deref(), error),
            error.hint(),
            &[][..],
            None,
        ),
        Cause::Library(error) => (
            error.message().to_owned(),
            error.hint(),
            error.excerpts(),
            error.path(),
        ),
    };
    let mut group = Group::with_title(level.primary_title(title));
    if let Some(fault) = excerpts.first() {
        let line = |excerpt: &Excerpt| failure.lines_before + excerpt.line();
        let label = hint.take_if(|hint| hint.starts_with("did you mean"));
        group = group.element(
            Origin::path(file.unwrap_or("value".into()))
                .line(line(fault))
                .char_column(fault.column()),
        );
        group = group.element(snippet(fault, line(fault), AnnotationKind::Primary, label));
        group = group.elements(excerpts[1..].iter().map(|related| {
            snippet(
                related,
                line(related),
                AnnotationKind::Context,
                related.label(),
            )
        }));
    }
    group =
        group.elements(path.map(|path| Level::NOTE.message(format!("inside {}", shortened(path)))));
    let hints = hint
        .into_iter()
        .chain(failure.hints.iter().map(String::as_str));
    let group = group.elements(hints.map(|hint| Level::HELP.message(printable(hint))));
    // An excerpt may be cut short, so its place is given apart, and the renderer takes the source
    // line for one of a second file without a name. The heading of that file goes.
    let rendered = Renderer::styled().term_width(240).render(&[group]);
    let is_heading = |line: &str| anstream::adapter::strip_str(line).to_string().trim() == ":::";
    let text = rendered
        .lines()
        .filter(|line| !is_heading(line))
        .collect::<Vec<_>>()
        .join("\n");
    // With standard error gone there is nobody left to tell.
    let _ = progress::making_way(|| writeln!(anstream::stderr().lock(), "{text}"));
}

fn snippet<'a>(
    excerpt: &'a Excerpt,
    line: usize,
    kind: AnnotationKind,
    label: Option<&'a str>,
) -> Snippet<'a, annotate_snippets::Annotation<'a>> {
    Snippet::source(excerpt.text())
        .line_start(line)
        .annotation(kind.span(excerpt.marked()).label(label))
}

/// An error without a source line, on one line with its place.
fn sentence(file: Option<&str>, error: &Error) -> String {
    let mut sentence = match (file, error.message().strip_prefix("the input ")) {
        (Some(file), Some(predicate)) if error.kind() == ErrorKind::Truncated => {
            format!("{file} {predicate}")
        }
        _ => prefixed(file, error.message()),
    };
    if let Some(offset) = error.offset() {
        sentence += &format!(", at byte {}", grouped(offset));
    }
    if let Some(path) = error.path() {
        sentence += &format!(", inside {}", shortened(path));
    }
    sentence
}

fn prefixed(file: Option<&str>, message: &str) -> String {
    file.map_or_else(|| message.to_owned(), |file| format!("{file}: {message}"))
}

/// A path without its middle if it is huge, as at the nesting limit.
fn shortened(path: &str) -> Cow<'_, str> {
    const KEPT: usize = 80;
    let characters: Vec<char> = path.chars().collect();
    if characters.len() <= 2 * KEPT {
        return path.into();
    }
    characters[..KEPT]
        .iter()
        .chain(&['…'])
        .chain(&characters[characters.len() - KEPT..])
        .collect::<String>()
        .into()
}
