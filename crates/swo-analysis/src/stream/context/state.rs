//! The clock and what is running. Only packets whose verdict is settled get here.

use serde::{Deserialize, Serialize};
use swo::{Action, ExceptionNumber, Packet};

use super::clock::Clock;
use super::handlers::Handlers;
use super::pointer_watch::Lack;
use super::queue::{Entry, Omen, Trust};
use super::scheduler::Scheduler;
use crate::firmware::Learned;
use crate::stream::analysis::{Analysis, News};
use crate::stream::event::{Cause, Event, Gap, Time};
use crate::stream::settings::Settings;
use crate::stream::span::Span;
use crate::stream::thread::PEND_SV;
use crate::stream::upset::{Sign, Upset, Upsets};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct State {
    pub(super) clock: Clock,
    stretch: u64,
    pub(super) handlers: Handlers,
    /// What the clock showed at the last exception packet.
    last_transit: u64,
    pub(super) scheduler: Scheduler,
    /// From this time on, threads are no longer followed.
    #[serde(skip)]
    pub(super) follows_until: u64,
    #[serde(skip)]
    pub(super) settings: Settings,
    pub(super) upsets: Upsets,
    /// The gaps that upsets have made, and those where a thread pointer's value is missing.
    pub(super) upset_gaps: u64,
    pub(super) lost_switches: u64,
}

impl State {
    pub(super) fn new(start: &Span) -> Self {
        let settings = start.settings;
        let has_exceptions = !start.sightings.exceptions.is_empty();
        Self {
            clock: Clock::new(&settings),
            stretch: 0,
            handlers: Handlers::new(),
            last_transit: 0,
            scheduler: Scheduler::new(
                settings.threads,
                start.learned.clone(),
                has_exceptions,
                start.states.clone(),
            ),
            follows_until: u64::MAX,
            settings,
            upsets: Upsets::default(),
            upset_gaps: 0,
            lost_switches: 0,
        }
    }

    #[cold]
    pub(super) fn stop_following(&mut self) {
        self.scheduler = Scheduler::new(None, Learned::default(), false, Default::default());
        self.follows_until = u64::MAX;
    }

    pub(super) fn gap(&mut self, cause: Cause, analysis: &mut impl Analysis) {
        self.gap_or_junk(cause, false, analysis);
    }

    /// The same, unless it `is_at_start` of the capture, where junk is no loss.
    #[inline(never)]
    pub(super) fn gap_or_junk(
        &mut self,
        cause: Cause,
        is_at_start: bool,
        analysis: &mut impl Analysis,
    ) {
        self.stretch += 1;
        self.handlers.gap();
        self.upset_gaps += u64::from(matches!(cause, Cause::Reset | Cause::SetupChanged));
        let Time { cycles, unsure, .. } = self.clock.now();
        let overflow = cause == Cause::Overflow;
        let exception = self.handlers.running;
        analysis.gap(Gap { overflow, cause, cycles, unsure, exception, is_at_start });
        let switch =
            if overflow { self.scheduler.overflow(cycles) } else { self.scheduler.forget() };
        if let Some(switch) = switch {
            analysis.news(News::Switch(switch));
        }
    }

    /// Makes the gap that a sound `omen` stands for.
    #[cold]
    pub(super) fn heed(&mut self, omen: Omen, analysis: &mut impl Analysis) {
        match omen {
            Omen::HandlersVanish => {
                // They may have been seen to be gone already.
                if let Some(handler) = self.handlers.innermost() {
                    self.upset(Sign::HandlerVanished(handler), analysis);
                }
            }
            Omen::CounterRestarts => self.upset(Sign::CounterRestarted, analysis),
            Omen::TimestampsResume => self.upset(Sign::TimestampsPaused, analysis),
        }
    }

    #[cold]
    pub(super) fn upset(&mut self, sign: Sign, analysis: &mut impl Analysis) {
        let now = self.clock.cycles;
        let (from, to, cause) = match sign {
            Sign::HandlerVanished(_) => (self.last_transit, now, Cause::Reset),
            Sign::TimestampsPaused => (now, u64::MAX, Cause::SetupChanged),
            Sign::ClockChanged(old, new) => {
                self.clock.change(old, new);
                // It is not known since when the clock has been another.
                (0, u64::MAX, Cause::SetupChanged)
            }
            _ => (now, now, Cause::Reset),
        };
        self.upsets.add(Upset { sign, from, to }, &self.settings);
        self.gap(cause, analysis);
    }

