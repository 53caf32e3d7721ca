//! A text that follows its message through any number of edits.

use std::fmt;

use super::outline::{Entry, Outline};
use super::parse::Parser;
use super::patch::{Origin, Patcher, reads_alike};
use super::reoutline::Reoutliner;
use super::splice::{Splicer, apply};
use crate::codec::source::{as_utf8, encoded_like};
use crate::error::{Error, ErrorKind, Result};
use crate::message::{DynamicMessage, Value};
use crate::schema::MessageType;

/// Keeps a text in line with a message that is edited step by step.
///
/// The result is that of [`DynamicMessage::patch_text`] after each step, so that it is always
/// certain which element of a list a comment belongs to. But the text is parsed as a whole only at
/// the start and at the end.
///
/// ```
/// let text = "input: 'a'  # Goes.\ninput: 'b'  # Stays.\n";
/// let mut node = tfproto::Schema::latest().message("NodeDef")?.parse_text(text)?;
/// let mut editor = tfproto::TextEditor::new(text.as_bytes())?;
///
/// node.remove_path("input[0]")?;
/// editor.update(&node)?;
/// node.set_path("input[0]", "c")?;
/// editor.update(&node)?;
/// assert_eq!(editor.finish()?, b"input: 'c'  # Stays.\n");
/// # Ok::<(), tfproto::Error>(())
/// ```
pub struct TextEditor<'a> {
    original: &'a [u8],
    /// The text so far, in UTF-8.
    source: Vec<u8>,
    /// What it says. `None` before the first update.
    message: Option<DynamicMessage>,
    /// Where it says that. `None` also after an error.
    entries: Option<Vec<Entry>>,
    /// The size up to which a message is [folded](super::outline::Written::is_folded).
    fold_limit: usize,
}

impl<'a> TextEditor<'a> {
    /// Starts with `original`, which is in any encoding that the text format may have.
    pub fn new(original: &'a [u8]) -> Result<Self> {
        Ok(Self {
            original,
            source: as_utf8(original)?.into_owned(),
            message: None,
            entries: None,
            fold_limit: 4096,
        })
    }

    /// Changes as little of the text as it takes to make it `message`. After an error the text is
    /// as it was.
    pub fn update(&mut self, message: &DynamicMessage) -> Result<()> {
        let ty = message.message_type();
        // An edit can widen an inferred type, which makes it another one.
        let known = self.message.clone().filter(|it| it.message_type() == ty);
        let ((old, mut entries), origin) = match known.zip(self.entries.take()) {
            Some(known) => (known, Origin::Edited),
            None => (self.parse_as(ty)?, Origin::Parsed),
        };
        let dialect = ty.def().text_dialect();
        let mut patcher = Patcher {
            text: Splicer::new(&self.source, &entries),
            dialect,
            origin,
        };
        patcher.message(&entries, None, old.as_view(), message.as_view())?;
        let changes = patcher.text.into_changes();

        let old_span = 0..self.source.len();
        let undo = apply(&mut self.source, &changes);
        let reoutliner = Reoutliner::new(&self.source, &changes, dialect, self.fold_limit);
        if let Err(error) = reoutliner.update(ty, &mut entries, old_span) {
            apply(&mut self.source, &[undo]);
            return Err(unreadable(error));
        }
        self.message = Some(message.clone());
        self.entries = Some(entries);
        Ok(())
    }

    fn parse_as(&self, ty: &MessageType) -> Result<(DynamicMessage, Vec<Entry>)> {
        let mut outline = Outline::folding_up_to(self.fold_limit);
        let mut parser = Parser::of_text(ty, &self.source);
        parser.outline = Some(&mut outline);
        let (message, _) = parser.read()?;
        Ok((message, outline.entries))
    }

    /// The text, in the encoding of the original. It is parsed again, and it is an error if it is
    /// not the message of the last update.
    pub fn finish(self) -> Result<Vec<u8>> {
        let text = encoded_like(self.original, &self.source);
        let Some(message) = self.message else {
            return Ok(text);
        };
        let read_back = message.message_type().parse_text(&text);
        let read_back = read_back.map_err(unreadable)?;
        if !reads_alike(Value::from(&read_back), Value::from(&message)) {
            return Err(mismatch());
        }
        Ok(text)
    }
}

