//! The flags that say how to read an input, and the one way that commands open it.

use std::io;
use std::path::Path;
use std::sync::Arc;

use tfproto::Condition;
use tfproto::checkpoint::PathKind;
use tfproto::open::{Input, OpenOptions, Shards};
use tfproto::summary::Subject;

use super::checkpoint;
use super::format::{FormatName, InputFormat};
use super::schema::{LimitArgs, SchemaArgs};
use crate::failure::{Failure, Result};
use crate::terminal::faults::FaultReport;
use crate::terminal::progress::{Bar, Progress};
use crate::terminal::report;

/// What errors call `-`.
pub const STANDARD_INPUT: &str = "standard input";

#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct InputArgs<F: FormatName = InputFormat> {
    /// The message type, by its full name or a short one [default: detected]
    #[arg(long = "type", value_name = "NAME")]
    pub type_name: Option<String>,
    /// The format of the input [default: detected]
    #[arg(long, value_name = "FORMAT")]
    pub from: Option<F>,
    #[command(flatten)]
    pub schema: SchemaArgs,
    #[command(flatten)]
    pub limits: LimitArgs,
}

// The flags that select records.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Records")]
pub struct Selection {
    /// Only the records that meet PATH OP VALUE, such as 'label<0'. A feature's name serves as a
    /// path, and OP is =, !=, <, <=, >, >= or ~ for a glob; repeatable
    #[arg(long = "where", value_name = "CONDITION")]
    conditions: Vec<String>,
    /// Pass over the first N records of a record file
    #[arg(long, value_name = "N")]
    pub skip: Option<u64>,
    /// Stop after N records
    #[arg(long, value_name = "N")]
    pub limit: Option<u64>,
    /// A uniform sample of N records, in their order
    #[arg(long, value_name = "N")]
    sample: Option<u64>,
    /// Another seed draws another sample
    #[arg(long, value_name = "S", default_value_t = 0, requires = "sample")]
    seed: u64,
    #[command(flatten)]
    pub bad: BadRecords,
}

#[derive(clap::Args, Clone, Copy, Default)]
#[command(next_help_heading = "Records")]
pub struct BadRecords {
    /// Go on past records that are damaged or of another type, and report them
    #[arg(long)]
    skip_bad: bool,
}

impl Selection {
    /// Whether a flag picks records by anything but their place.
    pub fn filters(&self) -> bool {
        !self.conditions.is_empty() || self.sample.is_some() || self.bad.skip_bad
    }

    /// What to say of a file of one message, if any flag needs records.
    fn refusal(&self) -> Option<&'static str> {
        if self.skip.is_some() || self.limit.is_some() {
            Some("--skip and --limit select records, and this is no record file")
        } else if !self.conditions.is_empty() || self.sample.is_some() {
            Some("--where and --sample select records, and this is no record file")
        } else {
            None
        }
    }
}

pub fn parse_conditions(texts: &[String]) -> tfproto::Result<Vec<Condition>> {
    texts.iter().map(|text| text.parse()).collect()
}

/// All records, for a command that would lose the others.
impl From<BadRecords> for Selection {
    fn from(bad: BadRecords) -> Self {
        Self {
            bad,
            ..Self::default()
        }
    }
}

impl<F: FormatName> InputArgs<F> {
    /// The same flags, for a format of messages.
    pub fn with_format(self, from: Option<InputFormat>) -> InputArgs {
        InputArgs {
            type_name: self.type_name,
            from,
            schema: self.schema,
            limits: self.limits,
        }
    }
}

impl InputArgs {
    /// Opens a file of one message, and reports its notes and warnings.
    pub fn open(&self, file: &Path) -> Result<Input> {
        let input = open(
            &self.options(file, &Selection::default(), Bar::Hidden)?,
            file,
        )?;
        if input.format().holds_records() {
            let message = match input.shards() {
                Some(_) => "these are shards of records, and the command takes one message",
                None => "this is a file of records, and the command takes one message",
            };
            let hint = "`tfproto convert FILE --skip N --limit 1 --to binary` takes out record N";
            return Err(Failure::new(message).in_file(input.name()).with_hint(hint));
        }
        report_remarks(&input);
        Ok(input)
    }

    /// As [`open`](Self::open), for a file that may also hold records.
    ///
    /// Data of no known type fails only when its type or its messages are asked for. A cut-off last
    /// record is a warning, which is printed when the records are dropped.
    pub fn open_any(&self, file: &Path, selection: &Selection, bar: Bar) -> Result<Input> {
        let input = open(&self.options(file, selection, bar)?, file)?;
        Self::admit(&input, selection)?;
        Ok(input)
    }