    #[cold]
    fn miss(&mut self, lack: Lack, analysis: &mut impl Analysis) {
        self.lost_switches += u64::from(lack == Lack::Value);
        self.gap(if lack == Lack::Value { Cause::Damage } else { Cause::SetupChanged }, analysis);
    }

    #[inline(always)]
    fn time_if(&self, is_timed: bool) -> Option<Time> {
        if is_timed { Some(self.clock.stamp()) } else { None }
    }

    /// Lets `entry` happen, at the last timestamp if it `is_timed`, and passes it on if it is wanted.
    #[inline(always)]
    pub(super) fn happen(&mut self, entry: &Entry, is_timed: bool, analysis: &mut impl Analysis) {
        let is_sound = entry.trust == Trust::Sound;
        // Each common packet has its own copy of what follows, in which most branches fold away.
        match entry.packet {
            Packet::Exception { number, action: Action::Enter } if is_sound => {
                self.transit(entry, number, Action::Enter, is_timed, analysis);
            }
            Packet::Exception { number, action: Action::Exit } if is_sound => {
                self.transit(entry, number, Action::Exit, is_timed, analysis);
            }
            Packet::Exception { number, action: Action::Return } if is_sound => {
                self.transit(entry, number, Action::Return, is_timed, analysis);
            }
            _ => self.happen_apart(entry, is_timed, analysis),
        }
    }

    /// With the rarer packets out of line, the common ones need no jump table, which predicts badly.
    #[inline(never)]
    fn happen_apart(&mut self, entry: &Entry, is_timed: bool, analysis: &mut impl Analysis) {
        if self.scheduler.wants(&entry.packet) {
            return self.follow_threads(entry, self.time_if(is_timed), analysis);
        }
        if matches!(entry.packet, Packet::Exception { .. }) && entry.trust != Trust::Sound {
            self.handlers.forget();
        }
        if analysis.wants(&entry.packet) {
            analysis.event(Event { time: self.time_if(is_timed), ..self.event(entry) });
        }
    }

    #[inline(never)]
    pub(super) fn follow_threads(
        &mut self,
        entry: &Entry,
        time: Option<Time>,
        analysis: &mut impl Analysis,
    ) {
        let is_pointer = entry.trust == Trust::Sound && self.scheduler.is_of_pointer(entry.packet);
        if is_pointer && matches!(entry.packet, Packet::DataValue { .. }) {
            self.scheduler.written_at = Some(self.clock.cycles);
        }
        if let Some(watch) = self.scheduler.watch.as_mut().filter(|_| is_pointer) {
            if let Some(stop) = watch.end_stop(self.clock.cycles) {
                self.upsets.add(stop, &self.settings);
            }
            if let Some(lack) = watch.packet(entry.packet) {
                self.miss(lack, analysis);
            }
        }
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
        is_timed: bool,
        analysis: &mut impl Analysis,
    ) {
        if action == Action::Enter && self.handlers.is_entered_again(number) {
            self.heed(Omen::HandlersVanish, analysis);
        }
        self.last_transit = self.clock.cycles;
        let clock = is_timed.then_some(&self.clock);
        let transition = Some(self.handlers.apply(number, action, clock, &mut self.stretch));
        let packet = Packet::Exception { number, action };
        if analysis.wants(&packet) {
            let time = self.time_if(is_timed);
            analysis.event(Event { packet, time, transition, ..self.event(entry) });
        }
        if self.scheduler.next.is_some() {
            self.follow_pend_sv(number, action, self.time_if(is_timed), analysis);
        }
        // Which handler comes next is hard to predict, so the number is tested last.
        if let Some(watch) = &mut self.scheduler.watch
            && number == PEND_SV
        {
            if action == Action::Enter {
                self.scheduler.written_at = None;
            }
            if let Some(lack) = watch.pend_sv(action, self.clock.cycles) {
                self.miss(lack, analysis);
            }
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
