//! `swodec events`: the trace as a story.

mod lines;

use anyhow::Result;
use swo_analysis::events::{Kind, Log, Record};

use self::lines::StoryLines;
use crate::args::lists::items;
use crate::args::{Format, LabelArgs, TraceArgs};
use crate::output::units::ENABLE_TIMESTAMPS;
use crate::output::{json_line, note, print_and_clear};
use crate::run::MORE;
use crate::session::{Pace, Session};

#[derive(clap::Args)]
pub struct Args {
    /// Show only these kinds, or with a leading ~ all others: enter exit return text data tag
    /// thread sample gap [default: all but return and sample]
    #[arg(long, value_name = "LIST", value_parser = Shown::parse)]
    show: Option<Shown>,
    #[command(flatten)]
    labels: LabelArgs,
    /// Lines of text, or one JSON object a line
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
    #[command(flatten)]
    trace_args: TraceArgs,
}

#[derive(Clone)]
struct Shown(Vec<Kind>);

impl Shown {
    fn parse(text: &str) -> Result<Self, String> {
        let (inverted, names) = items(text);
        let names: Vec<String> = names.collect();
        let known: Vec<_> = Kind::all().map(Kind::name).collect();
        if let Some(wrong) = names.iter().find(|name| !known.contains(&&name[..])) {
            return Err(format!("{wrong:?} is no kind of event; use: {}", known.join(" ")));
        }
        let is_shown = |kind: &Kind| names.iter().any(|name| name == kind.name()) != inverted;
        Ok(Self(Kind::all().filter(is_shown).collect()))
    }
}

pub fn run(args: Args) -> Result<()> {
    let session = Session::new(&args.trace_args)?;
    let labels = args.labels.labels(&session)?;
    let shown = args.show.as_ref().map_or(Kind::USUAL, |shown| &shown.0);
    let inputs = session.inputs(args.labels.names.path.as_deref());
    let mut run = session.start(Log::new(&labels, shown), Pace::Streaming, inputs)?;
    let mut lines = StoryLines::new(&labels, session.settings.clock);
    let mut out = Vec::new();
    let mut is_empty = true;
    run.stream(|log, at_gap| {
        if at_gap {
            log.end_lines();
        }
        for entry in log.drain() {
            match args.format {
                Format::Text => lines.write(&mut out, &entry),
                Format::Json => json_line(&mut out, &Record::new(&entry, &labels))?,
            }
        }
        is_empty &= out.is_empty();
        print_and_clear(&mut out).and(MORE)
    })?;

    if is_empty {
        note("nothing of the kinds shown happened; `--show ~` shows every kind");
    } else if run.engine.now().is_none() {
        note(format_args!("events are in order but have no times; {ENABLE_TIMESTAMPS}"));
    }
    run.conclude()
}
