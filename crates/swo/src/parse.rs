//! The grammar of one packet.
//!
//! Defined in appendix D4 of the ARMv7-M Architecture Reference Manual, and chapter F1 of the
//! Armv8-M one.
//!
//! No packet but a sync is longer than seven bytes, so each is parsed from one little-endian word.
//! Every branch ends by calling `found` with the packet and its length instead of returning them:
//! once `found` is inlined, the consumer's own `match` folds away and a packet costs one dispatch.

use crate::wire::{self, continued, discriminator, extension, global, header, local, source};
use crate::{
    Action, Counters, Damage, ExceptionNumber, ExtensionSource, Packet, Relation, Sample, Size,
};

const SIZES: [Size; 4] = [Size::Byte, Size::Byte, Size::Half, Size::Word];

/// Parses the packet at the start of `word`. A zero is unknown here: runs are the decoder's job.
#[inline(always)]
pub(crate) fn packet<R>(word: u64, first_port: u8, found: impl FnOnce(Packet, usize) -> R) -> R {
    let header = word as u8;
    let payload = word >> 8;
    // The processor guesses that each branch goes its usual way. In this order, those guesses lead to
    // the commonest packet, a PC sample. A fixed length lets it run ahead to the next packet.
    if header == header::PORT_0_BYTE {
        let (port, value) = (first_port, payload as u8 as u32);
        found(Packet::Instrumentation { port, size: Size::Byte, value }, 2)
    } else if is_from_a_port(header) {
        let (size, value, length) = source_payload(header, payload);
        let port = first_port | header >> source::ID_SHIFT;
        found(Packet::Instrumentation { port, size, value }, length)
    } else if header & source::SIZE_MASK == 0 {
        protocol(word, found)
    } else if header >> source::ID_SHIFT >= discriminator::DATA_PLACE {
        hardware(header, payload, found)
    } else if header == header::PC_SAMPLE {
        found(Packet::PcSample(Sample::Pc(payload as u32)), 5)
    } else if header == header::EXCEPTION {
        found(exception(payload as u16), 3)
    } else {
        hardware(header, payload, found)
    }
}

#[inline(always)]
fn is_from_a_port(header: u8) -> bool {
    let origin_and_size = header & (source::HARDWARE | source::SIZE_MASK);
    (source::ONE_BYTE..=source::FOUR_BYTES).contains(&origin_and_size)
}

/// A source packet's size, its value and its whole length.
#[inline(always)]
fn source_payload(header: u8, payload: u64) -> (Size, u32, usize) {
    let size = SIZES[usize::from(header & source::SIZE_MASK)];
    let bytes = size.bytes();
    (size, (payload & ((1 << (8 * bytes)) - 1)) as u32, 1 + bytes)
}

#[inline(always)]
fn exception(payload: u16) -> Packet {
    const ACTIONS: [Action; 4] = [Action::Reserved, Action::Enter, Action::Exit, Action::Return];
    Packet::Exception {
        number: ExceptionNumber(payload & wire::payload::EXCEPTION_NUMBER_MASK),
        action: ACTIONS
            [usize::from(payload >> wire::payload::ACTION_SHIFT & wire::payload::ACTION_MASK)],
    }
}

#[inline(always)]
fn hardware<R>(header: u8, payload: u64, found: impl FnOnce(Packet, usize) -> R) -> R {
    use discriminator::*;
    use wire::payload::{COUNTERS_MASK, MATCH, PROHIBITED, SLEEP};

    let (size, value, length) = source_payload(header, payload);
    let source = header >> source::ID_SHIFT;
    let comparator = source >> COMPARATOR_SHIFT & COMPARATOR_MASK;
    let odd = source & ADDRESS_OR_WRITE == ADDRESS_OR_WRITE;
    match (source, size) {
        (DATA_VALUE..=LAST_DATA_VALUE, _) => {
            found(Packet::DataValue { comparator, write: odd, size, value }, length)
        }
        (DATA_PLACE..=LAST_DATA_PLACE, _) if odd => {
            found(Packet::DataAddress { comparator, size, value }, length)
        }
        (DATA_PLACE..=LAST_DATA_PLACE, Size::Byte) if value & MATCH == MATCH => {
            found(Packet::DataMatch { comparator }, length)
        }
        (DATA_PLACE..=LAST_DATA_PLACE, _) => {
            found(Packet::DataPc { comparator, size, value }, length)
        }
        (PC_SAMPLE, Size::Byte) if value == SLEEP => found(Packet::PcSample(Sample::Sleep), length),
        (PC_SAMPLE, Size::Byte) if value == PROHIBITED => {
            found(Packet::PcSample(Sample::Prohibited), length)
        }
        (EVENT_COUNTER, Size::Byte) => {
            found(Packet::EventCounter { counters: Counters(value as u8 & COUNTERS_MASK) }, length)
        }
        (PMU_OVERFLOW, Size::Byte) => found(Packet::PmuOverflow { counters: value as u8 }, length),
        _ => found(Packet::Hardware { source, size, value }, length),
    }
}

