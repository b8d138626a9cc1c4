//! Everything on one time axis, as a Perfetto trace that is written as a stream.
//!
//! Exceptions and tags are nested slices, watched values are counters, and console lines, PC
//! samples and gaps are instants. Every slice is ended: at a gap, at the last time known.

mod proto;
mod writer;

use swo::{Packet, Sample, Size};

use self::writer::{Mark, Track, Writer};
use crate::data::{Data, Variables};
use crate::nesting::{Change, Nesting};
use crate::profile::place_name;
use crate::symbols::Symbols;
use crate::tags::{self, Names};
use crate::text::{Console, Fragment, Lines};
use crate::{Analysis, Event, Gap, Settings, exceptions};

/// What to call things. Start from `Labels::default()` and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Labels<'a> {
    /// Names handlers and sampled functions.
    pub symbols: Option<&'a Symbols>,
    /// The ports that carry console text.
    pub text_ports: Vec<u8>,
    /// The port that carries tags.
    pub tag_port: u8,
    /// Names tags.
    pub tag_names: Names,
    /// Names and types watched variables.
    pub variables: Variables,
}

impl Default for Labels<'_> {
    fn default() -> Self {
        Self {
            symbols: None,
            text_ports: vec![0],
            tag_port: tags::DEFAULT_PORT,
            tag_names: Names::default(),
            variables: Variables::default(),
        }
    }
}

/// What was drawn, and what was not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// Track events written.
    pub events: u64,
    /// Events left out for having no time.
    pub untimed: u64,
    /// Packets whose timestamp was delayed.
    pub delayed: u64,
    /// How often nesting went past 1,024 deep, so that the open slices were ended.
    pub too_deep: u64,
    /// How often a console line was broken for its length.
    pub broken_lines: u64,
}

/// Turns events into the bytes of a `.pftrace` file.
#[derive(Debug)]
pub struct Timeline<'a> {
    labels: Labels<'a>,
    writer: Writer,
    exceptions: Nesting<()>,
    tags: Nesting<()>,
    data: Data,
    console: Console,
    lines: Lines,
    /// The time of the last timed event.
    now: Option<u64>,
    tally: Tally,
}

impl<'a> Timeline<'a> {
    /// Without a clock in `settings`, a cycle is drawn as a nanosecond.
    pub fn new(labels: Labels<'a>, settings: Settings) -> Self {
        let mut writer = Writer::default();
        (writer.clock, writer.variables) = (settings.clock, labels.variables.clone());
        Self {
            console: Console::new(labels.text_ports.iter().copied(), None),
            labels,
            writer,
            exceptions: Nesting::default(),
            tags: Nesting::default(),
            data: Data::new(),
            lines: Lines::new(),
            now: None,
            tally: Tally::default(),
        }
    }

    /// Takes the next bytes of the file.
    pub fn drain(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.writer.bytes)
    }

    /// The counts so far.
    pub fn tally(&self) -> Tally {
        let too_deep = self.exceptions.too_deep + self.tags.too_deep;
        Tally {
            events: self.writer.events,
            too_deep,
            broken_lines: self.lines.broken(),
            ..self.tally
        }
    }

    /// Draws a change of the exceptions or the tags. With no time for it, their slices end.
    fn nest(&mut self, track: Track, change: Change, cycles: Option<u64>) {
        let is_tag = matches!(track, Track::Tags);
        let nesting = if is_tag { &mut self.tags } else { &mut self.exceptions };
        let change = if cycles.is_some() { change } else { Change { keep: 0, begin: None } };
        let at = cycles.or(self.now).unwrap_or(0);
        (change.keep..nesting.open.len()).for_each(|_| self.writer.mark(track, at, Mark::End));
        nesting.apply(change, ());
        if let Some(id) = change.begin {
            let name = match is_tag {
                true => self.labels.tag_names.name(id as u8),
                false => exceptions::name(id, self.labels.symbols),
            };
            self.writer.mark(track, at, Mark::Begin(name));
        }
    }

    fn end_slices(&mut self, cycles: Option<u64>) {
        for track in [Track::Exceptions, Track::Tags] {
            self.nest(track, Change { keep: 0, begin: None }, cycles);
        }
    }

    fn place(&self, pc: u32) -> String {
        place_name(pc.into(), self.labels.symbols)
    }

    fn sample(&mut self, sample: Sample, cycles: u64) {
        let name = match sample {
            Sample::Pc(pc) => self.place(pc),
            Sample::Sleep => "sleep".into(),
            _ => "prohibited".into(),
        };
        self.writer.mark(Track::Samples, cycles, Mark::Instant(name));
    }

    fn draw_accesses(&mut self) {
        for access in self.data.drain().collect::<Vec<_>>() {
            let Some(time) = access.time else {
                self.tally.untimed += 1;
                continue;
            };
            let (track, mark) = match self.labels.variables.value(&access) {
                Some(value) => (Track::Variable(access.comparator), Mark::Value(value)),
                None => {
                    let pc = access.pc.filter(|pc| pc.size == Size::Word);
                    let name = pc.map_or("access".into(), |pc| self.place(pc.value));
                    (Track::Accesses(access.comparator), Mark::Instant(name))
                }
            };
            self.writer.mark(track, time.cycles, mark);
        }
    }

    fn draw_text(&mut self, ended: bool) {
        let Self { console, lines, writer, now, tally, .. } = self;
        // A line is worth having even if its first byte had no time of its own.
        let mut draw = |line: Fragment<'_>| match line.time.map(|time| time.cycles).or(*now) {
            Some(cycles) => {
                let text = String::from_utf8_lossy(line.bytes).into();
                writer.mark(Track::Console(line.port), cycles, Mark::Instant(text));
            }
            None => tally.untimed += 1,
        };
        console.drain(|fragment| lines.push(fragment, &mut draw));
        lines.unfinished().filter(|_| ended).for_each(draw);
    }
}

impl Analysis for Timeline<'_> {
    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        let is_drawn = matches!(packet, Packet::Exception { .. } | Packet::PcSample(_));
        is_drawn || self.console.wants(packet) || self.data.wants(packet)
    }

    fn event(&mut self, event: Event) {
        let cycles = event.time.map(|time| time.cycles);
        self.now = cycles.or(self.now);
        self.tally.delayed += u64::from(event.time.is_some_and(|time| time.delayed));
        match event.packet {
            Packet::Exception { number, action } => {
                let change = self.exceptions.on_exception(number, action);
                self.nest(Track::Exceptions, change, cycles);
            }
            Packet::Instrumentation { port, size, value } if port == self.labels.tag_port => {
                if size != Size::Byte {
                    return;
                }
                let change = self.tags.on_tag(value as u8);
                self.nest(Track::Tags, change, cycles);
            }
            Packet::PcSample(sample) => cycles.into_iter().for_each(|at| self.sample(sample, at)),
            Packet::Instrumentation { .. } => {
                self.console.event(event);
                return self.draw_text(false);
            }
            _ => {
                self.data.event(event);
                return self.draw_accesses();
            }
        }
        self.tally.untimed += u64::from(cycles.is_none());
    }

    fn gap(&mut self, gap: Gap) {
        self.data.gap(gap);
        self.draw_accesses();
        self.end_slices(None);
        let name = if gap.overflow { "overflow" } else { "damage" };
        self.writer.mark(Track::Gaps, gap.cycles, Mark::Instant(name.into()));
    }

    fn finish(&mut self, cycles: u64) {
        self.data.finish(cycles);
        self.draw_accesses();
        self.draw_text(true);
        self.end_slices(Some(cycles));
    }
}
