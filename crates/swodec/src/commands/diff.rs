//! `swodec diff`: two saved reports, before against after.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use swo_analysis::Labels;
use swo_analysis::diff::{
    DEFAULT_FIELD, LARGEST_REPORT_MIB, Presence, Report, Row, Saved, compare,
};
use swo_analysis::files::read_text;
use swo_analysis::table::{Column, Unit};

use crate::args::{BudgetArgs, Limit, TableFormat, numbers};
use crate::checks::Checks;
use crate::output::units;
use crate::output::{Inputs, hints, is_dash, note, open_input, table};

#[derive(clap::Args)]
pub struct Args {
    /// What profile, exceptions, tags, threads or calls printed with --format json before the change
    #[arg(value_name = "OLD.json")]
    old: PathBuf,
    /// The same after it; - is stdin
    #[arg(value_name = "NEW.json")]
    new: PathBuf,
    /// The field of the rows to compare
    #[arg(long, value_name = "NAME", default_value = DEFAULT_FIELD)]
    field: String,
    /// The core's clock, to show and check times in seconds [default: that of the reports]
    #[arg(long, value_name = "HZ", value_parser = numbers::whole_rate)]
    clock: Option<u32>,
    /// How to print the table
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    budget: BudgetArgs,
    /// Let --junit replace a file of another kind
    #[arg(long, requires = "junit")]
    force: bool,
}

fn load(path: &Path) -> Result<Saved> {
    let advice = "compare by function, with --elf";
    let load = || anyhow::Ok(read_text(open_input(path)?, LARGEST_REPORT_MIB, advice)?.parse()?);
    load().with_context(|| format!("cannot read {}", path.display()))
}

pub fn run(args: Args) -> Result<()> {
    let mut report = compare(&load(&args.old)?, &load(&args.new)?, &args.field)?;
    report.clock = args.clock.map(u64::from).or(report.clock);
    let paths = [args.old.as_path(), args.new.as_path()];
    let mut inputs = Inputs::new(paths.into_iter(), paths.into_iter().any(is_dash), args.force);
    let checks = Checks::new("diff", &args.budget, (&report.columns(), report.clock), &mut inputs)?;
    let report = checks.judge(report, &Labels::default());
    args.format.print_report(&report, |out| write_table(out, &report, &args))?;
    report.caveats.iter().map(hints::caveat).for_each(note);
    checks.conclude(Ok(()), &report)
}

fn write_table(out: &mut dyn Write, report: &Report, args: &Args) -> io::Result<()> {
    let amount = |value: f64, column: &Column| {
        let sign =
            if value > 0.0 && ["change", "relative"].contains(&column.key) { "+" } else { "" };
        match column.unit {
            Unit::Share => format!("{sign}{:.2}%", 100.0 * value),
            Unit::Time => format!("{sign}{}", units::span(Some(value), report.clock)),
            _ => format!("{sign}{value:.0}"),
        }
    };
    let words = |row: &&Row, column: &Column| match (column.key, row.presence) {
        ("name", Presence::New) => format!("{} (new)", row.name),
        ("name", Presence::Vanished) => format!("{} (vanished)", row.name),
        ("name", _) => row.name.clone(),
        ("significant", _) => if row.significant == Some(true) { "*" } else { "" }.into(),
        _ => table::marked(row, column, |value| amount(value, column)),
    };
    table::write_first(out, &report.columns(), (report.rows.iter(), args.limit.rows()), words)?;
    match report.rows.iter().filter_map(|row| row.significant).reduce(|a, b| a || b) {
        Some(true) => writeln!(out, "\n* The change is beyond sampling error."),
        Some(false) => writeln!(out, "\nNo change is beyond sampling error."),
        None => Ok(()),
    }
}
