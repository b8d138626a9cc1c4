//! Shows an analysis only the window of a stream.

use swo::Packet;

use super::analysis::{Analysis, Needs, News, Outside};
use super::event::{Cause, Event, Gap, Switch, Time};
use super::settings::Window;
use super::span::Span;

/// What began in a window is waited for through this many more bytes. So is the first timestamp.
pub(super) const PATIENCE: u64 = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
enum Phase {
    #[default]
    Before,
    Inside,
    After,
}

/// How far a stream has come through its window.
#[derive(Clone, Debug, Default)]
pub(crate) struct Progress {
    window: Window,
    phase: Phase,
    /// The time at which the phase ends.
    next_edge: u64,
    overflows: u64,
    losses: u64,
    upset_gaps: u64,
    last_gap: Option<Gap>,
    /// How many bytes had been read when the window was first seen to be closed.
    closed_at: Option<u64>,
    /// What the timestamps may have lost up to each edge that has been crossed.
    unsure_at_edges: [Option<u64>; 2],
    pub(crate) is_done: bool,
    /// Reading has stopped, although something that began in the window had not ended.
    pub(crate) has_given_up: bool,
}

impl Progress {
    pub(crate) fn new(window: Window) -> Self {
        Self { window, next_edge: window.from, ..Self::default() }
    }

    /// The part of `whole` that is in the window.
    pub(crate) fn span(&self, whole: Span) -> Span {
        let cycles = self.window.overlap(0, whole.cycles);
        let [from, to] = self.unsure_at_edges.map(|edge| edge.unwrap_or(whole.unsure));
        let Self { overflows, losses, upset_gaps, .. } = *self;
        Span { cycles, unsure: to - from, overflows, losses, upset_gaps, ..whole }
    }

    fn count(&mut self, gap: Gap) {
        self.overflows += u64::from(gap.overflow);
        self.losses += u64::from(!gap.overflow);
        self.upset_gaps += u64::from(matches!(gap.cause, Cause::Reset | Cause::SetupChanged));
    }

    /// Decides, after `bytes` of the stream, whether more could change any result.
    pub(crate) fn review(&mut self, bytes: u64, has_time: bool, analysis: &impl Analysis) {
        if self.phase == Phase::After {
            let waited = bytes - *self.closed_at.get_or_insert(bytes);
            self.has_given_up = analysis.awaits_more() && waited >= PATIENCE;
            self.is_done = !analysis.awaits_more() || self.has_given_up;
        }
        self.is_done |= !has_time && bytes >= PATIENCE;
    }
}

/// Stands between the context and an analysis.
pub(crate) struct Gate<'a, A> {
    pub(crate) progress: &'a mut Progress,
    pub(crate) analysis: &'a mut A,
}

impl<A: Analysis> Gate<'_, A> {
    #[inline(always)]
    fn reach(&mut self, now: Time) {
        if now.cycles >= self.progress.next_edge {
            self.cross_edges(now);
        }
    }

    fn switch(&mut self, switch: Switch) {
        if let Some(time) = switch.time {
            self.reach(time);
        }
        match self.progress.phase {
            Phase::Inside => self.analysis.news(News::Switch(switch)),
            _ => self.analysis.outside(Outside::Switch(switch)),
        }
    }

    #[inline(always)]
    fn clock_moved(&mut self, now: Time) {
        self.reach(now);
        if self.progress.phase == Phase::Inside {
            self.analysis.news(News::ClockMoved(now));
        } else {
            self.progress.last_gap = None;
        }
        if self.progress.phase == Phase::Before {
            self.progress.unsure_at_edges[0] = Some(now.unsure);
        }
    }

    #[cold]
    fn cross_edges(&mut self, now: Time) {
        // What a gap just before the edge has swallowed may have been in the window.
        if let Some(gap) = self.progress.last_gap.filter(|_| self.progress.phase == Phase::Before) {
            self.progress.count(gap);
        }
        let Progress { window, phase, next_edge, unsure_at_edges, .. } = self.progress;
        // The timestamp that crosses an edge may have lost its cycle on either side, so the window
        // gets that.
        let edge = |cycles, unsure| Time { unsure, ..Time::at(cycles) };
        if *phase == Phase::Before {
            *phase = Phase::Inside;
            *next_edge = window.to;
            let unsure = *unsure_at_edges[0].get_or_insert(0);
            self.analysis.outside(Outside::WindowOpens(edge(window.from, unsure)));
        }
        if *phase == Phase::Inside && now.cycles >= window.to {
            *phase = Phase::After;
            *next_edge = u64::MAX;
            unsure_at_edges[1] = Some(now.unsure);
            self.analysis.outside(Outside::WindowCloses(edge(window.to, now.unsure)));
        }
    }
}

impl<A: Analysis> Analysis for Gate<'_, A> {
    #[inline(always)]
    fn needs(&self) -> Needs {
        Needs::TIME
    }

    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        self.analysis.wants(packet)
    }

    /// An event that has no time belongs where the clock stands.
    #[inline(always)]
    fn event(&mut self, event: Event) {
        if let Some(time) = event.time {
            self.reach(time);
        }
        match self.progress.phase {
            Phase::Inside => self.analysis.event(event),
            _ => self.analysis.outside(Outside::Event(event)),
        }
    }

    fn gap(&mut self, gap: Gap) {
        // One damaged place may show several signs.
        let is_new_place = self.progress.last_gap.replace(gap) != Some(gap);
        if self.progress.phase != Phase::Inside {
            return self.analysis.outside(Outside::Gap(gap));
        }
        if gap.overflow || is_new_place {
            self.progress.count(gap);
        }
        self.analysis.gap(gap);
    }

    #[inline(always)]
    fn news(&mut self, news: News<'_>) {
        match news {
            News::Switch(switch) => self.switch(switch),
            News::ClockMoved(now) => self.clock_moved(now),
            _ => self.analysis.news(news),
        }
    }
}
