//! Waits for the first moment at which a condition holds.
//!
//! ```
//! use swo_analysis::triggers::Triggers;
//! use swo_analysis::{Engine, Labels, Settings};
//!
//! let triggers = Triggers::new(&["SysTick.total > 10".parse()?], &Labels::default(), None)?;
//! let mut engine = Engine::new(triggers, Settings::default());
//! engine.feed(&[0x0e, 0x0f, 0x10, 0x10]); // SysTick is entered, at tick 1.
//! engine.feed(&[0x0e, 0x0f, 0x20, 0xc0, 0x13]); // It is left 19 ticks later.
//! engine.finish();
//! assert_eq!(engine.analysis.firing().unwrap().time, Some(20));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod condition;
mod judge;
mod limit;
mod prospects;
mod timers;

pub use self::condition::{Condition, Field};
pub use self::limit::Error;
use self::limit::Limit;
use self::prospects::Seen;
use self::timers::{Happening, Timers};
use crate::analyses::data::Data;
use crate::analyses::text::{Console, Until};
use crate::firmware::Labels;
use crate::stream::{Time, Window};

/// The moment at which a condition has held.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Firing {
    /// The condition, as it was written.
    pub condition: String,
    /// What happened.
    pub reason: String,
    /// When, in cycles, if the stream has timestamps.
    pub time: Option<u64>,
    /// When the run or the wait began that has met the condition.
    pub since: Option<u64>,
    /// That run or wait has not ended, so it will be longer yet.
    pub is_open: bool,
}

/// Watches a stream for several conditions. A length fires only if it is proven within its bounds.
#[derive(Debug)]
pub struct Triggers<'a> {
    conditions: Vec<Condition>,
    labels: Labels<'a>,
    clock: Option<u64>,
    /// Only moments in it count.
    armed: Option<Window>,
    timers: Timers,
    /// Each only if a condition needs it.
    console: Option<(Console, Vec<(String, Until)>)>,
    data: Option<Data>,
    seen: Seen,
    now: Option<Time>,
    firing: Option<Firing>,
    /// What has fired before its end.
    open: Option<Happening>,
    doubtful: u64,
}

impl<'a> Triggers<'a> {
    /// Waits for any of `conditions`, whose names are those of `labels`.
    ///
    /// # Errors
    /// If one of them can never be met.
    pub fn new(
        conditions: &[Condition],
        labels: &Labels<'a>,
        clock: Option<u64>,
    ) -> Result<Self, Error> {
        let (mut limits, mut texts) = (Vec::new(), Vec::new());
        for condition in conditions {
            match condition {
                Condition::Figure(check, field) => {
                    limits.push(Limit::new(check, *field, labels, clock)?)
                }
                Condition::Text(wanted) => texts.push((wanted.clone(), Until::new(wanted))),
                _ => {}
            }
        }
        Ok(Self {
            conditions: conditions.into(),
            labels: labels.clone(),
            clock,
            armed: None,
            console: (!texts.is_empty()).then(|| (Console::with_labels(labels), texts)),
            data: limits.iter().any(|limit| limit.field == Field::Value).then(Data::new),
            timers: Timers::new(limits),
            seen: Seen::default(),
            now: None,
            firing: None,
            open: None,
            doubtful: 0,
        })
    }

    /// The first moment, once there has been one.
    pub fn firing(&self) -> Option<&Firing> {
        self.firing.as_ref()
    }

    /// How many lengths have seemed to meet a condition, but had bounds that did not prove it.
    pub fn doubtful(&self) -> u64 {
        self.doubtful
    }

    /// The longest that a run or a wait can be without having fired, in cycles.
    #[cfg(feature = "capture")]
    pub(crate) fn longest_limit(&self) -> u64 {
        let times = self.timers.limits.iter().filter(|limit| limit.field != Field::Value);
        times.map(|limit| limit.value as u64).max().unwrap_or(0)
    }
}
