//! `swodec doctor`: what a stream holds, and what is wrong with it.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::time::Duration;

use anyhow::Result;
use swo::framing::Framing;
use swo_analysis::Integrity;
use swo_analysis::health::{Doctor, Link, Report};
use swo_capture::Summary;

use crate::args::{Format, TraceArgs};
use crate::output::trouble::trouble;
use crate::output::{self, hints, json_line, print, table, units};
use crate::session::{Pace, Session};

const LIVE_SAMPLE: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
pub struct Args {
    /// How to print the report
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
    #[command(flatten)]
    trace_args: TraceArgs,
}

pub fn run(mut args: Args) -> Result<()> {
    let input = &mut args.trace_args.input;
    input.duration = input.duration.or(input.is_endless().then_some(LIVE_SAMPLE));
    let mut session = Session::new(&args.trace_args)?;
    session.judges_link = true;
    session.allows_text = true;
    let mut run = session.start(Doctor::new(), Pace::Summary, session.inputs(None))?;
    run.read_all()?;

    let summary = run.summary();
    let integrity = run.engine.integrity();
    let span = run.engine.span();
    let link = Link::of(&summary, args.trace_args.target.baud, &span);
    let mut report = run.engine.analysis.report(&span, integrity, &link, &session.labels());
    for finding in &mut report.findings {
        finding.message = hints::finding(finding);
    }
    print(|out| match args.format {
        Format::Text => write_text(out, &report, &summary, integrity),
        Format::Json => json_line(out, &report),
    })?;
    run.result()
}

fn write_text(
    out: &mut dyn Write,
    report: &Report,
    summary: &Summary,
    integrity: &Integrity,
) -> io::Result<()> {
    let framing = summary.framing.unwrap_or(Framing::Raw);
    writeln!(out, "input     {}, {framing}", units::count(summary.bytes, "byte"))?;
    for (id, bytes) in summary.sources.iter().take(8) {
        let chosen = match report.etm.as_ref().filter(|etm| etm.source_id == *id) {
            Some(etm) if etm.decodable => format!(", {}, for `swodec instructions`", etm.protocol),
            Some(etm) => format!(", {}, which is not decoded", etm.protocol),
            None if summary.source_id == Some(*id) => ", decoded here".into(),
            None => String::new(),
        };
        writeln!(out, "source    ID {id}: {}{chosen}", units::count(*bytes, "byte"))?;
    }
    let cycles = report.cycles.map(|cycles| units::count(cycles, "cycle"));
    let length: Vec<_> = report.seconds.map(units::seconds).into_iter().chain(cycles).collect();
    if !length.is_empty() {
        writeln!(out, "duration  {}", length.join(", "))?;
    }
    if report.link_use.is_some() {
        writeln!(out, "link      {} used", units::percent(report.link_use))?;
    }
    if !report.ports.is_empty() {
        let ports =
            report.ports.iter().map(|(port, &n)| format!("{port} ({})", units::count(n, "write")));
        writeln!(out, "ports     {}", ports.collect::<Vec<_>>().join(", "))?;
    }
    if let Some(line) = trouble(integrity, summary) {
        writeln!(out, "lost      {line}")?;
    }
    let mut kinds: Vec<_> = report.packets.iter().zip(report.packet_bytes.values()).collect();
    kinds.sort_by_key(|&(_, &bytes)| Reverse(bytes));
    let rows = kinds.iter().map(|&((kind, packets), &bytes)| {
        let share = units::percent(units::share(Some(bytes), Some(integrity.bytes)));
        vec![packets.to_string(), bytes.to_string(), share, kind.to_string()]
    });
    if !kinds.is_empty() {
        writeln!(out)?;
        table::text(out, &["packets", "bytes", "share", "kind"], rows)?;
    }
    if report.findings.is_empty() {
        writeln!(out, "\nNothing is wrong that the bytes show.")?;
    }
    output::findings(out, report.findings.iter().map(|f| (f.code.name(), f.message.clone())))
}
