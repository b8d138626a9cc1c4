//! What some bytes cost in each framing. The bytes are never more than a window.

use super::WINDOW;
use super::cost::{Frequencies, Source, Sources};
use super::prices::*;
use crate::oflow;
use crate::tpiu::{self, FIRST_RESERVED, PADDING, TRIGGER};

/// Stands for the source of the bytes before the first ID. No frame can name it.
const UNNAMED: u8 = 0xff;
const FRAME_BYTES: usize = 16;

/// The cost of `bytes` with no frames, and whether they are sound ITM.
pub(super) fn raw(bytes: &[u8]) -> (u32, bool) {
    let mut cheapest = u32::MAX;
    let mut is_sound = false;
    for cut in 0..=CUT_PACKET.min(bytes.len() / 4) {
        let source = Source::of(&bytes[cut..]);
        cheapest = cheapest.min(source.cost() + cut as u32 * BYTE);
        is_sound |= source.is_sound();
        // Another cut could save only a few bits.
        if is_sound && bytes.len() >= WINDOW {
            break;
        }
    }
    (cheapest, is_sound)
}

/// Whether `bytes` are many, and ITM without a flaw apart from their cut ends.
fn is_flawless(bytes: &[u8]) -> bool {
    let decodes = |cut| !crate::decode(&bytes[cut..]).any(|item| item.packet.shows_damage());
    bytes.len() >= FLAWLESS && (0..=CUT_PACKET).any(decodes)
}

/// The cheapest alignment of TPIU frames in `bytes` and its cost, if that is under `limit`.
pub(super) fn tpiu(bytes: &[u8], mut limit: u32) -> Option<(usize, u32)> {
    let mut best = None;
    for offset in 0..FRAME_BYTES.min(bytes.len()) {
        let skipped = offset as u32 * BYTE;
        if let Some(cost) = aligned_tpiu(&bytes[offset..], limit.saturating_sub(skipped)) {
            limit = skipped + cost;
            best = Some((offset, limit));
        }
    }
    best
}

/// `None` as soon as the cost reaches `limit`.
fn aligned_tpiu(bytes: &[u8], limit: u32) -> Option<u32> {
    let mut sources = Sources::new();
    let mut ids = Frequencies::<128>::new(HEADER_SIGHTING);
    let mut deframer = tpiu::Deframer::new();
    let mut current = Some(UNNAMED);
    let mut rest = bytes;
    let mut framed_to = 0;
    let mut cost = 0;
    while let Some(frame) = deframer.next_frame(&mut rest) {
        let end = bytes.len() - rest.len();
        cost += FRAME + FILLER * (end - framed_to - FRAME_BYTES) as u32;
        framed_to = end;
        cost += frame.sources().map(|id| SOURCE_CHANGE + ids.learn(id)).sum::<u32>();
        frame.unpack(&mut current, |id, run| match id {
            PADDING | TRIGGER => {
                cost += IMPOSSIBLE * run.iter().filter(|&&b| b != 0).count() as u32
            }
            FIRST_RESERVED..=0x7f => cost += IMPOSSIBLE * run.len() as u32,
            _ => sources.add(id, run),
        });
        if cost + sources.cost() >= limit {
            return None;
        }
    }
    sources.finish();
    let tail = bytes[framed_to..].chunks(tpiu::SYNC.len());
    let tail = tail.map(|word| word.len() as u32 * if word == tpiu::SYNC { FILLER } else { BYTE });
    let slips = deframer.realignments() as u32 * FRAME_BYTES as u32 * IMPOSSIBLE;
    Some(cost + sources.cost() + tail.sum::<u32>() + slips).filter(|&cost| cost < limit)
}

/// What TPIU frames save against the raw reading, block by block.
pub(super) fn tpiu_saving(bytes: &[u8]) -> i64 {
    if is_flawless(bytes) {
        return 0;
    }
    let blocks = (bytes.len() / BLOCK).max(1);
    let savings = bytes.chunks(bytes.len().div_ceil(blocks).max(1)).map(|block| {
        let (plain, _) = raw(block);
        let worst = plain + WORST_BLOCK * block.len() as u32;
        i64::from(plain) - i64::from(tpiu(block, worst).map_or(worst, |(_, cost)| cost))
    });
    savings.sum()
}

/// Spares the full comparison where the frames are so bad that they cannot win it.
fn has_oflow_frames(mut bytes: &[u8]) -> bool {
    let mut deframer = oflow::Deframer::new();
    let checks = core::iter::from_fn(|| deframer.next_frame(&mut bytes).map(|frame| frame.is_ok()));
    checks.map(|is_good| if is_good { BAD_FRAMES_PER_GOOD } else { -1 }).sum::<i32>() > 0
}

/// What OFLOW frames save against the raw reading. A frame may have 4 KiB, so those that the ends
/// of `bytes` cut are left out of both.
pub(super) fn oflow_saving(bytes: &[u8]) -> i64 {
    let last_zero = bytes.iter().rposition(|&byte| byte == 0);
    let Some(last_zero) = last_zero.filter(|_| has_oflow_frames(bytes)) else { return 0 };
    let mut sources = Sources::new();
    let mut tags = Frequencies::<256>::new(HEADER_SIGHTING);
    let mut deframer = oflow::Deframer::new();
    let mut whole = &bytes[..=last_zero];
    let mut rest = whole;
    let mut cost = 0;
    let mut checked = 0;
    let mut is_all_frames = whole.len() == bytes.len();
    loop {
        let before = rest;
        let Some(frame) = deframer.next_frame(&mut rest) else { break };
        let wire = &before[..before.len() - rest.len()];
        match frame {
            Ok(frame) if !frame.payload.is_empty() && frame.tag < FIRST_RESERVED => {
                let spare_zeros = u32::from(wire.starts_with(&[0]));
                cost += OFLOW_LENGTH * (1 + spare_zeros) + tags.learn(frame.tag);
                sources.add(frame.tag, frame.payload);
                checked += frame.payload.len() as u32;
                continue;
            }
            _ if before.len() == last_zero + 1 => whole = rest,
            // A frame that has lost a byte is no better or worse than its bytes read raw.
            _ => cost += BAD_FRAME + Source::of(wire).cost(),
        }
        is_all_frames = false;
    }
    sources.finish();
    let evidence = checked * BIT / CHECKED_PER_BIT + u32::from(is_all_frames) * ALL_FRAMES;
    i64::from(raw(whole).0 + evidence) - i64::from(cost + sources.cost())
}
