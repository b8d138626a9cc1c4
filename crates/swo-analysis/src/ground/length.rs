//! A length of time as it was measured, with the least and the most that it can truly be.

use std::iter::Sum;
use std::ops::{Add, AddAssign};

use serde::{Deserialize, Serialize};

/// In cycles. Sums saturate, so a `most` that is not known stays so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Length {
    pub(crate) seen: u64,
    pub(crate) least: u64,
    pub(crate) most: u64,
}

impl Length {
    /// The `most` of a length that has no upper bound.
    pub(crate) const ENDLESS: u64 = u64::MAX;

    #[inline(always)]
    pub(crate) const fn exact(cycles: u64) -> Self {
        Self { seen: cycles, least: cycles, most: cycles }
    }

    /// Time that was not seen to belong somewhere, but may.
    pub(crate) const fn up_to(most: u64) -> Self {
        Self { seen: 0, least: 0, most }
    }

    #[inline(always)]
    pub(crate) fn max(self, other: Self) -> Self {
        self.each(other, u64::max)
    }

    #[inline(always)]
    pub(crate) fn min(self, other: Self) -> Self {
        self.each(other, u64::min)
    }

    /// What is left without `part`.
    #[inline(always)]
    pub(crate) fn less(self, part: Self) -> Self {
        Self {
            seen: self.seen.saturating_sub(part.seen),
            least: self.least.saturating_sub(part.most),
            most: if self.most == Self::ENDLESS {
                self.most
            } else {
                self.most.saturating_sub(part.least)
            },
        }
    }

    /// How far the truth can be from what was seen, on either side.
    #[inline(always)]
    pub(crate) fn error(self) -> u64 {
        (self.seen - self.least).max(self.most - self.seen)
    }

    #[inline(always)]
    fn each(self, other: Self, join: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            seen: join(self.seen, other.seen),
            least: join(self.least, other.least),
            most: join(self.most, other.most),
        }
    }
}

impl Add for Length {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.each(other, u64::saturating_add)
    }
}

impl AddAssign for Length {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Length {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), Self::add)
    }
}
