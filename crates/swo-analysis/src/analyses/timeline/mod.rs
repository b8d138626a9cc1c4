//! Everything on one time axis, as a Perfetto trace that is written as a stream.
//!
//! Exceptions, tags and calls are nested slices, each thread has a track, watched values are
//! counters, and console lines, PC samples and gaps are instants.
//!
//! Every slice is ended: at a gap, at the last time known.

mod draw;
mod proto;
mod threads;
mod writer;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use swo::{ExceptionNumber, Packet, Size};

pub use self::proto::is_timeline;
use self::threads::ThreadTracks;
use self::writer::{Mark, Track, Writer};
use crate::analyses::data::Data;
use crate::analyses::text::{Console, Lines};
use crate::firmware::Labels;
use crate::ground::{Caveat, Code, Remedy};
use crate::report::{About, has_about, too_deep};
use crate::stream::{Analysis, Change, Event, Gap, Needs, Nesting, News, Outside, Span, Switch};

/// What was drawn, and what was not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// Track events written.
    pub events: u64,
    /// Events left out for having no time.
    pub untimed: u64,
    /// Packets whose timestamp was delayed.
    pub delayed: u64,
    /// How often nesting met [its limit](crate::DEEPEST_NESTING), so that the open slices ended.
    #[serde(default)]
    pub too_deep: u64,
    /// How often a console line was broken for its length.
    #[serde(default)]
    pub broken_lines: u64,
    /// What it rests on, and its caveats.
    #[serde(flatten)]
    pub about: About,
}
has_about!(Report);

/// Turns events into the bytes of a `.pftrace` file.
#[derive(Debug, Default)]
pub struct Timeline<'a> {
    /// The labels as they were given, and as the stream has them.
    given_labels: Labels<'a>,
    labels: Labels<'a>,
    writer: Writer,
    /// The handlers whose slices are open, and how many handlers around those have none.
    handlers: Vec<ExceptionNumber>,
    undrawn_handlers: u16,
    handler_names: FxHashMap<ExceptionNumber, String>,
    tags: Nesting<()>,
    /// By the index of their thread, the tags that are open while another runs.
    parked_tags: Vec<Nesting<()>>,
    threads: ThreadTracks<'a>,
    data: Data,
    console: Console,
    lines: Lines,
    /// The time of the last timed event, which is as far as slices are known to go.
    drawn_until: Option<u64>,
    /// The last gap, until an event follows it.
    last_gap: Option<Gap>,
    counts: Report,
    window_start: u64,
}

impl<'a> Timeline<'a> {
    /// An empty timeline. Without a clock in the settings, a cycle is drawn as a nanosecond.
    pub fn new(labels: Labels<'a>) -> Self {
        let (console, threads) = (Console::with_labels(&labels), ThreadTracks::new(&labels));
        Self { console, threads, given_labels: labels.clone(), labels, ..Self::default() }
    }

    /// Names what follows with `labels`, which are those of another build.
    pub fn relabel(&mut self, labels: Labels<'a>) {
        self.handler_names.clear();
        self.threads.follower.set_symbols(labels.symbols);
        self.given_labels = labels.clone();
        self.labels = labels;
    }

    /// Takes the next bytes of the file.
    pub fn drain(&mut self) -> Vec<u8> {
        let room = Vec::with_capacity(self.writer.bytes.capacity());
        std::mem::replace(&mut self.writer.bytes, room)
    }

    fn switch(&mut self, switch: Switch) {
        let cycles = switch.time.map(|time| time.cycles);
        self.drawn_until = cycles.or(self.drawn_until);
        self.threads.follower.switch(switch);
        self.draw_calls(cycles);
        self.swap_tags(switch.to, cycles);
        let (threads, pen) = self.thread_tracks(cycles);
        threads.switch(switch.to, pen);
    }

    /// The counts so far.
    pub fn report(&self, span: &Span) -> Report {
        let no_clock = span.settings.clock.is_none().then(|| {
            Caveat::new(Code::Timing, "a cycle is drawn as a nanosecond, as the clock is not known")
                .mended_by(Remedy::Clock)
        });

        let caveats = [no_clock, too_deep(self.counts.too_deep), self.lines.caveat()];
        Report {
            about: About::of(("this timeline", self.writer.events), span, &self.labels, caveats),
            events: self.writer.events,
            broken_lines: self.lines.broken,
            ..self.counts
        }
    }
}

impl Analysis for Timeline<'_> {
    #[inline(always)]
    fn needs(&self) -> Needs {
        Needs::TIME | Needs::THREADS
    }

    fn join_stream(&mut self, before: &Span) {
        self.labels = before.labels(&self.given_labels);
        self.writer.clock = before.settings.clock;
        self.writer.is_outside = before.settings.window.is_some();
        self.console.join_stream(before);
        self.threads.follower.join_stream(before);
    }

    fn outside(&mut self, news: Outside) {
        let counts = self.counts.clone();
        match news {
            Outside::Event(event) => self.event(event),
            Outside::Gap(gap) => self.gap(gap),
            Outside::Switch(switch) => self.switch(switch),
            Outside::WindowOpens(time) => self.open_window(time.cycles),
            Outside::WindowCloses(time) => self.close_window(time.cycles),
        }
        self.counts = counts;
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
        self.follow_calls(&event);
        match event.packet {
            Packet::Exception { .. } => {
                self.draw_transition(&event, event.transition.unwrap_or_default(), cycles);
            }
            Packet::Instrumentation { port, size, value } if port == self.labels.tag_port => {
                if size != Size::Byte {
                    return;
                }
                // With no time for the change, the open slices end.
                let change = match (cycles, event.thread) {
                    (None, _) => Change::keep(0),
                    (_, None) => self.tags.on_tag(value as u8),
                    (_, Some(_)) => self.tags.on_tag_in_thread(value as u8),
                };
                self.draw_tags(change, cycles);
            }
            Packet::PcSample(sample) => {
                if let Some(cycles) = cycles {
                    self.draw_sample(sample, cycles);
                }
            }
            Packet::Instrumentation { port, .. } => {
                let is_inside = !self.writer.is_outside;
                if is_inside && self.lines.is_open(port) && self.console.extends_line(event.packet)
                {
                    return;
                }
                if self.console.wants(&event.packet) {
                    self.console.write_by_line(&event, is_inside);
                }
                return self.draw_text(false);
            }
            _ => {
                self.data.take(event, !self.writer.is_outside);
                return self.draw_accesses();
            }
        }
        self.counts.untimed += u64::from(cycles.is_none());
    }

    #[inline(always)]
    fn news(&mut self, news: News<'_>) {
        if let News::Switch(switch) = news {
            self.switch(switch);
        }
    }

    fn gap(&mut self, gap: Gap) {
        self.threads.follower.gap(gap);
        self.draw_calls(None);
        self.console.gap(gap);
        self.data.gap(gap);
        self.draw_accesses();
        self.end_all_slices(None);
        self.parked_tags.clear();
        if self.last_gap.replace(gap) != Some(gap) {
            self.mark(Track::Gaps, gap.cycles, Mark::Instant(gap.cause.name()));
        }
    }

    fn finish(&mut self, cycles: u64) {
        self.data.finish(cycles);
        self.draw_accesses();
        self.console.finish(cycles);
        self.draw_text(true);
        self.close_window(cycles);
        self.writer.rename_tracks(&self.labels);
    }
}
