//! The core's clock, from readings of its cycle counter. It is given the time, and reads no clock.

use std::time::{Duration, Instant};

use crate::setup::rates::is_too_far;
use crate::setup::{Chip, Clock, NoClock, Origin};

/// The counter must run steadily for this long. A shorter stretch may be a part of the boot.
const SHORTEST_RUN: Duration = Duration::from_millis(250);
/// How far this computer's clock and a crystal may be apart, and still agree.
const DRIFT: f64 = 0.001;
/// A core that is awake at so many looks hardly ever sleeps.
const TELLING_LOOKS: u32 = 64;

/// The value of a register, which was read at some time from `before` to `after`.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub(super) before: Instant,
    pub(super) after: Instant,
    pub(super) value: u32,
}

/// The bounds of a number of cycles a second.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rate {
    pub(super) low: f64,
    pub(super) high: f64,
}

impl Rate {
    fn between(first: Reading, last: Reading, cycles: u64) -> Self {
        let over = |end: Instant, start| {
            cycles as f64
                / end.saturating_duration_since(start).as_secs_f64().max(f64::MIN_POSITIVE)
        };
        Self { low: over(last.after, first.before), high: over(last.before, first.after) }
    }

    fn meets(self, other: Self) -> bool {
        self.low * (1.0 - DRIFT) <= other.high && other.low * (1.0 - DRIFT) <= self.high
    }

    fn holds(self, hertz: u32) -> bool {
        self.meets(Self { low: hertz.into(), high: hertz.into() })
    }

    /// How far apart its bounds are, as a share.
    pub(super) fn width(self) -> f64 {
        self.high / self.low - 1.0
    }

    /// The roundest number that it may be.
    pub(super) fn roundest(self) -> u32 {
        let middle = f64::midpoint(self.low, self.high);
        let rounded = [1e6, 1e5, 1e4, 1e3, 1.0].map(|step| ((middle / step).round() * step) as u32);
        rounded.into_iter().find(|&hertz| self.holds(hertz)).unwrap_or(middle as u32)
    }
}

/// Readings between which the counter has kept one rate.
struct Run {
    first: Reading,
    last: Reading,
    cycles: u64,
}

#[derive(Default)]
pub(super) struct Gauge {
    run: Option<Run>,
    /// How often the core has been looked at during the run.
    looks: u32,
    /// Once a core has slept, a rate is only a lower bound of its clock.
    pub(super) has_slept: bool,
}

impl Gauge {
    pub(super) fn look(&mut self, is_asleep: bool) {
        self.looks = self.looks.saturating_add(1);
        self.has_slept |= is_asleep;
    }

    /// Whether a core that sleeps now and then would have been seen asleep.
    pub(super) fn has_looked_enough(&self) -> bool {
        self.has_slept || self.looks >= TELLING_LOOKS
    }

    pub(super) fn restart(&mut self) {
        self.run = None;
        self.looks = 0;
    }

    /// Readings must come more often than the counter wraps, which takes some seconds.
    pub(super) fn add(&mut self, reading: Reading) {
        if let Some(run) = &mut self.run {
            let cycles = u64::from(reading.value.wrapping_sub(run.last.value));
            let so_far = Rate::between(run.first, run.last, run.cycles);
            if cycles > 0
                && (run.cycles == 0 || so_far.meets(Rate::between(run.last, reading, cycles)))
            {
                run.cycles += cycles;
                run.last = reading;
                return;
            }
            self.looks = 0;
        }
        self.run = Some(Run { first: reading, last: reading, cycles: 0 });
    }

    /// The rate, if the counter has kept it for long enough.
    pub(super) fn rate(&self) -> Option<Rate> {
        let Run { first, last, cycles } = self.run.as_ref()?;
        let length = last.before.saturating_duration_since(first.after);
        (length >= SHORTEST_RUN).then(|| Rate::between(*first, *last, *cycles))
    }

    /// The clock of a `chip` whose counter has this `rate`, and whose firmware says `stated`.
    pub(super) fn settle(
        &self,
        rate: Option<Rate>,
        stated: Option<u32>,
        chip: Option<Chip>,
    ) -> Result<Clock, NoClock> {
        if let Some(hertz) = chip.and_then(Chip::fixed_clock) {
            return Ok(Clock { hertz, origin: Origin::Fixed });
        }
        let cause = if self.has_slept { NoClock::Sleeps } else { NoClock::Unsteady };
        let measured = |hertz| Ok(Clock { hertz, origin: Origin::Measured(stated) });
        let as_stated = |hertz| Ok(Clock { hertz, origin: Origin::Stated(cause) });
        let Some(rate) = rate else { return stated.map_or(Err(cause), as_stated) };
        let counted = rate.roundest();
        match stated {
            Some(hertz) if rate.holds(hertz) => measured(hertz),
            _ if !self.has_slept => measured(counted),
            // Sleep can only make the counter slower, so it does not speak against the firmware.
            Some(hertz) if hertz > counted || !is_too_far(hertz.into(), counted.into()) => {
                as_stated(hertz)
            }
            _ if chip.and_then(Chip::stay_awake).is_some() => measured(counted),
            _ => Err(cause),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A reading every 50 ms that takes a millisecond, of a counter that `count` gives for each
    /// millisecond.
    fn gauge(milliseconds: u64, count: impl Fn(u64) -> u64) -> Gauge {
        let start = Instant::now();
        let mut gauge = Gauge::default();
        for at in (0..=milliseconds).step_by(50) {
            let before = start + Duration::from_millis(at);
            let after = before + Duration::from_millis(1);
            gauge.add(Reading { before, after, value: count(at) as u32 });
        }
        gauge
    }

    #[test]
    fn a_counter_gives_its_rate_across_a_wrap_and_after_a_boot() {
        let measured = |gauge: Gauge| gauge.rate().map(Rate::roundest);
        assert_eq!(measured(gauge(500, |at| 0xffff_0000 + 168_000 * at)), Some(168_000_000));
        assert_eq!(measured(gauge(2000, |at| 73_728 * at)), Some(73_700_000));
        let booting = |at: u64| 16_000 * at.min(120) + 170_000 * at.saturating_sub(120);
        assert_eq!(measured(gauge(300, booting)), None);
        assert_eq!(measured(gauge(600, booting)), Some(170_000_000));
    }

    #[test]
    fn a_counter_that_stands_or_is_cleared_gives_no_rate() {
        assert!(gauge(1000, |_| 7).rate().is_none());
        assert!(gauge(1000, |at| 72_000 * (at % 170)).rate().is_none());
    }

    #[test]
    fn the_count_of_a_sleeping_core_is_only_a_lower_bound() {
        let mut gauge = gauge(500, |at| 20_000 * at);
        let settle = |gauge: &Gauge, stated, chip: &str| {
            gauge.settle(gauge.rate(), stated, chip.parse().ok()).map(|clock| clock.hertz)
        };
        assert_eq!(settle(&gauge, Some(80_000_000), ""), Ok(20_000_000));
        gauge.look(true);
        assert_eq!(settle(&gauge, Some(80_000_000), ""), Ok(80_000_000));
        assert_eq!(settle(&gauge, Some(4_000_000), ""), Err(NoClock::Sleeps));
        assert_eq!(settle(&gauge, None, "stm32l4"), Ok(20_000_000));
        assert_eq!(settle(&gauge, None, "nrf52840"), Ok(64_000_000));
    }
}
