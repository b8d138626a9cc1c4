//! A profile as a table, folded stacks, a flame graph or a gmon file.

use std::io::{self, Write};

use anyhow::Result;
use swo_analysis::profile::{Name, Report, Row, Stack};
use swo_analysis::symbols::Symbols;

use super::{OutputFile, note, safe, table, units};

/// Stacks beyond these are narrower than a tenth of a pixel.
const MOST_FLAMES: usize = 12_000;

/// The samples that no row holds, as rows.
fn other_rows(report: &Report) -> impl Iterator<Item = (String, u64)> + Clone {
    let rows =
        [("[sleep]", report.sleep), ("[outside]", report.outside), ("[suspect]", report.suspect)];
    rows.into_iter()
        .filter(|&(_, samples)| samples > 0)
        .map(|(name, samples)| (name.into(), samples))
}

/// A row's name, and for an address also where that is.
fn describe(row: &Row, symbols: Option<&Symbols>) -> String {
    let (Name::Address(address), Some(symbols)) = (&row.name, symbols) else {
        return row.name.to_string();
    };
    let function = symbols.function(*address).map_or("", |function| function.name());
    let line =
        symbols.line(*address).map_or(String::new(), |(file, line)| format!("  {file}:{line}"));
    format!("{}  {function}{line}", row.name)
}

pub fn write_table(
    out: &mut dyn Write,
    report: &Report,
    rate: Option<f64>,
    symbols: Option<&Symbols>,
    limit: usize,
) -> io::Result<()> {
    let (shown, hidden) = report.rows.split_at(limit.min(report.rows.len()));
    let more = format!("[{} more; --limit 0 shows all]", hidden.len());
    let more = (!hidden.is_empty()).then(|| (more, hidden.iter().map(|row| row.samples).sum()));
    let rows = shown.iter().map(|row| (describe(row, symbols), row.samples));
    let rows = rows.chain(more).chain(other_rows(report)).map(|(name, samples)| {
        let share = units::percent(units::share(Some(samples), Some(report.samples)));
        let seconds = rate.map(|rate| format!("{:.6}", samples as f64 / rate));
        [share, samples.to_string()].into_iter().chain(seconds).chain([name]).collect()
    });
    let headings = ["share", "samples", "seconds", "name"];
    let headings: Vec<_> =
        headings.into_iter().filter(|&h| h != "seconds" || rate.is_some()).collect();
    table::text(out, &headings, rows)?;
    let at = rate.map_or(", rate unknown".into(), |rate| {
        format!(
            " at {} Hz, {}",
            (rate * 1e3).round() / 1e3,
            units::seconds(report.samples as f64 / rate)
        )
    });
    writeln!(out, "\n{}{at}", units::count(report.samples, "sample"))
}

pub fn write_csv(out: &mut dyn Write, report: &Report, rate: Option<f64>) -> io::Result<()> {
    let rows = report.rows.iter().map(|row| (row.name.to_string(), row.samples));
    let rows = rows.chain(other_rows(report)).map(|(name, samples)| {
        let share = units::share(Some(samples), Some(report.samples));
        let seconds = rate.map(|rate| samples as f64 / rate);
        serde_json::json!({ "name": name, "samples": samples, "share": share, "seconds": seconds })
    });
    table::csv(out, &["name", "samples", "share", "seconds"], rows)
}

pub fn folded(stack: &Stack) -> String {
    let frames = stack.frames.iter().map(|frame| safe::printable(frame).replace(';', ","));
    format!("{} {}", frames.collect::<Vec<_>>().join(";"), stack.samples)
}

pub fn write_flame_graph(stacks: impl Iterator<Item = Stack>, mut file: OutputFile) -> Result<()> {
    let (mut lines, mut slivers) = (Vec::new(), 0);
    for stack in stacks {
        let is_summary = stack.frames.iter().all(|frame| frame.starts_with('['));
        if lines.len() < MOST_FLAMES || is_summary {
            lines.push(folded(&stack));
        } else {
            slivers += stack.samples;
        }
    }
    lines.extend((slivers > 0).then(|| format!("[too narrow to draw] {slivers}")));
    if lines.is_empty() {
        note("no flame graph was written, as there is nothing to draw");
        return Ok(());
    }
    let mut options = inferno::flamegraph::Options::default();
    (options.title, options.deterministic) = ("PC samples".into(), true);
    file.write(|out| {
        inferno::flamegraph::from_lines(&mut options, lines.iter().map(|l| &l[..]), out)
    })?;
    file.commit()
}

/// Writes `profile`, and says what the file could not hold.
pub fn write_gmon(profile: &gmon::Profile, mut file: OutputFile) -> Result<()> {
    let written = profile.write()?;
    file.write(|out| out.write_all(&written.bytes))?;
    file.commit()?;
    let lost = written.left_out + written.unaddressable;
    if lost > 0 {
        let samples = units::count(lost, "isolated sample");
        note(format_args!("the gmon file leaves out {samples}, to stay small enough for gprof"));
    }
    Ok(())
}
