//! PC samples wait beside the queue, not in it.
//!
//! They come in runs and change no context, so each run is passed on in a tight loop. Only the queue
//! can put a packet in doubt, so they join it at a sign of damage.

use serde::{Deserialize, Serialize};
use swo::{Packet, Sample};

use super::queue::Entry;
use super::reach;
use super::state::State;
use crate::stream::analysis::Analysis;
use crate::stream::event::Event;

/// Sound samples, each with its end. One comes before an entry of the queue that ends no earlier.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Samples {
    all: Vec<(Sample, u64)>,
    /// How many of them have been passed on.
    happened: usize,
}

#[inline(always)]
fn entry((sample, end): (Sample, u64)) -> Entry {
    Entry::new(Packet::PcSample(sample), end)
}

impl Samples {
    #[inline(always)]
    pub(super) fn push(&mut self, sample: Sample, end: u64) {
        self.all.push((sample, end));
    }

    #[inline(always)]
    pub(super) fn waiting(&self) -> Waiting<'_> {
        Waiting(self.all.get(self.happened..).unwrap_or_default())
    }

    /// Keeps the last `count`. The others are dropped only once they are half of all, so that each
    /// is moved about once.
    pub(super) fn keep_last(&mut self, count: usize) {
        self.happened = self.all.len() - count;
        if self.happened >= count {
            self.all.drain(..self.happened);
            self.happened = 0;
        }
    }

    /// Takes out those that still wait, for the queue.
    pub(super) fn take_entries(&mut self) -> impl Iterator<Item = Entry> + '_ {
        self.all.drain(..).skip(std::mem::take(&mut self.happened)).map(entry)
    }
}

/// The samples that have not been passed on.
pub(super) struct Waiting<'a>(&'a [(Sample, u64)]);

impl Waiting<'_> {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// Drops all but the last `count` of those that end at `offset` or earlier.
    pub(super) fn thin(&mut self, offset: u64, count: usize) {
        let early = self.0.partition_point(|&(_, end)| end <= offset);
        self.0 = &self.0[early.saturating_sub(count)..];
    }

    #[inline(always)]
    fn has_any_by(&self, offset: u64) -> bool {
        self.0.first().is_some_and(|&(_, end)| end <= offset)
    }

    /// Passes on those that end at `offset` or earlier, with no time.
    #[inline(always)]
    pub(super) fn leave_untimed(
        &mut self,
        offset: u64,
        state: &State,
        analysis: &mut impl Analysis,
    ) {
        if self.has_any_by(offset) {
            self.0 = pass_on::<false>(self.0, offset, state, analysis);
        }
    }

    /// The same, with the time of the timestamp that ends at `timestamp_end` if that reaches them.
    #[inline(always)]
    pub(super) fn stamp(
        &mut self,
        offset: u64,
        timestamp_end: u64,
        state: &State,
        analysis: &mut impl Analysis,
    ) {
        if self.has_any_by(offset) {
            let out_of_reach = timestamp_end.saturating_sub(reach::TIMESTAMP + 1);
            self.leave_untimed(offset.min(out_of_reach), state, analysis);
            self.0 = pass_on::<true>(self.0, offset, state, analysis);
        }
    }
}

/// Returns those that end after `offset`.
#[inline(never)]
fn pass_on<'a, const IS_TIMED: bool>(
    mut samples: &'a [(Sample, u64)],
    offset: u64,
    state: &State,
    analysis: &mut impl Analysis,
) -> &'a [(Sample, u64)] {
    let time = IS_TIMED.then_some(state.clock.stamp());
    while let [sample, later @ ..] = samples
        && sample.1 <= offset
    {
        let event = Event { time, ..state.event(&entry(*sample)) };
        if analysis.wants(&event.packet) {
            analysis.event(event);
        }
        samples = later;
    }
    samples
}
