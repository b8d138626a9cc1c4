//! Where the true share lies, given the samples.

use super::phases::NOTABLE_ERROR;
use crate::report::{Doubts, Interval, Reason};

/// 95 % of a normal distribution lies within this many standard deviations.
const Z: f64 = 1.96;

/// Wilson's 95 % interval for a share that gave `hits` in `all` samples. Half a sample is allowed
/// on each side, so that it holds for small counts too.
pub(crate) fn wilson(hits: u64, all: u64) -> Interval {
    let all = all as f64;
    let end = |hits: f64, sign: f64| {
        let spread = Z * (hits * (all - hits) / all + Z * Z / 4.0).sqrt();
        (hits + Z * Z / 2.0 + sign * spread) / (all + Z * Z)
    };
    let hits = hits as f64;
    let low = if hits > 0.0 { end(hits - 0.5, -1.0) } else { 0.0 };
    let high = if hits < all { end(hits + 0.5, 1.0) } else { 1.0 };
    Interval::new(low.max(0.0), high.min(1.0))
}

/// What keeps the samples of a profile from being a fair draw.
#[derive(Clone, Copy, Debug)]
pub(super) struct Draw {
    pub(super) samples: u64,
    /// Those that may belong to any row.
    pub(super) unplaced: u64,
    /// Those that are missing. `None` if it is not known how many.
    pub(super) lost: Option<u64>,
    pub(super) phase_error: f64,
}

impl Draw {
    /// The doubts of a row with this many samples.
    pub(super) fn doubts(self, hits: u64) -> Doubts {
        let mut doubts = Doubts::default();
        let (hits, all) = (hits.min(self.samples), self.samples);
        let seen = hits as f64 / all.max(1) as f64;
        let in_step = |it: Interval| {
            it.join(Interval::new(
                (seen - self.phase_error).max(0.0),
                (seen + self.phase_error).min(1.0),
            ))
        };
        let sampled = wilson(hits, all);
        doubts.add("share", sampled, Reason::Sampling);
        let reason =
            if self.phase_error < NOTABLE_ERROR { Reason::Sampling } else { Reason::PhaseLock };
        doubts.add("share", in_step(sampled), reason);
        if self.unplaced == 0 && self.lost == Some(0) {
            return doubts;
        }
        let with_lost = self.lost.map_or(Interval::new(0.0, 1.0), |lost| {
            let all = all.saturating_add(lost);
            let most = hits.saturating_add(self.unplaced).saturating_add(lost).min(all);
            wilson(hits, all).join(wilson(most, all))
        });
        doubts.add("share", in_step(with_lost), Reason::Gap);
        let most = if self.lost == Some(0) {
            hits.saturating_add(self.unplaced) as f64
        } else {
            f64::INFINITY
        };
        doubts.add("samples", Interval::new(hits as f64, most), Reason::Gap);
        doubts
    }
}
