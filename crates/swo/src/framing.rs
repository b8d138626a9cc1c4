//! Tells raw ITM, TPIU frames and OFLOW apart by looking at the start of a capture.
//!
//! ```
//! use swo::framing::{Framing, detect};
//!
//! assert_eq!(detect(&[0x17, 0x34, 0x12, 0x00, 0x08].repeat(100)), Framing::Raw);
//! ```

use core::fmt;

use crate::tpiu::{self, FIRST_RESERVED, PADDING, TRIGGER};
use crate::{Damage, Decoder, Item, Packet, decode, oflow};

/// How many bytes [`detect`] looks at.
pub const WINDOW: usize = 4096;

/// Captures often begin with junk, which says nothing of their framing.
const START_JUNK: u64 = 128;
/// A run of this many zeros is an idle pin.
const IDLE_ZEROS: u64 = 16;
/// More sources than this in one window means a wrong alignment.
const MOST_SOURCES: usize = 8;

/// What wraps the ITM bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Framing {
    /// Nothing.
    Raw,
    /// [TPIU frames](crate::tpiu).
    Tpiu,
    /// [OFLOW frames](crate::oflow).
    Oflow,
}

impl fmt::Display for Framing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Raw => "raw ITM",
            Self::Tpiu => "TPIU frames",
            Self::Oflow => "OFLOW frames",
        })
    }
}

/// Judges the first [`WINDOW`] bytes of `start`. What is nothing else is raw.
pub fn detect(start: &[u8]) -> Framing {
    let start = &start[..start.len().min(WINDOW)];
    // The order matters: OFLOW reads as nearly clean ITM, and clean ITM can deframe into a small,
    // clean, false source.
    if is_oflow(start) {
        Framing::Oflow
    } else if !is_clean_raw(start) && is_tpiu(start) {
        Framing::Tpiu
    } else {
        Framing::Raw
    }
}

fn is_oflow(mut rest: &[u8]) -> bool {
    if rest.starts_with(oflow::FILE_HEADER) {
        return true;
    }
    let mut deframer = oflow::Deframer::new();
    let (mut frames, mut bytes) = (0, 0);
    while let Some(frame) = deframer.next_frame(&mut rest) {
        (frames, bytes) = frame.map_or((0, 0), |frame| (frames + 1, bytes + frame.payload.len()));
        // Three large frames do not fit the window, but so many right bytes are proof enough.
        if frames == 3 || bytes >= WINDOW / 4 {
            return true;
        }
    }
    false
}

fn is_tpiu(start: &[u8]) -> bool {
    // A lost byte shifts the alignment, so parts of the window may agree where the whole does not.
    let aligned_parts = start.chunks_exact(WINDOW / 4).filter_map(find_alignment);
    find_alignment(start).is_some() || aligned_parts.count() >= 2
}

fn is_clean_raw(start: &[u8]) -> bool {
    let mut score = Score::default();
    decode(start).filter(|item| item.offset >= START_JUNK).for_each(|item| score.add(item));
    score.bad * 50 < (score.bad + score.good + score.extensions).max(1)
}

/// Whether the bytes of one trace source are ITM, and not ETM or noise.
pub fn holds_itm(bytes: &[u8]) -> bool {
    let mut score = Score::default();
    decode(bytes).for_each(|item| score.add(item));
    score.is_itm()
}

/// Bytes of a stream, by what they say about it being ITM.
#[derive(Clone, Copy, Default)]
struct Score {
    good: u64,
    bad: u64,
    /// Valid, but rare in ITM and common in everything else.
    extensions: u64,
}

impl Score {
    fn add(&mut self, item: Item) {
        match item.packet {
            Packet::Unknown { reason: Damage::Truncated } => {}
            Packet::Unknown { reason: Damage::StrayZeros } if item.length >= IDLE_ZEROS => {}
            Packet::Unknown { .. } | Packet::Hardware { .. } => self.bad += item.length,
            Packet::Extension { .. } => self.extensions += item.length,
            _ => self.good += item.length,
        }
    }

    fn is_itm(&self) -> bool {
        self.good >= 2 && (self.bad + self.extensions / 4) * 12 <= self.good
    }
}

/// The offset, below 16, at which the first whole TPIU frame of `bytes` begins.
///
/// Plausible source IDs prove nothing, so this asks for evidence: padding that is all zeros, a
/// source that decodes as ITM, or sync words that all fall between frames.
pub fn find_alignment(bytes: &[u8]) -> Option<usize> {
    let weighed = (0..16).filter_map(|offset| Some((evidence(bytes.get(offset..)?)?, offset)));
    weighed.min_by_key(|&(evidence, offset)| (-evidence, offset)).map(|(_, offset)| offset)
}

/// One source, as seen at one alignment.
#[derive(Default)]
struct Source {
    id: u8,
    decoder: Decoder,
    score: Score,
}

/// How well `bytes` read as frames from their first byte, or `None` if they do not.
fn evidence(bytes: &[u8]) -> Option<i64> {
    let mut sources: [Source; MOST_SOURCES] = Default::default();
    let (mut zeros, mut wrong, mut others) = (0, 0, 0);
    let (mut deframer, mut rest) = (tpiu::Deframer::new(), bytes);
    while let Some(frame) = deframer.next_frame(&mut rest) {
        deframer.unpack(&frame, |id, run| {
            let slot = sources.iter_mut().find(|source| source.id == id || source.id == PADDING);
            match (id, slot) {
                (PADDING | TRIGGER, _) => {
                    let clear = run.iter().filter(|&&byte| byte == 0).count();
                    zeros += clear;
                    wrong += run.len() - clear;
                }
                (FIRST_RESERVED.., _) | (_, None) => wrong += run.len(),
                (_, Some(Source { id: slot, decoder, score })) => {
                    *slot = id;
                    others += run.len();
                    decoder.feed(run).for_each(|item| score.add(item));
                }
            }
        });
        if wrong > 32 + bytes.len() / 16 {
            return None;
        }
    }
    let itm = sources.iter().map(|source| source.score).filter(Score::is_itm);
    let itm = itm.map(|score| score.good.saturating_sub(4 * score.bad) as usize).sum::<usize>();
    let syncs = bytes.windows(4).filter(|word| *word == tpiu::SYNC).count();
    let slips = deframer.realignments() as usize;
    let few_sources = sources[MOST_SOURCES / 2].id == PADDING;
    let proven = (itm >= 24 && (itm * 2 >= others || few_sources) && itm + zeros >= 8 * wrong)
        || (zeros >= 48 && others > 0 && few_sources && zeros >= 32 * wrong)
        || (syncs >= 3 && syncs > 4 * slips && 16 * wrong <= bytes.len());
    proven.then(|| (2 * itm + zeros) as i64 - 4 * (wrong + slips) as i64)
}
