//! Everything on one time axis, as a Perfetto trace that is written as a stream.
//!
//! Exceptions, tags and calls are nested slices, each thread has a track, watched values are
//! counters, and console lines, PC samples and gaps are instants.
//!
//! Every slice is ended: at a gap, at the last time known.

mod edges;
mod proto;
mod threads;
mod writer;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use swo::{ExceptionNumber, Packet, Sample, Size};

use self::threads::{Pen, ThreadTracks};
use self::writer::{Mark, Track, Writer};
use crate::analysis::Analysis;
use crate::data::Data;
use crate::event::{Event, Gap, Transition};
pub use crate::labels::Labels;
use crate::nesting::{Change, Nesting};
use crate::span::Span;
use crate::text::{Console, Fragment, Lines};
use crate::threads::Switch;
use crate::window::Outside;

/// What was drawn, and what was not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// Track events written.
    pub events: u64,
    /// Events left out for having no time.
    pub untimed: u64,
    /// Packets whose timestamp was delayed.
    pub delayed: u64,
    /// Times that the target dropped packets.
    #[serde(default)]
    pub overflows: u64,
    /// Gaps are so few that hardly anything is missing from the picture.
    #[serde(default)]
    pub reliable: bool,
    /// How often nesting met [its limit](crate::DEEPEST_NESTING), so that the open slices ended.
    #[serde(default)]
    pub too_deep: u64,
    /// How often a console line was broken for its length.
    #[serde(default)]
    pub broken_lines: u64,
}

/// The earlier name of [`Report`].
pub use self::Report as Tally;

/// Turns events into the bytes of a `.pftrace` file.
#[derive(Debug)]
pub struct Timeline<'a> {
    labels: Labels<'a>,
    writer: Writer,
    /// How many slices of handlers are open, and how many handlers around those have none.
    handler_slices: u16,
    undrawn_handlers: u16,
    handler_names: FxHashMap<ExceptionNumber, String>,
    tags: Nesting<()>,
    threads: ThreadTracks<'a>,
    data: Data,
    console: Console,
    lines: Lines,
    /// The time of the last timed event, which is as far as slices are known to go.
    drawn_until: Option<u64>,
    /// The last gap, until an event follows it.
    last_gap: Option<Gap>,
    counts: Report,
    /// The handlers that are open outside the window, outermost first.
    hidden_handlers: Vec<ExceptionNumber>,
    is_in_window: bool,
    window_start: u64,
}

impl<'a> Timeline<'a> {
    /// An empty timeline. Without a clock in the settings, a cycle is drawn as a nanosecond.
    pub fn with_labels(labels: Labels<'a>) -> Self {
        Self {
            console: Console::with_labels(&labels),
            threads: ThreadTracks::new(&labels),
            labels,
            writer: Writer::default(),
            handler_slices: 0,
            undrawn_handlers: 0,
            handler_names: FxHashMap::default(),
            tags: Nesting::default(),
            data: Data::new(),
            lines: Lines::new(),
            drawn_until: None,
            last_gap: None,
            counts: Report::default(),
            hidden_handlers: Vec::new(),
            is_in_window: true,
            window_start: 0,
        }
    }

    /// Takes the next bytes of the file.
    pub fn drain(&mut self) -> Vec<u8> {
        let room = Vec::with_capacity(self.writer.bytes.capacity());
        std::mem::replace(&mut self.writer.bytes, room)
    }

    /// The counts so far.
    pub fn report(&self, span: &Span) -> Report {
        Report {
            events: self.writer.events,
            overflows: span.overflows,
            reliable: span.is_reliable(self.writer.events),
            broken_lines: self.lines.broken(),
            ..self.counts
        }
    }

    fn mark(&mut self, track: Track, cycles: u64, mark: Mark<'_>) {
        self.writer.mark(&self.labels, track, cycles, mark);
    }

    /// Ends `count` slices at `cycles`, or else at the last time known.
    fn end_slices(&mut self, track: Track, count: usize, cycles: Option<u64>) {
        let cycles = cycles.or(self.drawn_until).unwrap_or(0);
        (0..count).for_each(|_| self.mark(track, cycles, Mark::End));
    }

