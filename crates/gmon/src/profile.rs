//! A profile, apart from any file layout.

use crate::{Block, ByteOrder, CallArc, Error, Width};

/// Rescaling by more than this would turn rounding into data.
const LARGEST_RESCALE: f64 = 100_000.0;

/// Samples by address, with call arcs and block counts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    /// Even addresses in order, each once, with counts above zero.
    samples: Vec<(u64, u64)>,
    /// Samples a second, if known. It is never invented.
    pub rate: Option<f64>,
    /// Call arcs.
    pub arcs: Vec<CallArc>,
    /// Basic-block counts.
    pub blocks: Vec<Block>,
    /// The address size to write. gprof needs that of the ELF.
    pub width: Width,
    /// The byte order to write. gprof needs that of the ELF.
    pub order: ByteOrder,
}

/// Sorts by key, and adds up the counts of equal keys.
fn combine<T, K: Ord>(items: &mut Vec<T>, key: fn(&T) -> K, count: fn(&mut T) -> &mut u64) {
    items.sort_unstable_by_key(key);
    items.dedup_by(|later, kept| {
        let same = key(later) == key(kept);
        if same {
            *count(kept) = count(kept).saturating_add(*count(later));
        }
        same
    });
}

impl Profile {
    /// A 32-bit little-endian profile of `(address, count)` pairs, in any order. An odd address
    /// counts as the even one before it.
    pub fn from_samples(samples: impl IntoIterator<Item = (u64, u64)>) -> Self {
        let samples = samples.into_iter().map(|(address, count)| (address & !1, count));
        // Collecting reuses the memory of a vector that is passed in.
        let mut samples: Vec<_> = samples.filter(|&(_, count)| count > 0).collect();
        combine(&mut samples, |sample| sample.0, |sample| &mut sample.1);
        Self { samples, ..Self::default() }
    }

    /// `(address, count)` for each address that has samples, lowest first.
    pub fn samples(&self) -> &[(u64, u64)] {
        &self.samples
    }

    /// Whether it has no samples, arcs or blocks.
    pub fn is_empty(&self) -> bool {
        self.samples.is_empty() && self.arcs.is_empty() && self.blocks.is_empty()
    }

    /// Adds `other`, address by address.
    ///
    /// # Errors
    /// If both have samples and their rates differ. See [`Profile::rescale`].
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        match (self.rate, other.rate) {
            _ if other.samples.is_empty() => {}
            _ if self.samples.is_empty() => self.rate = other.rate,
            (ours, theirs) if ours == theirs => {}
            (Some(ours), Some(theirs)) => return Err(Error::RatesDiffer(ours, theirs)),
            _ => return Err(Error::RateUnknown),
        }
        self.width = self.width.max(other.width);
        self.samples.extend(&other.samples);
        combine(&mut self.samples, |sample| sample.0, |sample| &mut sample.1);
        self.arcs.extend(&other.arcs);
        combine(&mut self.arcs, |arc| (arc.caller, arc.callee), |arc| &mut arc.count);
        self.blocks.extend(&other.blocks);
        combine(&mut self.blocks, |block| block.address, |block| &mut block.count);
        Ok(())
    }

    /// Changes the rate and the counts together, so that the time at each address stays the same,
    /// to the nearest sample. Going to the higher of two rates loses least.
    ///
    /// # Errors
    /// If the profile has no rate, or the two are more than 100,000 times apart.
    pub fn rescale(&mut self, rate: f64) -> Result<(), Error> {
        let factor = rate / self.rate.ok_or(Error::RateUnknown)?;
        if !(1.0 / LARGEST_RESCALE..=LARGEST_RESCALE).contains(&factor) {
            return Err(Error::Rate(rate));
        }
        self.samples.retain_mut(|(_, count)| {
            *count = (*count as f64 * factor).round() as u64;
            *count > 0
        });
        self.rate = Some(rate);
        Ok(())
    }
}
