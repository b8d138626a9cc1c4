//! The marks that particular faults leave on a stream.

use std::ops::RangeInclusive;

use crate::stream::context::integrity::{Integrity, Mark, NOISE_PERCENT, START_JUNK};

/// A loss from a probe's buffer shows at most this many bytes after the block's end.
const BLOCK_SLACK: u64 = 8;
/// A part of a stream must be this long to be judged by itself.
const LEAST_PART: u64 = 2 * START_JUNK;

/// Fewer zeros than this may just pad a buffer.
const LEAST_IDLE_END: u64 = 2048;
/// Sound trace has no more than one damaged byte in this many.
pub(super) const BYTES_PER_FLAW: u64 = 50;
/// The last packet may be cut after up to this many bytes.
const CUT_PACKET: u64 = 8;

/// Fewer bytes than this are printable by chance.
const LEAST_TEXT: usize = 8;
/// Text has no more than one odd character in this many, as from a receiver that starts late.
const CHARACTERS_PER_ODD_ONE: usize = 20;
/// Of the bytes that too fast a receiver makes, at least this share have no lone bit. Few of real
/// trace do.
const SHARE_WITH_RUNS: f64 = 0.85;

/// It takes this many damaged places to see a pattern.
const LEAST_PLACES: usize = 3;
/// The sizes that a probe's buffer usually has, as powers of two, and the places that show one.
const USUAL_BLOCKS: (RangeInclusive<u32>, usize) = (9..=20, 2);
/// The same for any size. Among so many, one would fit a few places by chance.
const ODD_BLOCKS: (RangeInclusive<u64>, usize) = (512..=1 << 16, 5);
/// To save time, an odd size is tried further only if `LEAST_PLACES` of this many first places fit.
const FIRST_PLACES: usize = 8;

fn share(bytes: &[u8], is_counted: impl Fn(u8) -> bool) -> f64 {
    bytes.iter().filter(|&&byte| is_counted(byte)).count() as f64 / bytes.len().max(1) as f64
}

/// Whether the bytes are a UART console's text.
pub(super) fn is_text(bytes: &[u8]) -> bool {
    bytes.len() >= LEAST_TEXT && is_readable(bytes)
}

/// Whether they could be text, however few they are.
pub(super) fn is_readable(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let odd = |c: &char| *c == '\u{fffd}' || c.is_control() && !"\t\r\n\x1b".contains(*c);
    CHARACTERS_PER_ODD_ONE * text.chars().filter(odd).count() <= text.chars().count()
}

/// Whether bits come in runs, as a receiver that is too fast sees them.
pub(super) fn has_bit_runs(bytes: &[u8]) -> bool {
    // With the low start bit in front, no bit differs from both of its neighbours.
    let no_lone_bit = |byte: u8| {
        let edges = (byte ^ byte << 1) as u16;
        edges & edges >> 1 == 0 && byte & 1 == 0
    };
    share(bytes, no_lone_bit) >= SHARE_WITH_RUNS
}

fn is_noise(from: Mark, to: Mark) -> bool {
    let length = to.busy.saturating_sub(from.busy);
    length >= LEAST_PART && 100 * (to.noise - from.noise) >= NOISE_PERCENT * length
}

fn is_sound(from: Mark, to: Mark) -> bool {
    let length = to.busy.saturating_sub(from.busy);
    length >= LEAST_PART
        && BYTES_PER_FLAW * (to.noise - from.noise).saturating_sub(START_JUNK / 2) <= length
}

/// The offset at which sound trace turned into noise for good.
pub(super) fn turns_bad(integrity: &Integrity) -> Option<u64> {
    let turn = integrity.map.best;
    let end = integrity.map.mark(integrity.bytes);
    (is_sound(Mark::default(), turn) && is_noise(turn, end)).then_some(turn.offset)
}

/// The offset at which a long noisy start turned into sound trace.
pub(super) fn turns_good(integrity: &Integrity) -> Option<u64> {
    let turn = integrity.map.worst;
    let end = integrity.map.mark(integrity.bytes);
    (is_noise(Mark::default(), turn) && is_sound(turn, end)).then_some(turn.offset)
}

/// The offset at which trace gave way to an idle pin for good.
pub(super) fn falls_idle(integrity: &Integrity) -> Option<u64> {
    let (start, end) = integrity.map.last_idle_run;
    (end - start >= LEAST_IDLE_END && end + CUT_PACKET > integrity.bytes).then_some(start)
}

/// The block size just after whose multiples most of the damage lies.
pub(super) fn probe_block(integrity: &Integrity) -> Option<u64> {
    let places = &integrity.map.places;
    let hits = |size: u64, among: usize| {
        let follows = |&&(start, end): &&(u64, u64)| {
            let edge = (end - 1) / size * size;
            edge > 0 && start <= edge + BLOCK_SLACK
        };
        places.iter().take(among).filter(follows).count()
    };
    let fits = |size: u64, least: usize| {
        let hits = hits(size, usize::MAX);
        (hits >= least && 2 * hits > places.len()).then_some((hits, size))
    };
    if places.len() < LEAST_PLACES {
        return None;
    }
    let usual = USUAL_BLOCKS.0.filter_map(|bits| fits(1 << bits, USUAL_BLOCKS.1)).max();
    let likely = ODD_BLOCKS.0.filter(|&size| hits(size, FIRST_PLACES) >= LEAST_PLACES);
    usual.or_else(|| likely.filter_map(|size| fits(size, ODD_BLOCKS.1)).max()).map(|(_, size)| size)
}
