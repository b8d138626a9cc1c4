//! `swodec threads`: which thread takes the processor.

use std::io::{self, Write};

use anyhow::Result;
use swo_analysis::Settings;
use swo_analysis::threads::{Report, Row, Source, Threads};

use crate::args::{BudgetArgs, TableArgs, TableFormat, TraceArgs};
use crate::output::safe::printable;
use crate::output::units::{self, ENABLE_TIMESTAMPS, UNKNOWN, whole_span};
use crate::output::{json_line, note, note_unreliable, print, table};
use crate::session::{Pace, Session};

const COLUMNS: [&str; 10] = [
    "address",
    "name",
    "switches",
    "self",
    "total",
    "share",
    "max",
    "max_at",
    "latency_max",
    "latency_max_at",
];

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    budget: BudgetArgs,
    #[command(flatten)]
    table: TableArgs,
}

/// The threads, and then the time that is no thread's, where there is any.
pub fn all_rows(report: &Report) -> Vec<Row> {
    let others = report.other_rows().into_iter().filter(|row| row.own > Some(0));
    report.rows.iter().cloned().chain(others).collect()
}

pub fn run(args: Args) -> Result<()> {
    let session = Session::with_threads_on(&args.table.trace_args, Some(0))?;
    let settings = session.settings;
    let budget = args.budget.budget(settings.clock)?;
    let mut run = session.start(Threads::new(), Pace::Summary, session.inputs(None))?;
    run.read_all()?;

    let span = run.engine.span();
    let labels = session.labels();
    let report = run.engine.analysis.report(&span, &labels);
    print(|out| match args.table.format {
        TableFormat::Json => json_line(out, &report),
        TableFormat::Csv => {
            let csv = table::Csv::new(&COLUMNS).with_seconds("self", &settings);
            csv.write(out, all_rows(&report).iter())
        }
        TableFormat::Text => {
            write_table(out, &report, &settings)?;
            write_longest_wait(out, &report, &settings, &args.table.trace_args)
        }
    })?;
    let is_in_doubt = span.thread_doubt.is_some();
    // Advice on how to time threads misleads where there may be none.
    if !is_in_doubt {
        warn(&report, &settings);
    }
    let addresses = report.rows.iter().filter_map(|row| row.address);
    if !report.rows.is_empty() && labels.threads.dumps_miss(addresses) {
        note("no thread lies in the memory of --ram; check the address after its @");
    }
    let is_explained = report.rows.is_empty() || is_in_doubt;
    note_unreliable(report.reliable || is_explained, "this table", &span);
    run.conclude()?;
    let others = report.other_rows();
    budget.enforce(report.rows.iter().chain(&others), span.has_gaps() || is_in_doubt)
}

fn write_table(out: &mut dyn Write, report: &Report, settings: &Settings) -> io::Result<()> {
    let has_waits = report.rows.iter().any(|row| row.latency_max.is_some());
    let time = |cycles| whole_span(cycles, settings);
    let cells = |row: &Row| {
        let mut cells = vec![
            units::percent(row.share),
            time(row.own),
            row.switches.map_or(UNKNOWN.into(), |switches| switches.to_string()),
            time(row.max),
        ];
        cells.extend(has_waits.then(|| time(row.latency_max)));
        cells.push(row.address.map_or(UNKNOWN.into(), |address| format!("{address:#010x}")));
        cells.push(row.name.clone());
        cells
    };
    let mut headings = vec!["share", "self", "switches", "max"];
    headings.extend(has_waits.then_some("max wait"));
    headings.extend(["address", "name"]);
    table::text(out, &headings, all_rows(report).iter().map(cells))?;
    let switches = report.rows.iter().filter_map(|row| row.switches).sum::<u64>();
    let length = report.cycles.map(|cycles| format!(" in {}", units::length(cycles, settings)));
    let hint = if length.is_some() { units::cycles_hint(settings) } else { "" };
    writeln!(out, "\nSwitches: {switches}{}.{hint}", length.unwrap_or_default())
}

fn write_longest_wait(
    out: &mut dyn Write,
    report: &Report,
    settings: &Settings,
    args: &TraceArgs,
) -> io::Result<()> {
    let waits =
        report.rows.iter().filter_map(|row| Some((row.latency_max?, row.latency_max_at?, row)));
    let Some((wait, start, row)) = waits.max_by_key(|&(wait, ..)| wait) else { return Ok(()) };
    let name = printable(&row.name);
    let length = units::length(wait, settings);
    writeln!(
        out,
        "The longest wait: {name}, for {length} from {}.",
        units::point(start, settings)
    )?;
    let end = start.saturating_add(wait).saturating_add(1);
    writeln!(out, "  {}", printable(&args.events_command(start, end, settings)))
}

fn warn(report: &Report, settings: &Settings) {
    if report.rows.is_empty() {
        return match settings.threads {
            Some(Source::Orbcode) => note("no switch from Orbcode's hooks on ports 2 and 3"),
            _ if report.has_hooks => {
                note("this stream has Orbcode's hooks; give --threads orbcode")
            }
            _ => note(
                "no thread pointer was written; set its watch up, as --trace threads does, or \
                 give --threads the comparator that has it",
            ),
        };
    }
    if report.cycles.is_none() {
        note(format_args!("switches are counted but not timed; {ENABLE_TIMESTAMPS}"));
    } else if !report.has_exceptions {
        note("exceptions are not traced, so each thread's time includes the handlers in it");
    }
    if report.changes_before_pend_sv {
        note(
            "the pointer never changes inside PendSV; if it is ThreadX's _tx_thread_execute_ptr, \
             give --elf or --kernel threadx for exact times",
        );
    }
}
