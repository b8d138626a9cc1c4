//! The trace as a story: one entry for each thing that happened, in the order of time.
//!
//! ```
//! use swo_analysis::events::{Kind, Log};
//! use swo_analysis::{Engine, Labels, Settings};
//!
//! let mut engine = Engine::new(Log::new(&Labels::default(), Kind::USUAL), Settings::default());
//! engine.feed(&[0x0e, 0x0f, 0x10, 0x10]); // SysTick is entered, at tick 1.
//! engine.feed(&[0x0e, 0x0f, 0x20, 0xc0, 0x13]); // It is left 19 ticks later.
//! engine.finish();
//! let story: Vec<_> = engine.analysis.drain().map(|entry| (entry.time, entry.what.kind())).collect();
//! assert_eq!(story, [(Some(1), Kind::Enter), (Some(20), Kind::Exit)]);
//! ```

mod entry;
mod open;
mod record;
mod row;

use std::collections::VecDeque;

use strum::VariantArray;
use swo::{Action, Packet, Size};

pub use self::entry::{Entry, Kind, What};
use self::open::Open;
pub use self::record::Record;
pub use self::row::Row;
use crate::analyses::data::Data;
use crate::analyses::exceptions::entries::Entries;
use crate::analyses::text::{Console, Fragment, Lines};
use crate::firmware::{Labels, Learned};
use crate::ground::{Caveat, Code, Remedy};
use crate::report::About;
use crate::stream::{Analysis, Cause, Event, Gap, News, Outside, Span, Switch, Time, split_tag};

/// A line or an access keeps its place ahead of this many later entries, and then loses it.
const PATIENCE: usize = 4096;

/// Where something stands in the story.
#[derive(Clone, Copy, Debug)]
struct Place {
    /// Its time, or else the last time before it.
    order: u64,
    time: Option<u64>,
    depth: u16,
}

/// Gathers the entries of the story.
#[derive(Debug, Default)]
pub struct Log {
    shown: [bool; Kind::VARIANTS.len()],
    text_ports: Vec<bool>,
    tag_port: u8,
    entries: Entries,
    data: Data,
    console: Console,
    lines: Lines,
    /// Each port whose line began in the window and has not ended, with the place of that line.
    open_lines: Vec<(u8, Place)>,
    /// In order. Those after the start of an open line or access wait for its end.
    queue: VecDeque<(u64, Entry)>,
    /// How many at the front no longer wait.
    released: usize,
    now: Option<u64>,
    depth: u16,
    last_gap: Option<Gap>,
    learned: Learned,
    has_told: bool,
    /// Only until a window opens.
    open: Option<Open>,
}

impl Log {
    /// Tells of the `shown` kinds, with the ports that `labels` names.
    pub fn new(labels: &Labels<'_>, shown: &[Kind]) -> Self {
        let is_text = |port: u8| labels.text_ports.contains(&port) && port != labels.tag_port;
        let shows_text = shown.contains(&Kind::Text);
        Self {
            shown: std::array::from_fn(|kind| shown.contains(&Kind::VARIANTS[kind])),
            text_ports: (0..=u8::MAX).map(|port| shows_text && is_text(port)).collect(),
            tag_port: labels.tag_port,
            console: Console::with_labels(labels),
            ..Self::default()
        }
    }

