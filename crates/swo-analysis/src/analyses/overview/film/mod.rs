//! What happened when, in bounded memory: all of it in outline, and the worst moments in detail.

mod develop;
mod reel;
mod strips;

use swo::{Action, Packet, Sample, Size};

pub use self::develop::{Group, Histogram, Timeline, Track};
use self::reel::{Mark, Note, Reel};
use self::strips::{Lane, Strips};
use crate::analyses::data::Access;
use crate::analyses::exceptions::is_fault;
use crate::analyses::text::Record;
use crate::firmware::{Labels, Variables};
use crate::stream::{
    Analysis, Event, Gap, News, Outside, Span, Switch, TagLanes, Time, Window, split_tag,
};

/// Of the runs that are open where the detail ends, so many are drawn.
const MOST_OPEN: usize = 64;
/// The first write of each writer is kept in detail, and the first gap and fault. Each finds room while there
/// are fewer firsts than this, so that what matters most still does. A stray write is mostly narrow.
const ROOM_FOR_WRITES: usize = 8;
const ROOM_FOR_NARROW_WRITES: usize = 20;
const ROOM_FOR_TROUBLE: usize = 26;

/// A run that has begun.
#[derive(Clone, Copy, Debug)]
struct Open {
    lane: Lane,
    start: u64,
    /// Its start was seen, and no gap has come since.
    is_whole: bool,
}

impl Open {
    fn new(lane: Lane, time: Option<Time>, is_whole: bool) -> Option<Self> {
        time.map(|time| Self { lane, start: time.cycles, is_whole })
    }
}

pub(super) struct Film {
    strips: Strips,
    reel: Reel,
    tag_port: u8,
    variables: Variables,
    handlers: Vec<Option<Open>>,
    thread: Option<Open>,
    tags: TagLanes<Option<Open>>,
    firsts: Vec<((Lane, Option<u32>), u64)>,
    last_gap: Option<Gap>,
    now: u64,
    /// It is false outside a window.
    is_rolling: bool,
}

impl Film {
    pub(super) fn new(labels: &Labels<'_>) -> Self {
        Self {
            strips: Strips::default(),
            reel: Reel::default(),
            tag_port: labels.tag_port,
            variables: labels.variables.clone(),
            handlers: Vec::new(),
            thread: None,
            tags: TagLanes::new(false),
            firsts: Vec::new(),
            last_gap: None,
            now: 0,
            is_rolling: true,
        }
    }

    pub(super) fn line(&mut self, line: &Record<'_>) {
        let Some(time) = line.time else { return };
        match line.value {
            Some(value) => self.point(Lane::Port(line.port), time, value.as_f64(), Note::None),
            None => {
                let note = self.reel.keep_text(&line.text);
                self.point(Lane::Console, time, f64::NAN, note);
            }
        }
    }

    #[inline(always)]
    fn point(&mut self, lane: Lane, time: u64, size: f64, note: Note) {
        if self.is_rolling
            && let Some(strip) = self.strips.add_point(lane, time, size)
        {
            self.reel.push(Mark { strip, time, size, note });
        }
    }

    fn note_first(&mut self, kind: (Lane, Option<u32>), time: u64, room: usize) {
        let is_new = || self.firsts.iter().all(|(other, _)| *other != kind);
        if self.is_rolling && self.firsts.len() < room && is_new() {
            self.firsts.push((kind, time));
        }
    }

    /// Ends `run` at `end`, or where the clock stands if its end was not seen.
    #[inline]
    fn end(&mut self, run: Option<Open>, end: Option<Time>) {
        let Some(Open { lane, start, is_whole }) = run.filter(|_| self.is_rolling) else { return };
        let is_whole = is_whole && end.is_some() && start >= self.strips.origin;
        let start = start.max(self.strips.origin);
        let end = end.map_or(self.now, |end| end.cycles).max(start);
        if let Some(strip) = self.strips.add_run(lane, start..end, is_whole) {
            let note = if is_whole { Note::None } else { Note::Partial };
            self.reel.push(Mark { strip, time: start, size: (end - start) as f64, note });
        }
    }

    fn open_runs(&self) -> impl Iterator<Item = Open> {
        let tags = self.tags.open().map(|(_, run)| run);
        [&self.thread].into_iter().chain(&self.handlers).chain(tags).flatten().copied()
    }

    fn end_all(&mut self) {
        while let Some(run) = self.handlers.pop() {
            self.end(run, None);
        }
        let tags: Vec<_> = self.tags.open().map(|&(_, run)| run).collect();
        tags.into_iter().chain([self.thread.take()]).for_each(|run| self.end(run, None));
        self.tags.clear();
    }

    #[cold]
    fn turn_reel(&mut self) {
        let mark = |Open { lane, start, .. }| {
            let size = self.now.saturating_sub(start) as f64;
            Some(Mark { strip: self.strips.find(lane)?, time: start, size, note: Note::Partial })
        };
        let open = self.open_runs().filter_map(mark).take(MOST_OPEN).collect();
        self.reel.turn(self.now, open, || {
            let firsts = self.firsts.iter().map(|&(_, time)| Window { from: time, to: time });
            firsts.chain(self.strips.worst_moments()).collect()
        });
    }

