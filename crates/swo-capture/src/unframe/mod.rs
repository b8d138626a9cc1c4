//! Finds a stream's framing, and takes the ITM bytes out of it.

mod demux;
mod frames;

use swo::framing::{self, Framing, WINDOW};

use self::frames::Frames;
use crate::notice::Notice;
use crate::piece::{Gap, Piece, Sink};
use crate::summary::Summary;

/// A start of this many `00` or `FF` is an idle pin, and says nothing of the framing.
const IDLE_START: usize = 1024;

pub(crate) struct Unframer {
    state: State,
    source_id: Option<u8>,
    /// A framing that was known from the start, until it has been passed on.
    unannounced: Option<Framing>,
    /// Whether a tick has come since the start or the last pause. The second one ends any waiting.
    ticked: bool,
}

enum State {
    Judging(Start),
    Raw,
    Framed(Box<Frames>),
}

/// The start of a stream, kept until its framing is known.
#[derive(Default)]
struct Start {
    /// The idle byte that the stream began with, and how many were set aside.
    idle: (u8, u64),
    window: Vec<u8>,
    gaps: Vec<(usize, Gap)>,
    /// How much of the window has been passed on as raw, if that has begun.
    shown: Option<usize>,
}

impl Unframer {
    pub(crate) fn new(framing: Option<Framing>, source_id: Option<u8>) -> Self {
        let state = match framing {
            None => State::Judging(Start::default()),
            Some(Framing::Raw) => State::Raw,
            Some(framing) => State::Framed(Box::new(Frames::new(framing, source_id, &[]))),
        };
        Self { state, source_id, unannounced: framing, ticked: false }
    }

    pub(crate) fn accept(&mut self, piece: Piece<'_>, sink: Sink<'_>) {
        self.announce_known_framing(sink);
        match (&mut self.state, piece) {
            (State::Raw, _) => sink(piece),
            (State::Framed(frames), Piece::Bytes(bytes)) => frames.feed(bytes, sink),
            (State::Framed(frames), Piece::Gap(gap)) => frames.gap(gap, sink),
            (State::Judging(start), Piece::Bytes(bytes)) => {
                let rest = start.fill(bytes);
                if start.room() == 0 {
                    self.settle(sink);
                    self.accept(Piece::Bytes(rest), sink);
                } else if start.shown.is_some() {
                    start.show(sink);
                }
            }
            (State::Judging(start), Piece::Gap(gap)) => {
                start.gaps.push((start.window.len(), gap));
                if start.gaps.len() == WINDOW {
                    self.settle(sink);
                }
            }
            (_, Piece::Tick | Piece::Pause) => {
                let paused = piece == Piece::Pause;
                if self.ticked || paused {
                    self.release(paused, sink);
                }
                self.ticked = !paused;
                sink(piece);
            }
            _ => sink(piece),
        }
    }

    pub(crate) fn finish(&mut self, sink: Sink<'_>) {
        self.announce_known_framing(sink);
        self.settle(sink);
        if let State::Framed(frames) = &mut self.state {
            frames.finish(sink);
        }
    }

    pub(crate) fn describe(&self, summary: &mut Summary) {
        match &self.state {
            State::Judging(start) => summary.framing = start.shown.map(|_| Framing::Raw),
            State::Raw => summary.framing = Some(Framing::Raw),
            State::Framed(frames) => frames.describe(summary),
        }
    }

    fn announce_known_framing(&mut self, sink: Sink<'_>) {
        if let Some(framing) = self.unannounced.take() {
            sink(Piece::Framing(framing));
        }
    }

    /// Lets go of what is held, for a consumer that cannot wait for a full window.
    fn release(&mut self, paused: bool, sink: Sink<'_>) {
        if let State::Judging(start) = &mut self.state {
            if framing::detect(&start.window) != Framing::Raw {
                self.settle(sink);
            } else if !start.window.is_empty() && (paused || ends_cleanly(&start.window)) {
                start.show(sink);
            }
        }
        if let State::Framed(frames) = &mut self.state {
            frames.release(paused, sink);
        }
    }

    fn settle(&mut self, sink: Sink<'_>) {
        let State::Judging(start) = &mut self.state else { return };
        let framing = framing::detect(&start.window);
        if framing == Framing::Raw {
            start.show(sink);
            if let Some(source_id) = self.source_id
                && !start.window.is_empty()
            {
                sink(Piece::Notice(&Notice::SourceIdIgnored { source_id }));
            }
            self.state = State::Raw;
            return;
        }
        if start.shown.is_some() {
            sink(Piece::Notice(&Notice::FramingChanged { framing }));
            sink(Piece::Gap(Gap::BadFrame));
        }
        sink(Piece::Framing(framing));
        let mut frames = Box::new(Frames::new(framing, self.source_id, &start.window));
        start.replay(0, &mut |piece| match piece {
            Piece::Bytes(bytes) => frames.feed(bytes, sink),
            Piece::Gap(gap) => frames.gap(gap, sink),
            _ => {}
        });
        self.state = State::Framed(frames);
    }
}

impl Start {
    fn room(&self) -> usize {
        framing::bytes_needed(&self.window) - self.window.len()
    }

    /// Fills the window, and returns the bytes that did not fit.
    fn fill<'a>(&mut self, mut bytes: &'a [u8]) -> &'a [u8] {
        while !bytes.is_empty() && self.room() > 0 {
            let (now, later) = bytes.split_at(bytes.len().min(self.room()));
            self.window.extend_from_slice(now);
            bytes = later;
            while let Some(block @ [byte @ (0x00 | 0xff), ..]) = self.window.get(..IDLE_START)
                && block.iter().all(|other| other == byte)
                && (self.idle.1 == 0 || self.idle.0 == *byte)
                && self.gaps.is_empty()
                && self.shown.is_none()
            {
                self.idle = (*byte, self.idle.1 + IDLE_START as u64);
                self.window.drain(..IDLE_START);
            }
        }
        bytes
    }

    /// Passes on, as raw, whatever has not been passed on yet.
    fn show(&mut self, sink: Sink<'_>) {
        if self.shown.is_none() {
            sink(Piece::Framing(Framing::Raw));
        }
        for _ in 0..std::mem::take(&mut self.idle.1) / IDLE_START as u64 {
            sink(Piece::Bytes(&[self.idle.0; IDLE_START]));
        }
        let from = self.shown.replace(self.window.len()).unwrap_or(0);
        self.replay(from, sink);
    }

    fn replay(&mut self, mut from: usize, sink: Sink<'_>) {
        for (position, gap) in self.gaps.drain(..) {
            sink(Piece::Bytes(&self.window[from..position]));
            sink(Piece::Gap(gap));
            from = position;
        }
        sink(Piece::Bytes(&self.window[from..]));
    }
}

/// Whether a start that is too short to judge looks like raw ITM, allowing for junk at first.
fn ends_cleanly(window: &[u8]) -> bool {
    let mut second_half = swo::decode(window).filter(|item| item.end() > window.len() as u64 / 2);
    !second_half.any(|item| item.packet.shows_damage())
}