    /// Takes the entries that nothing earlier can still come before.
    pub fn drain(&mut self) -> impl Iterator<Item = Entry> + '_ {
        // The first messages are decoded before the ELF file has been judged.
        if self.console.is_distrusted() {
            self.drop_messages();
        }
        let lines = self.open_lines.iter().map(|(_, place)| place.order);
        let oldest_open = lines.chain(self.data.waiting_since().map(|time| time.cycles)).min();
        let settled =
            self.queue.partition_point(|(order, _)| oldest_open.is_none_or(|t| *order <= t));
        let overdue = self.queue.len().saturating_sub(PATIENCE);
        let count = settled.max(overdue).max(std::mem::take(&mut self.released));
        self.has_told |= count > 0;
        self.queue.drain(..count.min(self.queue.len())).map(|(_, entry)| entry)
    }

    #[cold]
    fn drop_messages(&mut self) {
        self.queue.retain(|(_, entry)| !matches!(entry.what, What::Text { message: Some(_), .. }));
    }

    /// What to know of the story so far.
    pub fn report(&self, span: &Span, labels: &Labels<'_>) -> About {
        let lack = if !self.has_told && self.queue.is_empty() {
            Some(
                Caveat::new(Code::Empty, "nothing of the kinds shown happened")
                    .mended_by(Remedy::AllEvents),
            )
        } else {
            span.cycles()
                .is_none()
                .then(|| Caveat::no_timestamps("events are in order but have no times;"))
        };
        About::new(span, labels, [lack, self.lines.caveat()])
    }

    fn end_lines(&mut self) {
        let mut ended = Vec::new();
        let mut keep = |line: Fragment<'_>| ended.push((line.port, line.into()));
        self.console.drain(|text| self.lines.push(text, &mut keep));
        self.lines.end_all(keep);
        ended.into_iter().for_each(|(port, line)| self.tell_line(port, line, self.place(None)));
    }

    #[inline(always)]
    fn shows(&self, kind: Kind) -> bool {
        self.shown[kind as usize]
    }

    #[inline(always)]
    fn place(&self, time: Option<Time>) -> Place {
        let time = time.map(|time| time.cycles);
        Place { order: time.or(self.now).unwrap_or(0), time, depth: self.depth }
    }

    #[inline(always)]
    fn tell(&mut self, place: Place, what: What) {
        if self.shows(what.kind()) {
            let entry =
                (place.order, Entry { time: place.time, depth: place.depth, what, is_open: false });
            if self.queue.back().is_none_or(|(last, _)| *last <= place.order) {
                self.queue.push_back(entry);
            } else {
                let later = self.queue.iter().rev().take(PATIENCE);
                let later = later.take_while(|(order, _)| *order > place.order).count();
                self.queue.insert(self.queue.len() - later, entry);
            }
            self.last_gap = None;
        }
    }

    /// A line stands where its port's open line began, or else at `place`.
    fn tell_line(&mut self, port: u8, line: What, place: Place) {
        let open = self.open_lines.extract_if(.., |(open, _)| *open == port).next();
        self.tell(open.map_or(place, |(_, place)| place), line);
    }

    fn write(&mut self, port: u8, event: Event, is_inside: bool) {
        let known = self.open_lines.iter().position(|(open, _)| *open == port);
        if known.is_some() && self.console.extends_line(event.packet) {
            return;
        }
        let (place, mut ended) = (self.place(event.time), Vec::new());
        self.console.write_by_line(&event, is_inside);
        self.console.drain(|text| self.lines.push(text, |it| ended.push((it.port, it.into()))));
        ended.into_iter().for_each(|(port, line)| self.tell_line(port, line, place));
        let is_open = self.lines.is_open(port) || self.console.is_in_message(port);
        let known = self.open_lines.iter().position(|(open, _)| *open == port);
        match known {
            None if is_open => self.open_lines.push((port, place)),
            Some(index) if !is_open => _ = self.open_lines.swap_remove(index),
            _ => {}
        }
    }

    fn switch(&mut self, Switch { to, time, waited, .. }: Switch) {
        if let Some(thread) = to {
            let name = self.learned.name(thread.address);
            self.tell(self.place(time), What::Thread { address: thread.address, name, waited });
        }
    }

    /// A prompt has no newline, and must not hold a live story up.
    fn pause(&mut self) {
        self.released = self.queue.len();
    }

    fn second_passed(&mut self) {
        self.data.second_passed();
        self.tell_accesses();
        self.pause();
    }

    fn tell_accesses(&mut self) {
        // One at a time, as telling needs all of `self`.
        while let Some(access) = self.data.take_next() {
            self.tell(self.place(access.time), What::Data(access));
        }
    }

    /// What an exception packet tells, if it is sound.
    #[inline(always)]
    fn exception(&mut self, event: &Event) -> Option<What> {
        let Packet::Exception { number, action } = event.packet else { return None };
        let entry = self.entries.add(number, action, event);
        self.depth = event.transition.map_or(0, |transition| transition.depth);
        let run = event.transition?.finished;
        Some(match action {
            Action::Enter => What::Enter { number, behind: entry?.behind },
            Action::Exit => What::Exit { number, run },
            _ => What::Return { number },
        })
    }

    #[inline(always)]
    fn take(&mut self, event: Event, is_inside: bool) {
        let mut place = self.place(event.time);
        let what = match event.packet {
            _ if event.junk => None,
            Packet::Exception { .. } => {
                let what = self.exception(&event);
                // An entry stands at the depth of what it interrupts, and so does its exit.
                place.depth = event.transition.map_or(0, |transition| transition.kept);
                what
            }
            Packet::Instrumentation { port, size, value } if port == self.tag_port => {
                let (tag, entered) = split_tag(value as u8);
                (size == Size::Byte && !event.suspect).then_some(What::Tag { tag, entered })
            }
            Packet::Instrumentation { port, .. } => return self.write(port, event, is_inside),
            Packet::PcSample(sample) => (!event.suspect).then_some(What::Sample(sample)),
            _ => {
                self.data.take(event, is_inside);
                return self.tell_accesses();
            }
        };
        if let Some(what) = what.filter(|_| is_inside) {
            self.tell(place, what);
        }
    }
}