    #[inline(always)]
    fn exception(&mut self, lane: Lane, action: Action, event: &Event) {
        let transition = event.transition.unwrap_or_default();
        let kept = usize::from(transition.kept);
        while self.handlers.len() > kept {
            let is_finished = transition.finished.is_some() && self.handlers.len() == kept + 1;
            let run = self.handlers.pop().flatten();
            self.end(run, event.time.filter(|_| is_finished));
        }
        if transition.depth > transition.kept {
            self.handlers.push(Open::new(lane, event.time, action == Action::Enter));
        }
    }

    fn tag(&mut self, byte: u8, event: &Event) {
        let (tag, is_entered) = split_tag(byte);
        let run = Open::new(Lane::Tag(tag), event.time, is_entered);
        for (_, ended) in self.tags.change(byte, event.thread, run) {
            self.end(ended, event.time);
        }
    }

    fn switch(&mut self, switch: Switch) {
        if switch.held.is_some() {
            return self.thread.iter_mut().for_each(|run| run.is_whole = false);
        }
        let ended = self.thread.take().filter(|_| !switch.undoes_earlier);
        self.end(ended, switch.time.filter(|_| switch.to.is_some()));
        let lane = switch.to.map(|thread| Lane::Thread(thread.address));
        self.thread = lane.and_then(|lane| Open::new(lane, switch.time, !switch.is_found));
    }

    pub(super) fn access(&mut self, access: &Access) {
        let Some(Time { cycles, .. }) = access.time else { return };
        let lane = Lane::Variable(access.comparator);
        let pc = access.pc.filter(|pc| pc.size == Size::Word).map(|pc| pc.value);
        let value = self.variables.value(access).map_or(f64::NAN, |value| value.as_f64());
        let is_narrow = access.value.is_some_and(|part| part.size != Size::Word);
        let room = if is_narrow { ROOM_FOR_NARROW_WRITES } else { ROOM_FOR_WRITES };
        self.note_first((lane, pc), cycles, room);
        self.point(lane, cycles, value, pc.map_or(Note::None, |pc| Note::At(Sample::Pc(pc))));
    }
}

impl Analysis for Film {
    fn join_stream(&mut self, before: &Span) {
        self.is_rolling = before.settings.window.is_none();
        self.tags = TagLanes::new(before.settings.threads.is_some());
    }

    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        match *packet {
            Packet::Exception { .. } | Packet::PcSample(_) => true,
            Packet::Instrumentation { port, size, .. } => {
                port == self.tag_port && size == Size::Byte
            }
            _ => false,
        }
    }

    #[inline(always)]
    fn event(&mut self, event: Event) {
        let time = event.time.map(|time| time.cycles);
        match event.packet {
            Packet::Exception { number, action } => {
                let lane = Lane::Handler(number.0);
                if let Some(time) = time.filter(|_| is_fault(number)) {
                    self.note_first((lane, None), time, ROOM_FOR_TROUBLE);
                }
                self.exception(lane, action, &event);
            }
            Packet::PcSample(sample) => {
                if let Some(time) = time {
                    self.point(Lane::Samples, time, f64::NAN, Note::At(sample));
                }
            }
            Packet::Instrumentation { .. } if event.suspect => {}
            Packet::Instrumentation { value, .. } => self.tag(value as u8, &event),
            _ => {}
        }
    }

    fn gap(&mut self, gap: Gap) {
        // Whether the thread goes on is for the next switch to say.
        let thread = self.thread.take().map(|run| Open { is_whole: false, ..run });
        self.end_all();
        self.thread = thread;
        self.strips.gaps += 1;
        // One damaged place may show several signs, and junk at the start is no loss.
        if self.last_gap.replace(gap) != Some(gap) && (gap.overflow || !gap.is_at_start) {
            self.note_first((Lane::Gaps, None), gap.cycles, ROOM_FOR_TROUBLE);
            self.point(Lane::Gaps, gap.cycles, f64::NAN, Note::Gap(gap.cause));
        }
    }

    #[inline(always)]
    fn news(&mut self, news: News<'_>) {
        match news {
            News::ClockMoved(now) => {
                self.now = now.cycles;
                if self.reel.is_due() {
                    self.turn_reel();
                }
            }
            News::Switch(switch) => self.switch(switch),
            _ => {}
        }
    }

    fn outside(&mut self, news: Outside) {
        match news {
            Outside::Event(event) => self.event(event),
            Outside::Gap(gap) => self.gap(gap),
            Outside::Switch(switch) => self.switch(switch),
            Outside::WindowOpens(Time { cycles, .. }) => {
                (self.now, self.strips.origin, self.is_rolling) = (cycles, cycles, true);
            }
            Outside::WindowCloses(Time { cycles, .. }) => {
                self.finish(cycles);
                self.is_rolling = false;
            }
        }
    }

    fn finish(&mut self, cycles: u64) {
        self.now = cycles;
        self.end_all();
    }
}
