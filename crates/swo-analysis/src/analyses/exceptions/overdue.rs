//! What was sampled while an interrupt was overdue.

use std::ops::Range;

use swo::Sample;

use crate::firmware::Labels;

const KEPT: usize = 32;

/// The latest samples, each with its time.
#[derive(Clone, Debug, Default)]
pub(super) struct Samples {
    ring: [Option<(u64, Sample)>; KEPT],
    count: usize,
}

impl Samples {
    #[inline(always)]
    pub(super) fn add(&mut self, cycles: u64, sample: Sample) {
        self.ring[self.count % KEPT] = Some((cycles, sample));
        self.count = self.count.wrapping_add(1);
    }

    /// The function with most samples in `times`. Of two with as many, the later.
    pub(super) fn commonest(&self, times: Range<u64>, labels: &Labels<'_>) -> Option<String> {
        let inside = self.ring.iter().flatten().filter(|(time, _)| times.contains(time));
        let named: Vec<_> = inside.map(|&(time, sample)| (labels.sample(sample), time)).collect();
        let count = |name: &String| named.iter().filter(|(other, _)| other == name).count();
        named.iter().max_by_key(|(name, time)| (count(name), time)).map(|(name, _)| name.clone())
    }
}