    fn begin_handler_slice(&mut self, number: ExceptionNumber, cycles: u64) {
        let name =
            self.handler_names.entry(number).or_insert_with(|| self.labels.exception(number));
        self.writer.mark(&self.labels, Track::Exceptions, cycles, Mark::Begin(name));
        self.handler_slices += 1;
    }

    fn end_handler_slices(&mut self, keep: u16, cycles: Option<u64>) {
        let ended = self.handler_slices.saturating_sub(keep);
        self.end_slices(Track::Exceptions, ended.into(), cycles);
        self.handler_slices -= ended;
    }

    /// With no time for the transition, the open slices end.
    fn draw_transition(&mut self, event: &Event, transition: Transition, cycles: Option<u64>) {
        self.counts.too_deep += u64::from(transition.too_deep);
        let keep = cycles.map_or(0, |_| transition.kept.saturating_sub(self.undrawn_handlers));
        self.end_handler_slices(keep, cycles);
        let is_running_undrawn = transition.depth > transition.kept || self.handler_slices == 0;
        if let (Some(cycles), Some(running)) = (cycles, event.exception)
            && transition.depth > 0
            && is_running_undrawn
        {
            self.begin_handler_slice(running, cycles);
        }
        self.undrawn_handlers = transition.depth.saturating_sub(self.handler_slices);
    }

    fn draw_tags(&mut self, change: Change, cycles: Option<u64>) {
        self.counts.too_deep += u64::from(change.too_deep);
        self.end_slices(Track::Tags, self.tags.open.len() - change.keep, cycles);
        self.tags.apply(change, ());
        if let Some((tag, cycles)) = change.begin.zip(cycles) {
            self.mark(Track::Tags, cycles, Mark::Begin(&self.labels.tag_names.name(tag as u8)));
        }
    }

    fn end_all_slices(&mut self, cycles: Option<u64>) {
        self.end_handler_slices(0, cycles);
        self.draw_tags(Change::keep(0), cycles);
    }

    /// The tracks of threads, and a pen at `cycles` or else at the last time known.
    fn thread_tracks(&mut self, cycles: Option<u64>) -> (&mut ThreadTracks<'a>, Option<Pen<'_>>) {
        let Self { threads, writer, labels, drawn_until, is_in_window, .. } = self;
        let cycles = cycles.or(*drawn_until).unwrap_or(0);
        (threads, is_in_window.then_some(Pen { writer, labels, cycles }))
    }

    fn draw_thread_edge(&mut self, cycles: u64, begins: bool) {
        if let (threads, Some(pen)) = self.thread_tracks(Some(cycles)) {
            threads.draw_edge(pen, begins);
        }
    }

    fn draw_calls(&mut self, cycles: Option<u64>) {
        let (threads, pen) = self.thread_tracks(cycles);
        threads.draw_calls(pen);
    }

    fn follow_calls(&mut self, event: Event) {
        let follower = &mut self.threads.follower;
        if follower.wants(&event.packet) {
            follower.event(event);
            // A hook that began before the window is drawn at its edge.
            let cycles = follower.time.map(|time| time.cycles.max(self.window_start));
            self.draw_calls(cycles);
        }
    }

    fn draw_sample(&mut self, sample: Sample, cycles: u64) {
        let Self { labels, writer, .. } = self;
        labels.with_sample(sample, |name| {
            writer.mark(labels, Track::Samples, cycles, Mark::Instant(name))
        });
    }

    fn draw_accesses(&mut self) {
        let Self { data, labels, writer, counts, .. } = self;
        for access in data.drain() {
            let Some(time) = access.time else {
                counts.untimed += 1;
                continue;
            };
            if let Some(value) = labels.variables.value(&access) {
                writer.mark(
                    labels,
                    Track::Variable(access.comparator),
                    time.cycles,
                    Mark::Value(value),
                );
                continue;
            }
            let pc = access.pc.filter(|pc| pc.size == Size::Word);
            let name = pc.map_or("access".into(), |pc| labels.place(pc.value.into()));
            writer.mark(
                labels,
                Track::Accesses(access.comparator),
                time.cycles,
                Mark::Instant(&name),
            );
        }
    }

