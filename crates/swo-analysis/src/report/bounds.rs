//! Between which values the truth lies, for each figure of a row that is not exact.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Number;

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

    pub(crate) fn join(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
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
    /// A run had not ended when the stream did.
    Unfinished,
    /// Packets are missing.
    Gap,
}

#[derive(Clone, Debug, Default)]
struct Known {
    /// Packets are missing, and each column says how that bears on it.
    is_partial: bool,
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
            LazyLock::new(|| Arc::new(Known { is_partial: true, stated: Vec::new() }));
        Self(is_partial.then(|| PARTIAL.clone()))
    }

    /// Adds that the truth of `key` may lie anywhere in `interval`.
    pub(crate) fn add(
        &mut self,
        key: impl Into<Cow<'static, str>>,
        interval: Interval,
        doubt: Reason,
    ) {
        Arc::make_mut(self.0.get_or_insert_default()).stated.push((key.into(), interval, doubt));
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
            doubts.add(key, interval, Reason::Gap);
        }
        Ok(doubts)
    }
}
