//! `swodec doctor`: what a stream holds, and what is wrong with it.

use std::cmp::Reverse;
use std::io::{self, Write};

use anyhow::{Result, ensure};
use swo::framing::Framing;
use swo_analysis::About;
use swo_analysis::caveat::Caveat;
use swo_analysis::health::{Doctor, LIVE_SAMPLE, Link, Report};
use swo_analysis::job::Trace;

use crate::args::{Format, Limit, TraceArgs};
use crate::output::{self, hints, json_line, print, table, units};
use crate::source::prepare;

#[derive(clap::Args)]
pub struct Args {
    /// How to print the report
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
    /// Exit 1 if there is a finding
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    trace_args: TraceArgs,
}

pub fn run(args: Args) -> Result<()> {
    let (_, mut source) = prepare(&args.trace_args, &args.trace_args.job(Trace::OVERVIEW)?)?;
    let sample = args.trace_args.input.is_endless().then_some(LIVE_SAMPLE);
    source.options.duration = source.options.duration.or(sample);
    source.options.allow_text = true;
    source.uses("--baud");
    if args.strict {
        output::outlive_reader();
    }
    let only_listens = source.only_listens;
    let run = source.read(Doctor::new)?;

    let engine = &run.engine;
    let span = engine.span();
    let mut link = Link::of(&run.capture.summary(), run.target.baud, &span);
    link.only_listens = only_listens;
    link.has_set_up = run.target.setup.is_some();
    let mut report = engine.analysis.report(&span, engine.integrity(), &link, &run.target.labels());
    for finding in &mut report.findings {
        finding.message = hints::caveat(finding);
    }
    print(|out| match args.format {
        Format::Text => write_text(out, &report, engine.losses(), args.limit.rows()),
        Format::Json => json_line(out, &report),
    })?;
    // The findings say all that the caveats would.
    run.conclude(&About::default())?;
    let findings = units::count(report.findings.len() as u64, "finding");
    ensure!(!args.strict || report.findings.is_empty(), "--strict: the doctor has {findings}");
    Ok(())
}

fn write_text(
    out: &mut dyn Write,
    report: &Report,
    losses: Option<Caveat>,
    limit: usize,
) -> io::Result<()> {
    let framing = report.framing.unwrap_or(Framing::Raw);
    writeln!(out, "input     {}, {framing}", units::count(report.bytes, "byte"))?;
    for (id, bytes) in report.sources.iter().take(8) {
        let chosen = match report.etm.as_ref().filter(|etm| etm.source_id == *id) {
            Some(etm) => format!(", {}, for `swodec instructions`", etm.protocol),
            None if report.source_id == Some(*id) => ", decoded here".into(),
            None => String::new(),
        };
        writeln!(out, "source    ID {id}: {}{chosen}", units::count(*bytes, "byte"))?;
    }
    let cycles = report.cycles.map(|cycles| units::count(cycles, "cycle"));
    let length: Vec<_> = report.seconds.map(units::seconds).into_iter().chain(cycles).collect();
    if !length.is_empty() {
        writeln!(out, "duration  {}", length.join(", "))?;
    }
    if report.cycles.is_some() {
        let tick = units::count(report.prescaler.unwrap_or(1).into(), "cycle");
        let loss = match report.timestamp_bias {
            None => {
                "it does not show whether each timestamp loses one, so times have bounds".into()
            }
            Some(0) => "nothing is added to timestamps".into(),
            Some(bias) => format!(
                "each timestamp loses {}, which is added",
                units::count(bias.into(), "cycle")
            ),
        };
        writeln!(out, "time      {tick} a tick; {loss}")?;
    }
    if report.link_use.is_some() {
        writeln!(out, "link      {} used", units::percent(report.link_use))?;
    }
    if !report.ports.is_empty() {
        let ports =
            report.ports.iter().map(|(port, &n)| format!("{port} ({})", units::count(n, "write")));
        writeln!(out, "ports     {}", ports.collect::<Vec<_>>().join(", "))?;
    }
    if let Some(line) = losses {
        writeln!(out, "lost      {line}")?;
    }
    let mut kinds: Vec<_> = report.packets.iter().zip(report.packet_bytes.values()).collect();
    kinds.sort_by_key(|&(_, &bytes)| Reverse(bytes));
    let all_bytes = report.packet_bytes.values().sum();
    let rows = kinds.iter().take(limit).map(|&((kind, packets), &bytes)| {
        let share = units::percent(units::share(Some(bytes), Some(all_bytes)));
        vec![packets.to_string(), bytes.to_string(), share, kind.to_string()]
    });
    if !kinds.is_empty() {
        writeln!(out)?;
        table::align(out, &["packets", "bytes", "share", "kind"], rows)?;
        table::write_hidden(out, kinds.len(), limit)?;
    }
    if report.findings.is_empty() {
        writeln!(out, "\nNothing is wrong that the bytes show.")?;
    }
    output::findings(out, report.findings.iter().map(|f| (f.code.name(), f.message.clone())))
}
