//! Shows an analysis only the window of a stream.

use swo::Packet;

use super::analysis::{Analysis, Needs, News, Outside};
use super::context::{Context, SLICE};
use super::event::{Cause, Event, Gap, Switch, Time};
use super::past::{self, Past};
use super::settings::Window;
use super::span::Span;
#[cfg(feature = "capture")]
use crate::firmware::defmt::Beginning;

/// What began in a window is waited for through this many more bytes. So is the first timestamp.
pub(crate) const PATIENCE: u64 = 4 << 20;

/// Reading stops within so many bytes of a window's end, which keeps a part of a recording small.
const SHORT_STRIDE: usize = 512;
/// In a window of this many bytes, a slice too many hardly counts, and longer strides are faster.
const LONG_WINDOW: usize = 16 * SLICE;

/// A window that never opens.
const NEVER: Window = Window { from: u64::MAX, to: u64::MAX };

/// What an analysis is told of the time before its window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(not(feature = "capture"), expect(dead_code, reason = "only a job asks for less"))]
pub(crate) enum Recall {
    /// All of it.
    #[default]
    Everything,
    /// Only its [`Past`], so that reading can begin at a checkpoint.
    Past,
    /// There is no window. The past is kept all the same, to make checkpoints. The analysis gets
    /// only the PC samples that those need.
    ForCheckpoints,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
enum Phase {
    #[default]
    Before,
    Inside,
    After,
    /// See [`Recall::ForCheckpoints`].
    Throughout,
}

/// How far a stream has come through its window.
#[derive(Clone, Debug, Default)]
pub(crate) struct Progress {
    window: Window,
    recall: Recall,
    /// Only until the window opens, and not with [`Recall::Everything`].
    pub(super) past: Option<Box<Past>>,
    has_threads: bool,
    phase: Phase,
    /// The time at which the phase ends.
    next_edge: u64,
    overflows: u64,
    losses: u64,
    upset_gaps: u64,
    /// The last gap. Outside the window, a timestamp clears it.
    pub(super) last_gap: Option<Gap>,
    /// About how many bytes have been read in the window.
    bytes_inside: usize,
    /// How many bytes had been read when the window was first seen to be closed.
    closed_at: Option<u64>,
    /// What the timestamps may have lost up to each edge that has been crossed.
    unsure_at_edges: [Option<u64>; 2],
    pub(crate) is_done: bool,
    /// Reading has stopped, although something that began in the window had not ended.
    pub(crate) has_given_up: bool,
}

impl Progress {
    /// The context for a stream that begins as `start`, and its progress if it needs a gate.
    pub(crate) fn begin(start: &Span, recall: Recall) -> (Context, Option<Self>) {
        let (phase, window) = match (recall, start.settings.window) {
            (Recall::ForCheckpoints, _) => (Phase::Throughout, NEVER),
            (_, Some(window)) => (Phase::Before, window),
            (_, None) => return (Context::new(start), None),
        };
        let has_threads = start.settings.threads.is_some();
        let mut progress =
            Self { window, recall, has_threads, phase, next_edge: window.from, ..Self::default() };
        if recall == Recall::Everything || window.from == 0 {
            return (Context::new(start), Some(progress));
        }
        // One checkpoint must serve every analysis, so the past is always read with its threads.
        let mut settings = start.settings;
        settings.threads = start.threads_of_past();
        settings.window = Some(window);
        let mut context = Context::new(&Span { settings, ..start.clone() });
        if !has_threads {
            context.follow_until(window.from);
        }
        context.samples_wanted = (recall == Recall::ForCheckpoints).then_some(past::SAMPLES);
        progress.past = Some(Past::new(start).into());
        (context, Some(progress))
    }

    pub(super) fn is_before(&self) -> bool {
        self.phase == Phase::Before
    }

    /// The bytes between two reviews. Those come at fixed places, so that the same bytes are read
    /// however they came.
    pub(super) fn stride(&self) -> usize {
        if self.phase == Phase::Throughout || self.bytes_inside >= LONG_WINDOW {
            SLICE
        } else {
            SHORT_STRIDE
        }
    }

    #[cfg(feature = "capture")]
    pub(super) fn defmt_beginning(&self) -> Option<Beginning> {
        self.past.as_ref()?.defmt_beginning()
    }

    /// Goes on after a checkpoint, which was made at `time`.
    #[cfg(feature = "capture")]
    pub(super) fn resume(&mut self, time: Option<Time>, analysis: &mut impl Analysis) {
        self.unsure_at_edges[0] = time.map(|time| time.unsure);
        if let Some(past) = self.past.as_ref().filter(|_| self.phase == Phase::Throughout) {
            past.retell(true, analysis);
        }
    }

