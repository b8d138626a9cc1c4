//! The table of instructions, and how far it can be trusted.

use serde::{Deserialize, Serialize};
use swo_etm::{Step, Version};

use crate::firmware::Labels;
use crate::ground::{Caveat, Code, Remedy, count, counts};
use crate::report::{About, has_about, row};
use crate::stream::{Span, is_fair_draw};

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
    pub(super) fn is_elf_mismatch(&self) -> bool {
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

/// Why a capture in which this source and protocol were `found` has no trace to follow, if so.
pub fn why_untraced(found: Option<(u8, Version)>) -> Option<Caveat> {
    let none = "no instruction trace was found; it needs the ETM and TPIU frames, and about 2 KiB";
    found.is_none().then(|| Caveat::new(Code::Empty, none).mended_by(Remedy::Etm))
}

/// The [`Totals`] of a trace, with what is known of the stream that held it.
#[derive(Clone, Debug, Default)]
pub struct Followed {
    pub(super) totals: Totals,
    pub(super) span: Span,
    pub(super) version: Option<Version>,
    /// The ETM was set up to send packets that are not decoded.
    pub(super) has_conditionals: bool,
}

impl std::ops::Deref for Followed {
    type Target = Totals;

    fn deref(&self) -> &Totals {
        &self.totals
    }
}

impl Followed {
    /// `labels`, without the names of an ELF file that the trace does not fit.
    pub fn labels<'a>(&self, labels: &Labels<'a>) -> Labels<'a> {
        let Totals { instructions, unplaced, mismatches, .. } = self.totals;
        if !self.totals.is_elf_mismatch() {
            return self.span.labels(labels);
        }
        let reason = format!(
            "The ELF file does not fit this trace, with {} and {unplaced} of {} not placed. Give the \
         very build that was traced.",
            count(mismatches, "mismatched place"),
            count(instructions + unplaced, "instruction")
        );
        labels.clone().with_verdict(Some(reason), None, self.span.settings.trusts_elf)
    }

    /// What is missing from the trace.
    fn caveats(&self) -> Vec<Option<Caveat>> {
        let Totals { instructions, unplaced, gaps, mismatches, .. } = self.totals;
        if self.totals.is_elf_mismatch() {
            return Vec::new();
        }
        let parts =
            [(gaps, "gap"), (unplaced, "unplaced instruction"), (mismatches, "mismatched place")];
        let missing = counts(parts).map(|parts| {
            let message = format!(
                "the trace has {parts}, so a count of zero does not prove that code never ran"
            );
            Caveat::new(Code::Gaps, message)
        });
        let cause = "where trace and code do not match, bytes were lost, or the ELF file is \
                     another build";
        let misfit =
            (mismatches > 0).then(|| Caveat::new(Code::Gaps, cause).mended_by(Remedy::Elf));
        let empty = (instructions == 0 && missing.is_none()).then(|| {
            Caveat::new(Code::Empty, "no instruction was traced; capture for longer")
                .mended_by(Remedy::SourceId)
        });
        let undecoded = "the ETM traces conditional instructions, in packets that are not decoded; clear bits 10:8 of TRCCONFIGR";
        vec![
            missing,
            misfit,
            empty,
            self.has_conditionals.then(|| Caveat::new(Code::Setup, undecoded)),
        ]
    }

    /// What a report on it rests on.
    pub fn about(&self, labels: &Labels<'_>) -> About {
        let about = About::new(&self.span, &self.labels(labels), self.caveats());
        let Totals { instructions, gaps, mismatches, damaged_bytes, .. } = self.totals;
        // One gap may be any length, which its damaged bytes show. Those before the first sync are no loss.
        let losses = gaps + mismatches + if gaps > 0 { damaged_bytes } else { 0 };
        let is_sound = !self.is_elf_mismatch() && about.spoiler().is_none();
        About { reliable: is_sound && is_fair_draw(instructions, losses), ..about }
    }
}

row! {
    /// The instructions of one function, line, file or address.
    #[derive(Clone, Debug, Deserialize)]
    pub struct Row {
        /// The function, line, file or address.
        name: String => Text.text(3);
        /// Instructions that were carried out. ETMv4 counts those in an IT block so, and then this is a bound.
        executed: u64 => Number, Sum.text(1);
        /// Instructions whose condition failed, such as a branch that was not taken.
        skipped: u64 => Number, Sum.text(2);
        /// The row's share of all instructions.
        share: f64 => Share, Part.text(0);
    } + bounds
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
    /// `ETMv3` or `ETMv4`.
    #[serde(default)]
    pub protocol: Option<String>,
    /// The first fault that the core took.
    #[serde(default)]
    pub fault: Option<super::Fault>,
    /// By number.
    pub exceptions: Vec<ExceptionCount>,
    /// The most instructions first.
    pub rows: Vec<Row>,
    /// What it rests on, and its caveats.
    #[serde(flatten)]
    pub about: About,
}
has_about!(Report);
