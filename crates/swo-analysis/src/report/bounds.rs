//! Between which values the truth lies, for each figure of a row that is not exact.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Number;

use crate::ground::Length;

/// The values from `low` to `high`. An end that is open is infinite, and `null` in JSON.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The least that the truth can be.
    pub low: f64,
    /// The greatest.
    pub high: f64,
}

impl Interval {
    pub(crate) const fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }

    pub(crate) const fn at_least(low: f64) -> Self {
        Self::new(low, f64::INFINITY)
    }

    pub(crate) const fn exact(value: f64) -> Self {
        Self::new(value, value)
    }

    /// The share that `part` can have of `whole`.
    pub(crate) fn share(part: Length, whole: Length) -> Self {
        let [part, whole] = [part, whole].map(Self::from);
        let seen_whole = whole.low.max(1.0);
        let high = if part.high.is_finite() { part.high / seen_whole } else { 1.0 };
        let low = part.low / whole.high.max(1.0);
        Self::new(low, high.min(1.0).max(low))
    }

    pub(crate) fn join(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }
}

impl From<Length> for Interval {
    fn from(length: Length) -> Self {
        let high = if length.most == Length::ENDLESS { f64::INFINITY } else { length.most as f64 };
        Self::new(length.least as f64, high)
    }
}

/// Whole numbers are written as such, like the figures that they bound.
impl Serialize for Interval {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let number = |end: f64| {
            let whole = end as i64;
            if whole as f64 == end { Some(whole.into()) } else { Number::from_f64(end) }
        };
        [self.low, self.high].map(number).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Interval {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let [low, high] = <[Option<Number>; 2]>::deserialize(deserializer)?.map(|it| it?.as_f64());
        Ok(Self::new(low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY)))
    }
}

/// Why a figure is not exact. Of several causes, the last in this list is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Reason {
    /// Timestamps were delayed, are coarse, or may each have lost a cycle.
    Timing,
    /// It is estimated from samples.
    Sampling,
    /// It is a change that is within sampling error.
    Chance,
    /// The samples are taken in step with a handler.
    PhaseLock,
    /// Some time was seen to pass, but not what ran in it.
    Unplaced,
    /// A write has left the variable's value unknown.
    PartialWrite,
    /// A run had not ended when the stream did.
    Unfinished,
    /// Packets are missing.
    Gap,
    /// The source ended before its time was up.
    CutShort,
}

impl Reason {
    /// The cause, as the end of a sentence.
    pub(super) fn phrase(self) -> &'static str {
        match self {
            Self::Timing => "as the clock shows it no more exactly",
            Self::Sampling => "for its sampling error",
            Self::Chance => "which is within sampling error",
            Self::PhaseLock => "as samples are taken in step with a handler",
            Self::Unplaced => "as it is not known what ran for some of the time",
            Self::PartialWrite => "as a write has left the value unknown",
            Self::Unfinished => "as the last run or period had not ended",
            Self::Gap => "as a gap could hide a breach",
            Self::CutShort => "as the run was cut short",
        }
    }
}

#[derive(Clone, Debug, Default)]
struct Known {
    /// Packets are missing, and each column says how that bears on it.
    is_partial: bool,
    /// The cycles by which any moment may be too early.
    drift: u64,
    stated: Vec<(Cow<'static, str>, Interval, Reason)>,
}

/// What keeps the figures of a row from being exact. Its [bounds](super::table::Tabular::bounds)
/// follow from this and from its columns.
///
/// Clones share their memory, as a table may have a million rows with the same doubts.
#[derive(Clone, Debug, Default)]
pub struct Doubts(Option<Arc<Known>>);

impl Doubts {
    /// None, or else that packets are missing.
    pub(crate) fn partial_if(is_partial: bool) -> Self {
        static PARTIAL: LazyLock<Arc<Known>> =
            LazyLock::new(|| Arc::new(Known { is_partial: true, ..Known::default() }));
        Self(is_partial.then(|| PARTIAL.clone()))
    }

    fn known(&mut self) -> &mut Known {
        Arc::make_mut(self.0.get_or_insert_default())
    }

    /// Adds that the truth of `key` may lie anywhere in `interval`.
    ///
    /// The intervals of one key are joined, not added up. So each must allow for the lesser causes.
    pub(crate) fn add(
        &mut self,
        key: impl Into<Cow<'static, str>>,
        interval: Interval,
        reason: Reason,
    ) {
        let key = key.into();
        let is_new = self.stated(&key).all(|(known, _)| known.join(interval) != known);
        if interval.low < interval.high && is_new {
            let stated = &mut self.known().stated;
            // A table may have very many rows, and most have few doubts.
            stated.reserve_exact(1);
            stated.push((key, interval, reason));
        }
    }

    /// Adds the bounds of the columns `self`, `total` and `share`, which most tables have.
    pub(crate) fn add_times(&mut self, [own, total]: [Length; 2], whole: Length, reason: Reason) {
        self.add("self", own.into(), reason);
        self.add("total", total.into(), reason);
        self.add("share", Interval::share(own, whole), reason);
    }

    /// Adds that `key` may be anything from `seen` up.
    pub(crate) fn open_up(&mut self, key: &'static str, seen: Option<u64>, reason: Reason) {
        seen.into_iter().for_each(|seen| self.add(key, Interval::at_least(seen as f64), reason));
    }

    /// Adds that every moment may be up to `cycles` later than it seems.
    pub(crate) fn add_drift(&mut self, cycles: u64) {
        if cycles > 0 {
            self.known().drift = cycles;
        }
    }

    pub(super) fn drift(&self) -> u64 {
        self.0.as_ref().map_or(0, |known| known.drift)
    }

    pub(super) fn is_partial(&self) -> bool {
        self.0.as_ref().is_some_and(|known| known.is_partial)
    }

    pub(super) fn stated(&self, key: &str) -> impl Iterator<Item = (Interval, Reason)> {
        let all = self.0.iter().flat_map(|known| &known.stated);
        all.filter(move |(other, ..)| other == key).map(|&(_, interval, doubt)| (interval, doubt))
    }
}

/// JSON keeps the bounds but not their causes.
impl<'de> Deserialize<'de> for Doubts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut doubts = Self::default();
        for (key, interval) in BTreeMap::<String, Interval>::deserialize(deserializer)? {
            doubts.known().stated.push((key.into(), interval, Reason::Gap));
        }
        Ok(doubts)
    }
}

/// A part of a report that only checks have a use for. JSON lacks it, so it makes no two reports
/// differ.
#[derive(Clone, Debug, Default)]
pub(crate) struct Unsaved<T>(pub(crate) T);

impl<T> PartialEq for Unsaved<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
