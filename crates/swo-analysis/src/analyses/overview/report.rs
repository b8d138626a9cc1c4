//! All reports on one stream.

use serde::Serialize;

use super::findings::{self, Finding};
use super::transcript::Text;
use crate::analyses::diff::{self, Baseline, Change};
use crate::analyses::{
    calls, counters, data, exceptions, health, instructions, profile, tags, threads,
};
use crate::report::budget::Outcome;

pub(super) const VERSION: u32 = 1;

/// Each report is what its own analysis gives, and is empty if the stream has nothing for it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of its JSON.
    pub swodec_report: u32,
    /// What stands out, the gravest first.
    pub findings: Vec<Finding>,
    /// The checks on all tables and on the console.
    pub checks: Vec<Outcome>,
    /// What differs from a baseline, once it has been [compared](Report::compare_with).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<Change>>,
    /// What the stream holds, and what is wrong with it.
    pub doctor: health::Report,
    /// By function, or by address without an ELF file.
    pub profile: profile::Report,
    /// The handlers.
    pub exceptions: exceptions::Report,
    /// The kernel's threads.
    pub threads: threads::Report,
    /// The firmware's own activities.
    pub tags: tags::Report,
    /// The calls that hooks have sent.
    pub calls: calls::Report,
    /// The watched variables.
    pub data: data::VariableReport,
    /// Who wrote to them.
    pub writers: data::WriterReport,
    /// The DWT's counters.
    pub counters: counters::Report,
    /// Only for instruction trace with its ELF file, and no window.
    pub instructions: Option<instructions::Report>,
    /// The console.
    pub text: Text,
}

impl Report {
    /// Fills in what has changed beyond noise since the run of `old`.
    ///
    /// # Errors
    /// If a table of `old` is not of the kind that its name says.
    pub fn compare_with(&mut self, old: &Baseline) -> Result<(), diff::Error> {
        let changes = old.changes_to(&Baseline::of(&*self)?)?;
        self.findings
            .push(findings::of_changes(&changes, old.has_gaps() || self.doctor.is_partial()));
        findings::sort(&mut self.findings);
        self.changes = Some(changes);
        Ok(())
    }
}
