//! `tfproto show`.

use std::path::PathBuf;

use tfproto::FieldPath;
use tfproto::display::Pretty;
use tfproto::open::{Input, Payloads};

use super::Outcome;
use crate::args::input::{InputArgs, Selection};
use crate::failure::{Failure, Result};
use crate::query::{self, Messages};
use crate::render::display::{Screen, detail};
use crate::render::records::place_of;
use crate::terminal::destination::OutputFile;
use crate::terminal::report;

#[derive(clap::Args)]
pub struct Show {
    /// The file, which may be compressed; a SavedModel folder; shards (a folder, a pattern or NAME@N); or `-` for standard input
    file: PathBuf,
    /// The part to show, such as 'node[name=conv1].attr' [default: all]
    path: Option<String>,
    /// Keep long strings, lists and tensors whole
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    output: OutputFile,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    selection: Selection,
}

impl Show {
    pub fn run(self) -> Result<Outcome> {
        let path: FieldPath = self.path.as_deref().unwrap_or_default().parse()?;
        let destination = self.output.destination();
        let input = self
            .input
            .open_any(&self.file, &self.selection, destination.bar())?;

        let is_whole_file = path.parent().is_none();
        if is_whole_file && let Err(why) = input.message_type() {
            return self.show_by_number(input.into_payloads(), &why.into());
        }
        let messages = Messages::new(input, Input::into_records_up_to_fault)?;
        let answer = query::run(messages, &path, destination, |found, out| {
            let mut screen = Screen::new(out, destination);
            if let Some(record) = found.record
                && let Some(place) = place_of(record.index(), record.shard())
            {
                screen.record_heading(&place)?;
            }
            let pretty = Pretty::matches(found.places).with_detail(detail(self.full));
            Ok(screen.show(pretty)?)
        })?;
        Ok(answer.outcome)
    }

    /// For data whose type is not known, for the reason `why`.
    fn show_by_number(&self, mut payloads: Payloads, why: &Failure) -> Result<Outcome> {
        report::warning(why);
        report::note("without a type, fields are shown by number");
        let detail = detail(self.full);
        let destination = self.output.destination();
        destination.write(|out| {
            let mut screen = Screen::new(out, destination);
            for payload in &mut payloads {
                let payload = payload?;
                if let Some(place) = place_of(payload.index(), payload.shard()) {
                    screen.record_heading(&place)?;
                }
                screen.show(Pretty::untyped(payload.bytes()).with_detail(detail))?;
            }
            Ok(Outcome::Success)
        })
    }
}
