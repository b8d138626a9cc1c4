//! `swodec timeline`: a Perfetto trace.

use std::path::PathBuf;

use anyhow::{Result, bail};
use swo_analysis::calls::DEFAULT_PORT;
use swo_analysis::timeline::{Report, Timeline};

use crate::args::lists::check_port;
use crate::args::{Format, LabelArgs, TraceArgs, numbers};
use crate::output::units::ENABLE_TIMESTAMPS;
use crate::output::{
    OutputFile, json_line, note, note_depth_limit, note_line_limit, note_unreliable, print,
};
use crate::run::MORE;
use crate::session::{Pace, Session};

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
    let session = Session::new(&args.trace_args)?;
    let mut labels = args.labels.labels(&session)?;
    check_port(args.call_port, session.settings.port_pages)?;
    labels.call_port = args.call_port;
    let mut inputs = session.inputs(args.labels.names.path.as_deref());
    if args.format == Format::Json {
        inputs.claim_stdout()?;
    }
    let mut file = OutputFile::create(&args.output, &mut inputs)?;
    let mut run = session.start(Timeline::new(labels), Pace::Summary, inputs)?;
    run.stream(|timeline, _| file.write(|out| out.write_all(&timeline.drain())).and(MORE))?;

    let span = run.engine.span();
    if span.timestamps == 0 {
        run.conclude()?;
        bail!("a timeline needs time, and this stream has none; {ENABLE_TIMESTAMPS}");
    }
    file.commit()?;
    let report = run.engine.analysis.report(&span);
    if args.format == Format::Json {
        print(|out| json_line(out, &report))?;
    }
    let Report { events, untimed, delayed, .. } = report;
    note(format_args!(
        "wrote {events} events to {} for ui.perfetto.dev; {untimed} left out for having no time, \
         {delayed} on delayed timestamps",
        args.output.display()
    ));
    if session.settings.clock.is_none() {
        note("without --clock, a cycle is drawn as a nanosecond");
    }
    note_unreliable(report.reliable, "this timeline", &span);
    note_depth_limit(report.too_deep);
    note_line_limit(report.broken_lines);
    run.conclude()
}
