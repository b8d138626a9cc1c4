//! Going on from a context that has been stored.

use super::Context;
use super::queue::Entry;
use crate::stream::analysis::Analysis;
use crate::stream::event::{Cause, Event, Time};
use crate::stream::settings::Settings;

impl Context {
    /// Whether a stored context is one that there can have been.
    pub(crate) fn is_sound(&self) -> bool {
        self.happened <= self.looked_at && self.looked_at <= self.queue.entries.len()
    }

    /// The time of the last timestamp, if there has been one.
    pub(crate) fn time(&self) -> Option<Time> {
        self.now().map(|_| self.state.clock.now())
    }

    /// Works the time out again, with the prescaler and the bias of `settings`.
    pub(crate) fn recount(&mut self, settings: &Settings) {
        self.state.clock.recount(settings);
    }

    /// Takes the place of `stored` in the stream, and keeps its own settings.
    pub(crate) fn resume(&mut self, stored: &Self) {
        let fresh = std::mem::replace(self, stored.clone());
        self.samples_wanted = fresh.samples_wanted;
        self.restarts.ports = fresh.restarts.ports;
        self.state.follows_until = fresh.state.follows_until;
        self.state.settings = fresh.state.settings;
        self.state.scheduler.states.watch_as(&fresh.state.scheduler.states);
        self.state.scheduler.names = fresh.state.scheduler.names;
    }

    /// The same, where `stored` has not followed threads. The `writes` to their pointer make up for that.
    pub(crate) fn resume_with_threads(
        &mut self,
        stored: &Self,
        writes: &[Event],
        analysis: &mut impl Analysis,
    ) {
        let scheduler = self.state.scheduler.clone();
        self.resume(stored);
        self.state.scheduler = scheduler;
        for write in writes {
            if self.state.scheduler.wants(&write.packet) {
                self.state.follow_threads(&Entry::new(write.packet, 0), write.time, analysis);
            }
        }
    }

    /// The same, where `stored` was read with other settings. Only its clock and its knowledge of
    /// damage then hold, and `analysis` is told of a gap.
    pub(crate) fn resume_roughly(&mut self, stored: &Self, analysis: &mut impl Analysis) {
        let scheduler = self.state.scheduler.clone();
        self.resume(stored);
        self.state.scheduler = scheduler;
        self.state.gap(Cause::Damage, analysis);
    }
}
