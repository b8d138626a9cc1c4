//! What the context knows of a part of a stream as a whole, and the verdicts that follow from it.

use std::sync::Arc;

use swo::{Action, ExceptionNumber};

use super::cyccnt::CounterPorts;
use super::doubt::Doubt;
use super::event::{Run, Time};
use super::settings::Settings;
use super::shown::Shown;
use super::thread::Thread;
use crate::firmware::defmt::{Beginning, Defmt};
use crate::firmware::fit::Sightings;
use crate::firmware::{Labels, Learned, Source, StateWatch};
use crate::ground::{Caveat, Length};

/// A report is unreliable with more than one gap for this many records. Packets are dropped when
/// the chip is busiest, so what is left is no fair sample.
const RECORDS_PER_GAP: u64 = 100;

pub(crate) fn is_fair_draw(records: u64, gaps: u64) -> bool {
    gaps.saturating_mul(RECORDS_PER_GAP) <= records
}

/// A part of a stream. Reports take their shares and verdicts from it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Span {
    /// How the target was set up, with what the source and the stream have added to that.
    pub settings: Settings,
    /// Believed local timestamps.
    pub timestamps: u64,
    /// Times that the target dropped packets.
    pub overflows: u64,
    /// Places where bytes were lost or changed on the way, or where the target was reset or had some
    /// trace off. Junk at the start is none.
    pub losses: u64,
    /// Of `losses`: those that are the target's doing.
    pub(crate) upset_gaps: u64,
    pub(crate) counter_ports: CounterPorts,
    /// The stream is mostly not ITM.
    pub is_noise: bool,
    /// The stream's periodic events show that each timestamp is a cycle short, as on real chips,
    /// but [`Settings::timestamp_bias`] was set to 0.
    pub short_timestamps: bool,
    /// What speaks against the watched values being threads, if anything does.
    pub thread_doubt: Option<Doubt>,
    /// What is wrong with the job, the source and the stream, whatever is asked of them.
    pub caveats: Vec<Caveat>,
    /// The names of the job's ELF files.
    pub(crate) elf: Vec<String>,
    pub(crate) learned: Learned,
    pub(crate) cycles: u64,
    /// The cycles that its timestamps may have lost.
    pub(crate) unsure: u64,
    /// The cycles between PC samples or `cyc` events, as the start of the stream has them.
    pub(crate) measured_interval: Option<u32>,
    pub(crate) sightings: Arc<Sightings>,
    pub(crate) shown: Shown,
    /// What the stream shows to say which thread runs, even if threads are not asked for.
    pub(crate) likely_threads: Option<Source>,
    /// In a part of a recording: how many bytes of ITM the whole stream had before it.
    pub(crate) left_out: u64,
    pub(crate) defmt: Option<Defmt>,
    pub(crate) defmt_beginning: Beginning,
    pub(crate) ending: Ending,
    /// The time that the stream has reached, and the thread that runs there.
    pub(crate) end: Time,
    pub(crate) thread: Option<Thread>,
    pub(crate) states: StateWatches,
    /// The threads that are ready there and have not run yet, each with the time since when.
    pub(crate) waiting: Vec<(u32, Time)>,
}

/// For each comparator, the thread whose state it has.
pub(crate) type StateWatches = Arc<[Option<StateWatch>; 4]>;

/// What handlers were doing at the last timestamp.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ending {
    /// Those that were open, each with its run so far if all of that was timed.
    pub(crate) open: Vec<(ExceptionNumber, Option<Run>)>,
    /// The packets that came after it.
    pub(crate) untimed: Vec<(ExceptionNumber, Action)>,
}

impl Span {
    /// `labels` as this stream has them: with the names that it gives its threads, and without
    /// those of an ELF file that does not fit it.
    pub fn labels<'a>(&self, labels: &Labels<'a>) -> Labels<'a> {
        labels
            .with(&self.learned)
            .judged(|symbols| self.sightings.mismatch(symbols), self.settings.trusts_elf)
    }

    /// What says which thread runs, while the [past](super::past) of a window is read.
    pub(crate) fn threads_of_past(&self) -> Option<Source> {
        self.settings.threads.or(self.likely_threads)
    }

    /// Its length with its bounds.
    pub(crate) fn length(&self) -> Length {
        Length::exact(self.cycles) + Length::up_to(self.unsure)
    }

    /// Where it ends, which is no later than its window does.
    pub(crate) fn last_moment(&self) -> Time {
        let edge = self.settings.window.map_or(u64::MAX, |window| window.to);
        Time { cycles: self.end.cycles.min(edge), ..self.end }
    }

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
            upset_gaps: self.upset_gaps.saturating_sub(earlier.upset_gaps),
            cycles: self.cycles.saturating_sub(earlier.cycles),
            unsure: self.unsure.saturating_sub(earlier.unsure),
            ..self.clone()
        }
    }

    /// Places where bytes were lost or changed on the way.
    pub(crate) fn damaged_places(&self) -> u64 {
        self.losses.saturating_sub(self.upset_gaps)
    }

    /// Whether any packet is missing from it.
    pub fn has_gaps(&self) -> bool {
        self.overflows > 0 || self.losses > 0 || self.is_noise
    }

    /// Whether a report that rests on this many records, such as samples or runs, can be trusted.
    pub fn is_reliable(&self, records: u64) -> bool {
        !self.is_noise && is_fair_draw(records, self.overflows.saturating_add(self.losses))
    }
}
