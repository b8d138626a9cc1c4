//! The header values and bit fields of ITM and DWT packets, shared by the parser and the encoder.
//!
//! The ARMv7-M Architecture Reference Manual defines them in appendix D4, and the Armv8-M one in
//! chapter F1.

/// A synchronization packet: a run of zeros, and a byte that ends it.
pub(crate) mod sync {
    /// The fewest zeros.
    pub(crate) const ZEROS: u64 = 5;
    pub(crate) const END: u8 = 0x80;
}

/// Whole header bytes.
pub(crate) mod header {
    use super::{discriminator, source};

    pub(crate) const OVERFLOW: u8 = 0x70;
    pub(crate) const GLOBAL_TIMESTAMP_LOW: u8 = 0x94;
    pub(crate) const GLOBAL_TIMESTAMP_HIGH: u8 = 0xb4;

    // The long form of a local timestamp has one header for each relation.
    pub(crate) const LOCAL_SYNCHRONOUS: u8 = 0xc0;
    pub(crate) const LOCAL_TIMESTAMP_DELAYED: u8 = 0xd0;
    pub(crate) const LOCAL_DATA_DELAYED: u8 = 0xe0;
    pub(crate) const LOCAL_BOTH_DELAYED: u8 = 0xf0;

    // The commonest source packets, which the parser knows by their whole header.
    pub(crate) const PORT_0_BYTE: u8 = source::ONE_BYTE;
    pub(crate) const EXCEPTION: u8 = hardware(discriminator::EXCEPTION) | source::TWO_BYTES;
    pub(crate) const PC_SAMPLE: u8 = hardware(discriminator::PC_SAMPLE) | source::FOUR_BYTES;

    /// The header of a hardware source packet, without its size.
    pub(crate) const fn hardware(discriminator: u8) -> u8 {
        discriminator << source::ID_SHIFT | source::HARDWARE
    }
}

/// The header of a source packet.
pub(crate) mod source {
    /// The payload's size. Zero marks a protocol packet instead.
    pub(crate) const SIZE_MASK: u8 = 0x03;
    pub(crate) const ONE_BYTE: u8 = 1;
    pub(crate) const TWO_BYTES: u8 = 2;
    pub(crate) const FOUR_BYTES: u8 = 3;
    /// Set if the DWT sent the packet, and clear for a stimulus port.
    pub(crate) const HARDWARE: u8 = 0x04;
    /// Where the port or the discriminator begins.
    pub(crate) const ID_SHIFT: u32 = 3;
    /// A page of stimulus ports has as many as the header can name.
    pub(crate) const PAGE_SHIFT: u32 = 5;
}

/// What a hardware source packet is about.
pub(crate) mod discriminator {
    pub(crate) const EVENT_COUNTER: u8 = 0;
    pub(crate) const EXCEPTION: u8 = 1;
    pub(crate) const PC_SAMPLE: u8 = 2;
    pub(crate) const PMU_OVERFLOW: u8 = 3;
    /// The first of those that say where an access was: a match, its PC or its address.
    pub(crate) const DATA_PLACE: u8 = 8;
    pub(crate) const LAST_DATA_PLACE: u8 = 15;
    /// The first of those that carry the value of an access.
    pub(crate) const DATA_VALUE: u8 = 16;
    pub(crate) const LAST_DATA_VALUE: u8 = 23;

    pub(crate) const COMPARATOR_SHIFT: u32 = 1;
    pub(crate) const COMPARATOR_MASK: u8 = 3;
    /// Makes a place an address instead of a PC, and a value a write instead of a read.
    pub(crate) const ADDRESS_OR_WRITE: u8 = 1;
}

/// The payloads of hardware source packets.
pub(crate) mod payload {
    pub(crate) const COUNTERS_MASK: u8 = 0x3f;
    pub(crate) const EXCEPTION_NUMBER_MASK: u16 = 0x1ff;
    pub(crate) const ACTION_SHIFT: u32 = 12;
    pub(crate) const ACTION_MASK: u16 = 3;
    pub(crate) const SLEEP: u32 = 0x00;
    pub(crate) const PROHIBITED: u32 = 0xff;
    /// No PC is odd, so this bit tells a bare match from the low byte of a PC.
    pub(crate) const MATCH: u32 = 1;
}

/// A continued payload: seven bits to a byte, lowest first.
pub(crate) mod continued {
    pub(crate) const BITS: u32 = 7;
    /// Set in each byte that another follows, and in the header before them.
    pub(crate) const MORE: u8 = 0x80;
    /// The longest payload, apart from that of a 64-bit global timestamp.
    pub(crate) const MOST_BYTES: usize = 4;
}

/// The header of a local timestamp.
pub(crate) mod local {
    /// These bits are clear.
    pub(crate) const ZERO_MASK: u8 = 0x0f;
    /// Where the short form has its delta, and the long form its relation.
    pub(crate) const FIELD_SHIFT: u32 = 4;
    pub(crate) const RELATION_MASK: u8 = 3;
    pub(crate) const LARGEST_SHORT_DELTA: u32 = 6;
}

/// The payloads of global timestamps.
pub(crate) mod global {
    /// How many bits of the time the low packet can carry.
    pub(crate) const LOW_BITS: u8 = 26;
    pub(crate) const CLOCK_CHANGE_SHIFT: u32 = 26;
    pub(crate) const WRAP_SHIFT: u32 = 27;

    // The high packet has one length for a 48-bit time, and one for a 64-bit time.
    pub(crate) const HIGH_48_BYTES: usize = 4;
    pub(crate) const HIGH_48_BITS: u32 = 22;
    pub(crate) const HIGH_64_BYTES: usize = 6;
    pub(crate) const HIGH_64_BITS: u32 = 38;
}

/// The header of an extension packet.
pub(crate) mod extension {
    /// Tells it from the other protocol packets.
    pub(crate) const MARK: u8 = 0x08;
    /// Clear if the ITM sent it.
    pub(crate) const HARDWARE: u8 = 0x04;
    // The header holds the lowest bits of the value.
    pub(crate) const VALUE_SHIFT: u32 = 4;
    pub(crate) const VALUE_BITS: u32 = 3;
    pub(crate) const VALUE_MASK: u8 = 7;
}