    fn draw_text(&mut self, ended: bool) {
        let Self { console, lines, labels, writer, drawn_until, counts, .. } = self;
        // A line is worth having even if its first byte had no time of its own.
        let mut draw = |line: Fragment<'_>| match line.time.map(|t| t.cycles).or(*drawn_until) {
            Some(cycles) => {
                let text = String::from_utf8_lossy(line.bytes);
                let mark = labels
                    .port_value(line.port, line.bytes)
                    .map_or(Mark::Instant(&text), Mark::Value);
                writer.mark(labels, Track::Console(line.port), cycles, mark);
            }
            None => counts.untimed += 1,
        };
        console.drain(|fragment| lines.push(fragment, &mut draw));
        if ended {
            lines.unfinished().for_each(draw);
        }
    }
}

impl Analysis for Timeline<'_> {
    fn join_stream(&mut self, before: &Span) {
        self.writer.clock = before.settings.clock;
        self.is_in_window = before.settings.window.is_none();
        self.console.join_stream(before);
        self.threads.follower.join_stream(before);
    }

    fn outside(&mut self, news: Outside) {
        self.follow_outside(news);
    }

    fn awaits_more(&self) -> bool {
        self.console.awaits_more() || self.data.awaits_more()
    }

    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        let is_drawn = matches!(packet, Packet::Exception { .. } | Packet::PcSample(_));
        is_drawn
            || self.threads.follower.wants(packet)
            || self.console.wants(packet)
            || self.data.wants(packet)
    }

    fn event(&mut self, event: Event) {
        if event.junk {
            return;
        }
        let cycles = event.time.map(|time| time.cycles);
        self.drawn_until = cycles.or(self.drawn_until);
        self.last_gap = None;
        self.counts.delayed += u64::from(event.time.is_some_and(|time| time.delayed));
        self.follow_calls(event);
        match event.packet {
            Packet::Exception { .. } => {
                self.draw_transition(&event, event.transition.unwrap_or_default(), cycles);
            }
            Packet::Instrumentation { port, size, value } if port == self.labels.tag_port => {
                if size != Size::Byte {
                    return;
                }
                // With no time for the change, the open slices end.
                let change = cycles.map_or(Change::keep(0), |_| self.tags.on_tag(value as u8));
                self.draw_tags(change, cycles);
            }
            Packet::PcSample(sample) => {
                if let Some(cycles) = cycles {
                    self.draw_sample(sample, cycles);
                }
            }
            Packet::Instrumentation { .. } => {
                if self.console.wants(&event.packet) {
                    self.console.event(event);
                }
                return self.draw_text(false);
            }
            _ => {
                self.data.event(event);
                return self.draw_accesses();
            }
        }
        self.counts.untimed += u64::from(cycles.is_none());
    }

    fn switch(&mut self, switch: Switch) {
        let cycles = switch.time.map(|time| time.cycles);
        self.drawn_until = cycles.or(self.drawn_until);
        self.threads.follower.switch(switch);
        self.draw_calls(cycles);
        let (threads, pen) = self.thread_tracks(cycles);
        threads.switch(switch.to, pen);
    }

    fn gap(&mut self, gap: Gap) {
        self.threads.follower.gap(gap);
        self.draw_calls(None);
        self.console.gap(gap);
        self.data.gap(gap);
        self.draw_accesses();
        self.end_all_slices(None);
        if self.last_gap.replace(gap) != Some(gap) {
            let name = if gap.overflow { "overflow" } else { "damage" };
            self.mark(Track::Gaps, gap.cycles, Mark::Instant(name));
        }
    }

    fn finish(&mut self, cycles: u64) {
        self.data.finish(cycles);
        self.draw_accesses();
        self.draw_text(true);
        if self.is_in_window {
            self.end_all_slices(Some(cycles));
        }
        self.draw_thread_edge(cycles, false);
        self.writer.rename_tracks(&self.labels);
    }
}
