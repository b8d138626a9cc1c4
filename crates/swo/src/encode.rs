//! Packets to bytes.

use core::ops::Deref;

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
    let hardware = |id: u8, size, value| source(id << 3 | 4, size, value);
    Some(match packet {
        Packet::Sync => Encoded { bytes: [0, 0, 0, 0, 0, 0x80, 0], length: 6 },
        Packet::Overflow => Encoded::header(0x70),
        Packet::LocalTimestamp { delta: delta @ 1..=6, relation: Relation::Synchronous } => {
            Encoded::header((delta as u8) << 4)
        }
        Packet::LocalTimestamp { delta, relation } => {
            continued(0xc0 | (relation as u8) << 4, delta.into(), groups(delta))
        }
        Packet::GlobalTimestampLow { value, bits, wrap, clock_change } => {
            let flags = u32::from(wrap) << 27 | u32::from(clock_change) << 26;
            continued(0x94, (value | flags).into(), u32::from(bits).div_ceil(7).min(4))
        }
        Packet::GlobalTimestampHigh { value } => {
            continued(0xb4, value, if value >> 22 == 0 { 4 } else { 6 })
        }
        Packet::Extension { source, value } => extension(source, value),
        Packet::Instrumentation { port, size, value } => source(port << 3, size, value),
        Packet::EventCounter { counters } => hardware(0, Size::Byte, counters.0.into()),
        Packet::Exception { number, action } => {
            hardware(1, Size::Half, u32::from(number.0) | (action as u32) << 12)
        }
        Packet::PcSample(Sample::Pc(pc)) => hardware(2, Size::Word, pc),
        Packet::PcSample(Sample::Sleep) => hardware(2, Size::Byte, 0x00),
        Packet::PcSample(Sample::Prohibited) => hardware(2, Size::Byte, 0xff),
        Packet::PmuOverflow { counters } => hardware(3, Size::Byte, counters.into()),
        Packet::DataMatch { comparator } => hardware(8 | comparator << 1, Size::Byte, 1),
        Packet::DataPc { comparator, size, value } => hardware(8 | comparator << 1, size, value),
        Packet::DataAddress { comparator, size, value } => {
            hardware(9 | comparator << 1, size, value)
        }
        Packet::DataValue { comparator, write, size, value } => {
            hardware(16 | comparator << 1 | u8::from(write), size, value)
        }
        Packet::Hardware { source, size, value } => hardware(source, size, value),
        Packet::Unknown { .. } => return None,
    })
}

fn source(header: u8, size: Size, value: u32) -> Encoded {
    let header = Encoded::header(header | u8::from(size).min(3));
    value.to_le_bytes().into_iter().take(size.bytes()).fold(header, Encoded::push)
}

fn extension(source: ExtensionSource, value: u32) -> Encoded {
    let header = (value as u8 & 7) << 4 | 0x08 | (source as u8) << 2;
    if value < 8 {
        return Encoded::header(header);
    }
    let mut encoded = continued(header | 0x80, (value >> 3).into(), groups(value >> 3));
    if encoded.length == 5 {
        encoded.bytes[4] = (value >> 24) as u8;
    }
    encoded
}

/// How many groups of seven bits `value` needs, from 1 to 4.
fn groups(value: u32) -> u32 {
    (u32::BITS - value.leading_zeros()).div_ceil(7).clamp(1, 4)
}

fn continued(header: u8, value: u64, count: u32) -> Encoded {
    (0..count)
        .map(|index| (value >> (7 * index)) as u8 & 0x7f | u8::from(index + 1 < count) << 7)
        .fold(Encoded::header(header), Encoded::push)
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
