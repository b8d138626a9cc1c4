//! The marks that particular faults leave on a stream.

use crate::stream::context::integrity::{Integrity, Mark, NOISE_PERCENT, START_JUNK};

/// A loss from a probe's buffer shows at most this many bytes after the block's end.
const BLOCK_SLACK: u64 = 8;
/// A part of a stream must be this long to be judged by itself.
const LEAST_PART: u64 = 2 * START_JUNK;

/// Fewer zeros than this may just pad a buffer.
const LEAST_IDLE_END: u64 = 2048;

fn share(bytes: &[u8], is_counted: impl Fn(u8) -> bool) -> f64 {
    bytes.iter().filter(|&&byte| is_counted(byte)).count() as f64 / bytes.len().max(1) as f64
}

/// Whether the bytes are a UART console's text.
pub(super) fn is_text(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let odd = |c: &char| *c == '\u{fffd}' || c.is_control() && !"\t\r\n\x1b".contains(*c);
    bytes.len() >= 8 && 20 * text.chars().filter(odd).count() <= text.chars().count()
}

/// Whether bits come in runs, as a receiver that is too fast sees them.
pub(super) fn has_bit_runs(bytes: &[u8]) -> bool {
    // With the low start bit in front, no bit differs from both of its neighbours.
    let no_lone_bit = |byte: u8| {
        let edges = (byte ^ byte << 1) as u16;
        edges & edges >> 1 == 0 && byte & 1 == 0
    };
    share(bytes, no_lone_bit) >= 0.85
}

fn is_noise(from: Mark, to: Mark) -> bool {
    let length = to.busy.saturating_sub(from.busy);
    length >= LEAST_PART && 100 * (to.noise - from.noise) >= NOISE_PERCENT * length
}

fn is_sound(from: Mark, to: Mark) -> bool {
    let length = to.busy.saturating_sub(from.busy);
    length >= LEAST_PART && 50 * (to.noise - from.noise).saturating_sub(START_JUNK / 2) <= length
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
    // The last few bytes may be a cut packet.
    (end - start >= LEAST_IDLE_END && end + 8 > integrity.bytes).then_some(start)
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
        let hits = if least > 2 && hits(size, 8) < 3 { 0 } else { hits(size, usize::MAX) };
        (hits >= least && 2 * hits > places.len()).then_some((hits, size))
    };
    if places.len() < 3 {
        return None;
    }
    // Among so many other sizes, one would fit a few places by chance.
    let usual = (9..=20).filter_map(|bits| fits(1 << bits, 2)).max();
    usual.or_else(|| (512..=1 << 16).filter_map(|size| fits(size, 5)).max()).map(|(_, size)| size)
}
