//! A source's bytes with their frames, in pieces that can be put back.

use std::collections::VecDeque;

use bytes::Bytes;
use swo_capture::{Capture, Error, Gap, Notice, Piece};

use super::spool::Replay;

/// A [`Piece`] that can be kept.
#[derive(Clone, Debug)]
pub(super) enum Kept {
    Bytes(Bytes),
    Gap(Gap),
    /// A tick, a pause or a second.
    Timing(Piece<'static>),
}

impl Kept {
    pub(super) fn piece(&self) -> Piece<'_> {
        match self {
            Self::Bytes(bytes) => Piece::Bytes(bytes),
            Self::Gap(gap) => Piece::Gap(*gap),
            Self::Timing(piece) => *piece,
        }
    }

    pub(super) fn len(&self) -> u64 {
        if let Self::Bytes(bytes) = self { bytes.len() as u64 } else { 0 }
    }

    pub(super) fn is_nothing(&self) -> bool {
        matches!(self, Self::Bytes(bytes) if bytes.is_empty())
    }

    pub(super) fn is_second(&self) -> bool {
        matches!(self, Self::Timing(Piece::Second))
    }
}

/// Pieces come from `front`, then from `spooled`, then from `back`, which the capture fills.
pub(super) struct Tap<'a> {
    pub(super) capture: &'a mut Capture,
    pub(super) notices: Vec<Notice>,
    /// Why the source has ended, if that was a failure.
    pub(super) failure: Option<Error>,
    front: VecDeque<Kept>,
    spooled: Replay,
    back: VecDeque<Kept>,
}

impl<'a> Tap<'a> {
    pub(super) fn new(capture: &'a mut Capture) -> Self {
        let [front, back] = Default::default();
        Self {
            capture,
            notices: Vec::new(),
            failure: None,
            front,
            spooled: Replay::default(),
            back,
        }
    }

    /// The next piece, of no more than `most` bytes. A live source that has nothing gives no bytes, and
    /// one that has ended gives `None`.
    pub(super) fn next(&mut self, most: usize) -> std::io::Result<Option<Kept>> {
        if self.front.is_empty() {
            self.front.extend(self.spooled.next()?);
        }
        if self.front.is_empty() && self.back.is_empty() && !self.capture.has_ended() {
            self.read();
        }
        let mut piece = self.front.pop_front().or_else(|| self.back.pop_front());
        if let Some(Kept::Bytes(bytes)) = piece.as_mut().filter(|piece| piece.len() > most as u64) {
            self.front.push_front(Kept::Bytes(bytes.split_off(most)));
        }
        Ok(piece.or_else(|| (!self.capture.has_ended()).then(|| Kept::Bytes(Bytes::new()))))
    }

    fn read(&mut self) {
        let read = self.capture.read(&mut |piece| match piece {
            Piece::Bytes(bytes) => self.back.push_back(Kept::Bytes(Bytes::copy_from_slice(bytes))),
            Piece::Gap(gap) => self.back.push_back(Kept::Gap(gap)),
            Piece::Tick => self.back.push_back(Kept::Timing(Piece::Tick)),
            Piece::Pause => self.back.push_back(Kept::Timing(Piece::Pause)),
            Piece::Second => self.back.push_back(Kept::Timing(Piece::Second)),
            Piece::Notice(notice) => self.notices.push(notice.clone()),
            _ => {}
        });
        self.failure = read.err();
    }

    /// Has `pieces` come again.
    pub(super) fn put_back(&mut self, pieces: impl DoubleEndedIterator<Item = Kept>) {
        pieces.rev().for_each(|piece| self.front.push_front(piece));
    }

    /// The same for all that has been `spooled`.
    pub(super) fn rewind(&mut self, spooled: Replay) {
        // The pauses are not spooled, and a reader must not wait for bytes that may never come.
        self.front.push_front(Kept::Timing(Piece::Pause));
        self.front.append(&mut self.back);
        (self.back, self.spooled) = (std::mem::take(&mut self.front), spooled);
    }

    /// All that has been read from the capture, but not taken.
    pub(super) fn read_ahead(&self) -> impl Iterator<Item = &Kept> {
        self.front.iter().chain(&self.back)
    }

    /// Drops what has been read ahead, as the capture has skipped that.
    pub(super) fn clear(&mut self) {
        self.front.clear();
        self.back.clear();
    }
}