impl From<Fragment<'_>> for What {
    fn from(Fragment { port, bytes, message, .. }: Fragment<'_>) -> Self {
        Self::Text { port, bytes: bytes.into(), message: message.cloned().map(Box::new) }
    }
}

impl Analysis for Log {
    fn join_stream(&mut self, before: &Span) {
        self.learned = before.learned.clone();
        self.open = before.settings.window.map(|_| Open::new(self.tag_port, before));
        self.console.join_stream(before);
    }

    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        match *packet {
            Packet::Exception { .. } => true,
            Packet::PcSample(_) => self.shows(Kind::Sample),
            Packet::Instrumentation { port, .. } if port == self.tag_port => self.shows(Kind::Tag),
            Packet::Instrumentation { port, .. } => self.text_ports[usize::from(port)],
            _ => self.shows(Kind::Data) && self.data.wants(packet),
        }
    }

    #[inline(always)]
    fn event(&mut self, event: Event) {
        self.take(event, true);
    }

    #[inline(always)]
    fn news(&mut self, news: News<'_>) {
        match news {
            News::ClockMoved(now) => self.now = Some(now.cycles),
            News::Switch(switch) => self.switch(switch),
            News::SourceGap => self.end_lines(),
            News::Pause => self.pause(),
            News::Second => self.second_passed(),
            _ => {}
        }
    }

    fn gap(&mut self, gap: Gap) {
        self.outside(Outside::Gap(gap));
        // One damaged place may show several signs.
        if self.last_gap != Some(gap) {
            let time = self.now.map(|_| Time::at(gap.cycles));
            let Gap { overflow, cause, .. } = gap;
            let is_reset = cause == Cause::Reset && self.shows(Kind::Reset);
            self.tell(
                self.place(time),
                if is_reset { What::Reset } else { What::Gap { overflow, cause } },
            );
        }
        self.last_gap = Some(gap);
    }

    fn outside(&mut self, news: Outside) {
        self.open.iter_mut().for_each(|open| open.take(news));
        match news {
            Outside::Event(event) => self.take(event, false),
            Outside::Gap(gap) => {
                self.console.gap(gap);
                self.data.outside(news);
                self.tell_accesses();
                self.depth = 0;
            }
            Outside::WindowOpens(time) => {
                self.now = Some(time.cycles);
                let mut open =
                    self.open.take().map(|open| open.entries(&self.learned)).unwrap_or_default();
                open.retain(|entry| self.shows(entry.what.kind()));
                self.queue.extend(open.into_iter().map(|entry| (0, entry)));
            }
            _ => {}
        }
    }

    fn awaits_more(&self) -> bool {
        !self.open_lines.is_empty() || self.data.awaits_more()
    }

    fn finish(&mut self, cycles: u64) {
        self.data.finish(cycles);
        self.tell_accesses();
        self.console.finish(cycles);
        self.end_lines();
    }
}
