//! `tfproto table`.

use std::path::PathBuf;

use tfproto::Error;
use tfproto::open::ProfileFolder;
use tfproto::table::{Column, Scan, ScanBuilder, TableFormat};

use super::Outcome;
use crate::args::input::{InputArgs, Selection, stored_size};
use crate::args::profile;
use crate::args::table::{ColumnTypes, TableFormatName, format_for};
use crate::failure::{Failure, Result};
use crate::render::{self, page::Page};
use crate::terminal::destination::{Destination, OutputFile};
use crate::terminal::progress::{Bar, Progress};
use crate::terminal::report;

/// How many rows a terminal gets, unless `--limit` says.
const FIRST_ROWS: usize = 20;

#[derive(clap::Args)]
pub struct TableCommand {
    /// Files, which may be compressed; shards (a folder, a pattern or NAME@N); log folders; or `-` for standard input
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The columns to keep: features, fields or paths, each of which can be renamed as NAME=PATH
    #[arg(long, value_name = "A,B")]
    columns: Vec<String>,
    /// Make a row of each message that a path selects, such as 'node[*]'. With `.`, Examples and
    /// events too get a column for each field
    #[arg(long, value_name = "PATH")]
    rows: Option<String>,
    /// Add the file and the record of each row as columns
    #[arg(long)]
    with_location: bool,
    #[command(flatten)]
    column_types: ColumnTypes,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: TableOutput,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
struct TableOutput {
    /// The format of the output [default: by the extension of -o; the first rows on a terminal; else csv]
    #[arg(long, value_name = "FORMAT")]
    to: Option<TableFormatName>,
    #[command(flatten)]
    file: OutputFile,
    /// Drop unknown fields
    #[arg(long)]
    lossy: bool,
}

impl TableCommand {
    pub fn run(self) -> Result<Outcome> {
        let destination = self.output.file.destination();
        let format = match (self.output.to, destination.path()) {
            (Some(name), _) => Some(name.into()),
            (None, _) if destination.is_terminal() => None,
            (None, Some(path)) => Some(format_for(path)?),
            (None, None) => Some(TableFormat::Csv),
        };
        let inputs = Inputs {
            files: &self.files,
            args: &self.input,
            selection: &self.selection,
            column_types: &self.column_types,
        };
        match format {
            Some(format) => inputs.write(self.builder()?, format, destination)?,
            None => self.show(&inputs.scan(self.builder()?)?, destination)?,
        }
        Ok(Outcome::Success)
    }

    fn builder(&self) -> Result<ScanBuilder> {
        let mut builder = Scan::builder()
            .location(self.with_location)
            .lossy(self.output.lossy);
        if let Some(rows) = &self.rows {
            builder = builder.with_rows(rows.parse()?);
        }
        if !self.columns.is_empty() {
            let columns = self.columns.iter().flat_map(|list| split_at_commas(list));
            let columns = columns.map(|text| text.trim().parse::<Column>());
            builder = builder.with_columns(columns.collect::<Result<Vec<_>, _>>()?);
        }
        Ok(builder)
    }

    fn show(&self, scan: &Scan, destination: Destination<'_>) -> Result<()> {
        let count = self
            .selection
            .limit
            .map_or(FIRST_ROWS, |limit| limit as usize);
        let mut rows = scan.preview(count.saturating_add(1))?;
        let has_more = rows.len() > count;
        rows.truncate(count);
        let mut page = Page::new(destination, count);
        render::table::print(scan.column_names(), &rows, &mut page);
        destination.write(|out| page.write(out))?;
        report_remarks(scan.warnings(), scan.notes());
        if has_more {
            report::note(format!(
                "these are the first {count} rows; -o or --to writes all"
            ));
        }
        Ok(())
    }
}

fn report_remarks(warnings: Vec<Error>, notes: Vec<String>) {
    for warning in warnings {
        report::warning(&warning.into());
    }
    notes.into_iter().for_each(report::note);
}

/// A comma between brackets is part of a path.
fn split_at_commas(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    list.split(move |character| {
        match character {
            '[' => depth += 1,
            ']' => depth -= 1,
            _ => {}
        }
        character == ',' && depth <= 0
    })
}

/// What a table is made from, here and in `convert`.
pub struct Inputs<'a> {
    pub files: &'a [PathBuf],
    pub args: &'a InputArgs,
    pub selection: &'a Selection,
    pub column_types: &'a ColumnTypes,
}

impl Inputs<'_> {
    pub fn write(
        &self,
        builder: ScanBuilder,
        format: TableFormat,
        destination: Destination<'_>,
    ) -> Result<()> {
        if matches!(format, TableFormat::Parquet | TableFormat::Arrow) {
            destination.refuse_terminal()?;
        }
        let (warnings, notes) = destination.write(|out| {
            let mut scan = self.scan(builder)?;
            if destination.bar() == Bar::Shown {
                scan = scan.on_progress(self.progress());
            }
            scan.write(format, out)?;
            Ok((scan.warnings(), scan.notes()))
        })?;
        report_remarks(warnings, notes);
        Ok(())
    }

    fn scan(&self, mut builder: ScanBuilder) -> Result<Scan> {
        let mut has_records = false;
        for file in self.files {
            if let (None, Some(format)) = (self.args.from, TableFormat::of_file(file))
                && file.is_file()
            {
                let failure = Failure::new(format!("this is a table already, in {format}"));
                let hint = "`tfproto convert` makes records of it";
                return Err(failure.in_file(file.display()).with_hint(hint));
            }
            let options = self.args.options_for_log(file, self.selection)?;
            if let Some(log) = builder.find_log(file, &options) {
                builder = builder.with_log(&log, &options)?;
                continue;
            }
            for file in profile::files_of(file, |path| ProfileFolder::find_alone(path)) {
                let input = self.args.open_for_rows(&file, self.selection)?;
                has_records |= input.format().holds_records();
                builder = builder.with_input(input)?;
            }
        }
        for (name, ty) in &self.column_types.all {
            builder = builder.with_column_type(name, *ty);
        }
        let scan = builder.on_progress(self.progress()).build()?;
        Ok(match self.selection.limit {
            Some(limit) if !has_records => scan.head(limit as usize),
            _ => scan,
        })
    }

    /// A bar for one pass over all files.
    fn progress(&self) -> impl Fn(u64) + use<> {
        let progress = Progress::start(self.files.iter().map(|file| stored_size(file)).sum());
        move |bytes| progress.advance(bytes)
    }
}
