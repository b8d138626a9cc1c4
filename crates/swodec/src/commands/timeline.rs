//! `swodec timeline`: a Perfetto trace.

use std::path::PathBuf;

use anyhow::{Result, bail};
use swo_analysis::About;
use swo_analysis::job::{Takeover, Trace};
use swo_analysis::timeline::{Report, Timeline};

use crate::args::{CallPortArg, Format, LabelArgs, TraceArgs};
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
    #[command(flatten)]
    call_port: CallPortArg,
    /// With json, also print the counts of what was drawn
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
    #[command(flatten)]
    trace_args: TraceArgs,
}

pub fn run(args: Args) -> Result<()> {
    let mut job = args.trace_args.job(Trace::STORY)?;
    args.labels.add_to(&mut job)?;
    args.call_port.add_to(&mut job)?;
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
