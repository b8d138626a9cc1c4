//! `swodec data`: one record for each watched access, or a table of them.

use std::io::Write;
use std::ops::DerefMut;
use std::path::PathBuf;

use anyhow::{Result, bail};
use serde::Serialize;
use swo::Size;
use swo_analysis::data::{Curves, Data, Record, Tally, VariableRow, Variables, WriterRow};
use swo_analysis::job::{Target, Trace};
use swo_analysis::table::{Column, Table, Tabular};
use swo_analysis::{Labels, Span, Value};

use crate::args::{BudgetArgs, Limit, TableFormat, TraceArgs, VariableArgs};
use crate::checks::Checks;
use crate::output::backwards::Backwards;
use crate::output::{Kind, OutputFile, carry_on, hints, is_dash, plot, safe, table, units};
use crate::run::MORE;
use crate::source::{Source, prepare};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    variables: VariableArgs,
    /// Lines of text, one JSON object a line, or CSV
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TableFormat,
    /// Also draw the values over time; - is stdout, in place of the records
    #[arg(long, value_name = "OUT.svg")]
    plot: Option<PathBuf>,
    /// Print a table in place of the records: who wrote there, or each variable's least and greatest value
    #[arg(long, value_enum, ignore_case = true)]
    by: Option<By>,
    #[command(flatten)]
    budget: BudgetArgs,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    trace_args: TraceArgs,
}

impl Args {
    fn plot_file(&self, source: &mut Source) -> Result<Option<OutputFile>> {
        if self.format != TableFormat::Text {
            source.inputs.claim_stdout()?;
        }
        OutputFile::create_if_named(&self.plot, Kind::Svg, &mut source.inputs)
    }

