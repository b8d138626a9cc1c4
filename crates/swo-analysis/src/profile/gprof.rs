//! Profiles to and from gmon files.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{By, MOST_ADDRESSES, Profile, Report, place_name};
use crate::symbols::Symbols;

/// How often one function, or else address, called another.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Call {
    /// Who called.
    pub caller: String,
    /// Who was called.
    pub callee: String,
    /// How often.
    pub count: u64,
}

/// A gmon file's arcs between functions, busiest first.
pub fn calls(file: &gmon::File<'_>, symbols: Option<&Symbols>) -> Vec<Call> {
    let name = |address| place_name(address, symbols);
    let mut sums = BTreeMap::new();
    for arc in &file.arcs {
        let sum: &mut u64 = sums.entry((name(arc.caller), name(arc.callee))).or_default();
        *sum = sum.saturating_add(arc.count);
    }
    let calls = sums.into_iter().map(|((caller, callee), count)| Call { caller, callee, count });
    let mut calls: Vec<_> = calls.collect();
    calls.sort_by_key(|call| Reverse(call.count));
    calls
}

impl Report {
    /// The flat profile of a gmon file. A bin that covers two functions goes to the first.
    pub fn of_gmon(file: &gmon::File<'_>, by: By, symbols: Option<&Symbols>) -> Self {
        let is_code = |address| symbols.is_some_and(|symbols| symbols.function(address).is_some());
        let bins = file.bins().take(MOST_ADDRESSES).map(|bin| {
            // A wide bin may begin in the padding before its function.
            let last = bin.end.saturating_sub(2).max(bin.address);
            let address = if !is_code(bin.address) && is_code(last) { last } else { bin.address };
            (address, bin.count.into())
        });
        let listed = Self::of(bins, by, symbols);
        let samples = file.samples();
        let unlisted = samples - listed.samples;
        Self { samples, unlisted, outside: listed.outside + unlisted, ..listed }
    }
}

impl Profile {
    /// The samples that the rows hold, for gprof.
    ///
    /// With symbols, samples in no function are left out: gprof would give them to the one before.
    pub fn to_gmon(&self, symbols: Option<&Symbols>, rate: Option<f64>) -> gmon::Profile {
        let mut samples = Vec::with_capacity(self.counts.addresses());
        samples.extend(self.listed().map(|(key, count)| (u64::from(key.pc()), count)));
        samples.retain(|&(pc, _)| symbols.is_none_or(|symbols| symbols.function(pc).is_some()));
        let mut profile = gmon::Profile::from_samples(samples);
        profile.rate = rate;
        if symbols.is_some_and(|symbols| symbols.is_big_endian) {
            profile.order = gmon::ByteOrder::Big;
        }
        profile
    }
}
