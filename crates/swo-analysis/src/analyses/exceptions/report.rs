//! The table of exceptions, and its worst moments.

use serde::{Deserialize, Serialize};
use swo::ExceptionNumber;

/// A handler is periodic if its jitter is under this share of its period. Only then can it be late.
const PERIODIC: f64 = 0.25;
/// Fewer entries than this can seem periodic by chance.
const ENOUGH_ENTRIES: u64 = 10;

/// Whether `number` is HardFault, MemManage, BusFault, UsageFault or SecureFault.
#[inline(always)]
pub fn is_fault(number: ExceptionNumber) -> bool {
    (3..=7).contains(&number.0)
}

/// One exception. Times are in cycles, and `None` if no run could be timed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Row {
    /// The exception number.
    pub number: u16,
    /// Its handler's name if the vector table gives one, else its architectural name.
    pub name: String,
    /// Entries.
    pub count: u64,
    /// Runs that were timed.
    pub timed: u64,
    /// Timed runs that begin or end on a delayed timestamp.
    pub delayed: u64,
    /// Time from enter to exit.
    pub total: Option<u64>,
    /// The same, less the handlers that interrupted it.
    #[serde(rename = "self")]
    pub own: Option<u64>,
    /// The shortest run.
    pub min: Option<u64>,
    /// The mean run.
    pub mean: Option<f64>,
    /// The 99th percentile of runs, to within 1 %.
    pub p99: Option<u64>,
    /// The longest run.
    pub max: Option<u64>,
    /// The mean time from one entry to the next.
    pub period: Option<f64>,
    /// The standard deviation of that time.
    pub jitter: Option<f64>,
    /// Its own time as a share of the stream, from 0 to 1.
    pub share: Option<f64>,
    /// When it was first entered.
    #[serde(default)]
    pub first_at: Option<u64>,
    /// When the longest run began.
    #[serde(default)]
    pub max_at: Option<u64>,
    /// The handler that kept that run waiting.
    #[serde(default)]
    pub max_behind: Option<String>,
    /// The shortest time from one entry to the next.
    #[serde(default)]
    pub period_min: Option<u64>,
    /// The longest.
    #[serde(default)]
    pub period_max: Option<u64>,
    /// When the entry came that ended the longest period.
    #[serde(default)]
    pub period_max_at: Option<u64>,
    /// The handler that kept that entry waiting.
    #[serde(default)]
    pub period_max_behind: Option<String>,
    /// If its last run was still going when the stream ended, for how long it had.
    #[serde(default)]
    pub unfinished: Option<u64>,
}

impl Row {
    /// By how many cycles its longest period exceeds the mean, if it is periodic.
    pub fn lateness(&self) -> Option<u64> {
        if self.count < ENOUGH_ENTRIES {
            return None;
        }
        let period =
            self.period.filter(|period| self.jitter.is_some_and(|j| j < PERIODIC * period))?;
        Some(self.period_max?.saturating_sub(period.round() as u64)).filter(|&late| late > 0)
    }
}

/// The table of exceptions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The length of the stream. `None` without timestamps.
    pub cycles: Option<u64>,
    /// Runs that were entered but not timed.
    pub untimed: u64,
    /// Timed runs that begin or end on a delayed timestamp.
    pub delayed: u64,
    /// Times that the target dropped packets.
    #[serde(default)]
    pub overflows: u64,
    /// Places where bytes were lost or changed on the way.
    #[serde(default)]
    pub losses: u64,
    /// Gaps are so few that counts, shares and periods hold.
    #[serde(default)]
    pub reliable: bool,
    /// See [`Span::short_timestamps`](crate::Span::short_timestamps). The jitter is then mostly not
    /// the chip's.
    #[serde(default)]
    pub short_timestamps: bool,
    /// How often nesting met [its limit](crate::DEEPEST_NESTING).
    #[serde(default)]
    pub too_deep: u64,
    /// Every exception that was entered, by number.
    pub rows: Vec<Row>,
}

impl Report {
    /// Entries of all exceptions.
    pub fn runs(&self) -> u64 {
        self.rows.iter().map(|row| row.count).fold(0, u64::saturating_add)
    }

    /// The row with the longest run of all.
    pub fn longest_run(&self) -> Option<&Row> {
        self.rows.iter().filter(|row| row.max.is_some()).max_by_key(|row| row.max)
    }

    /// The row with the greatest [lateness](Row::lateness).
    pub fn latest_entry(&self) -> Option<&Row> {
        self.rows.iter().filter(|row| row.lateness().is_some()).max_by_key(|row| row.lateness())
    }

    /// The rows of faults.
    pub fn faults(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| is_fault(ExceptionNumber(row.number)))
    }
}
