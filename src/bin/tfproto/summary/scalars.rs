//! Tells the scalars of an event file from its other summaries, and writes them as CSV.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Write;

use tfproto::MessageRef;
use tfproto::prelude::*;
use tfproto::typed::tensorflow::{DataClass, Event, summary};

use super::entry;
use crate::failure::Result;
use crate::tensor::{Element, Tensor};
use crate::terminal::printable::printable;

const SCALARS_PLUGIN: &str = "scalars";

/// What is known of each tag of one file. A writer may name a tag's plugin only with its first value.
#[derive(Default)]
pub struct Plugins(BTreeMap<String, String>);

/// One value of a summary.
pub struct Sample<'a> {
    pub tag: &'a str,
    /// TensorBoard's name for the plugin that shows it, such as `scalars` or `images`.
    pub kind: &'a str,
    pub scalar: Option<Element<'a>>,
}

impl Plugins {
    /// Fails for a tensor that claims to be a scalar and is malformed.
    pub fn read<'a>(&'a mut self, value: summary::Value<MessageRef<'a>>) -> Result<Sample<'a>> {
        use summary::value::Value::{
            Audio, Histo, Image, ObsoleteOldStyleHistogram, SimpleValue, Tensor,
        };
        let tag = if value.tag().is_empty() {
            value.node_name()
        } else {
            value.tag()
        };
        let (kind, scalar) = match value.value() {
            Some(SimpleValue(number)) => (SCALARS_PLUGIN, Some(Element::Float32(number))),
            Some(Histo(_) | ObsoleteOldStyleHistogram(_)) => ("histograms", None),
            Some(Image(_)) => ("images", None),
            Some(Audio(_)) => ("audio", None),
            Some(Tensor(tensor)) => match self.of(tag, value) {
                SCALARS_PLUGIN => (SCALARS_PLUGIN, only_number(tensor.into_dynamic(), tag)?),
                "" => match only_number(tensor.into_dynamic(), tag) {
                    Ok(Some(number)) => (SCALARS_PLUGIN, Some(number)),
                    _ => ("tensors", None),
                },
                plugin => (plugin, None),
            },
            _ => (self.of(tag, value), None),
        };
        Ok(Sample { tag, kind, scalar })
    }

    fn of(&mut self, tag: &str, value: summary::Value<MessageRef<'_>>) -> &str {
        let (known, metadata) = (entry(&mut self.0, tag), value.metadata());
        match metadata.plugin_data().plugin_name() {
            _ if metadata.data_class() == DataClass::Scalar => SCALARS_PLUGIN.clone_into(known),
            "" => {}
            plugin => plugin.clone_into(known),
        }
        known
    }
}

fn only_number<'a>(proto: MessageRef<'a>, tag: &str) -> Result<Option<Element<'a>>> {
    let tensor = Tensor::named(proto, tag)?;
    Ok(Some(tensor.get(0)).filter(|element| tensor.elements() == 1 && element.as_f64().is_some()))
}

/// Writes a row for each scalar, as RFC 4180 has it but for the line ends.
pub struct Csv<'o> {
    out: &'o mut dyn Write,
    /// Whether a column tells several files apart.
    names_files: bool,
    is_terminal: bool,
    /// The cell for the file being read, once there is one.
    file: Option<String>,
    plugins: Plugins,
}

impl<'o> Csv<'o> {
    pub fn new(out: &'o mut dyn Write, names_files: bool, is_terminal: bool) -> Self {
        Self {
            out,
            names_files,
            is_terminal,
            file: None,
            plugins: Plugins::default(),
        }
    }

    pub fn begin(&mut self, file: &str) -> Result<()> {
        self.plugins = Plugins::default();
        if self
            .file
            .replace(cell(file, self.is_terminal).into_owned())
            .is_none()
        {
            writeln!(
                self.out,
                "tag,step,wall_time,value{}",
                if self.names_files { ",file" } else { "" }
            )?;
        }
        Ok(())
    }

    pub fn add(&mut self, message: MessageRef<'_>) -> Result<()> {
        let event = Event::from_dynamic(message)?;
        for value in event.summary().value() {
            let Sample {
                tag,
                scalar: Some(scalar),
                ..
            } = self.plugins.read(value)?
            else {
                continue;
            };
            let scalar = if let Element::Bool(value) = scalar {
                Element::Integer(value.into())
            } else {
                scalar
            };
            write!(
                self.out,
                "{},{},{},{scalar}",
                cell(tag, self.is_terminal),
                event.step(),
                Element::Float64(event.wall_time())
            )?;
            if let Some(file) = self.file.as_ref().filter(|_| self.names_files) {
                write!(self.out, ",{file}")?;
            }
            writeln!(self.out)?;
        }
        Ok(())
    }
}

/// An apostrophe keeps a spreadsheet from taking text for a formula or a number.
fn cell(text: &str, is_terminal: bool) -> Cow<'_, str> {
    let mut cell = if is_terminal {
        printable(text)
    } else {
        text.into()
    };
    let is_formula = text.starts_with(['\t', '\r', '\n', '\''])
        || text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula || text.trim().parse().is_ok_and(f64::is_finite) {
        cell = format!("'{cell}").into();
    }
    // Some locales split at a semicolon, which would start a new cell in the middle of the text.
    if cell.contains(['"', ',', ';', '\t', '\r', '\n']) {
        cell = format!("\"{}\"", cell.replace('"', "\"\"")).into();
    }
    cell
}
