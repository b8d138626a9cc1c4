//! `swodec profile`: where the time goes.

use std::ops::Range;

use anyhow::{Result, bail};
use swo_analysis::job::Trace;
use swo_analysis::profile::{By, Profiler, Row};
use swo_analysis::symbols::Symbols;
use swo_analysis::table::Tabular;

use crate::args::{BY, BudgetArgs, Polling, StackArgs, StackFormat, TraceArgs, numbers, one_of};
use crate::checks::Checks;
use crate::failure::usage;
use crate::output::profile::{note_what_gprof_needs, write_csv, write_gmon, write_table};
use crate::output::stacks::{write_flame_graph, write_folded};
use crate::output::{carry_on, json_line, note, print, units};
use crate::source::prepare_polling;

#[derive(clap::Args)]
pub struct Args {
    /// What a row stands for [default: function, or address without --elf]
    #[arg(long, value_parser = one_of(BY), ignore_case = true)]
    by: Option<By>,
    #[command(flatten)]
    stacks: StackArgs,
    /// Count only these addresses, up to but not including END
    #[arg(long, value_name = "START:END", value_parser = numbers::range)]
    range: Option<Range<u64>>,
    /// Samples a second [default: --clock over --interval, or over the measured interval]
    #[arg(long, value_name = "HZ", value_parser = numbers::rate)]
    rate: Option<f64>,
    /// Poll DWT_PCSR through the probe, for cores without SWO
    #[arg(long, requires = "probe", conflicts_with_all = ["trace", "watch", "interval"])]
    pcsr: bool,
    #[command(flatten)]
    budget: BudgetArgs,
    #[command(flatten)]
    trace_args: TraceArgs,
}

fn grouping(by: Option<By>, symbols: Option<&Symbols>) -> Result<By> {
    match (by.unwrap_or(By::Function), symbols) {
        (By::Function, None) => Ok(By::Address),
        (By::Line | By::File, None) => Err(usage("--by line and --by file need --elf")),
        (By::Line | By::File, Some(symbols)) if !symbols.has_lines() => {
            bail!("the ELF file has no readable debug information; build it with -g for lines")
        }
        (by, _) => Ok(by),
    }
}

pub fn run(args: Args) -> Result<()> {
    let mut job = args.trace_args.job(if args.by == Some(By::Thread) {
        &[Trace::Pc, Trace::Threads]
    } else {
        &[Trace::Pc]
    })?;
    job.settings.expects_threads = args.by == Some(By::Thread);
    let (target, mut source) = prepare_polling(&args.trace_args, &job, Polling::of(args.pcsr))?;
    let is_polled = source.is_polled;
    let (symbols, settings) = (target.symbols.as_ref(), target.settings);
    let checks =
        Checks::new("profile", &args.budget, (Row::COLUMNS, settings.clock), &mut source.inputs)?;
    let by = grouping(args.by, symbols)?;
    let [gmon_file, svg_file] = args.stacks.files(&mut source.inputs)?;
    let has_gmon = gmon_file.is_some();
    let range = args.range.unwrap_or(0..u64::MAX);
    let mut run = source.read(|| Profiler::new().within(range.clone()))?;
    let target = run.target.clone();

    if let Some(rate) = args.rate {
        run.engine.analysis.set_rate(rate);
    } else if let Some(elapsed) = run.capture.summary().elapsed.filter(|_| is_polled) {
        run.engine.analysis.set_polling_time(elapsed);
    }
    let profiler = &run.engine.analysis;
    let span = run.engine.span();
    let labels = profiler.labels(&target.labels());
    let symbols = labels.symbols;
    if let Some(file) = gmon_file {
        carry_on(write_gmon(&profiler.to_gmon(&span, symbols), file));
    }
    if let Some(file) = svg_file {
        carry_on(write_flame_graph(profiler.stacks(&labels), ("PC samples", "samples"), file));
    }
    if args.stacks.format == StackFormat::Folded {
        print(|out| write_folded(out, profiler.stacks(&labels)))?;
    }
    let report = checks.judge(profiler.report(&span, &labels, by), &labels);
    print(|out| match args.stacks.format {
        StackFormat::Text if args.stacks.has_table() => {
            write_table(out, &report, symbols, args.stacks.limit.rows())
        }
        StackFormat::Json => json_line(out, &report),
        StackFormat::Csv => write_csv(out, &report),
        StackFormat::Text | StackFormat::Folded => Ok(()),
    })?;
    if has_gmon {
        if let left_out @ 1.. = report.in_no_function() {
            let samples = units::count(left_out, "sample");
            note(format_args!("the gmon file leaves out {samples} in no function"));
        }
        note_what_gprof_needs(symbols, &args.trace_args.target.elf);
    }
    checks.conclude(run.conclude(&report), &report)
}
