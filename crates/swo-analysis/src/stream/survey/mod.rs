//! What the start of a stream says of how to read all of it.
//!
//! The engine holds those bytes back while a scout reads them. So the first event already has the
//! right time, the right thread and the right names.

mod premises;
mod program;
mod threads;

use swo::framing::Framing;
use swo::{Decoder, Packet};

pub(crate) use self::premises::Clues;
use self::premises::Premises;
use self::program::ProgramSigns;
use self::threads::ThreadSigns;
use super::analysis::Analysis;
use super::context::Context;
use super::event::{Event, Gap};
use super::pace::PaceVotes;
use super::settings::Settings;
use super::shown::Shown;
use super::span::Span;
use super::upset::Sign;
use crate::firmware::fit::Sightings;

/// Only this many bytes are surveyed, so that the rest goes faster.
const SURVEYED: usize = 256 << 10;
/// No more gaps and changes of framing than this are held back.
const MOST_MARKS: usize = 4096;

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
    pub(super) premises: Premises,
    /// `None` once the engine could wait no longer. Only the pace and the sightings may still
    /// change then.
    pub(super) held: Option<Held>,
    decoder: Decoder,
    context: Context,
    scout: Scout,
    bytes: usize,
}

impl Survey {
    pub(super) fn new(start: &Span, clues: Clues, wants_threads: bool) -> Self {
        let Span { settings: stated, counter_ports, .. } = *start;
        let settings = Settings { port_pages: stated.port_pages, ..Settings::default() };
        let looks_for_threads =
            stated.threads.is_none() && (wants_threads || stated.expects_threads);
        Self {
            held: Some(Held::default()),
            premises: Premises { clues, stated, looks_for_threads },
            decoder: Decoder::new().port_pages(stated.port_pages),
            context: Context::new(&Span { settings, counter_ports, ..Span::default() }),
            scout: Scout {
                pace: PaceVotes::new(stated.interval, counter_ports),
                threads: ThreadSigns::default(),
                program: ProgramSigns::new(counter_ports.calls),
            },
            bytes: 0,
        }
    }

    /// Reads as much of `chunk` as is surveyed, and returns what of `chunk` it does not hold back.
    pub(super) fn feed<'a>(&mut self, chunk: &'a [u8]) -> &'a [u8] {
        let (part, rest) = chunk.split_at(chunk.len().min(SURVEYED - self.bytes));
        self.bytes += part.len();
        for slice in part.chunks(super::context::SLICE) {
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

    pub(super) fn shown(&self) -> Shown {
        Shown {
            has_timestamps: self.context.now().is_some(),
            pace: self.scout.pace.verdict(),
            switches: self.scout.threads.verdict(),
        }
    }

    /// Whether more bytes are unlikely to change the verdict.
    pub(super) fn is_settled(&self) -> bool {
        let (shown, premises) = (self.shown(), &self.premises);
        let has_pace = !shown.has_timestamps || premises.bias(&shown).is_some();
        let has_threads =
            !premises.looks_for_threads || shown.switches.find(&premises.clues).is_some();
        self.has_begun() && has_pace && has_threads
    }

    /// Whether the window has ended in the bytes so far.
    #[cfg(feature = "capture")]
    pub(super) fn is_past_window(&self) -> bool {
        let ticks = self.context.now().unwrap_or(0);
        let now = ticks.saturating_mul(self.premises.prescaler(&self.shown()).into());
        self.premises.stated.window.is_some_and(|window| now >= window.to)
    }
}