#[inline(always)]
fn protocol<R>(word: u64, found: impl FnOnce(Packet, usize) -> R) -> R {
    const RELATIONS: [Relation; 4] = [
        Relation::Synchronous,
        Relation::TimestampDelayed,
        Relation::DataDelayed,
        Relation::BothDelayed,
    ];
    /// One bit for each high nibble that begins a local timestamp: 1 to 6, and C to F.
    const TIMESTAMPS: u16 = 0xf07e;
    let (header, payload) = (word as u8, word >> 8);
    let nibble = header >> local::FIELD_SHIFT;
    // Short and long timestamps come in no order, so arithmetic tells them apart, not a branch.
    let long = 0u8.wrapping_sub(header >> 7);
    // The header, too, has its top bit set if another byte follows.
    let stamp_bytes = continued_length(word) - 1;
    if header & local::ZERO_MASK == 0
        && TIMESTAMPS >> nibble & 1 == 1
        && stamp_bytes <= continued::MOST_BYTES
    {
        let delta = join(payload, stamp_bytes) | u32::from(nibble & !long);
        let relation = RELATIONS[usize::from(nibble & long & local::RELATION_MASK)];
        found(Packet::LocalTimestamp { delta, relation }, 1 + stamp_bytes)
    } else {
        let (packet, length) = rare_protocol(header, payload, continued_length(payload));
        found(packet, length)
    }
}

#[inline]
fn rare_protocol(header: u8, payload: u64, count: usize) -> (Packet, usize) {
    let bad_length = Packet::Unknown { reason: Damage::BadLength };
    match header {
        header::OVERFLOW => (Packet::Overflow, 1),
        header::GLOBAL_TIMESTAMP_LOW if count <= continued::MOST_BYTES => {
            (global_low(join(payload, count), count), 1 + count)
        }
        header::GLOBAL_TIMESTAMP_LOW
        | header::LOCAL_SYNCHRONOUS
        | header::LOCAL_TIMESTAMP_DELAYED
        | header::LOCAL_DATA_DELAYED
        | header::LOCAL_BOTH_DELAYED => (bad_length, 1 + continued::MOST_BYTES),
        header::GLOBAL_TIMESTAMP_HIGH
            if count == global::HIGH_48_BYTES || count == global::HIGH_64_BYTES =>
        {
            (global_high(payload, count), 1 + count)
        }
        header::GLOBAL_TIMESTAMP_HIGH => (bad_length, 1 + count.min(global::HIGH_64_BYTES)),
        _ if header & extension::MARK != 0 => extension(header, payload, count),
        _ => (Packet::Unknown { reason: Damage::ReservedHeader }, 1),
    }
}

fn global_low(bits: u32, count: usize) -> Packet {
    Packet::GlobalTimestampLow {
        value: bits & ((1 << global::LOW_BITS) - 1),
        bits: (continued::BITS as u8 * count as u8).min(global::LOW_BITS),
        wrap: bits >> global::WRAP_SHIFT & 1 == 1,
        clock_change: bits >> global::CLOCK_CHANGE_SHIFT & 1 == 1,
    }
}

fn global_high(payload: u64, count: usize) -> Packet {
    let bits = u64::from(join(payload, 4)) | u64::from(join(payload >> 32, 2)) << 28;
    let width =
        if count == global::HIGH_48_BYTES { global::HIGH_48_BITS } else { global::HIGH_64_BITS };
    Packet::GlobalTimestampHigh { value: bits & ((1 << width) - 1) }
}

fn extension(header: u8, payload: u64, count: usize) -> (Packet, usize) {
    let source = if header & extension::HARDWARE == 0 {
        ExtensionSource::Itm
    } else {
        ExtensionSource::Hardware
    };
    let count = if header & continued::MORE == 0 { 0 } else { count.min(continued::MOST_BYTES) };
    // A fourth byte has no continuation bit: all eight of its bits are data.
    let top = if count == continued::MOST_BYTES { payload as u32 & 0x8000_0000 } else { 0 };
    let low = u32::from(header >> extension::VALUE_SHIFT & extension::VALUE_MASK);
    let value = low | join(payload, count) << extension::VALUE_BITS | top;
    (Packet::Extension { source, value }, 1 + count)
}

/// Counts bytes up to and including the first whose top bit is clear.
#[inline(always)]
fn continued_length(payload: u64) -> usize {
    const MORE_IN_EACH_BYTE: u64 = u64::from_le_bytes([continued::MORE; 8]);
    (!payload & MORE_IN_EACH_BYTE).trailing_zeros() as usize / 8 + 1
}

/// Joins the low seven bits of each of the first `count` (at most 4) bytes.
#[inline(always)]
fn join(payload: u64, count: usize) -> u32 {
    let bytes = (payload & ((1 << (8 * count)) - 1)) as u32;
    bytes & 0x7f | bytes >> 1 & 0x3f80 | bytes >> 2 & 0x001f_c000 | bytes >> 3 & 0x0fe0_0000
}
