//! `swodec diff`: two saved reports, before against after.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use swo_analysis::diff::{Presence, Report, Row, Saved, compare};

use crate::args::text_file::read_at_most;
use crate::args::{BudgetArgs, Limit, TableFormat, numbers};
use crate::output::units::{self, UNKNOWN};
use crate::output::{is_dash, json_line, note, print, table};

/// A report takes about ten times its size in memory.
const LARGEST_REPORT_MIB: u64 = 4;
const COLUMNS: [&str; 6] = ["name", "old", "new", "change", "significant", "presence"];
const TIMES: [&str; 11] = [
    "total",
    "self",
    "min",
    "mean",
    "p99",
    "max",
    "period",
    "jitter",
    "period_min",
    "period_max",
    "latency_max",
];

#[derive(clap::Args)]
pub struct Args {
    /// What profile, exceptions, tags, threads or calls printed with --format json before the change
    #[arg(value_name = "OLD.json")]
    old: PathBuf,
    /// The same after it; - is stdin
    #[arg(value_name = "NEW.json")]
    new: PathBuf,
    /// The field of the rows to compare
    #[arg(long, value_name = "NAME", default_value = "share")]
    field: String,
    /// The core's clock, to show and check times in seconds
    #[arg(long, value_name = "HZ", value_parser = numbers::whole_rate)]
    clock: Option<u32>,
    /// How to print the table
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    budget: BudgetArgs,
}

fn load(path: &Path) -> Result<Saved> {
    let load = || {
        let file: Box<dyn Read> =
            if is_dash(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let bytes = read_at_most(file, LARGEST_REPORT_MIB, "compare by function, with --elf")?;
        anyhow::Ok(encoding_rs::UTF_8.decode(&bytes).0.parse()?)
    };
    load().with_context(|| format!("cannot read {}", path.display()))
}

pub fn run(args: Args) -> Result<()> {
    let budget = args.budget.budget(args.clock.map(u64::from))?;
    let report = compare(&load(&args.old)?, &load(&args.new)?, &args.field)?;
    print(|out| match args.format {
        TableFormat::Json => json_line(out, &report),
        TableFormat::Csv => table::Csv::new(&COLUMNS).write(out, report.rows.iter()),
        TableFormat::Text => write_table(out, &report, &args),
    })?;
    if report.has_gaps {
        note("packets were missing from a capture, so a change may be in what was lost");
    }
    budget.enforce(report.rows.iter(), report.has_gaps)
}

fn write_table(out: &mut dyn Write, report: &Report, args: &Args) -> io::Result<()> {
    let clock = args.clock.filter(|_| TIMES.contains(&&report.field[..]));
    let cell = |value: Option<f64>| match (value, clock) {
        (None, _) => UNKNOWN.into(),
        (Some(share), _) if report.field == "share" => format!("{:.2}%", 100.0 * share),
        (Some(cycles), Some(clock)) => units::seconds(cycles / f64::from(clock)),
        (Some(number), None) => format!("{number:.0}"),
    };
    let cells = |row: &Row| {
        let sign = if row.change > Some(0.0) { "+" } else { "" };
        let mark = if row.significant == Some(true) { "*" } else { "" };
        let presence = match row.presence {
            Presence::New => " (new)",
            Presence::Vanished => " (vanished)",
            _ => "",
        };
        let change = format!("{sign}{}", cell(row.change));
        vec![cell(row.old), cell(row.new), change, mark.into(), row.name.clone() + presence]
    };
    let shown = report.rows.iter().take(args.limit.rows());
    table::text(out, &["old", "new", "change", "", "name"], shown.map(cells))?;
    if let hidden @ 1.. = report.rows.len().saturating_sub(args.limit.rows()) {
        writeln!(out, "[{hidden} more; --limit 0 shows all]")?;
    }
    match report.rows.iter().filter_map(|row| row.significant).reduce(|a, b| a || b) {
        Some(true) => writeln!(out, "\n* The change is beyond sampling error."),
        Some(false) => writeln!(out, "\nNo change is beyond sampling error."),
        None => Ok(()),
    }
}
