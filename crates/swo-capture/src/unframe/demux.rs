//! Picks one trace source out of those that share the frames.

use std::collections::BTreeMap;

use swo::framing::{Framing, WINDOW, holds_itm};

use crate::notice::Notice;
use crate::piece::{Batch, Gap, Piece, Sink};
use crate::summary::Summary;

/// Among many sources, one with fewer bytes than this is more likely junk.
const FEW_BYTES: usize = 16;
/// A source that has failed on a whole window needs this much to pass later.
const SECOND_CHANCE_BYTES: usize = 512;

const LONG_NOISE: usize = 2048;
/// A formatter names its source again every few frames.
const FEW_UNNAMED_FRAMES: u64 = 16;

pub(super) struct Demux {
    framing: Framing,
    chosen: Option<u8>,
    /// The other IDs that the user has been told of; `None` if the user chose.
    announced: Option<usize>,
    bytes: [u64; 256],
    /// The recent bytes of every source, while none is chosen.
    candidates: BTreeMap<u8, Vec<u8>>,
    unjudged: usize,
    batch: Batch,
    /// Bytes since the last sound frame.
    noise: usize,
    /// TPIU frames before the first source ID, which cannot be given to any source.
    pub(super) unnamed_frames: u64,
}

impl Demux {
    pub(super) fn new(framing: Framing, chosen: Option<u8>) -> Self {
        Self {
            framing,
            chosen,
            announced: None,
            bytes: [0; 256],
            candidates: BTreeMap::new(),
            unjudged: 0,
            batch: Batch::default(),
            noise: 0,
            unnamed_frames: 0,
        }
    }

    pub(super) fn has_bytes(&self) -> bool {
        self.chosen.is_some_and(|id| self.bytes[usize::from(id)] > 0)
    }

    #[inline(always)]
    pub(super) fn add(&mut self, id: u8, run: &[u8], sink: Sink<'_>) {
        self.bytes[usize::from(id)] += run.len() as u64;
        match self.chosen {
            Some(chosen) if chosen == id => self.batch.0.extend_from_slice(run),
            Some(_) => {}
            // The copy spares the common case above from having to keep `run` in memory.
            None => self.keep(id, run.to_vec(), sink),
        }
    }

    fn keep(&mut self, id: u8, run: Vec<u8>, sink: Sink<'_>) {
        self.candidates.entry(id).or_default().extend_from_slice(&run);
        self.unjudged += run.len();
        if self.unjudged >= WINDOW {
            self.unjudged = 0;
            self.choose(sink);
        }
    }

    /// Takes the lowest source that holds ITM, if there is one yet.
    pub(super) fn choose(&mut self, sink: Sink<'_>) {
        let crowded = self.candidates.len() > 2;
        let found = self.candidates.iter_mut().find(|(id, kept)| {
            let has_failed = self.bytes[usize::from(**id)] > kept.len() as u64;
            let needed =
                if has_failed { SECOND_CHANCE_BYTES } else { FEW_BYTES * usize::from(crowded) };
            kept.len() >= needed && holds_itm(kept)
        });
        let Some((&id, kept)) = found else {
            self.candidates.retain(|_, kept| kept.len() < WINDOW);
            return;
        };
        self.chosen = Some(id);
        self.batch.0 = std::mem::take(kept);
        self.candidates.clear();
        self.announce(id, sink);
    }

    fn announce(&mut self, source_id: u8, sink: Sink<'_>) {
        let others = self.others();
        self.announced = Some(others.len());
        sink(Piece::Notice(&Notice::SourceChosen { framing: self.framing, source_id, others }));
    }

    pub(super) fn gap(&mut self, gap: Gap, sink: Sink<'_>) {
        // Kept bytes have no way to mark a gap, so this is the last moment to choose them.
        self.choose(sink);
        self.candidates.clear();
        self.batch.gap(gap, sink);
    }

    /// Skips bytes that are no frame. However long that goes on, it is one gap.
    pub(super) fn noise(&mut self, length: usize, sink: Sink<'_>) {
        if self.noise == 0 {
            self.gap(Gap::BadFrame, sink);
        }
        self.noise = self.noise.saturating_add(length);
    }

    /// Returns whether there was any.
    pub(super) fn end_noise(&mut self) -> bool {
        std::mem::take(&mut self.noise) > 0
    }

    /// Whether the noise has gone on for longer than a damaged frame or two would.
    pub(super) fn is_in_noise(&self) -> bool {
        self.noise >= LONG_NOISE
    }

    pub(super) fn is_chosen(&self, id: u8) -> bool {
        self.chosen.is_none_or(|chosen| chosen == id)
    }

    pub(super) fn flush(&mut self, sink: Sink<'_>) {
        self.batch.flush(sink);
    }

    pub(super) fn finish(&mut self, sink: Sink<'_>) {
        if self.unnamed_frames > FEW_UNNAMED_FRAMES {
            sink(Piece::Notice(&Notice::UnnamedFrames { frames: self.unnamed_frames }));
        }
        let framing = self.framing;
        let others = self.others();
        let notice = match self.chosen {
            None => Notice::NoItm { framing, seen: others },
            Some(source_id) if !self.has_bytes() => {
                Notice::SourceEmpty { framing, source_id, seen: others }
            }
            Some(_) if self.announced.is_some_and(|told| told < others.len()) => {
                Notice::MoreSources { framing, others }
            }
            Some(_) => return,
        };
        sink(Piece::Notice(&notice));
    }

    pub(super) fn describe(&self, summary: &mut Summary) {
        summary.framing = Some(self.framing);
        summary.source_id = self.chosen;
        summary.ends_in_noise = self.is_in_noise();
        summary.sources = self.seen().collect();
    }

    fn seen(&self) -> impl Iterator<Item = (u8, u64)> {
        (0..=u8::MAX).zip(self.bytes).filter(|&(_, bytes)| bytes > 0)
    }

    fn others(&self) -> Vec<u8> {
        self.seen().map(|(id, _)| id).filter(|&id| Some(id) != self.chosen).collect()
    }
}
