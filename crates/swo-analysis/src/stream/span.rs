//! What the context knows of a part of a stream as a whole, and the verdicts that follow from it.

use super::doubt::Doubt;
use super::settings::Settings;
use super::thread::Thread;
use crate::firmware::Learned;
use crate::ground::Caveat;

/// A report is unreliable with more than one gap for this many records. Packets are dropped when
/// the chip is busiest, so what is left is no fair sample.
const RECORDS_PER_GAP: u64 = 100;

/// A part of a stream. Reports take their shares and verdicts from it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Span {
    /// How the target was set up.
    pub settings: Settings,
    /// Believed local timestamps.
    pub timestamps: u64,
    /// Times that the target dropped packets.
    pub overflows: u64,
    /// Places where bytes were lost or changed on the way. Junk at the start is none.
    pub losses: u64,
    /// The stream is mostly not ITM.
    pub is_noise: bool,
    /// The stream's periodic events show that each timestamp is a cycle short, as on real chips.
    /// One more cycle of [`Settings::timestamp_bias`] mends that.
    pub short_timestamps: bool,
    /// What speaks against the watched values being threads, if anything does.
    pub thread_doubt: Option<Doubt>,
    /// What is wrong with the job, the source and the stream, whatever is asked of them.
    pub caveats: Vec<Caveat>,
    /// The name of the job's ELF file.
    pub(crate) elf: Option<String>,
    pub(crate) learned: Learned,
    pub(crate) cycles: u64,
    /// The time that the stream has reached, and the thread that runs there.
    pub(crate) end: u64,
    pub(crate) thread: Option<Thread>,
}

impl Span {
    /// Its length, less whatever gaps swallowed. `None` without timestamps.
    pub fn cycles(&self) -> Option<u64> {
        (self.timestamps > 0).then_some(self.cycles)
    }

    /// The same in seconds, if the clock is known.
    pub fn seconds(&self) -> Option<f64> {
        self.settings.seconds(self.cycles()?)
    }

    /// What has been added to the same stream since it was `earlier`.
    #[must_use]
    pub fn since(&self, earlier: &Self) -> Self {
        Self {
            timestamps: self.timestamps.saturating_sub(earlier.timestamps),
            overflows: self.overflows.saturating_sub(earlier.overflows),
            losses: self.losses.saturating_sub(earlier.losses),
            cycles: self.cycles.saturating_sub(earlier.cycles),
            ..self.clone()
        }
    }

    /// Whether any packet is missing from it.
    pub fn has_gaps(&self) -> bool {
        self.overflows > 0 || self.losses > 0 || self.is_noise
    }

    /// Whether a report that rests on this many records, such as samples or runs, can be trusted.
    pub fn is_reliable(&self, records: u64) -> bool {
        let gaps = self.overflows.saturating_add(self.losses);
        !self.is_noise && gaps.saturating_mul(RECORDS_PER_GAP) <= records
    }
}
