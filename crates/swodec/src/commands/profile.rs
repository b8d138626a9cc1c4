//! `swodec profile`: where the time goes.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::ValueEnum;
use swo_analysis::Span;
use swo_analysis::profile::{By, MOST_ADDRESSES, Profiler, Report};
use swo_analysis::symbols::Symbols;

use crate::args::budget::has_gaps;
use crate::args::{BudgetArgs, Limit, TraceArgs, numbers};
use crate::exit::usage;
use crate::output::profile::{folded, write_csv, write_flame_graph, write_gmon, write_table};
use crate::output::safe::shell_word;
use crate::output::{OutputFile, is_dash, json_line, note, note_unreliable, print, units};
use crate::session::{Pace, Session};

#[derive(clap::Args)]
pub struct Args {
    /// What a row stands for [default: function, or address without --elf]
    #[arg(long, value_enum, ignore_case = true)]
    by: Option<ByArg>,
    /// How to print the profile
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
    #[command(flatten)]
    limit: Limit,
    /// Also write a gmon.out for gprof; - is stdout, in place of the table
    #[arg(long, value_name = "OUT")]
    gmon: Option<PathBuf>,
    /// Also write a flame graph; - is stdout, in place of the table
    #[arg(long, value_name = "OUT.svg")]
    flamegraph: Option<PathBuf>,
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

#[derive(Clone, Copy, ValueEnum)]
enum ByArg {
    Function,
    Line,
    File,
    Address,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    #[value(alias = "table")]
    Text,
    Json,
    Csv,
    Folded,
}

fn grouping(by: Option<ByArg>, symbols: Option<&Symbols>) -> Result<By> {
    Ok(match (by, symbols) {
        (Some(ByArg::Address), _) | (None | Some(ByArg::Function), None) => By::Address,
        (None | Some(ByArg::Function), _) => By::Function,
        (_, None) => return Err(usage("--by line and --by file need --elf")),
        (_, Some(symbols)) if !symbols.has_lines() => {
            bail!("the ELF file has no readable debug information; build it with -g for lines")
        }
        (Some(ByArg::Line), _) => By::Line,
        (Some(ByArg::File), _) => By::File,
    })
}

pub fn run(args: Args) -> Result<()> {
    let mut session = Session::new(&args.trace_args)?;
    session.pcsr = args.pcsr;
    let symbols = session.symbols.as_ref();
    let settings = session.settings;
    let budget = args.budget.budget(settings.clock)?;
    let by = grouping(args.by, symbols)?;
    if settings.interval.is_some() && settings.clock.is_none() && args.rate.is_none() {
        return Err(usage("--interval gives a rate only with --clock"));
    }
    let mut inputs = session.inputs(None);
    if args.format != Format::Text {
        inputs.claim_stdout()?;
    }
    let has_table = ![&args.gmon, &args.flamegraph].into_iter().flatten().any(|path| is_dash(path));
    let mut create = |path: &Option<PathBuf>| {
        path.as_deref().map(|path| OutputFile::create(path, &mut inputs)).transpose()
    };
    let gmon_file = create(&args.gmon)?;
    let svg_file = create(&args.flamegraph)?;
    let profiler = Profiler::new().within(args.range.unwrap_or(0..u64::MAX));
    let mut run = session.start(profiler, Pace::Summary, inputs)?;
    run.read_all()?;

    if let Some(rate) = args.rate {
        run.engine.analysis.set_rate(rate);
    } else if let Some(elapsed) = run.summary().elapsed.filter(|_| args.pcsr) {
        run.engine.analysis.set_polling_time(elapsed);
    }
    let profiler = &run.engine.analysis;
    let span = run.engine.span();
    let labels = session.labels();
    if let Some(file) = gmon_file {
        write_gmon(&profiler.to_gmon(&span, symbols), file)?;
    }
    if let Some(file) = svg_file {
        write_flame_graph(profiler.stacks(&labels), file)?;
    }
    if args.format == Format::Folded {
        print(|out| {
            profiler.stacks(&labels).try_for_each(|stack| writeln!(out, "{}", folded(&stack)))
        })?;
    }
    let report = profiler.report(&span, &labels, by);
    print(|out| match args.format {
        Format::Text if has_table => write_table(out, &report, symbols, args.limit.rows()),
        Format::Json => json_line(out, &report),
        Format::Csv => write_csv(out, &report),
        Format::Text | Format::Folded => Ok(()),
    })?;
    warn(&report, &span, args.gmon.is_some());
    if args.gmon.is_some()
        && let Some((symbols, elf)) = symbols.zip(args.trace_args.target.elf.as_deref())
    {
        note_what_gprof_needs(symbols, elf);
    }
    run.conclude()?;
    let others = report.other_rows();
    budget.enforce(report.rows.iter().chain(&others), has_gaps(&span))
}

/// gprof refuses an ELF file without a `.text` section, as Keil, IAR and Zephyr write them.
fn note_what_gprof_needs(symbols: &Symbols, elf: &Path) {
    let Some(section) = symbols.text_section_substitute() else { return };
    let rename = shell_word(&format!("{section}=.text"));
    let strip = if symbols.has_iar_labels() { " --wildcard --strip-symbol '[?][?]*'" } else { "" };
    let original = shell_word(&elf.display().to_string());
    let copy = shell_word(&format!("{}.gprof", elf.display()));
    note(format_args!(
        "gprof needs a .text section, and the ELF file has none; give gprof the copy that this \
         makes: arm-none-eabi-objcopy --rename-section {rename}{strip} {original} {copy}"
    ));
}

fn warn(report: &Report, span: &Span, wrote_gmon: bool) {
    let samples = |number| units::count(number, "sample");
    if report.samples == 0 {
        return note("no PC samples; enable PCSAMPLENA in DWT_CTRL, as --trace pc does");
    }
    note_unreliable(report.reliable, "this profile", span);
    if report.halted > 0 {
        note(format_args!("the core was halted for {} (0xffffffff)", samples(report.halted)));
    }
    if report.unlisted > 0 {
        let unlisted = samples(report.unlisted);
        note(format_args!(
            "the limit of {MOST_ADDRESSES} distinct addresses was met; {unlisted} count as outside"
        ));
    }
    if let Some(mismatch) = report.elf_mismatch {
        note(mismatch);
    } else if wrote_gmon && report.in_no_function() > 0 {
        let left_out = samples(report.in_no_function());
        note(format_args!("the gmon file leaves out {left_out} in no function"));
    }
}
