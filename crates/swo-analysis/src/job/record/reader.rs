//! Reads a source's bytes from some origin on, and can say where it has come to.

use swo_capture::{Notice, Piece, Unframer};

use crate::job::info::Origin;
use crate::stream::{Analysis, Engine};

/// No framing takes this many bytes to recognise.
const IDLE: u64 = 64 << 10;

pub(super) struct Reader<A> {
    pub(super) unframer: Unframer,
    pub(super) engine: Engine<A>,
    /// How many bytes the whole stream has had.
    pub(super) offset: u64,
    /// The same when the clock last moved.
    moved_at: u64,
    pub(super) notices: Vec<Notice>,
}

impl<A: Analysis> Reader<A> {
    /// `engine` must be new.
    pub(super) fn new(origin: &Origin, mut engine: Engine<A>) -> Self {
        engine.begin_at(&origin.checkpoint);
        let Origin { offset, .. } = *origin;
        Self {
            unframer: Unframer::resume(&origin.frames),
            engine,
            offset,
            moved_at: offset,
            notices: Vec::new(),
        }
    }

    fn with_sink(&mut self, work: impl FnOnce(&mut Unframer, &mut dyn FnMut(Piece<'_>))) {
        work(&mut self.unframer, &mut |piece| match piece {
            Piece::Notice(notice) => self.notices.push(notice.clone()),
            _ => self.engine.accept(piece),
        });
    }

    pub(super) fn accept(&mut self, piece: Piece<'_>) {
        let before = self.engine.now();
        self.with_sink(|unframer, sink| unframer.accept(piece, sink));
        if let Piece::Bytes(bytes) = piece {
            self.offset += bytes.len() as u64;
        }
        if self.engine.now() != before {
            self.moved_at = self.offset;
        }
    }

    /// Takes in what the unframer has held back, as the stream has ended.
    pub(super) fn drain(&mut self) {
        self.with_sink(|unframer, sink| unframer.finish(sink));
    }

    /// How many bytes have come since the clock last moved, or since `offset` if that is later.
    pub(super) fn untimed_since(&self, offset: u64) -> u64 {
        self.offset.saturating_sub(self.moved_at.max(offset))
    }

    pub(super) fn has_reached(&self, cycles: u64) -> bool {
        self.engine.now().is_some_and(|now| now >= cycles)
    }

    /// `None` while the framing is being recognised. Only an idle pin draws that out, and then what
    /// is held back is of no use.
    pub(super) fn here(&self) -> Option<Origin> {
        let is_ready = !self.unframer.is_undecided() || self.untimed_since(0) > IDLE;
        is_ready.then(|| Origin {
            offset: self.offset,
            frames: self.unframer.bookmark(),
            checkpoint: self.engine.checkpoint(),
        })
    }
}