impl fmt::Debug for TextEditor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TextEditor").finish_non_exhaustive()
    }
}

/// For an error in parsing an edited text, whose place would mean nothing to anyone.
fn unreadable(error: Error) -> Error {
    match error.kind() {
        ErrorKind::LimitExceeded => error,
        _ => mismatch(),
    }
}

fn mismatch() -> Error {
    let message = "the edited text would not read back as the edited message";
    Error::new(ErrorKind::DataLoss, message)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Schema;

    const TEXTS: [&str; 3] = [
        "# Top.\nnode {\n\tname: 'a'  # A.\n\tinput: ['x', 'y']\n\
         \tattr { key: 'z' value { i: 1 } }\n\tattr { key: 'b' value { i: 0 } }\n}\n\
         # B.\nnode { name: 'b' } ; node <name: 'c'>,\n\
         library {\n\tfunction {\n\t\tnode_def { name: 'f' }\n\t}\n}\nversions {}",
        "node: [{name: 'a'}, {name: 'b'  # B.\r\n}, {}] versions{producer:1}node{op:'x'name:'c'}",
        "",
    ];

    fn edit_at_random(graph: &mut DynamicMessage, random: &mut fastrand::Rng) -> Result<()> {
        let list = random.choice(["node", "node", "library.function[0].node_def"]);
        let list = list.unwrap();
        let node = format!("{list}[{}]", random.choice(["0", "1", "-1", "*"]).unwrap());
        let key = random.choice(["a", "b", "z"]).unwrap();
        let number = random.u8(..3).to_string();
        let attrs = "[{key: 'z' value {i: 2}}, {key: 'a' value {i: 3}}]";
        match random.u8(..13) {
            0 => graph.set_path(&format!("{node}.name"), key),
            1 => graph.set_path(&format!("{node}.device"), key),
            2 => graph.set_path(&format!("{node}.attr[{key}].i"), &number),
            3 => graph.set_path(&format!("{node}.attr"), attrs),
            4 => graph.set_path("versions.producer", &number),
            5 => graph.append_path(&format!("{node}.input"), key),
            6 => graph.append_path(list, &format!("{{ name: '{key}' attr: {attrs} }}")),
            7 => graph.append_path("library.function", "{}"),
            8 => graph.remove_path(&format!("{node}.attr[{key}]")),
            9 => graph.remove_path(&format!("{node}.input[0]")),
            10 => graph.remove_path(&format!("{node}.name")),
            11 => graph.remove_path("versions"),
            _ => graph.remove_path(&node),
        }
    }

    #[test]
    fn steps_give_what_parsing_all_of_the_text_for_each_gives() {
        let ty = Schema::latest().message("GraphDef").unwrap();
        let editor_of = |text, fold_limit| TextEditor {
            fold_limit,
            ..TextEditor::new(text).unwrap()
        };
        for seed in 0..900 {
            let mut random = fastrand::Rng::with_seed(seed);
            let text = random.choice(TEXTS).unwrap().as_bytes();
            let mut graph = ty.parse_text(text).unwrap();
            let mut editor = editor_of(text, random.choice([0, 40, 4096]).unwrap());
            let mut expected = text.to_vec();
            for _ in 0..12 {
                if edit_at_random(&mut graph, &mut random).is_err() {
                    continue;
                }
                let mut afresh = TextEditor::new(&expected).unwrap();
                afresh.fold_limit = 0;
                afresh.update(&graph).unwrap();
                expected = afresh.finish().unwrap();

                editor.update(&graph).unwrap();
                let as_text = |bytes| str::from_utf8(bytes).unwrap();
                assert_eq!(as_text(&editor.source), as_text(&expected), "seed {seed}");
            }
            assert_eq!(editor.finish().unwrap(), expected);
        }
    }
}
