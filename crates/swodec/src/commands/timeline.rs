//! `swodec timeline`: a Perfetto trace.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::json;
use swo_analysis::Timed;
use swo_analysis::timeline::{Tally, Timeline};

use crate::args::{Format, LabelArgs, TraceArgs};
use crate::output::units::ENABLE_TIMESTAMPS;
use crate::output::{OutputFile, json_line, note, note_depth_limit, note_line_limit, print};
use crate::run::MORE;
use crate::session::{Pace, Session};

#[derive(clap::Args)]
pub struct Args {
    /// The file to write
    #[arg(short, long, value_name = "OUT.pftrace")]
    output: PathBuf,
    #[command(flatten)]
    labels: LabelArgs,
    /// With json, also print the counts of what was drawn
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
    #[command(flatten)]
    trace_args: TraceArgs,
}

pub fn run(args: Args) -> Result<()> {
    let session = Session::new(&args.trace_args)?;
    let labels = args.labels.labels(&args.trace_args.target, session.symbols.as_ref())?;
    let mut inputs = session.inputs(args.labels.names.path.as_deref());
    let mut file = OutputFile::create(&args.output, &mut inputs)?;
    let timed = Timed::new(Timeline::new(labels, session.settings), session.settings);
    let mut run = session.start(timed, Pace::Summary, inputs)?;
    run.stream(|timed| file.write(|out| out.write_all(&timed.analysis.drain())).and(MORE))?;

    if run.pipeline.consumer.timing().timestamps == 0 {
        run.conclude()?;
        bail!("a timeline needs time, and this stream has none; {ENABLE_TIMESTAMPS}");
    }
    file.commit()?;
    let Tally { events, untimed, delayed, too_deep, broken_lines, .. } =
        run.pipeline.consumer.analysis.tally();
    if args.format == Format::Json {
        print(|out| {
            json_line(out, &json!({ "events": events, "untimed": untimed, "delayed": delayed }))
        })?;
    }
    note(format_args!(
        "wrote {events} events to {} for ui.perfetto.dev; {untimed} left out for having no time, \
         {delayed} on delayed timestamps",
        args.output.display()
    ));
    if session.settings.clock.is_none() {
        note("without --clock, a cycle is drawn as a nanosecond");
    }
    note_depth_limit(too_deep);
    note_line_limit(broken_lines);
    run.conclude()
}
