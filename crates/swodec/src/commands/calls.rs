//! `swodec calls`: who calls whom, from the hooks of instrumented firmware or from
//! instruction trace.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use swo_analysis::calls::{Branch, CallTree, Calls, DEFAULT_PORT, MOST_PATHS, Report};
use swo_analysis::instructions::{Callers, Tracer};
use swo_analysis::{Labels, Settings, Span};

use crate::args::lists::check_port;
use crate::args::{BudgetArgs, Limit, StackFormat, TraceArgs, numbers};
use crate::etm;
use crate::output::profile::{folded, note_what_gprof_needs, write_flame_graph, write_gmon};
use crate::output::units::{self, ENABLE_TIMESTAMPS, whole_span};
use crate::output::{
    OutputFile, is_dash, json_line, note, note_depth_limit, note_unreliable, print, table,
};
use crate::session::{Pace, Session};

#[derive(clap::Args)]
pub struct Args {
    /// The stimulus port that carries calls
    #[arg(long, visible_alias = "port", value_name = "N", value_parser = numbers::byte)]
    #[arg(default_value_t = DEFAULT_PORT)]
    call_port: u8,
    /// Take the calls from instruction trace, with no hooks; the cost is then in instructions
    #[arg(long)]
    etm: bool,
    /// How to print the calls
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: StackFormat,
    /// List who called whom, in place of the tree; as CSV, in place of the functions
    #[arg(long)]
    arcs: bool,
    #[command(flatten)]
    limit: Limit,
    /// Also write a gmon.out for gprof's call graph; - is stdout, in place of the table
    #[arg(long, value_name = "OUT")]
    gmon: Option<PathBuf>,
    /// Also write a flame graph; - is stdout, in place of the table
    #[arg(long, value_name = "OUT.svg")]
    flamegraph: Option<PathBuf>,
    #[command(flatten)]
    budget: BudgetArgs,
    #[command(flatten)]
    trace_args: TraceArgs,
}

/// The files that were asked for.
struct Files {
    gmon: Option<OutputFile>,
    flame_graph: Option<OutputFile>,
}

pub fn run(args: Args) -> Result<()> {
    let mut session = Session::new(&args.trace_args)?;
    session.reads_only_etm = args.etm;
    let settings = session.settings;
    let budget = args.budget.budget(settings.clock.filter(|_| !args.etm))?;
    check_port(args.call_port, settings.port_pages)?;
    let labels = session.labels();
    let mut inputs = session.inputs(None);
    if args.format != StackFormat::Text {
        inputs.claim_stdout()?;
    }
    let gmon = OutputFile::create_if_named(&args.gmon, &mut inputs)?;
    let files =
        Files { gmon, flame_graph: OutputFile::create_if_named(&args.flamegraph, &mut inputs)? };

    if args.etm {
        let symbols = etm::symbols(&session)?;
        let mut run =
            session.start(Tracer::new(symbols, Callers::new(symbols)), Pace::Summary, inputs)?;
        run.read_all()?;
        let (callers, end) = etm::end(run)?;
        // Instructions are no time, so the clock has no say.
        let settings = Settings::default();
        write_files(callers.tree(), &labels, &settings, &args, files)?;
        let report = callers.report(end.totals, &labels);
        print_report(&report, callers.tree(), &labels, &settings, &args)?;
        note_limits(&report);
        end.conclude()?;
        return budget.enforce(report.rows.iter(), report.has_gaps());
    }
    let mut run =
        session.start(Calls::new(args.call_port, labels.symbols), Pace::Summary, inputs)?;
    run.read_all()?;
    let span = run.engine.span();
    let calls = &run.engine.analysis;
    write_files(calls.tree(), &labels, &settings, &args, files)?;
    let report = calls.report(&span, &labels);
    print_report(&report, calls.tree(), &labels, &settings, &args)?;
    if settings.threads.is_none() && !report.rows.is_empty() {
        note_if_kernel(&session);
    }
    warn(&report, &span, args.call_port);
    run.conclude()?;
    budget.enforce(report.rows.iter(), report.has_gaps() || span.has_gaps())
}

/// This comes before the report is made, so that the two are not in memory together.
fn write_files(
    tree: &CallTree,
    labels: &Labels<'_>,
    settings: &Settings,
    args: &Args,
    files: Files,
) -> Result<()> {
    if let Some(file) = files.gmon {
        write_gmon(&tree.to_gmon(settings.clock), file)?;
        note_what_gprof_needs(labels.symbols, args.trace_args.target.elf.as_deref());
    }
    if let Some(file) = files.flame_graph {
        let unit = if args.etm { "instructions" } else { "cycles" };
        write_flame_graph(tree.stacks(labels), ("Calls", unit), file)?;
    }
    Ok(())
}

fn print_report(
    report: &Report,
    tree: &CallTree,
    labels: &Labels<'_>,
    settings: &Settings,
    args: &Args,
) -> Result<()> {
    let has_table = ![&args.gmon, &args.flamegraph].into_iter().flatten().any(|path| is_dash(path));
    print(|out| match args.format {
        StackFormat::Text if has_table => write_text(out, report, tree, labels, settings, args),
        StackFormat::Text => Ok(()),
        StackFormat::Json => json_line(out, report),
        StackFormat::Csv if args.arcs => {
            table::Csv::new(&["caller", "callee", "count"]).write(out, report.arcs.iter())
        }
        StackFormat::Csv => {
            let csv = table::Csv::new(&["name", "count", "self", "total", "share"]);
            csv.with_seconds("self", settings).write(out, report.rows.iter())
        }
        StackFormat::Folded => {
            tree.stacks(labels).try_for_each(|stack| writeln!(out, "{}", folded(&stack)))
        }
    })
}

