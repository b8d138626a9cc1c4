//! `--assert`: checks that turn a report into an exit code.

use anyhow::{Result, ensure};
use swo_analysis::budget::{Budget, Check, Error, Verdict};
use swo_analysis::table::{Reason, Table, Tabular};

use crate::failure::{AlreadySaid, usage};
use crate::output::note;

#[derive(clap::Args)]
pub struct BudgetArgs {
    /// Exit 1 unless this is proven, such as 'ADC_IRQHandler.max < 20us'; may be repeated
    #[arg(long = "assert", value_name = "'NAME.FIELD OP VALUE'")]
    checks: Vec<Check>,
    /// Let --assert pass although a gap could hide a breach
    #[arg(long, requires = "checks")]
    allow_gaps: bool,
}

impl BudgetArgs {
    /// Fails now, not after a long capture, if a check does not fit the rows.
    pub fn budget<R: Tabular>(&self, clock: Option<u64>) -> Result<Budget> {
        let mut budget =
            Budget::new(&self.checks, R::COLUMNS, clock).map_err(|error| match error {
                Error::NoClock(check) => {
                    usage(format!("--assert '{check}' needs --clock; or give cycles"))
                }
                other => usage(format!("--assert {other}")),
            })?;
        budget.allows_gaps = self.allow_gaps;
        Ok(budget)
    }
}

/// Says what is wrong with each check that is not proven.
pub fn enforce(budget: &Budget, table: &impl Table) -> Result<()> {
    let mut outcomes = budget.judge(table);
    outcomes.retain(|outcome| outcome.verdict != Verdict::Pass);
    for outcome in &outcomes {
        let is_gap = outcome.verdict == Verdict::Unproven && outcome.doubt == Some(Reason::Gap);
        note(format_args!("{outcome}{}", if is_gap { " (--allow-gaps accepts that)" } else { "" }));
    }
    ensure!(outcomes.is_empty(), AlreadySaid);
    Ok(())
}
