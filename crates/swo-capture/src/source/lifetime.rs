//! When a live run ends. It is given the time, and never reads a clock.

use std::time::{Duration, Instant};

/// How long the consumer gets after the deadline to catch up.
const CATCH_UP: Duration = Duration::from_secs(1);

pub(super) struct Lifetime {
    opened: Instant,
    deadline: Option<Instant>,
    stopped: Option<Instant>,
}

impl Lifetime {
    pub(super) fn new(now: Instant, duration: Option<Duration>) -> Self {
        let deadline = duration.and_then(|duration| now.checked_add(duration));
        Self { opened: now, deadline, stopped: None }
    }

    /// Whether the run has lasted as long as it may.
    pub(super) fn is_over(&self, now: Instant) -> bool {
        self.deadline.is_some_and(|deadline| now >= deadline)
    }

    /// Whether a run that has ended by `now` did so before its deadline.
    pub(super) fn is_cut_short(&self, now: Instant) -> bool {
        self.deadline.is_some_and(|deadline| self.stopped.unwrap_or(now) < deadline)
    }

    /// Whether the consumer has had its time to catch up, too.
    pub(super) fn is_overdue(&self, now: Instant) -> bool {
        self.deadline.is_some_and(|deadline| now.saturating_duration_since(deadline) >= CATCH_UP)
    }

    /// Only the first call counts.
    pub(super) fn stop(&mut self, now: Instant) {
        self.stopped = self.stopped.or(Some(now));
    }

    /// Whether the run was stopped so long ago that nothing more is waited for.
    pub(super) fn is_past_grace(&self, now: Instant, grace: Duration) -> bool {
        self.stopped.is_some_and(|stopped| now >= stopped + grace)
    }

    /// How long the run has lasted, up to its stop.
    pub(super) fn elapsed(&self, now: Instant) -> Duration {
        self.stopped.unwrap_or(now) - self.opened
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_is_over_at_its_deadline_and_its_time_ends_at_the_first_stop() {
        let start = Instant::now();
        let at = |millis| start + Duration::from_millis(millis);
        let mut lifetime = Lifetime::new(start, Some(Duration::from_secs(1)));
        assert_eq!([999, 1000].map(|millis| lifetime.is_over(at(millis))), [false, true]);
        assert_eq!(lifetime.elapsed(at(700)), Duration::from_millis(700));
        assert_eq!([1999, 2000].map(|millis| lifetime.is_overdue(at(millis))), [false, true]);
        let grace = Duration::from_millis(250);
        assert!(!lifetime.is_past_grace(at(5000), grace));

        lifetime.stop(at(1000));
        lifetime.stop(at(1100));
        assert_eq!(
            [1249, 1250].map(|millis| lifetime.is_past_grace(at(millis), grace)),
            [false, true]
        );
        assert_eq!(lifetime.elapsed(at(5000)), Duration::from_secs(1));
    }

    #[test]
    fn a_duration_beyond_the_clock_never_ends() {
        let start = Instant::now();
        let lifetime = Lifetime::new(start, Some(Duration::MAX));
        assert!(!lifetime.is_over(start + Duration::from_secs(1 << 30)));
    }
}