/// A thread is not called, and the calls of a function with no hooks are not seen.
fn calls(count: u64) -> String {
    if count == 0 { units::UNKNOWN.into() } else { count.to_string() }
}

fn write_text(
    out: &mut dyn Write,
    report: &Report,
    tree: &CallTree,
    labels: &Labels<'_>,
    settings: &Settings,
    args: &Args,
) -> io::Result<()> {
    let limit = args.limit.rows();
    let time = |cost: Option<u64>| whole_span(cost.filter(|_| report.cost.is_some()), settings);
    let rows = report.rows.iter().take(limit).map(|row| {
        let share = units::percent(row.share);
        vec![share, calls(row.count), time(row.own), time(row.total), row.name.clone()]
    });
    table::text(out, &["share", "calls", "self", "total", "name"], rows)?;
    table::write_hidden(out, report.rows.len(), limit)?;
    writeln!(out)?;
    if args.arcs {
        let arcs = report.arcs.iter().take(limit);
        let arcs = arcs
            .map(|arc| vec![arc.count.to_string(), format!("{} -> {}", arc.caller, arc.callee)]);
        table::text(out, &["calls", "arc"], arcs)?;
        table::write_hidden(out, report.arcs.len(), limit)?;
    } else {
        let (shown, branches) = costliest(tree, labels, limit);
        let lines = shown.iter().map(|branch| {
            vec![
                units::percent(units::share(Some(branch.total), report.cost)),
                calls(branch.count),
                time(Some(branch.own)),
                time(Some(branch.total)),
                table::indentation(branch.depth) + &branch.name,
            ]
        });
        table::text(out, &["share", "calls", "self", "total", "tree"], lines)?;
        table::write_hidden(out, branches, limit)?;
    }
    let all = units::count(report.rows.iter().map(|row| row.count).sum(), "call");
    let Some(cost) = report.cost else { return writeln!(out, "\n{all}.") };
    if args.etm {
        return writeln!(
            out,
            "\n{all} in {}, which are what self and total count.",
            units::count(cost, "instruction")
        );
    }
    let outside = units::percent(units::share(report.outside, report.cost));
    let length = units::length(cost, settings);
    let hint = units::cycles_hint(settings);
    writeln!(out, "\n{all} in {length}, {outside} of it in code with no hooks.{hint}")
}

/// The `limit` branches with the greatest totals, in their order, and the number of all branches.
/// No branch costs more than the one that it is inside, so they make a tree.
fn costliest(tree: &CallTree, labels: &Labels<'_>, limit: usize) -> (Vec<Branch>, usize) {
    let rank = |index: usize, branch: &Branch| (Reverse(branch.total), branch.depth, index);
    let branches = || tree.branches(labels).enumerate();
    // Only the ranks are kept, as the names of a large tree take many megabytes.
    let mut ranks: Vec<_> = branches().map(|(index, branch)| rank(index, &branch)).collect();
    ranks.sort_unstable();
    let first_hidden = ranks.get(limit).copied();
    let shown = branches()
        .filter(|(index, branch)| first_hidden.is_none_or(|hidden| rank(*index, branch) < hidden));
    (shown.map(|(_, branch)| branch).collect(), ranks.len())
}

fn warn(report: &Report, span: &Span, port: u8) {
    if report.rows.is_empty() {
        return note(format_args!(
            "no call on port {port}; build with -finstrument-functions and swo_calls.h, and check \
             --call-port and that ITM_TER enables it; for instruction trace, give --etm"
        ));
    }
    if report.cost.is_none() {
        note(format_args!("calls are counted but not timed; start CYCCNT, or {ENABLE_TIMESTAMPS}"));
    } else if report.measures_the_link() {
        note(format_args!(
            "the times mostly measure the link: the hooks wait for it about {:.0} % of the time; \
             counts still hold. Instrument fewer functions, or raise the baud rate",
            100.0 * report.link_share.unwrap_or(1.0)
        ));
    }
    if report.lost > 0 {
        let places = units::count(report.lost, "place");
        note(format_args!("entries or exits are missing in {places}; stacks there are shorter"));
    }
    note_unreliable(report.reliable || !span.has_gaps(), "this table", span);
    note_limits(report);
}

fn note_limits(report: &Report) {
    if report.cut_calls > 0 {
        let calls = units::count(report.cut_calls, "call");
        note(format_args!(
            "the limit of {MOST_PATHS} paths was met; {calls} keep only their own caller"
        ));
    }
    note_depth_limit(report.too_deep);
}

fn note_if_kernel(session: &Session<'_>) {
    if let Some(kernel) = session.args.target.kernel(session.symbols.as_ref()) {
        note(format_args!(
            "this is {kernel}, and without --threads the calls of all its threads are mixed up"
        ));
    }
}
