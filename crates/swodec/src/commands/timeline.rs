//! `swodec timeline`: a Perfetto trace.

use std::path::PathBuf;

use anyhow::{Result, bail};
use swo_analysis::About;
use swo_analysis::calls::DEFAULT_PORT;
use swo_analysis::job::{Takeover, Trace};
use swo_analysis::timeline::{Report, Timeline};

use crate::args::lists::check_port;
use crate::args::{Format, LabelArgs, TraceArgs, numbers};
use crate::output::{Kind, OutputFile, hints, json_line, note, print};
use crate::run::MORE;
use crate::source::prepare;

#[derive(clap::Args)]
pub struct Args {
    /// The file to write, or - for stdout
    #[arg(short, long, value_name = "OUT.pftrace")]
    output: PathBuf,
    #[command(flatten)]
    labels: LabelArgs,
    /// The stimulus port that carries calls
    #[arg(long, value_name = "N", value_parser = numbers::byte, default_value_t = DEFAULT_PORT)]
    call_port: u8,
    /// With json, also print the counts of what was drawn
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
    #[command(flatten)]
    trace_args: TraceArgs,
}

pub fn run(args: Args) -> Result<()> {
    let mut job = args.trace_args.job(Trace::STORY)?;
    args.labels.add_to(&mut job)?;
    check_port(args.call_port, job.settings.port_pages)?;
    job.labels.call_port = args.call_port;
    let (target, mut source) = prepare(&args.trace_args, &job)?;
    if args.format == Format::Json {
        source.inputs.claim_stdout()?;
    }
    let mut file = OutputFile::create(&args.output, Kind::Perfetto, &mut source.inputs)?;
    source.takeover = Takeover::AtOnce;
    let mut run = source.open(Timeline::new(target.labels()))?;
    run.stream_builds(
        &mut |engine, build| {
            // A timeline borrows its names for as long as it lives.
            let build = Box::leak(Box::new(build.clone()));
            engine.analysis.relabel(engine.span().labels(&build.labels()));
        },
        &mut |timeline| file.write(|out| out.write_all(&timeline.drain())).and(MORE),
    )?;

    let span = run.engine.span();
    if span.timestamps == 0 {
        run.conclude(&About::new(&span, &target.labels(), []))?;
        bail!(hints::needs_time("a timeline needs time, and this stream has none;"));
    }
    let report = run.engine.analysis.report(&span);
    file.spare_old_if(report.events == 0)?;
    file.commit()?;
    if args.format == Format::Json {
        print(|out| json_line(out, &report))?;
    }
    let Report { events, untimed, delayed, .. } = report;
    note(format_args!(
        "wrote {events} events to {} for ui.perfetto.dev; {untimed} left out for having no time, \
         {delayed} on delayed timestamps",
        args.output.display()
    ));
    run.conclude(&report.about)
}
