//! `swodec data`: one record for each watched access.

use std::io::{self, Write};

use anyhow::Result;
use swo::Size;
use swo_analysis::data::{Data, Record, Variables};
use swo_analysis::{Settings, ValueType};

use crate::args::{TableFormat, TraceArgs, VariableArgs};
use crate::output::{json_line, note, note_unreliable, print, safe, table, units};
use crate::run::MORE;
use crate::session::{Pace, Session};

const COLUMNS: [&str; 9] =
    ["time", "comparator", "write", "size", "value", "pc", "address", "name", "function"];

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    variables: VariableArgs,
    /// Lines of text, one JSON object a line, or CSV
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    trace_args: TraceArgs,
}

fn write_text(
    out: &mut dyn Write,
    record: &Record<'_>,
    variables: &Variables,
    settings: &Settings,
) -> io::Result<()> {
    let verb = record.write.map_or("access", |write| if write { "write " } else { "read  " });
    let time = units::moment(record.time, settings);
    write!(out, "{time}  {verb} {}", safe::printable(&variables.name(record.comparator)))?;
    if let Some(value) = record.value {
        write!(out, " = {value}")?;
    }
    for (label, bits, size) in
        [("pc", record.pc, record.pc_size), ("address", record.address, record.address_size)]
    {
        if let Some((bits, size)) = bits.zip(size) {
            let low = if size == Size::Word { "" } else { " ends in" };
            write!(out, "  {label}{low} {}", ValueType::Hex.read(bits, size))?;
        }
    }
    match &record.function {
        Some(function) => writeln!(out, " in {}", safe::printable(function)),
        None => writeln!(out),
    }
}

pub fn run(args: Args) -> Result<()> {
    let session = Session::new(&args.trace_args)?;
    let settings = session.settings;
    let variables = args.variables.variables(&args.trace_args.target);
    let mut run = session.start(Data::new(), Pace::Streaming, session.inputs(None))?;
    let csv = table::Csv::new(&COLUMNS).with_seconds("time", &settings);
    if args.format == TableFormat::Csv {
        print(|out| csv.write_header(out))?;
    }
    run.stream(|data, _| {
        let accesses = data.drain();
        let mut records =
            accesses.map(|access| Record::new(&access, &variables, session.symbols.as_ref()));
        print(|out| match args.format {
            TableFormat::Text => {
                records.try_for_each(|record| write_text(out, &record, &variables, &settings))
            }
            TableFormat::Json => records.try_for_each(|record| json_line(out, &record)),
            TableFormat::Csv => csv.write_rows(out, records),
        })?;
        MORE
    })?;

    let span = run.engine.span();
    let report = run.engine.analysis.report(&span);
    if report.accesses + report.dropped == 0 {
        note("no watched access; set a DWT comparator up, as --watch does");
    } else if report.untimed + report.delayed + report.dropped > 0 {
        note(format_args!(
            "accesses: {} in all, {} with no time, {} on delayed timestamps; {} left out as suspect",
            report.accesses,
            report.untimed,
            report.delayed,
            units::count(report.dropped, "packet"),
        ));
    }
    note_unreliable(report.reliable || report.accesses == 0, "this list", &span);
    run.conclude()
}