    /// As [`open_any`](Self::open_any), for a table. One message can have many rows, so the
    /// caller finds a use for `--limit` there too.
    pub fn open_for_rows(&self, file: &Path, selection: &Selection) -> Result<Input> {
        let input = open(&self.options(file, selection, Bar::Hidden)?, file)?;
        let others = Selection {
            limit: None,
            ..selection.clone()
        };
        Self::admit(&input, &others)?;
        Ok(input)
    }

    /// How to read the files of a log folder for a table, whose rows `--limit` is to count.
    pub fn options_for_log(&self, folder: &Path, selection: &Selection) -> Result<OpenOptions> {
        let options = self.options(folder, selection, Bar::Hidden)?;
        Ok(options.with_limit(u64::MAX))
    }

    /// As [`open_any`](Self::open_any), for all that `file` may be: checkpoints and a log too.
    pub fn open_subject(&self, file: &Path, selection: &Selection) -> Result<Subject> {
        if is_stdin(file) {
            return Ok(self.open_any(file, selection, Bar::Shown)?.into());
        }
        let subject = Subject::open(file, &self.options(file, selection, Bar::Shown)?)?;
        if let Some(checkpoint) = subject.checkpoint() {
            checkpoint::protect_files(file, checkpoint);
        }
        if let Some(input) = subject.input() {
            Self::admit(input, selection)?;
        }
        if let (Some(_), Some(message)) = (subject.profile(), selection.refusal()) {
            return Err(Failure::new(message).in_file(file.display()));
        }
        Ok(subject)
    }

    fn admit(input: &Input, selection: &Selection) -> Result<()> {
        if let Some(message) = selection.refusal()
            && !input.format().holds_records()
        {
            return Err(Failure::new(message).in_file(input.name()));
        }
        report_remarks(input);
        Ok(())
    }

    /// How `file` leads to a checkpoint, if it does.
    pub fn detect_checkpoint(&self, file: &Path) -> Result<Option<PathKind>> {
        let options = self.options(file, &Selection::default(), Bar::Hidden)?;
        Ok(options.detect_checkpoint(file).filter(|_| !is_stdin(file)))
    }

    fn options(&self, file: &Path, selection: &Selection, bar: Bar) -> Result<OpenOptions> {
        let faults = Arc::new(FaultReport::new(name_of(file)));
        let mut options = OpenOptions::new()
            .with_schemas(self.schema.schemas()?.clone())
            .with_limits(self.limits.limits()?)
            .with_skip(selection.skip.unwrap_or(0))
            .with_limit(selection.limit.unwrap_or(u64::MAX))
            .defer_errors();
        for condition in parse_conditions(&selection.conditions)? {
            options = options.with_condition(condition);
        }
        if let Some(count) = selection.sample {
            options = options.with_sample(count, selection.seed);
        }
        if selection.bad.skip_bad {
            let faults = Arc::clone(&faults);
            options = options.skip_bad(move |fault| faults.skip(fault));
        }
        options = options.allow_cut_off(move |fault| faults.cut_off(fault));
        if let Some(name) = &self.type_name {
            options = options.with_type(name);
        }
        if let Some(format) = self.from {
            options = options.with_format(format.into());
        }
        if bar == Bar::Shown {
            let progress = Progress::start(stored_size(file));
            options = options.on_progress(move |bytes| progress.advance(bytes));
        }
        Ok(options)
    }
}

pub(super) fn open(options: &OpenOptions, file: &Path) -> tfproto::Result<Input> {
    if is_stdin(file) {
        options.read(io::stdin(), STANDARD_INPUT)
    } else {
        options.open(file)
    }
}

fn report_remarks(input: &Input) {
    for note in input.notes() {
        report::note(note);
    }
    for warning in input.warnings() {
        report::warning(&warning.clone().into());
    }
}

pub fn is_stdin(file: &Path) -> bool {
    file == Path::new("-")
}

/// What messages call an argument.
pub fn name_of(file: &Path) -> String {
    if is_stdin(file) {
        STANDARD_INPUT.into()
    } else {
        file.display().to_string()
    }
}

/// The shards that an argument stands for, unless it names one input.
pub fn shards(file: &Path) -> tfproto::Result<Option<Shards>> {
    if is_stdin(file) {
        return Ok(None);
    }
    Shards::find(file)
}

/// Known for a regular file and for shards.
pub fn stored_size(file: &Path) -> Option<u64> {
    if let Ok(Some(shards)) = shards(file) {
        return shards.size();
    }
    let metadata = file.metadata().ok()?;
    (metadata.is_file() && !is_stdin(file)).then_some(metadata.len())
}
