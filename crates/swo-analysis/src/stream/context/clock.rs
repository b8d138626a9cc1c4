//! Adds timestamps up, and knows how far each time can be from the truth.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};
use swo::Relation;

use crate::stream::event::Time;
use crate::stream::settings::Settings;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Clock {
    pub(super) timestamps: u64,
    pub(super) cycles: u64,
    unsure: u64,
    /// The most cycles that can have passed since the last synchronous timestamp.
    since_synchronous: u64,
    /// Whether the last timestamp was delayed. It matters only to the packets that it stamps.
    #[serde(skip)]
    is_delayed: bool,
    pub(super) cycles_per_tick: u64,
    bias: u64,
    /// What a timestamp may have lost, while the bias is not known.
    unsure_per_timestamp: u64,
    /// Only once the core has changed its clock.
    scale: Option<Scale>,
}

/// Turns the cycles of a later clock into those of the first, so that one rate gives all seconds.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Scale {
    first: u32,
    now: NonZeroU32,
    /// What the last division left over.
    rest: u32,
}

impl Scale {
    #[cold]
    fn apply(&mut self, cycles: u64) -> u64 {
        let product = cycles.saturating_mul(self.first.into()).saturating_add(self.rest.into());
        self.rest = (product % u64::from(self.now.get())) as u32;
        product / u64::from(self.now.get())
    }
}

impl Clock {
    pub(super) fn new(settings: &Settings) -> Self {
        let mut clock = Self::default();
        clock.set_pace(settings);
        clock
    }

    /// Applies to the timestamps from here on.
    pub(super) fn set_pace(&mut self, settings: &Settings) {
        self.cycles_per_tick = settings.prescaler.unwrap_or(1).max(1).into();
        self.bias = settings.timestamp_bias.unwrap_or(0).into();
        self.unsure_per_timestamp = settings.timestamp_bias.map_or(self.cycles_per_tick, |_| 0);
    }

    /// Applies to the timestamps so far as well.
    #[cfg(feature = "capture")]
    pub(super) fn recount(&mut self, settings: &Settings) {
        let plain = self.cycles.saturating_sub(self.timestamps.saturating_mul(self.bias));
        let ticks = plain / self.cycles_per_tick.max(1);
        self.set_pace(settings);
        let lost = self.timestamps.saturating_mul(self.bias);
        self.cycles = ticks.saturating_mul(self.cycles_per_tick).saturating_add(lost);
        self.unsure = self.timestamps.saturating_mul(self.unsure_per_timestamp);
    }

    /// The core's clock goes from `old` to `new` Hz.
    pub(super) fn change(&mut self, old: u32, new: u32) {
        let first = self.scale.map_or(old, |scale| scale.first);
        self.scale =
            Some(Scale { first, now: NonZeroU32::new(new).unwrap_or(NonZeroU32::MIN), rest: 0 });
    }

    pub(super) fn has_changed(&self) -> bool {
        self.scale.is_some()
    }

    /// The time of the last timestamp itself.
    pub(super) fn now(&self) -> Time {
        Time { unsure: self.unsure, ..Time::at(self.cycles) }
    }

    /// Adds a believed timestamp.
    #[inline(always)]
    pub(super) fn advance(&mut self, ticks: u32, relation: Relation) {
        let step = u64::from(ticks) * self.cycles_per_tick + self.bias;
        let step = self.scale.as_mut().map_or(step, |scale| scale.apply(step));
        self.timestamps += 1;
        self.cycles = self.cycles.saturating_add(step);
        self.unsure += self.unsure_per_timestamp;
        // Packets keep their order, so a delayed one happened after the last that was not.
        self.is_delayed = relation != Relation::Synchronous;
        let waited = self.since_synchronous.saturating_add(step + self.unsure_per_timestamp);
        self.since_synchronous = if self.is_delayed { waited } else { 0 };
    }

    /// The time of the packets that the last timestamp stamps.
    ///
    /// Ask where it is needed. A `Time` that is passed along is copied through memory just after it
    /// was written, which stalls the processor.
    #[inline(always)]
    pub(super) fn stamp(&self) -> Time {
        // A tick does not say in which of its cycles something happened.
        let early = self.since_synchronous.saturating_add(self.cycles_per_tick - 1);
        let early = early.min(u32::MAX.into()) as u32;
        Time { cycles: self.cycles, delayed: self.is_delayed, early, unsure: self.unsure }
    }
}
