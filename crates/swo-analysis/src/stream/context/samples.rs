//! A short cut past the queue, for a stream that is nothing but PC samples.
//!
//! Such samples all have one context, so they can be passed on in a tight loop. That makes a plain
//! profile twice as fast.

use swo::{Packet, Sample};

use super::queue::Entry;
use super::state::State;
use crate::stream::analysis::Analysis;

/// Sound samples, each with its end. They all come before the first entry of the queue.
#[derive(Clone, Debug, Default)]
pub(super) struct SampleRun(Vec<(Sample, u64)>);

#[inline(always)]
fn entry((sample, end): (Sample, u64)) -> Entry {
    Entry::new(Packet::PcSample(sample), end)
}

impl SampleRun {
    #[inline(always)]
    pub(super) fn push(&mut self, sample: Sample, end: u64) {
        self.0.push((sample, end));
    }

    /// Passes on those that end before `settled`.
    #[inline(never)]
    pub(super) fn release(&mut self, settled: u64, state: &State, analysis: &mut impl Analysis) {
        let count = self.0.partition_point(|&(_, end)| end < settled);
        for &sample in &self.0[..count] {
            analysis.event(state.event(&entry(sample)));
        }
        self.0.drain(..count);
    }

    /// Takes them all out, for the queue.
    pub(super) fn take_entries(&mut self) -> impl Iterator<Item = Entry> + '_ {
        self.0.drain(..).map(entry)
    }
}
