//! The grammar of one packet.
//!
//! No packet but a sync is longer than seven bytes, so each is parsed from one little-endian word.
//! Every branch ends by calling `found` with the packet and its length instead of returning them:
//! once `found` is inlined, the consumer's own `match` folds away and a packet costs one dispatch.

use crate::{
    Action, Counters, Damage, ExceptionNumber, ExtensionSource, Packet, Relation, Sample, Size,
};

pub(crate) const PC_SAMPLE: u8 = 0x17;
pub(crate) const PORT_0_BYTE: u8 = 0x01;
const EXCEPTION: u8 = 0x0e;
const SIZES: [Size; 4] = [Size::Byte, Size::Byte, Size::Half, Size::Word];

/// Parses the packet at the start of `word`. A zero is unknown here: runs are the decoder's job.
#[inline(always)]
pub(crate) fn packet<R>(word: u64, first_port: u8, found: impl FnOnce(Packet, usize) -> R) -> R {
    let header = word as u8;
    let payload = word >> 8;
    // The commonest headers come first, each with a fixed length, so that the processor can run
    // ahead to the next packet without waiting for this one's bytes.
    if header == PC_SAMPLE {
        found(Packet::PcSample(Sample::Pc(payload as u32)), 5)
    } else if header == PORT_0_BYTE {
        let (port, value) = (first_port, payload as u8 as u32);
        found(Packet::Instrumentation { port, size: Size::Byte, value }, 2)
    } else if header == EXCEPTION {
        found(exception(payload as u16), 3)
    } else if header & 0x03 == 0 {
        protocol(header, payload, found)
    } else {
        let size = SIZES[usize::from(header & 3)];
        let value = (payload & ((1 << (8 * size.bytes())) - 1)) as u32;
        if header & 0x04 == 0 {
            let port = first_port | header >> 3;
            found(Packet::Instrumentation { port, size, value }, 1 + size.bytes())
        } else {
            hardware(header >> 3, size, value, found)
        }
    }
}

#[inline(always)]
fn exception(payload: u16) -> Packet {
    const ACTIONS: [Action; 4] = [Action::Reserved, Action::Enter, Action::Exit, Action::Return];
    Packet::Exception {
        number: ExceptionNumber(payload & 0x1ff),
        action: ACTIONS[usize::from(payload >> 12 & 3)],
    }
}

#[inline(always)]
fn hardware<R>(source: u8, size: Size, value: u32, found: impl FnOnce(Packet, usize) -> R) -> R {
    let length = 1 + size.bytes();
    let comparator = source >> 1 & 3;
    let odd = source & 1 == 1;
    match (source, size) {
        (16..=23, _) => found(Packet::DataValue { comparator, write: odd, size, value }, length),
        (8..=15, _) if odd => found(Packet::DataAddress { comparator, size, value }, length),
        (8..=15, Size::Byte) if value & 1 == 1 => found(Packet::DataMatch { comparator }, 2),
        (8..=15, _) => found(Packet::DataPc { comparator, size, value }, length),
        (2, Size::Byte) if value == 0x00 => found(Packet::PcSample(Sample::Sleep), 2),
        (2, Size::Byte) if value == 0xff => found(Packet::PcSample(Sample::Prohibited), 2),
        (0, Size::Byte) => found(Packet::EventCounter { counters: Counters(value as u8 & 63) }, 2),
        (3, Size::Byte) => found(Packet::PmuOverflow { counters: value as u8 }, 2),
        _ => found(Packet::Hardware { source, size, value }, length),
    }
}

#[inline(always)]
fn protocol<R>(header: u8, payload: u64, found: impl FnOnce(Packet, usize) -> R) -> R {
    const RELATIONS: [Relation; 4] = [
        Relation::Synchronous,
        Relation::TimestampDelayed,
        Relation::DataDelayed,
        Relation::BothDelayed,
    ];
    /// One bit for each high nibble that begins a local timestamp: 1 to 6, and C to F.
    const TIMESTAMPS: u16 = 0xf07e;
    let (count, nibble) = (continued_length(payload), header >> 4);
    // Short and long timestamps come in no order, so arithmetic tells them apart, not a branch.
    let long = 0u8.wrapping_sub(header >> 7);
    let stamp_bytes = count & usize::from(long);
    if header & 0x0f == 0 && TIMESTAMPS >> nibble & 1 == 1 && stamp_bytes <= 4 {
        let delta = join(payload, stamp_bytes) | u32::from(nibble & !long);
        let relation = RELATIONS[usize::from(nibble & long & 3)];
        found(Packet::LocalTimestamp { delta, relation }, 1 + stamp_bytes)
    } else {
        let (packet, length) = rare_protocol(header, payload, count);
        found(packet, length)
    }
}

#[inline]
fn rare_protocol(header: u8, payload: u64, count: usize) -> (Packet, usize) {
    let bad_length = Packet::Unknown { reason: Damage::BadLength };
    match header {
        0x70 => (Packet::Overflow, 1),
        0x94 if count <= 4 => (global_low(join(payload, count), count), 1 + count),
        0x94 | 0xc0 | 0xd0 | 0xe0 | 0xf0 => (bad_length, 5),
        0xb4 if count == 4 || count == 6 => (global_high(payload, count), 1 + count),
        0xb4 => (bad_length, 1 + count.min(6)),
        _ if header & 0x08 != 0 => extension(header, payload, count),
        _ => (Packet::Unknown { reason: Damage::ReservedHeader }, 1),
    }
}

fn global_low(bits: u32, count: usize) -> Packet {
    Packet::GlobalTimestampLow {
        value: bits & 0x03ff_ffff,
        bits: (7 * count as u8).min(26),
        wrap: bits >> 27 & 1 == 1,
        clock_change: bits >> 26 & 1 == 1,
    }
}

fn global_high(payload: u64, count: usize) -> Packet {
    let bits = u64::from(join(payload, 4)) | u64::from(join(payload >> 32, 2)) << 28;
    let width = if count == 4 { 22 } else { 38 };
    Packet::GlobalTimestampHigh { value: bits & ((1 << width) - 1) }
}

fn extension(header: u8, payload: u64, count: usize) -> (Packet, usize) {
    let source = if header & 0x04 == 0 { ExtensionSource::Itm } else { ExtensionSource::Hardware };
    let count = if header & 0x80 == 0 { 0 } else { count.min(4) };
    // A fourth byte has no continuation bit: all eight of its bits are data.
    let top = if count == 4 { payload as u32 & 0x8000_0000 } else { 0 };
    let value = u32::from(header >> 4 & 7) | join(payload, count) << 3 | top;
    (Packet::Extension { source, value }, 1 + count)
}

/// Counts bytes up to and including the first whose top bit is clear.
#[inline(always)]
fn continued_length(payload: u64) -> usize {
    (!payload & 0x8080_8080_8080_8080).trailing_zeros() as usize / 8 + 1
}

/// Joins the low seven bits of each of the first `count` (at most 4) bytes.
#[inline(always)]
fn join(payload: u64, count: usize) -> u32 {
    let bytes = (payload & ((1 << (8 * count)) - 1)) as u32;
    bytes & 0x7f | bytes >> 1 & 0x3f80 | bytes >> 2 & 0x001f_c000 | bytes >> 3 & 0x0fe0_0000
}
