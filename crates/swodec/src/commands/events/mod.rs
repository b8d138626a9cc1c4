//! `swodec events`: the trace as a story.

mod lines;

use anyhow::Result;
use swo_analysis::events::{Kind, Log, Record};

use self::lines::StoryLines;
use crate::args::lists::items;
use crate::args::{Format, LabelArgs, TraceArgs};
use crate::output::{json_line, print_and_clear};
use crate::run::MORE;
use crate::source::prepare;

#[derive(clap::Args)]
pub struct Args {
    /// Show only these kinds, or with a leading ~ all others: enter exit return text data tag
    /// thread sample gap reset [default: all but return and sample]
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
    let mut job = args.trace_args.job()?;
    args.labels.add_to(&mut job)?;
    let (target, source) = prepare(&args.trace_args, &job)?;

    let shown = args.show.as_ref().map_or(Kind::USUAL, |shown| &shown.0);
    let mut run = source.follow_builds(Log::new(&target.labels(), shown))?;
    let mut out = Vec::new();
    run.each_build(|run, labels| {
        let mut lines = StoryLines::new(labels, target.settings.clock);
        run.stream(|log| {
            for entry in log.drain() {
                match args.format {
                    Format::Text => lines.write(&mut out, &entry),
                    Format::Json => json_line(&mut out, &Record::new(&entry, labels))?,
                }
            }
            print_and_clear(&mut out).and(MORE)
        })
    })?;

    let about = run.engine.analysis.report(&run.engine.span(), &run.target.labels());
    run.conclude(&about)
}
