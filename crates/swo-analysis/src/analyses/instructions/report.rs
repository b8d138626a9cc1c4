//! The table of instructions, and how far it can be trusted.

use serde::{Deserialize, Serialize};
use swo_etm::Step;

/// A byte that is lost unseen leaves a mismatch or two. The wrong code leaves one in every few
/// dozen instructions. So it takes one in this many, and this many in all.
const INSTRUCTIONS_PER_MISMATCH: u64 = 500;
const FEWEST_MISMATCHES: u64 = 3;

/// How much of a trace could be followed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Totals {
    /// Instructions that were executed or skipped, and whose address is known.
    pub instructions: u64,
    /// Those whose address is not known, or holds no code.
    pub unplaced: u64,
    /// Of `unplaced`: those at which the trace had left the ELF file's code.
    pub outside: u64,
    /// Places after the start where instructions are missing.
    pub gaps: u64,
    /// Places where the trace and the code disagree.
    pub mismatches: u64,
    /// Bytes from damage up to the next A-sync.
    pub damaged_bytes: u64,
}

impl Totals {
    #[inline(always)]
    pub(super) fn count(&mut self, step: Step) {
        match step {
            Step::Ran(_) => self.instructions += 1,
            Step::Unplaced { is_outside, .. } => {
                self.unplaced += 1;
                self.outside += u64::from(is_outside);
            }
            Step::Gap(_) => self.gaps += 1,
            Step::Mismatch(_) => self.mismatches += 1,
            _ => {}
        }
    }

    /// Whether the ELF file does not seem to be the program that was traced.
    pub fn is_elf_mismatch(&self) -> bool {
        let are_many =
            self.mismatches.saturating_mul(INSTRUCTIONS_PER_MISMATCH) > self.instructions;
        are_many && self.mismatches >= FEWEST_MISMATCHES || self.outside > self.instructions
    }

    /// Whether any instruction between the start and the end may be missing. If so, a count of zero
    /// does not prove that code never ran.
    pub fn has_gaps(&self) -> bool {
        self.gaps > 0 || self.unplaced > 0 || self.mismatches > 0
    }
}

/// The instructions of one function, line, file or address.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Row {
    /// What it stands for.
    pub name: String,
    /// How many were executed.
    pub executed: u64,
    /// How many had a condition that failed, as a branch that is not taken has.
    pub skipped: u64,
    /// Both, as a share of all that were placed, from 0 to 1.
    pub share: f64,
}

/// How often an exception was taken.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ExceptionCount {
    /// Its number.
    pub number: u16,
    /// What its handler is called.
    pub name: String,
    /// Its entries, tail-chained ones included.
    pub count: u64,
}

/// The table of instructions. Its rows add up to the total of `instructions`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// How much of the trace could be followed.
    #[serde(flatten)]
    pub totals: Totals,
    /// The ELF file does not seem to be the program that was traced.
    pub elf_mismatch: bool,
    /// By number.
    pub exceptions: Vec<ExceptionCount>,
    /// The most instructions first.
    pub rows: Vec<Row>,
}
