//! `--assert`: checks that turn a report into an exit code.

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::Value;
use swo_analysis::Amount;
use swo_analysis::budget::{Check, Verdict};

use crate::exit::{AlreadySaid, usage};
use crate::mistake::most_alike;
use crate::output::{note, units};

#[derive(clap::Args)]
pub struct BudgetArgs {
    /// Exit 1 unless this is proven, such as 'ADC_IRQHandler.max < 20us'; may be repeated
    #[arg(long = "assert", value_name = "'NAME.FIELD OP VALUE'")]
    checks: Vec<Check>,
    /// Let --assert pass although a gap could hide a breach
    #[arg(long, requires = "checks")]
    allow_gaps: bool,
}

/// Checks with their limits in the units of a report.
pub struct Budget<'a> {
    checks: Vec<(&'a Check, f64)>,
    allow_gaps: bool,
    clock: Option<u64>,
}

impl BudgetArgs {
    /// Fails now, not after a long capture, if a time has no clock.
    pub fn budget(&self, clock: Option<u64>) -> Result<Budget<'_>> {
        let limit = |check: &Check| {
            let limit = check.value.resolve(clock);
            limit.ok_or_else(|| usage(format!("--assert '{check}' needs --clock; or give cycles")))
        };
        let checks = self.checks.iter().map(|check| Ok((check, limit(check)?)));
        Ok(Budget { checks: checks.collect::<Result<_>>()?, allow_gaps: self.allow_gaps, clock })
    }
}

impl Budget<'_> {
    /// `measured` as it is in JSON, and in the unit that `check` was typed in.
    fn describe(&self, check: &Check, measured: f64) -> String {
        match (check.value, self.clock) {
            (Amount::Nanoseconds(_), Some(clock)) => {
                format!("{} ({measured} cycles)", units::seconds(measured / clock as f64))
            }
            (Amount::Share(_), _) => format!("{:.3}%", 100.0 * measured),
            _ => measured.to_string(),
        }
    }

    /// Says what is wrong with each check that is not proven.
    pub fn enforce(
        &self,
        rows: impl Iterator<Item = impl Serialize> + Clone,
        has_gaps: bool,
    ) -> Result<()> {
        let mut all_hold = true;
        for &(check, limit) in &self.checks {
            let value = |measured| self.describe(check, measured);
            let problem = match check.judge(limit, rows.clone(), has_gaps) {
                Verdict::Holds => continue,
                Verdict::Hidden(_) if self.allow_gaps => continue,
                Verdict::Fails(measured) => format!("fails: it is {}", value(measured)),
                Verdict::StillRunning(so_far) => {
                    format!("fails: the last run had not ended after {}", value(so_far))
                }
                Verdict::Hidden(seen) => format!(
                    "cannot be proven: what was seen gives {}, but a gap could hide a breach \
                     (--allow-gaps accepts that)",
                    value(seen)
                ),
                Verdict::NoRow => format!("cannot be proven: {}", no_row(check, rows.clone())),
                _ => format!("cannot be proven: {}", no_value(check, rows.clone())),
            };
            note(format_args!("'{check}' {problem}"));
            all_hold = false;
        }
        if !all_hold {
            bail!(AlreadySaid);
        }
        Ok(())
    }
}

fn as_json(rows: impl Iterator<Item = impl Serialize>) -> impl Iterator<Item = Value> {
    rows.filter_map(|row| serde_json::to_value(row).ok())
}

/// Says that the row is missing, and suggests one with a like name.
fn no_row(check: &Check, rows: impl Iterator<Item = impl Serialize>) -> String {
    let names: Vec<String> =
        as_json(rows).filter_map(|row| row["name"].as_str().map(String::from)).collect();
    let alike = most_alike(&check.name, names.iter().map(String::as_str));
    let advice = alike.map(|name| format!("; did you mean {name:?}?")).unwrap_or_default();
    format!("no row is called {:?}{advice}", check.name)
}

/// Says that the value is missing. A table's heading may differ from its field, so those are listed.
fn no_value(check: &Check, rows: impl Iterator<Item = impl Serialize>) -> String {
    let row = as_json(rows).find(|row| row["name"] == check.name[..]).unwrap_or_default();
    let values = row.as_object().into_iter().flatten();
    let fields: Vec<&str> =
        values.filter(|(_, value)| value.is_number()).map(|(field, _)| field.as_str()).collect();
    format!("the row has no value for `{}`; it has {}", check.field, fields.join(", "))
}
