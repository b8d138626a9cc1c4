//! The analyses that a [`Pipeline`](super::Pipeline) takes without a [`Timed`] around them.

use std::ops::Range;

use swo::Item;

use super::pipeline::Consumer;
use super::timed::{Timed, Timing};
use crate::context::integrity::Integrity;
use crate::counters::{self, Wraps};
use crate::health::{self, Doctor, Link};
use crate::labels::Labels;
use crate::profile::{self, By, Profiler, Stack};
use crate::settings::Settings;
use crate::symbols::Symbols;
use crate::text::Console;

macro_rules! consumer {
    ($wrapper:ident) => {
        impl Consumer for $wrapper {
            #[inline(always)]
            fn item(&mut self, item: Item) {
                self.0.item(item);
            }

            fn chunk_done(&mut self, chunk: &[u8]) {
                self.0.chunk_done(chunk);
            }

            fn gap(&mut self) {
                self.0.gap();
            }

            fn finish(&mut self) {
                self.0.finish();
            }
        }
    };
}

consumer!(Counters);
consumer!(Health);
consumer!(Profile);

impl Consumer for Console {
    #[inline(always)]
    fn item(&mut self, item: Item) {
        self.write_untimed(item.packet);
    }
}

/// [`Wraps`] as a [`Consumer`].
#[derive(Clone, Debug)]
pub struct Counters(Timed<Wraps>);

impl Counters {
    /// Nothing counted yet.
    pub fn new(settings: Settings) -> Self {
        Self(Timed::new(Wraps::new(), settings))
    }

    /// The DWT's counters. `interval` is the sampling timer's period in cycles, if known.
    pub fn rows(&self, interval: Option<u32>) -> Vec<counters::Row> {
        let mut span = self.0.span();
        span.settings.interval = interval;
        self.0.up_to_date().report(&span).rows().into()
    }

    /// Overflows of PMU counters 0 to 7.
    pub fn pmu(&self) -> [u64; 8] {
        self.0.up_to_date().report(&self.0.span()).pmu
    }

    /// The stream's timestamps, which give the whole that the counters are shares of.
    pub fn timing(&self) -> Timing {
        self.0.timing()
    }
}

/// A [`Doctor`] as a [`Consumer`].
#[derive(Clone, Debug)]
pub struct Health(Timed<Doctor>);

impl Health {
    /// Nothing seen yet.
    pub fn new(settings: Settings) -> Self {
        Self(Timed::new(Doctor::new(), settings))
    }

    /// The stream's local timestamps.
    pub fn timing(&self) -> Timing {
        self.0.timing()
    }

    /// The report so far. `integrity` is that of the [`Pipeline`](crate::Pipeline) that fed this.
    pub fn report(
        &self,
        integrity: &Integrity,
        link: &Link,
        symbols: Option<&Symbols>,
    ) -> health::Report {
        self.0.up_to_date().report(&self.0.span(), integrity, link, &Labels::of(symbols))
    }
}

/// A [`Profiler`] as a [`Consumer`].
#[derive(Clone, Debug)]
pub struct Profile(Timed<Profiler>);

impl Profile {
    /// No sample seen yet.
    pub fn new(settings: Settings) -> Self {
        Self(Timed::new(Profiler::new(), settings))
    }

    /// Reports only the addresses in `range`; other samples count as outside.
    #[must_use]
    pub fn within(mut self, range: Range<u64>) -> Self {
        self.0.analysis = self.0.analysis.within(range);
        self
    }

    /// All samples so far.
    pub fn samples(&self) -> u64 {
        self.0.up_to_date().samples()
    }

    /// Samples a second, if the interval can be measured and the clock is known.
    pub fn measured_rate(&self) -> Option<f64> {
        self.0.up_to_date().rate(&self.0.span())
    }

    /// The flat profile so far.
    pub fn report(&self, by: By, symbols: Option<&Symbols>) -> profile::Report {
        self.0.up_to_date().report(&self.0.span(), &Labels::of(symbols), by)
    }

    /// See [`Profiler::stacks`].
    pub fn stacks<'a>(&'a self, symbols: Option<&'a Symbols>) -> impl Iterator<Item = Stack> + 'a {
        self.0.up_to_date().stacks(&Labels::of(symbols))
    }

    /// See [`Profiler::to_gmon`].
    pub fn to_gmon(&self, symbols: Option<&Symbols>, rate: Option<f64>) -> gmon::Profile {
        let mut profile = self.0.up_to_date().to_gmon(&self.0.span(), symbols);
        profile.rate = rate;
        profile
    }
}
