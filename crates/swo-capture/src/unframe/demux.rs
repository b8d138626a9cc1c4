//! Picks the ITM's source out of those that share the frames, and the ETM's if that is wanted.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use swo::framing::{Framing, WINDOW, holds_itm};

use super::etm::EtmSource;
use crate::notice::Notice;
use crate::piece::{Batch, Gap, Piece, Sink};
use crate::summary::Summary;

/// Among many sources, one with fewer bytes than this is more likely junk.
const FEW_BYTES: usize = 16;
/// A source that has failed on a whole window needs this much to pass later.
const SECOND_CHANCE_BYTES: usize = 512;

/// A source that has passed for ITM this long is not tried as ETM any more.
const SURELY_ITM: u64 = 16 << 10;

const LONG_NOISE: usize = 2048;
/// A formatter names its source again every few frames.
const FEW_UNNAMED_FRAMES: u64 = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Demux {
    framing: Framing,
    pub(super) chosen: Option<u8>,
    #[serde(skip)]
    pub(super) etm: Option<EtmSource>,
    /// The other IDs that the user has been told of; `None` if the user chose.
    announced: Option<usize>,
    #[serde(with = "serde_big_array::BigArray")]
    bytes: [u64; 256],
    /// The recent bytes of every source, while none is chosen.
    candidates: BTreeMap<u8, Vec<u8>>,
    unjudged: usize,
    /// One run of bytes, on its way out of the inlined path.
    #[serde(skip)]
    unsorted: Vec<u8>,
    #[serde(skip)]
    batch: Batch,
    /// Bytes since the last sound frame.
    noise: usize,
    /// TPIU frames before the first source ID, which cannot be given to any source.
    pub(super) unnamed_frames: u64,
}

impl Demux {
    pub(super) fn new(framing: Framing, chosen: Option<u8>, etm: Option<EtmSource>) -> Self {
        Self {
            framing,
            chosen,
            etm,
            announced: None,
            bytes: [0; 256],
            candidates: BTreeMap::new(),
            unjudged: 0,
            unsorted: Vec::new(),
            batch: Batch::default(),
            noise: 0,
            unnamed_frames: 0,
        }
    }

    /// Whether a gap would cut anything that is passed on.
    pub(super) fn has_begun(&self) -> bool {
        self.has_bytes() || self.etm.as_ref().is_some_and(|etm| etm.found.is_some())
    }

    fn has_bytes(&self) -> bool {
        self.chosen.is_some_and(|id| self.bytes[usize::from(id)] > 0)
    }

    #[inline(always)]
    pub(super) fn add(&mut self, id: u8, run: &[u8], sink: Sink<'_>) {
        self.bytes[usize::from(id)] += run.len() as u64;
        match (self.chosen, &self.etm) {
            (Some(chosen), None) if chosen == id => self.batch.0.extend_from_slice(run),
            (Some(_), None) => {}
            // The copy spares the common case above from having to keep `run` in memory.
            _ => {
                self.unsorted.extend_from_slice(run);
                self.sort(id, sink);
            }
        }
    }

    /// Gives the unsorted bytes to whatever may want them.
    #[inline(never)]
    fn sort(&mut self, id: u8, sink: Sink<'_>) {
        let is_itm = self.chosen == Some(id);
        let may_be_etm = !is_itm || self.bytes[usize::from(id)] < SURELY_ITM;
        if let Some(etm) = self.etm.as_mut().filter(|_| may_be_etm) {
            etm.add(id, &self.unsorted, sink);
        }
        if is_itm {
            self.batch.0.extend_from_slice(&self.unsorted);
        } else if self.chosen.is_none() && !self.is_etm(id) {
            self.candidates.entry(id).or_default().extend_from_slice(&self.unsorted);
            self.unjudged += self.unsorted.len();
        }
        self.unsorted.clear();
        if self.unjudged >= WINDOW {
            self.unjudged = 0;
            self.choose(sink);
        }
    }

    fn is_etm(&self, id: u8) -> bool {
        self.etm.as_ref().is_some_and(|etm| etm.is(id))
    }

    /// Takes the lowest source that holds ITM, if there is one yet.
    pub(super) fn choose(&mut self, sink: Sink<'_>) {
        if let Some(etm) = &mut self.etm {
            etm.choose(sink);
            self.candidates.retain(|&id, _| !etm.is(id));
        }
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
        let kept = std::mem::take(kept);
        self.candidates.clear();
        // Its first bytes were too damaged to be known as ITM, and are gone.
        if self.bytes[usize::from(id)] > kept.len() as u64 {
            self.batch.gap(Gap::BadFrame, sink);
        }
        self.batch.0 = kept;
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
        self.etm.iter_mut().for_each(|etm| etm.before_gap(sink));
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
        self.chosen.is_none_or(|chosen| chosen == id) || self.is_etm(id)
    }

    pub(super) fn flush(&mut self, sink: Sink<'_>) {
        self.batch.flush(sink);
        self.etm.iter_mut().for_each(|etm| etm.flush(sink));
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
        summary.etm = self.etm.as_ref().and_then(|etm| etm.found);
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
