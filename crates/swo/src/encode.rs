//! Packets to bytes.
//!
//! The bytes are those of appendix D4 of the ARMv7-M Architecture Reference Manual, and chapter F1
//! of the Armv8-M one.

use core::ops::Deref;

use crate::wire::{
    continued, discriminator, extension, global, header, local, payload, source, sync,
};
use crate::{ExtensionSource, Packet, Relation, Sample, Size, decode};

/// The bytes of one packet. It dereferences to a slice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Encoded {
    bytes: [u8; 7],
    length: u8,
}

/// A packet that the wire format cannot carry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no bytes decode as {packet:?}; keep each field within the range that `Packet` documents")]
#[non_exhaustive]
pub struct EncodeError {
    /// The packet.
    pub packet: Packet,
}

impl Packet {
    /// The shortest bytes that decode as this packet.
    ///
    /// ```
    /// use swo::{Packet, Size};
    ///
    /// let letter = Packet::Instrumentation { port: 0, size: Size::Byte, value: 0x41 };
    /// assert_eq!(*letter.encode()?, [0x01, 0x41]);
    /// # Ok::<(), swo::EncodeError>(())
    /// ```
    ///
    /// # Errors
    /// If a field is out of range, or the packet is [`Packet::Unknown`]. For a port above 31,
    /// encode the page's [`Packet::Extension`] and then the port within the page.
    pub fn encode(self) -> Result<Encoded, EncodeError> {
        // Reading the bytes back checks every field's range in one place.
        emit(self)
            .filter(|bytes| decode(bytes).map(|item| item.packet).eq([self]))
            .ok_or(EncodeError { packet: self })
    }
}

fn emit(packet: Packet) -> Option<Encoded> {
    use discriminator::*;

    let hardware = |id: u8, size, value| source(header::hardware(id), size, value);
    let place = |comparator: u8| DATA_PLACE | comparator << COMPARATOR_SHIFT;
    Some(match packet {
        Packet::Sync => {
            (0..sync::ZEROS).map(|_| 0).fold(Encoded::default(), Encoded::push).push(sync::END)
        }
        Packet::Overflow => Encoded::header(header::OVERFLOW),
        Packet::LocalTimestamp {
            delta: delta @ 1..=local::LARGEST_SHORT_DELTA,
            relation: Relation::Synchronous,
        } => Encoded::header((delta as u8) << local::FIELD_SHIFT),
        Packet::LocalTimestamp { delta, relation } => {
            let header = header::LOCAL_SYNCHRONOUS | (relation as u8) << local::FIELD_SHIFT;
            continued(header, delta.into(), groups(delta))
        }
        Packet::GlobalTimestampLow { value, bits, wrap, clock_change } => {
            let flags = u32::from(wrap) << global::WRAP_SHIFT
                | u32::from(clock_change) << global::CLOCK_CHANGE_SHIFT;
            continued(
                header::GLOBAL_TIMESTAMP_LOW,
                (value | flags).into(),
                groups_for_bits(bits.into()),
            )
        }
        Packet::GlobalTimestampHigh { value } => {
            let is_short = value >> global::HIGH_48_BITS == 0;
            let count = if is_short { global::HIGH_48_BYTES } else { global::HIGH_64_BYTES };
            continued(header::GLOBAL_TIMESTAMP_HIGH, value, count)
        }
        Packet::Extension { source, value } => extension(source, value),
        Packet::Instrumentation { port, size, value } => {
            source(port << source::ID_SHIFT, size, value)
        }
        Packet::EventCounter { counters } => hardware(EVENT_COUNTER, Size::Byte, counters.0.into()),
        Packet::Exception { number, action } => {
            let value = u32::from(number.0) | (action as u32) << payload::ACTION_SHIFT;
            hardware(EXCEPTION, Size::Half, value)
        }
        Packet::PcSample(Sample::Pc(pc)) => hardware(PC_SAMPLE, Size::Word, pc),
        Packet::PcSample(Sample::Sleep) => hardware(PC_SAMPLE, Size::Byte, payload::SLEEP),
        Packet::PcSample(Sample::Prohibited) => {
            hardware(PC_SAMPLE, Size::Byte, payload::PROHIBITED)
        }
        Packet::PmuOverflow { counters } => hardware(PMU_OVERFLOW, Size::Byte, counters.into()),
        Packet::DataMatch { comparator } => hardware(place(comparator), Size::Byte, payload::MATCH),
        Packet::DataPc { comparator, size, value } => hardware(place(comparator), size, value),
        Packet::DataAddress { comparator, size, value } => {
            hardware(place(comparator) | ADDRESS_OR_WRITE, size, value)
        }
        Packet::DataValue { comparator, write, size, value } => {
            let direction = if write { ADDRESS_OR_WRITE } else { 0 };
            hardware(DATA_VALUE | comparator << COMPARATOR_SHIFT | direction, size, value)
        }
        Packet::Hardware { source, size, value } => hardware(source, size, value),
        Packet::Unknown { .. } => return None,
    })
}

fn source(header: u8, size: Size, value: u32) -> Encoded {
    let size_bits = match size {
        Size::Byte => source::ONE_BYTE,
        Size::Half => source::TWO_BYTES,
        Size::Word => source::FOUR_BYTES,
    };
    let header = Encoded::header(header | size_bits);
    value.to_le_bytes().into_iter().take(size.bytes()).fold(header, Encoded::push)
}

fn extension(source: ExtensionSource, value: u32) -> Encoded {
    let sender = if source == ExtensionSource::Itm { 0 } else { extension::HARDWARE };
    let low = value as u8 & extension::VALUE_MASK;
    let header = low << extension::VALUE_SHIFT | extension::MARK | sender;
    let rest = value >> extension::VALUE_BITS;
    if rest == 0 {
        return Encoded::header(header);
    }
    let count = groups(rest);
    let mut encoded = continued(header | continued::MORE, rest.into(), count);
    if count == continued::MOST_BYTES {
        // A fourth byte has no continuation bit: all eight of its bits are data.
        encoded.bytes[count] = (value >> 24) as u8;
    }
    encoded
}

/// How many groups of seven bits `value` needs, from 1 to 4.
fn groups(value: u32) -> usize {
    groups_for_bits(u32::BITS - value.leading_zeros()).max(1)
}

fn groups_for_bits(bits: u32) -> usize {
    (bits.div_ceil(continued::BITS) as usize).min(continued::MOST_BYTES)
}

fn continued(header: u8, mut value: u64, count: usize) -> Encoded {
    let mut encoded = Encoded::header(header);
    for number in 1..=count {
        let more = if number < count { continued::MORE } else { 0 };
        encoded = encoded.push(value as u8 & !continued::MORE | more);
        value >>= continued::BITS;
    }
    encoded
}

impl Encoded {
    fn header(header: u8) -> Self {
        Self::default().push(header)
    }

    fn push(mut self, byte: u8) -> Self {
        self.bytes[usize::from(self.length)] = byte;
        self.length += 1;
        self
    }
}

impl Deref for Encoded {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..usize::from(self.length)]
    }
}

impl AsRef<[u8]> for Encoded {
    fn as_ref(&self) -> &[u8] {
        self
    }
}
