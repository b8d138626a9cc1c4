//! What the start of a stream says of how to read all of it.
//!
//! The engine holds those bytes back while a scout reads them. So the first event already has the
//! right time, the right thread and the right names.

mod pace;
mod program;
mod threads;

use std::sync::{Arc, OnceLock};

use swo::framing::Framing;
use swo::{Decoder, Packet};

use self::pace::PaceVotes;
use self::program::ProgramSigns;
use self::threads::ThreadSigns;
use super::analysis::Analysis;
use super::context::Context;
use super::event::{Event, Gap};
use super::settings::Settings;
use super::span::Span;
use super::upset::Sign;
use crate::firmware::fit::Sightings;
use crate::firmware::{Kernel, Source};
use crate::ground::{Caveat, Code};

/// Only this many bytes are surveyed, so that the rest goes faster.
const SURVEYED: usize = 256 << 10;
/// No more gaps and changes of framing than this are held back.
const MOST_MARKS: usize = 4096;

/// What is known from elsewhere than the settings and the bytes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Clues {
    /// The source is a probe or a UART, and so a real chip.
    pub(crate) is_real_chip: bool,
    /// The prescaler in the target's register, once a probe has read it.
    pub(crate) prescaler: Arc<OnceLock<u8>>,
    /// The kernel that the job names, or that the ELF file holds.
    pub(crate) kernel: Option<Kernel>,
    /// The comparators that the job has other names for.
    pub(crate) is_named: [bool; 4],
}

/// What a source says between bytes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Mark {
    Gap,
    BadFrames,
    Framing(Framing),
    /// A gap that the target has made.
    #[cfg_attr(not(feature = "capture"), expect(dead_code, reason = "only a probe tells of one"))]
    Upset(Sign),
}

/// What the engine has not read yet.
#[derive(Debug, Default)]
pub(super) struct Held {
    pub(super) bytes: Vec<u8>,
    /// Each with the number of bytes before it.
    pub(super) marks: Vec<(usize, Mark)>,
}

/// Its clock counts ticks, and its `unsure` counts timestamps.
#[derive(Debug)]
struct Scout {
    pace: PaceVotes,
    threads: ThreadSigns,
    program: ProgramSigns,
}

impl Analysis for Scout {
    fn wants(&self, _: &Packet) -> bool {
        true
    }

    fn event(&mut self, event: Event) {
        if !event.suspect {
            self.pace.add(&event);
            self.threads.add(&event);
            self.program.add(&event);
        }
    }

    fn gap(&mut self, _: Gap) {}
}

#[derive(Debug)]
pub(super) struct Survey {
    pub(super) clues: Clues,
    /// `None` once the engine could wait no longer. Only the pace and the sightings may still
    /// change then.
    pub(super) held: Option<Held>,
    /// What was known before the first byte.
    stated: Settings,
    looks_for_threads: bool,
    decoder: Decoder,
    context: Context,
    scout: Scout,
    bytes: usize,
}

impl Survey {
    pub(super) fn new(start: &Span, clues: Clues, wants_threads: bool) -> Self {
        let Span { settings: stated, counter_ports, .. } = *start;
        let settings = Settings { port_pages: stated.port_pages, ..Settings::default() };
        Self {
            held: Some(Held::default()),
            stated,
            looks_for_threads: stated.threads.is_none()
                && (wants_threads || stated.expects_threads),
            decoder: Decoder::new().port_pages(stated.port_pages),
            context: Context::new(&Span { settings, counter_ports, ..Span::default() }),
            scout: Scout {
                pace: PaceVotes::new(stated.interval, counter_ports),
                threads: ThreadSigns::default(),
                program: ProgramSigns::new(counter_ports.calls),
            },
            clues,
            bytes: 0,
        }
    }

