//! Finds the source that holds instruction trace, and passes its bytes on.

use std::collections::BTreeMap;

use swo::framing::holds_itm;
use swo_etm::{Version, recognise, v4};

use crate::notice::Notice;
use crate::piece::{Piece, Sink};

/// A source is judged whenever it has this many bytes, and the older half is then dropped.
const EVIDENCE: usize = 4096;
/// A byte may stand for many instructions, so a piece is kept small.
const LONGEST_PIECE: usize = 4096;

#[derive(Clone, Debug)]
pub(crate) struct EtmSource {
    pub(crate) found: Option<(u8, Version)>,
    /// The only source that may hold it, if one was asked for.
    asked: Option<u8>,
    /// The recent bytes of every source, while none is found.
    candidates: BTreeMap<u8, Vec<u8>>,
    pending: Vec<u8>,
}

/// A long sync packet of the ITM and a write to port 0 begin just as ETMv4 does.
fn protocol(bytes: &[u8]) -> Option<Version> {
    recognise(bytes)
        .filter(|&version| version == Version::V3 || v4::is_sound(bytes) || !holds_itm(bytes))
}

/// Bytes without an A-sync cannot be decoded in either version, so nothing is lost by waiting for one.
fn by_a_sync(bytes: &[u8]) -> Option<Version> {
    const V4: [u8; 12] = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80];
    let holds = |sync: &[u8]| bytes.windows(sync.len()).any(|window| window == sync);
    holds(&V4[6..]).then(|| if holds(&V4) { Version::V4 } else { Version::V3 })
}

impl EtmSource {
    /// `source_id` is the one that was asked for, if any.
    pub(crate) fn new(source_id: Option<u8>) -> Self {
        Self { found: None, asked: source_id, candidates: BTreeMap::new(), pending: Vec::new() }
    }

    pub(crate) fn is(&self, id: u8) -> bool {
        self.found.map(|(found, _)| found).or(self.asked) == Some(id)
    }

    #[inline]
    pub(crate) fn add(&mut self, id: u8, run: &[u8], sink: Sink<'_>) {
        match self.found {
            Some((found, _)) if found == id => {
                self.pending.extend_from_slice(run);
                if self.pending.len() >= LONGEST_PIECE {
                    self.flush(sink);
                }
            }
            None if self.asked.is_none_or(|asked| asked == id) => self.keep(id, run, sink),
            _ => {}
        }
    }

    #[inline(never)]
    fn keep(&mut self, id: u8, run: &[u8], sink: Sink<'_>) {
        let kept = self.candidates.entry(id).or_default();
        kept.extend_from_slice(run);
        if kept.len() >= EVIDENCE {
            self.choose(sink);
            self.candidates.entry(id).and_modify(|kept| drop(kept.drain(..kept.len() / 2)));
        }
    }

    /// Takes the lowest source that holds instruction trace, if there is one yet.
    pub(crate) fn choose(&mut self, sink: Sink<'_>) {
        // The source that was asked for is read even if it is too damaged to be recognised.
        let assumed = |kept| self.asked.and_then(|_| by_a_sync(kept));
        let version = |kept| protocol(kept).or_else(|| assumed(kept));
        let found = self.candidates.iter().find_map(|(&id, kept)| Some((id, version(kept)?)));
        let Some((source_id, version)) = found else { return };
        self.found = found;
        let kept = std::mem::take(&mut self.candidates).remove(&source_id);
        self.pending = kept.unwrap_or_default();
        sink(Piece::EtmVersion(version));
        if self.asked.is_none() {
            sink(Piece::Notice(&Notice::EtmFound { source_id, version }));
        }
    }

    /// Kept bytes have no way to mark a gap, so this is the last moment to choose them.
    pub(crate) fn before_gap(&mut self, sink: Sink<'_>) {
        self.choose(sink);
        self.candidates.clear();
        self.flush(sink);
    }

    pub(crate) fn flush(&mut self, sink: Sink<'_>) {
        self.pending.chunks(LONGEST_PIECE).for_each(|bytes| sink(Piece::Etm(bytes)));
        self.pending.clear();
    }
}
