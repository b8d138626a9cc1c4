//! `swodec diff`: two saved reports, before against after.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use swo_analysis::diff::{LARGEST_REPORT_MIB, Presence, Report, Row, Saved, compare};
use swo_analysis::files::read_text;
use swo_analysis::table::{Column, Tabular, Unit};

use crate::args::{BudgetArgs, Limit, TableFormat, enforce, numbers};
use crate::output::units::{self, UNKNOWN};
use crate::output::{hints, note, open_input, table};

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
    let advice = "compare by function, with --elf";
    let load = || anyhow::Ok(read_text(open_input(path)?, LARGEST_REPORT_MIB, advice)?.parse()?);
    load().with_context(|| format!("cannot read {}", path.display()))
}

pub fn run(args: Args) -> Result<()> {
    let budget = args.budget.budget::<Row>(args.clock.map(u64::from))?;
    let report = compare(&load(&args.old)?, &load(&args.new)?, &args.field)?;
    args.format.print_report(&report, |out| write_table(out, &report, &args))?;
    report.about.caveats.iter().map(hints::caveat).for_each(note);
    enforce(&budget, &report)
}

fn write_table(out: &mut dyn Write, report: &Report, args: &Args) -> io::Result<()> {
    let amount = |value: Option<f64>| match (value, report.unit) {
        (None, _) => UNKNOWN.into(),
        (Some(share), Some(Unit::Share)) => format!("{:.2}%", 100.0 * share),
        (_, Some(Unit::Time)) => units::span(value, args.clock.map(u64::from)),
        _ => units::span(value, None),
    };
    let words = |row: &&Row, column: &Column| match (column.key, row.presence) {
        ("name", Presence::New) => format!("{} (new)", row.name),
        ("name", Presence::Vanished) => format!("{} (vanished)", row.name),
        ("name", _) => row.name.clone(),
        ("significant", _) => if row.significant == Some(true) { "*" } else { "" }.into(),
        ("change", _) if row.change > Some(0.0) => format!("+{}", amount(row.change)),
        (key, _) => amount(row.cell(key).number()),
    };
    table::write(out, Row::COLUMNS, report.rows.iter().take(args.limit.rows()), words)?;
    table::write_hidden(out, report.rows.len(), args.limit.rows())?;
    match report.rows.iter().filter_map(|row| row.significant).reduce(|a, b| a || b) {
        Some(true) => writeln!(out, "\n* The change is beyond sampling error."),
        Some(false) => writeln!(out, "\nNo change is beyond sampling error."),
        None => Ok(()),
    }
}
