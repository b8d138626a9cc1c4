//! When a live stream ticks, pauses or has fallen silent. It is given the time, and never reads a
//! clock.

use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(40);
const PAUSE: Duration = Duration::from_millis(80);
const SECOND: Duration = Duration::from_secs(1);
pub(super) const SILENCE: Duration = Duration::from_secs(2);

/// What a wait on the queue ended with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Arrival {
    Bytes,
    /// A gap or a notice. Bytes may be queued behind it, so it proves no pause.
    News,
    /// The link is being waited for, so its silence needs no explaining.
    LinkLost,
    LinkFound,
    Nothing,
}

/// What the consumer is to be told now.
#[derive(Clone, Copy, Default)]
pub(super) struct Due {
    pub(super) pause: bool,
    pub(super) silence: bool,
    pub(super) tick: bool,
    pub(super) second: bool,
}

pub(super) struct Timer {
    is_link: bool,
    last_byte: Instant,
    /// `None` from a pause to the next byte.
    next_tick: Option<Instant>,
    next_second: Instant,
    /// False once a silence has been reported, or once a pipe has shown that it works.
    reports_silence: bool,
    is_connected: bool,
}

impl Timer {
    pub(super) fn new(now: Instant, is_link: bool) -> Self {
        Self {
            is_link,
            last_byte: now,
            next_tick: None,
            next_second: now + SECOND,
            reports_silence: true,
            is_connected: true,
        }
    }

    /// How long the queue may be waited on before something could be due.
    pub(super) fn longest_wait(&self, now: Instant) -> Duration {
        match self.next_tick {
            Some(tick) => tick.min(self.last_byte + PAUSE).saturating_duration_since(now),
            None => TICK,
        }
    }

    /// Takes in the end of a wait. Each thing that falls due is returned once.
    pub(super) fn advance(&mut self, now: Instant, arrival: Arrival) -> Due {
        let mut due = Due::default();
        if arrival == Arrival::Bytes {
            self.last_byte = now;
            self.next_tick = self.next_tick.or(Some(now + TICK));
            self.reports_silence &= self.is_link;
        }
        if matches!(arrival, Arrival::LinkLost | Arrival::LinkFound) {
            self.is_connected = arrival == Arrival::LinkFound;
        }
        if arrival == Arrival::LinkFound {
            self.last_byte = now;
        }
        let quiet = if arrival == Arrival::Nothing { now - self.last_byte } else { Duration::ZERO };
        if quiet >= PAUSE && self.next_tick.is_some() {
            due.pause = true;
            self.next_tick = None;
        }
        if quiet >= SILENCE && self.reports_silence && self.is_connected {
            due.silence = true;
            self.reports_silence = false;
        }
        if self.next_tick.is_some_and(|tick| now >= tick) {
            due.tick = true;
            self.next_tick = Some(now + TICK);
        }
        if now >= self.next_second {
            due.second = true;
            // Seconds count from the start, so they never drift. A stall skips those it missed.
            let missed = Duration::from_secs((now - self.next_second).as_secs());
            self.next_second += missed + SECOND;
        }
        due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The milliseconds, of the first 5,000, at which `wanted` is due.
    fn times(is_link: bool, arrival: fn(u64) -> Arrival, wanted: fn(Due) -> bool) -> Vec<u64> {
        let start = Instant::now();
        let mut timer = Timer::new(start, is_link);
        let mut times = Vec::new();
        for millis in 0..5000 {
            let due = timer.advance(start + Duration::from_millis(millis), arrival(millis));
            if wanted(due) {
                times.push(millis);
            }
        }
        times
    }

    fn two_bursts(millis: u64) -> Arrival {
        if matches!(millis, 10..=100 | 500) { Arrival::Bytes } else { Arrival::Nothing }
    }

    #[test]
    fn a_burst_ticks_until_its_one_pause() {
        assert_eq!(times(true, two_bursts, |due| due.tick), [50, 90, 130, 170, 540]);
        assert_eq!(times(true, two_bursts, |due| due.pause), [180, 580]);
    }

    #[test]
    fn news_proves_no_pause() {
        let arrival = |millis| match millis {
            0 => Arrival::Bytes,
            1..300 => Arrival::News,
            _ => Arrival::Nothing,
        };
        assert_eq!(times(true, arrival, |due| due.pause), [300]);
    }

    #[test]
    fn silence_is_reported_once_and_not_of_a_pipe_that_has_worked() {
        assert_eq!(times(true, two_bursts, |due| due.silence), [2500]);
        assert_eq!(times(false, two_bursts, |due| due.silence), []);
        assert_eq!(times(false, |_| Arrival::Nothing, |due| due.silence), [2000]);
    }

    #[test]
    fn the_silence_of_a_link_counts_from_its_return() {
        let arrival = |millis| match millis {
            100 => Arrival::LinkLost,
            2500 => Arrival::LinkFound,
            _ => Arrival::Nothing,
        };
        assert_eq!(times(true, arrival, |due| due.silence), [4500]);
    }

    #[test]
    fn seconds_pass_on_a_busy_stream_and_on_a_silent_one() {
        assert_eq!(times(true, |_| Arrival::Bytes, |due| due.second), [1000, 2000, 3000, 4000]);
        assert_eq!(times(true, |_| Arrival::Nothing, |due| due.second), [1000, 2000, 3000, 4000]);
    }

    #[test]
    fn seconds_neither_drift_nor_pile_up() {
        let start = Instant::now();
        let mut timer = Timer::new(start, true);
        let waits = [(1030, true), (2000, true), (9500, true), (9540, false), (10_000, true)];
        for (millis, is_second) in waits {
            let due = timer.advance(start + Duration::from_millis(millis), Arrival::Nothing);
            assert_eq!(due.second, is_second, "at {millis} ms");
        }
    }

    #[test]
    fn a_wait_ends_at_the_next_tick_or_pause() {
        let start = Instant::now();
        let at = |millis| start + Duration::from_millis(millis);
        let mut timer = Timer::new(start, true);
        assert_eq!(timer.longest_wait(at(0)).as_millis(), 40);
        timer.advance(at(0), Arrival::Bytes);
        assert_eq!(timer.longest_wait(at(15)).as_millis(), 25);
        timer.advance(at(70), Arrival::Nothing);
        assert_eq!(timer.longest_wait(at(70)).as_millis(), 10);
        assert_eq!(timer.longest_wait(at(90)), Duration::ZERO);
    }
}
