//! The clock and what is running. Only packets whose verdict is settled get here.

use swo::{Action, ExceptionNumber, Packet};

use super::clock::Clock;
use super::handlers::Handlers;
use super::queue::{Entry, Trust};
use super::scheduler::Scheduler;
use crate::stream::analysis::{Analysis, News};
use crate::stream::event::{Event, Gap, Time};

use crate::stream::span::Span;

#[derive(Clone, Debug)]
pub(super) struct State {
    pub(super) clock: Clock,
    stretch: u64,
    pub(super) handlers: Handlers,
    pub(super) scheduler: Scheduler,
}

impl State {
    pub(super) fn new(start: &Span) -> Self {
        let settings = start.settings;
        let scheduler = Scheduler::new(settings.threads, start.learned.clone());
        Self { clock: Clock::new(&settings), stretch: 0, handlers: Handlers::new(), scheduler }
    }

    #[inline(never)]
    pub(super) fn gap(&mut self, overflow: bool, analysis: &mut impl Analysis) {
        self.stretch += 1;
        self.handlers.gap();
        let Time { cycles, unsure, .. } = self.clock.now();
        analysis.gap(Gap { overflow, cycles, unsure, exception: self.handlers.running });
        if let Some(switch) = self.scheduler.forget() {
            analysis.news(News::Switch(switch));
        }
    }

    /// Lets `entry` happen at `time`, and passes it on if it is wanted. One that is in doubt has no
    /// time.
    #[inline(always)]
    pub(super) fn happen(
        &mut self,
        entry: &Entry,
        time: Option<Time>,
        analysis: &mut impl Analysis,
    ) {
        let suspect = entry.trust != Trust::Sound;

        // Each action has its own copy of what follows, in which most branches fold away.
        match entry.packet {
            Packet::Exception { .. } if suspect => self.handlers.forget(),
            Packet::Exception { number, action: Action::Enter } => {
                return self.transit(entry, number, Action::Enter, time, analysis);
            }
            Packet::Exception { number, action: Action::Exit } => {
                return self.transit(entry, number, Action::Exit, time, analysis);
            }
            Packet::Exception { number, action: Action::Return } => {
                return self.transit(entry, number, Action::Return, time, analysis);
            }
            packet if self.scheduler.wants(&packet) => {
                return self.follow_threads(entry, time, analysis);
            }
            _ => {}
        }
        if analysis.wants(&entry.packet) {
            analysis.event(Event { time, ..self.event(entry) });
        }
    }

    #[inline(never)]
    fn follow_threads(&mut self, entry: &Entry, time: Option<Time>, analysis: &mut impl Analysis) {
        let switch = match entry.trust {
            Trust::Sound => self.scheduler.take(entry.packet, time, self.stretch),
            _ => self.scheduler.forget(),
        };
        if let Some(switch) = switch {
            analysis.news(News::Switch(switch));
        }
    }

    #[cold]
    fn follow_pend_sv(
        &mut self,
        number: ExceptionNumber,
        action: Action,
        time: Option<Time>,
        analysis: &mut impl Analysis,
    ) {
        let switches = self.scheduler.exception(number, action, time);
        switches.into_iter().flatten().for_each(|switch| analysis.news(News::Switch(switch)));
    }

    #[inline(always)]
    fn transit(
        &mut self,
        entry: &Entry,
        number: ExceptionNumber,
        action: Action,
        time: Option<Time>,
        analysis: &mut impl Analysis,
    ) {
        let transition = Some(self.handlers.apply(number, action, time, &mut self.stretch));
        let packet = Packet::Exception { number, action };
        if analysis.wants(&packet) {
            analysis.event(Event { packet, time, transition, ..self.event(entry) });
        }
        if self.scheduler.next.is_some() {
            self.follow_pend_sv(number, action, time, analysis);
        }
    }

    /// `entry` in the present context, with no time.
    #[inline(always)]
    pub(super) fn event(&self, entry: &Entry) -> Event {
        Event {
            packet: entry.packet,
            time: None,
            suspect: entry.trust != Trust::Sound,
            junk: entry.trust == Trust::Junk,
            stretch: self.stretch,
            exception: self.handlers.running,
            thread: self.scheduler.running,
            transition: None,
        }
    }
}