    fn is_plot_piped(&self) -> bool {
        self.plot.as_deref().is_some_and(is_dash)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum By {
    Writer,
    Variable,
}

/// A value, after its name if it has one.
pub fn labelled(value: Value, label: Option<&str>) -> String {
    label.map_or(value.to_string(), |label| format!("{} ({value})", safe::printable(label)))
}

/// An access in words, without its time. `name` must be printable.
#[inline(always)]
pub fn put_access(out: &mut Vec<u8>, record: &Record<'_>, name: &str) {
    let verb = record.write.map_or(b"access ", |write| if write { b"write  " } else { b"read   " });
    out.extend_from_slice(verb);
    out.extend_from_slice(name.as_bytes());
    // Only a whole number can be written backwards with the rest.
    let whole = match record.value {
        Some(Value::Integer(number @ 0..)) if record.label.is_none() => Some(number as u64),
        Some(value) => {
            out.extend(format!(" = {}", labelled(value, record.label.as_deref())).bytes());
            None
        }
        None => {
            if let Some((bits, size)) = record.raw.zip(record.size) {
                let bytes = units::count(size.bytes() as u64, "byte");
                out.extend(format!(" (partial: {bytes}, {})", Value::Hex(bits, size)).bytes());
            }
            None
        }
    };
    let mut rest = Backwards::new();
    if let Some((address, size)) = record.address.zip(record.address_size) {
        put_bits(&mut rest, address, size).text(b"  address");
    }
    if let Some((pc, size)) = record.pc.zip(record.pc_size) {
        put_bits(&mut rest, pc, size).text(b"  pc");
    }
    if let Some(number) = whole {
        rest.whole(number).text(b" = ");
    }
    rest.put(out, 0);
    if let Some(function) = &record.function {
        out.extend_from_slice(b" in ");
        out.extend_from_slice(safe::printable(function).as_bytes());
    }
}

#[inline(always)]
fn put_bits(text: &mut Backwards, bits: u32, size: Size) -> &mut Backwards {
    text.hex(bits, size.bytes()).text(b" ");
    if size == Size::Word { text } else { text.text(b" ends in") }
}

fn write_plot(
    file: OutputFile,
    curves: &Curves,
    variables: &Variables,
    clock: Option<u64>,
) -> Result<()> {
    let times = || curves.curves().flat_map(|(_, columns)| columns).map(|column| column.time);
    let Some((start, end)) = times().min().zip(times().max()) else {
        bail!(hints::needs_time("there is no timed value to plot; watch a variable, and"));
    };
    let range = (start, end.max(start.saturating_add(1)));
    plot::write(file, (curves.curves().count(), 1), |panels| {
        panels.iter().zip(curves.curves()).try_for_each(|(panel, (comparator, columns))| {
            plot::curve(panel, &variables.name(comparator), columns, range, clock)
        })
    })
}

fn writer_cell(row: &WriterRow, column: &Column, clock: Option<u64>) -> String {
    match (column.key, &row.file, row.line) {
        ("file", Some(file), Some(line)) => format!("{file}:{line}"),
        _ => table::figure(row, column, clock),
    }
}

fn variable_cell(row: &VariableRow, column: &Column, _: Option<u64>) -> String {
    table::marked(row, column, |number| number.to_string())
}

/// Prints the table that `report` makes. `cell` puts its numbers in words.
fn tabulate<T: Table + Serialize + DerefMut>(
    args: &Args,
    (target, mut source): (&Target, Source),
    report: fn(&Tally, &Span, &Labels<'_>) -> T,
    cell: fn(&T::Row, &Column, Option<u64>) -> String,
) -> Result<()> {
    let clock = target.settings.clock;
    let checks = Checks::new("data", &args.budget, (T::Row::COLUMNS, clock), &mut source.inputs)?;
    let svg = args.plot_file(&mut source)?;
    let tally = || Tally::new(target.labels().variables);
    let run = source.read(|| if svg.is_some() { tally().with_curves() } else { tally() })?;
    let latest = run.target.clone();
    let labels = latest.labels();
    let report = checks.judge(report(&run.engine.analysis, &run.engine.span(), &labels), &labels);
    if let Some((file, curves)) = svg.zip(run.engine.analysis.curves()) {
        carry_on(write_plot(file, curves, &labels.variables, clock));
    }
    if !args.is_plot_piped() {
        args.format.print_report(&report, |out| {
            let words = |row: &T::Row, column: &Column| match column.key {
                "name" => row.name().into(),
                _ => cell(row, column, clock),
            };
            table::write_first(out, T::Row::COLUMNS, (report.all_rows(), args.limit.rows()), words)
        })?;
    }
    checks.conclude(run.conclude(&report), &report)
}

pub fn run(args: Args) -> Result<()> {
    let mut job = args.trace_args.job(&[Trace::Timestamps])?;
    args.variables.add_to(&mut job);
    let (target, mut source) = prepare(&args.trace_args, &job)?;
    // The records have nothing to check, so a check alone is on the variables.
    let has_checks = !args.budget.checks.is_empty() || args.budget.verdicts.junit.is_some();
    match args.by.or(has_checks.then_some(By::Variable)) {
        Some(By::Writer) => {
            return tabulate(&args, (&target, source), Tally::by_writer, writer_cell);
        }
        Some(By::Variable) => {
            return tabulate(&args, (&target, source), Tally::by_variable, variable_cell);
        }
        None => {}
    }
    let (clock, variables) = (target.settings.clock, target.labels().variables);
    let svg = args.plot_file(&mut source)?;
    let has_records = !args.is_plot_piped();
    let mut data = Data::new();
    data.curves = svg.is_some().then(|| Curves::new(variables.clone()));
    let mut run = source.follow_builds(data)?;
    let has_labels = variables.0.iter().any(|variable| variable.meaning.is_some());
    let mut csv = table::Csv::of::<Record<'_>>().with_seconds("time", clock);
    let has_widths = variables.0.iter().any(|it| it.size.is_some() || it.value_type.is_some());
    csv.keys.retain(|&key| match key {
        "label" => has_labels,
        "partial" | "raw" => has_widths,
        _ => true,
    });
    args.format.print_header(&csv)?;
    run.each_build(|run, labels| {
        let variables = &labels.variables;
        let write_text = |out: &mut Vec<u8>, record: &Record<'_>| {
            write!(out, "{}  ", units::moment(record.time, clock))?;
            put_access(out, record, &safe::printable(&variables.name(record.comparator)));
            writeln!(out)
        };
        run.stream(|data| {
            let accesses = data.drain().filter(|_| has_records);
            let records = accesses.map(|access| Record::new(&access, variables, labels.symbols));
            args.format.print_records(&csv, records, write_text).and(MORE)
        })
    })?;

    if let Some((file, curves)) = svg.zip(run.engine.analysis.curves.as_ref()) {
        carry_on(write_plot(file, curves, &variables, clock));
    }
    let report = run.engine.analysis.report(&run.engine.span());
    run.conclude(&report.about)
}
