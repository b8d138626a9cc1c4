//! From the outcomes of checks to lines on stderr, a JUnit file and the exit code.

use std::ops::DerefMut;
use std::path::Path;

use anyhow::{Result, ensure};
use swo_analysis::budget::{Budget, Error, Outcome, Verdict};
use swo_analysis::table::{Column, Reason, Table};
use swo_analysis::{About, Labels};

use crate::args::{BudgetArgs, VerdictArgs};
use crate::failure::{AlreadySaid, usage};
use crate::output::{self, Inputs, Kind, OutputFile, junit, note};

/// Where outcomes go. If it is dropped before it has told any, the JUnit file says that.
pub struct Verdicts {
    command: &'static str,
    checks: Vec<String>,
    junit: Option<OutputFile>,
}

impl Verdicts {
    pub fn new(
        command: &'static str,
        checks: Vec<String>,
        args: &VerdictArgs,
        inputs: &mut Inputs,
    ) -> Result<Self> {
        if !checks.is_empty() {
            output::outlive_reader();
        }
        Ok(Self {
            command,
            checks,
            junit: OutputFile::create_if_named(&args.junit, Kind::Junit, inputs)?,
        })
    }

    /// Says each outcome, and fails unless all have passed.
    pub fn tell(mut self, outcomes: &[Outcome]) -> Result<()> {
        for outcome in outcomes {
            let is_gap = outcome.verdict == Verdict::Unproven && outcome.doubt == Some(Reason::Gap);
            note(format_args!(
                "{outcome}{}",
                if is_gap { " (--allow-gaps accepts that)" } else { "" }
            ));
        }
        self.write_junit(outcomes)?;
        ensure!(outcomes.iter().all(|outcome| outcome.verdict == Verdict::Pass), AlreadySaid);
        Ok(())
    }

    fn write_junit(&mut self, outcomes: &[Outcome]) -> Result<()> {
        let Some(mut file) = self.junit.take() else { return Ok(()) };
        file.write(|out| junit::write(out, self.command, outcomes))?;
        file.commit()
    }
}

impl Drop for Verdicts {
    fn drop(&mut self) {
        let unproven = |check| {
            Outcome::new(check, Verdict::Unproven, "the run failed before it could be judged")
        };
        let outcomes: Vec<_> = self.checks.iter().map(unproven).collect();
        self.write_junit(&outcomes).unwrap_or_else(note);
    }
}

/// Takes the passes out of an earlier run's JUnit file, as this run may fail before it has checks.
pub fn void_earlier(junit: &Path) -> Result<()> {
    if !junit.is_file() || !Kind::Junit.is_that_of(junit) {
        return Ok(());
    }
    let unfinished = [Outcome::new("the run", Verdict::Unproven, "it did not come to its checks")];
    let mut inputs = Inputs::new(std::iter::empty(), false, false);
    let mut file = OutputFile::create(junit, Kind::Junit, &mut inputs)?;
    file.write(|out| junit::write(out, "run", &unfinished))?;
    file.commit()
}

pub fn wrong_check(error: Error) -> anyhow::Error {
    match error {
        Error::NoClock(check) => {
            usage(format!("--assert \"{check}\" needs --clock; or give cycles"))
        }
        other => usage(format!("--assert {other}")),
    }
}

/// The checks of `--assert`.
pub struct Checks {
    budget: Budget,
    verdicts: Verdicts,
}

impl Checks {
    /// Fails now, not after a long capture, if a check does not fit the `columns`.
    pub fn new(
        command: &'static str,
        args: &BudgetArgs,
        (columns, clock): (&[Column], Option<u64>),
        inputs: &mut Inputs,
    ) -> Result<Self> {
        let mut budget = Budget::new(&args.checks, columns, clock).map_err(wrong_check)?;
        budget.allows_gaps = args.verdicts.allow_gaps;
        let checks = args.checks.iter().map(ToString::to_string).collect();
        Ok(Self { budget, verdicts: Verdicts::new(command, checks, &args.verdicts, inputs)? })
    }

    /// `report`, with the outcomes in it.
    pub fn judge<T: Table + DerefMut>(&self, mut report: T, labels: &Labels<'_>) -> T {
        report.checks = self.budget.judge(&report, labels);
        report
    }

    /// Says the outcomes in a report that has been judged. The `ending` of its run comes first.
    pub fn conclude(self, ending: Result<()>, about: &About) -> Result<()> {
        ending.and(self.verdicts.tell(&about.checks))
    }
}