    /// Reads as much of `chunk` as is surveyed, and returns what of `chunk` it does not hold back.
    pub(super) fn feed<'a>(&mut self, chunk: &'a [u8]) -> &'a [u8] {
        let (part, rest) = chunk.split_at(chunk.len().min(SURVEYED - self.bytes));
        self.bytes += part.len();
        for slice in part.chunks(super::engine::SLICE) {
            self.decoder.feed(slice).for_each(|item| self.context.take(item, &self.scout));
            self.context.release_settled(self.decoder.offset(), &mut self.scout);
        }
        let Some(held) = &mut self.held else { return chunk };
        held.bytes.extend_from_slice(part);
        rest
    }

    /// Takes note of `mark`, and returns whether it holds that back.
    pub(super) fn mark(&mut self, mark: Mark) -> bool {
        match mark {
            Mark::Framing(framing) => self.context.set_framing(framing),
            Mark::Gap | Mark::BadFrames | Mark::Upset(_) => {
                self.decoder.finish();
                self.context.doubt_last_frames(self.decoder.offset());
                self.context.gap(self.decoder.offset(), &mut self.scout);
            }
        }
        self.held.as_mut().map(|held| held.marks.push((held.bytes.len(), mark))).is_some()
    }

    /// Lets the last packets count, without waiting for more.
    pub(super) fn catch_up(&mut self) {
        self.context.release_all(&mut self.scout);
    }

    pub(super) fn sightings(&mut self) -> &mut Sightings {
        &mut self.scout.program.sightings
    }

    pub(super) fn has_begun(&self) -> bool {
        self.bytes > 0
    }

    pub(super) fn is_full(&self) -> bool {
        self.bytes == SURVEYED
            || self.held.as_ref().is_some_and(|held| held.marks.len() >= MOST_MARKS)
    }

    /// Whether more bytes are unlikely to change the verdict.
    pub(super) fn is_settled(&self) -> bool {
        let has_pace = self.context.now().is_none() || self.bias().is_some();
        let has_threads = !self.looks_for_threads || self.scout.threads.find(&self.clues).is_some();
        self.has_begun() && has_pace && has_threads
    }

    /// Whether the window has ended in the bytes so far.
    #[cfg(feature = "capture")]
    pub(super) fn is_past_window(&self) -> bool {
        let ticks = self.context.now().unwrap_or(0);
        let now = ticks.saturating_mul(self.prescaler().into());
        self.stated.window.is_some_and(|window| now >= window.to)
    }

    fn prescaler(&self) -> u8 {
        let of_register = self.clues.prescaler.get().copied();
        self.stated.prescaler.or(self.scout.pace.prescaler()).or(of_register).unwrap_or(1)
    }

    fn bias(&self) -> Option<u32> {
        let prescaler = self.prescaler();
        let shown = self
            .scout
            .pace
            .loses_ticks(prescaler)
            .map(|loses| u32::from(loses) * u32::from(prescaler));
        // What a real chip does with another prescaler is not known.
        let usual = (self.clues.is_real_chip && prescaler == 1).then_some(1);
        self.stated.timestamp_bias.or(shown).or(usual)
    }

    /// Adds what it has found of the target's time to `start`.
    pub(super) fn add_pace(&self, start: &mut Span) {
        let prescaler = self.prescaler();
        if self.stated.prescaler.is_none() && prescaler != start.settings.prescaler.unwrap_or(1) {
            let source = self.scout.pace.prescaler_source().unwrap_or("the target's ITM_TCR");
            let message =
                format!("a timestamp's tick is taken as {prescaler} cycles, as {source} shows");
            start.caveats.retain(|caveat| caveat.code != Code::Timing);
            start.caveats.push(Caveat::new(Code::Timing, message));
        }
        start.settings.prescaler = Some(prescaler);
        start.settings.timestamp_bias = self.bias();
        start.short_timestamps =
            self.bias() == Some(0) && self.scout.pace.loses_ticks(prescaler) == Some(true);
        start.measured_interval = self.scout.pace.interval(prescaler);
    }

    /// Adds all that it has found to `start`.
    pub(super) fn add_all(&mut self, start: &mut Span) {
        self.add_pace(start);
        start.sightings = Arc::new(self.sightings().clone());
        let signs = &self.scout.threads;
        let found = self.looks_for_threads.then(|| signs.find(&self.clues)).flatten();
        let usual = self.stated.expects_threads.then_some(Source::Pointer(0));
        let source =
            self.stated.threads.or(found).or(usual).map(|it| signs.refine(it, self.clues.kernel));
        start.settings.threads = source;
        let kernel = self.clues.kernel.map_or("the kernel".into(), |kernel| kernel.to_string());
        let message = match source.filter(|_| source != self.stated.threads.or(usual)) {
            Some(Source::Orbcode) => "threads are followed by Orbcode's hooks".into(),
            Some(Source::NextPointer(_)) if found.is_none() && self.clues.kernel.is_some() => {
                return;
            }
            Some(Source::NextPointer(number)) => format!(
                "comparator {number} is taken to name the next thread of {kernel}, which runs \
                 from PendSV on"
            ),
            Some(Source::Pointer(number)) => {
                format!("comparator {number} is taken to name the running thread of {kernel}")
            }
            None => return,
        };
        start.caveats.push(Caveat::new(Code::Names, message));
    }
}
