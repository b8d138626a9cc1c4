//! Finds what covers an address, among address ranges that may overlap.

use std::cmp::Reverse;
use std::ops::Range;

struct Entry<T> {
    range: Range<u64>,
    /// The furthest end of this range and of all before it.
    reach: u64,
    value: T,
}

/// Values by address range.
pub(super) struct RangeMap<T>(Vec<Entry<T>>);

impl<T> FromIterator<(Range<u64>, T)> for RangeMap<T> {
    fn from_iter<I: IntoIterator<Item = (Range<u64>, T)>>(values: I) -> Self {
        let entries = values.into_iter().map(|(range, value)| Entry { range, reach: 0, value });
        let mut entries: Vec<_> = entries.filter(|entry| !entry.range.is_empty()).collect();
        entries.sort_by_key(|entry| (entry.range.start, Reverse(entry.range.end)));
        let mut reach = 0;
        for entry in &mut entries {
            reach = entry.range.end.max(reach);
            entry.reach = reach;
        }
        Self(entries)
    }
}

impl<T> RangeMap<T> {
    /// The values that share an address with `range`: the latest start first, then the shortest.
    pub(super) fn overlapping(&self, range: Range<u64>) -> impl Iterator<Item = &T> {
        let after = self.0.partition_point(|entry| entry.range.start < range.end);
        let near = self.0[..after].iter().rev().take_while(move |entry| range.start < entry.reach);
        near.filter(move |entry| range.start < entry.range.end).map(|entry| &entry.value)
    }

    /// The values whose range holds `address`, in the same order.
    pub(super) fn covering(&self, address: u64) -> impl Iterator<Item = &T> {
        self.overlapping(address..address.saturating_add(1))
    }

    /// The innermost value whose range holds `address`.
    pub(super) fn get(&self, address: u64) -> Option<&T> {
        self.covering(address).next()
    }
}
