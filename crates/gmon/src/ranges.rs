//! Chooses the histograms that cover a sparse set of samples.
//!
//! gprof's time is quadratic in the number of ranges, while gaps inside a range cost file size.

use std::cmp::Reverse;

pub(crate) const BIN_MAX: u64 = u16::MAX as u64;

const MOST_RANGES: usize = 4000;
/// The bytes that all bins together may take, apart from repeats of single hot bins.
const MOST_BYTES: u64 = 8 << 20;
/// Each of these may split a range into three.
const MOST_HOT_BINS: usize = 1000;
/// A gap this long costs more than the header of a new record.
const FIRST_GAP: u64 = 34;
/// Keeps any one range well inside the byte budget.
const LONGEST_RANGE: u64 = 1 << 20;

/// One histogram's samples, which are never none.
pub(crate) type Range<'a> = &'a [(u64, u64)];

/// The address of its first bin, and the one after its last.
pub(crate) fn bounds(range: Range<'_>) -> (u64, u64) {
    (range.first().map_or(0, |first| first.0), range.last().map_or(0, |last| last.0) + 2)
}

/// How often a range must be repeated to hold its largest count. gprof's own sums end at 2^32.
pub(crate) fn repeats(range: Range<'_>) -> u64 {
    let largest = range.iter().map(|&(_, count)| count).max().unwrap_or(0);
    largest.min(u32::MAX.into()).div_ceil(BIN_MAX).max(1)
}

pub(crate) fn total(range: Range<'_>) -> u64 {
    range.iter().fold(0, |sum, &(_, count)| sum.saturating_add(count))
}

/// The ranges to write, lowest first. `samples` is sorted by address.
pub(crate) fn plan(samples: Range<'_>) -> Vec<Range<'_>> {
    let mut hot: Vec<u64> = samples.iter().map(|s| s.1).filter(|&count| count > BIN_MAX).collect();
    hot.sort_unstable_by_key(|&count| Reverse(count));
    let alone_above = hot.get(MOST_HOT_BINS).copied().unwrap_or(BIN_MAX);
    let all = total(samples);
    let mut best = Vec::new();
    let mut best_kept = 0u64;
    for gap in (0..).map(|step| FIRST_GAP << step).take_while(|&gap| gap < LONGEST_RANGE) {
        let ranges = within_limits(split(samples, gap, alone_above));
        let kept = ranges.iter().fold(0u64, |sum, range| sum.saturating_add(total(range)));
        if kept == all {
            return ranges;
        }
        // A larger file that still leaves samples out must save a good share of them.
        if kept > best_kept.saturating_add(all / 200) {
            best = ranges;
            best_kept = kept;
        }
    }
    best
}

fn split(samples: Range<'_>, gap: u64, alone_above: u64) -> impl Iterator<Item = Range<'_>> {
    samples.chunk_by(move |&(before, a), &(after, b)| {
        after - before - 2 < gap
            && before / LONGEST_RANGE == after / LONGEST_RANGE
            && a.max(b) <= alone_above
    })
}

/// Keeps the ranges with most samples, for as long as they fit.
fn within_limits<'a>(ranges: impl Iterator<Item = Range<'a>>) -> Vec<Range<'a>> {
    let rank = |ranked: &mut Vec<(u64, Range<'a>)>| {
        ranked.sort_unstable_by_key(|&(samples, range)| (Reverse(samples), bounds(range)));
        ranked.truncate(MOST_RANGES);
    };
    let mut ranked = Vec::new();
    for range in ranges {
        ranked.push((total(range), range));
        if ranked.len() == 8 * MOST_RANGES {
            rank(&mut ranked);
        }
    }
    rank(&mut ranked);
    let mut budget = MOST_BYTES;
    let mut kept = Vec::new();
    for (_, range) in ranked {
        let (low, high) = bounds(range);
        let cost = if range.len() == 1 { 0 } else { (high - low) * repeats(range) };
        if cost <= budget {
            budget -= cost;
            kept.push(range);
        }
    }
    kept.sort_unstable_by_key(|range| bounds(range));
    kept
}
