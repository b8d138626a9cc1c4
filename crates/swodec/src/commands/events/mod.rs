//! `swodec events`: the trace as a story.

mod lines;

use anyhow::Result;
use swo_analysis::events::{Kind, Log, Record, Row};
use swo_analysis::job::Trace;

use self::lines::StoryLines;
use crate::args::lists::items;
use crate::args::{LabelArgs, TableFormat, TraceArgs, words};
use crate::output::table::Csv;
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
    /// Lines of text, one JSON object a line, or CSV
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    trace_args: TraceArgs,
}

#[derive(Clone)]
struct Shown(Vec<Kind>);

impl Shown {
    fn parse(text: &str) -> Result<Self, String> {
        let (inverted, items) = items(text);
        let named = items.map(|item| words::events(&item)).collect::<Result<Vec<_>, _>>()?.concat();
        Ok(Self(Kind::all().filter(|kind| named.contains(kind) != inverted).collect()))
    }
}

pub fn run(args: Args) -> Result<()> {
    let shown = args.show.as_ref().map_or(Kind::USUAL, |shown| &shown.0);
    let samples = shown.contains(&Kind::Sample).then_some(Trace::Pc);
    let needs: Vec<_> = Trace::STORY.iter().copied().chain(samples).collect();
    let mut job = args.trace_args.job(&needs)?;
    args.labels.add_to(&mut job)?;
    let (target, source) = prepare(&args.trace_args, &job)?;

    let mut run = source.follow_builds(Log::new(&target.labels(), shown))?;
    let csv = Csv::of::<Row>().with_seconds("time", target.settings.clock);
    args.format.print_header(&csv)?;
    let mut out = Vec::new();
    run.each_build(|run, labels| {
        let mut lines = StoryLines::new(labels, target.settings.clock);
        run.stream(|log| {
            let mut entries = log.drain();
            match args.format {
                TableFormat::Text => entries.for_each(|entry| lines.write(&mut out, &entry)),
                TableFormat::Json => {
                    entries
                        .try_for_each(|entry| json_line(&mut out, &Record::new(&entry, labels)))?;
                }
                TableFormat::Csv => {
                    csv.write_rows(&mut out, entries.map(|it| Row::new(&it, labels)))?
                }
            }
            print_and_clear(&mut out).and(MORE)
        })
    })?;

    let about = run.engine.analysis.report(&run.engine.span(), &run.target.labels());
    run.conclude(&about)
}