    /// The part of `whole` that is in the window.
    pub(crate) fn span(&self, whole: Span) -> Span {
        if self.recall == Recall::ForCheckpoints {
            return whole;
        }
        let cycles = self.window.overlap(0, whole.cycles);
        let [from, to] = self.unsure_at_edges.map(|edge| edge.unwrap_or(whole.unsure));
        let Self { overflows, losses, upset_gaps, .. } = *self;
        Span { cycles, unsure: to.saturating_sub(from), overflows, losses, upset_gaps, ..whole }
    }

    fn count(&mut self, gap: Gap) {
        self.overflows += u64::from(gap.overflow);
        self.losses += u64::from(!gap.overflow);
        self.upset_gaps += u64::from(matches!(gap.cause, Cause::Reset | Cause::SetupChanged));
    }

    /// Decides, after `bytes` of the stream, whether more could change any result.
    pub(crate) fn review(&mut self, bytes: u64, has_time: bool, analysis: &impl Analysis) {
        if self.phase == Phase::Inside {
            self.bytes_inside = self.bytes_inside.saturating_add(SHORT_STRIDE);
        } else if self.phase == Phase::After {
            let waited = bytes - *self.closed_at.get_or_insert(bytes);
            self.has_given_up = analysis.awaits_more() && waited >= PATIENCE;
            self.is_done = !analysis.awaits_more() || self.has_given_up;
        }
        self.is_done |= !has_time && bytes >= PATIENCE && self.is_before();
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
            self.cross_edges(now.cycles, now.unsure);
        }
    }

    fn switch(&mut self, switch: Switch) {
        if let Some(time) = switch.time {
            self.reach(time);
        }
        let Progress { phase, past, .. } = self.progress;
        past.iter_mut().for_each(|past| past.switch(switch));
        match phase {
            Phase::Inside | Phase::Throughout => self.analysis.news(News::Switch(switch)),
            _ if past.is_some() => {}
            _ => self.analysis.outside(Outside::Switch(switch)),
        }
    }

    #[inline(always)]
    fn clock_moved(&mut self, now: Time) {
        self.reach(now);
        let phase = self.progress.phase;
        if phase != Phase::Inside {
            self.progress.last_gap = None;
            if phase == Phase::Before {
                self.progress.unsure_at_edges[0] = Some(now.unsure);
            }
            if phase != Phase::Throughout {
                return;
            }
        }
        self.analysis.news(News::ClockMoved(now));
    }

    #[cold]
    fn cross_edges(&mut self, now: u64, unsure_now: u64) {
        // What a gap just before the edge has swallowed may have been in the window.
        if let Some(gap) = self.progress.last_gap.filter(|_| self.progress.phase == Phase::Before) {
            self.progress.count(gap);
        }
        let Progress { window, phase, next_edge, unsure_at_edges, past, .. } = self.progress;
        // The timestamp that crosses an edge may have lost its cycle on either side, so the window
        // gets that.
        let edge = |cycles, unsure| Time { unsure, ..Time::at(cycles) };
        if *phase == Phase::Before {
            *phase = Phase::Inside;
            *next_edge = window.to;
            if let Some(past) = past.take() {
                past.retell(self.progress.has_threads, self.analysis);
            }
            let unsure = *unsure_at_edges[0].get_or_insert(0);
            self.analysis.outside(Outside::WindowOpens(edge(window.from, unsure)));
        }
        if *phase == Phase::Inside && now >= window.to {
            *phase = Phase::After;
            *next_edge = u64::MAX;
            unsure_at_edges[1] = Some(unsure_now);
            self.analysis.outside(Outside::WindowCloses(edge(window.to, unsure_now)));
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
        self.progress.past.is_some() || self.analysis.wants(packet)
    }

    /// An event that has no time belongs where the clock stands.
    #[inline(always)]
    fn event(&mut self, event: Event) {
        if let Some(time) = event.time {
            self.reach(time);
        }
        let Progress { phase, past, .. } = self.progress;
        if let Some(past) = past {
            past.event(event);
        }
        match phase {
            _ if !self.analysis.wants(&event.packet) => {}
            Phase::Inside | Phase::Throughout => self.analysis.event(event),
            _ if past.is_some() => {}
            _ => self.analysis.outside(Outside::Event(event)),
        }
    }

    fn gap(&mut self, gap: Gap) {
        // One damaged place may show several signs.
        let is_new_place = self.progress.last_gap.replace(gap) != Some(gap);
        let Progress { phase, past, .. } = self.progress;
        past.iter_mut().for_each(|past| past.gap(gap));
        match phase {
            Phase::Inside | Phase::Throughout => self.analysis.gap(gap),
            _ if past.is_some() => return,
            _ => return self.analysis.outside(Outside::Gap(gap)),
        }
        if gap.overflow || is_new_place {
            self.progress.count(gap);
        }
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
