//! `swodec calls`: who calls whom, from the hooks of instrumented firmware or from
//! instruction trace.

use std::io::{self, Write};

use anyhow::Result;
use swo_analysis::Labels;
use swo_analysis::calls::{CallTree, Calls, DEFAULT_PORT, Report, Row};
use swo_analysis::instructions::{Callers, Tracer};
use swo_analysis::job::Trace;
use swo_analysis::profile::Call;
use swo_analysis::table::{Column, Tabular, Unit};

use super::instructions::{check_traced, program};
use crate::args::lists::check_port;
use crate::args::{BudgetArgs, StackArgs, StackFormat, TraceArgs, numbers};
use crate::checks::Checks;
use crate::output::profile::{note_what_gprof_needs, write_arcs, write_gmon};
use crate::output::stacks::{write_flame_graph, write_folded};
use crate::output::table::{self, Csv};
use crate::output::{carry_on, json_line, print, units};
use crate::source::prepare;

#[derive(clap::Args)]
pub struct Args {
    /// The stimulus port that carries calls
    #[arg(long, visible_alias = "port", value_name = "N", value_parser = numbers::byte)]
    #[arg(default_value_t = DEFAULT_PORT)]
    call_port: u8,
    /// Take the calls from instruction trace, with no hooks; the cost is then in instructions
    #[arg(long)]
    etm: bool,
    #[command(flatten)]
    stacks: StackArgs,
    /// List who called whom, in place of the tree; as CSV, in place of the functions
    #[arg(long)]
    arcs: bool,
    #[command(flatten)]
    budget: BudgetArgs,
    #[command(flatten)]
    trace_args: TraceArgs,
}

pub fn run(args: Args) -> Result<()> {
    let mut job = args.trace_args.job(if args.etm { &[Trace::Etm] } else { Trace::STORY })?;
    job.labels.call_port = args.call_port;
    let (target, mut source) = prepare(&args.trace_args, &job)?;
    // Instructions are no time.
    let clock = target.settings.clock.filter(|_| !args.etm);
    let mut columns = Row::COLUMNS.to_vec();
    columns
        .iter_mut()
        .filter(|it| args.etm && it.unit == Unit::Time)
        .for_each(|it| it.unit = Unit::Number);
    let checks = Checks::new("calls", &args.budget, (&columns, clock), &mut source.inputs)?;
    check_port(args.call_port, target.settings.port_pages)?;

    let [gmon, flame_graph] = args.stacks.files(&mut source.inputs)?;
    // The files come before the report is made, so that the two are not in memory together.
    let show = |tree: &CallTree, labels: &Labels<'_>, report: &dyn Fn() -> Report| {
        if let Some(file) = gmon {
            carry_on(write_gmon(&tree.to_gmon(clock), file));
            note_what_gprof_needs(labels.symbols, &args.trace_args.target.elf);
        }
        if let Some(file) = flame_graph {
            let unit = if args.etm { "instructions" } else { "cycles" };
            carry_on(write_flame_graph(tree.stacks(labels), ("Calls", unit), file));
        }
        let report = checks.judge(report(), labels);
        print(|out| match args.stacks.format {
            StackFormat::Text if !args.stacks.has_table() => Ok(()),
            StackFormat::Text => write_text(out, &report, tree, labels, clock, &args),
            StackFormat::Json => json_line(out, &report),
            StackFormat::Csv if args.arcs => Csv::of::<Call>().write(out, report.arcs.iter()),
            StackFormat::Csv => {
                Csv::of::<Row>().with_seconds("self", clock).write(out, report.rows.iter())
            }
            StackFormat::Folded => write_folded(out, tree.stacks(labels)),
        })?;
        anyhow::Ok(report)
    };

    if args.etm {
        let symbols = program(&target)?;
        source.choose_etm();
        let mut run = source.read(|| Tracer::new(symbols, Callers::new(symbols)))?;
        check_traced(&mut run)?;
        let (callers, followed) = (&run.engine.analysis.observer, run.engine.analysis.totals());
        let labels = &followed.labels(&target.labels());
        let report = show(callers.tree(), labels, &|| callers.report(followed.clone(), labels))?;
        return checks.conclude(run.conclude(&report), &report);
    }
    let run = source.read(|| Calls::new(args.call_port, target.symbols.as_ref()))?;
    let target = run.target.clone();
    let (calls, span) = (&run.engine.analysis, run.engine.span());
    let labels = &span.labels(&target.labels());
    let report = show(calls.tree(), labels, &|| calls.report(&span, labels))?;
    checks.conclude(run.conclude(&report), &report)
}

fn write_text(
    out: &mut dyn Write,
    report: &Report,
    tree: &CallTree,
    labels: &Labels<'_>,
    clock: Option<u64>,
    args: &Args,
) -> io::Result<()> {
    let limit = args.stacks.limit.rows();
    let words = |row: &Row, column: &Column| match column.key {
        // A thread is not called, and the calls of a function with no hooks are not seen.
        "count" if row.count == 0 => units::UNKNOWN.into(),
        _ => table::figure(row, column, clock),
    };
    table::write_first(out, Row::COLUMNS, (report.rows.iter().cloned(), limit), words)?;
    writeln!(out)?;
    if args.arcs {
        write_arcs(out, &report.arcs, limit)?;
        table::write_hidden(out, report.arcs.len(), limit)?;
    } else {
        let (mut shown, branches) = tree.costliest(labels, limit);
        shown.iter_mut().for_each(|it| it.name.insert_str(0, &table::indentation(it.depth)));
        let mut columns = Row::COLUMNS.to_vec();
        columns.iter_mut().filter(|it| it.key == "name").for_each(|it| it.heading = "tree");
        table::write(out, &columns, shown.iter().map(|branch| report.row_of(branch)), words)?;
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
    let length = units::length(cost, clock);
    let hint = units::cycles_hint(clock);
    writeln!(out, "\n{all} in {length}, {outside} of it in code with no hooks.{hint}")
}
