//! Packets, and their kinds.
//!
//! Defined in appendix D4 of the ARMv7-M Architecture Reference Manual, and chapter F1 of the
//! Armv8-M one.

use crate::{Action, Counters, Damage, ExceptionNumber, ExtensionSource, Relation, Sample, Size};

/// One ITM or DWT packet, or a stretch of bytes that is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(tag = "kind"))]
#[non_exhaustive]
pub enum Packet {
    /// Five or more zeros, then `80`.
    #[cfg_attr(feature = "serde", serde(rename = "sync"))]
    Sync,
    /// The target dropped one or more whole packets.
    #[cfg_attr(feature = "serde", serde(rename = "of"))]
    Overflow,
    /// Stamps the packets since the previous local timestamp.
    #[cfg_attr(feature = "serde", serde(rename = "lts"))]
    LocalTimestamp {
        /// Ticks since the previous local timestamp; 28 bits.
        delta: u32,
        /// Whether the time is exact.
        relation: Relation,
    },
    /// Replaces the low bits of the global time (GTS1).
    #[cfg_attr(feature = "serde", serde(rename = "gts1"))]
    GlobalTimestampLow {
        /// The new low bits.
        value: u32,
        /// How many are replaced: 7, 14, 21 or 26.
        bits: u8,
        /// The high bits are stale until the next GTS2. Only sent with 26 bits.
        wrap: bool,
        /// The clock ratio changed. Only sent with 26 bits.
        clock_change: bool,
    },
    /// Replaces the global time from bit 26 up (GTS2).
    #[cfg_attr(feature = "serde", serde(rename = "gts2"))]
    GlobalTimestampHigh {
        /// The new high bits, shifted down; up to 38 bits.
        value: u64,
    },
    /// Extra information about a source.
    #[cfg_attr(feature = "serde", serde(rename = "ext"))]
    Extension {
        /// Who sent it.
        source: ExtensionSource,
        /// The information.
        value: u32,
    },
    /// Firmware wrote to a stimulus port.
    #[cfg_attr(feature = "serde", serde(rename = "inst"))]
    Instrumentation {
        /// 0 to 31, or up to 255 with [`Decoder::port_pages`](crate::Decoder::port_pages).
        port: u8,
        /// The width of the write.
        size: Size,
        /// What was written. As text, the least significant byte comes first.
        value: u32,
    },
    /// DWT counters wrapped.
    #[cfg_attr(feature = "serde", serde(rename = "evcnt"))]
    EventCounter {
        /// Which ones.
        counters: Counters,
    },
    /// The core entered, left or returned to an exception.
    #[cfg_attr(feature = "serde", serde(rename = "exc"))]
    Exception {
        /// Which exception.
        number: ExceptionNumber,
        /// What happened.
        action: Action,
    },
    /// A periodic sample of the program counter.
    #[cfg_attr(feature = "serde", serde(rename = "pc"))]
    PcSample(Sample),
    /// PMU counters overflowed (Armv8.1-M).
    #[cfg_attr(feature = "serde", serde(rename = "pmu"))]
    PmuOverflow {
        /// One bit for each of counters 0 to 7.
        counters: u8,
    },
    /// A comparator matched, and says nothing more (Armv8-M).
    #[cfg_attr(feature = "serde", serde(rename = "dtmatch"))]
    DataMatch {
        /// 0 to 3.
        comparator: u8,
    },
    /// The instruction that made a watched access.
    #[cfg_attr(feature = "serde", serde(rename = "dtpc"))]
    DataPc {
        /// 0 to 3.
        comparator: u8,
        /// Less than a word means that the high bits are the comparator's (Armv8-M).
        size: Size,
        /// The PC, or its low bits.
        value: u32,
    },
    /// The address of a watched access.
    #[cfg_attr(feature = "serde", serde(rename = "dtaddr"))]
    DataAddress {
        /// 0 to 3.
        comparator: u8,
        /// Always two bytes on ARMv7-M.
        size: Size,
        /// The address, or its low bits.
        value: u32,
    },
    /// The value of a watched access.
    #[cfg_attr(feature = "serde", serde(rename = "dtval"))]
    DataValue {
        /// 0 to 3.
        comparator: u8,
        /// Written, not read.
        write: bool,
        /// The width of the access.
        size: Size,
        /// The value.
        value: u32,
    },
    /// A hardware packet with a reserved source, size or value. In practice this is damage.
    #[cfg_attr(feature = "serde", serde(rename = "hw"))]
    Hardware {
        /// The discriminator, 0 to 31.
        source: u8,
        /// The payload's size.
        size: Size,
        /// The payload.
        value: u32,
    },
    /// Bytes that are no packet.
    #[cfg_attr(feature = "serde", serde(rename = "unknown"))]
    Unknown {
        /// Why not.
        reason: Damage,
    },
}

impl Packet {
    /// Whether no Cortex-M sends this, so that it is a sign of lost or changed bytes.
    ///
    /// That covers extension packets, because `08` ends most flash addresses. Firmware that selects
    /// pages of ports does send one kind of them, which the caller must allow for. A packet that the
    /// end of the input has cut is no such sign.
    ///
    /// ```
    /// // "Thread mode is entered" is a return to it that has lost a byte.
    /// assert!(swo::decode(&[0x0e, 0x00, 0x10]).all(|item| item.packet.shows_damage()));
    /// ```
    #[inline(always)]
    pub const fn shows_damage(&self) -> bool {
        match self {
            Self::Unknown { reason } => !matches!(reason, Damage::Truncated),
            Self::Hardware { .. } | Self::Extension { .. } => true,
            Self::Exception { action: Action::Reserved, .. } => true,
            Self::Exception { action: Action::Enter, number: ExceptionNumber::THREAD } => true,
            _ => false,
        }
    }
}

macro_rules! kinds {
    ($($kind:ident $name:literal,)*) => {
        /// A [`Packet`] without its fields, for filtering and counting.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Kind {
            $(#[doc = concat!("[`Packet::", stringify!($kind), "`], named `", $name, "`.")] $kind,)*
        }

        impl Kind {
            /// Every kind, in the order of `kind as usize`.
            pub const ALL: &[Self] = &[$(Self::$kind,)*];

            /// The short name used in filters and JSON.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }
        }

        impl Packet {
            /// This packet's kind.
            #[inline(always)]
            pub const fn kind(&self) -> Kind {
                match self {
                    $(Self::$kind { .. } => Kind::$kind,)*
                }
            }
        }
    };
}

kinds! {
    Sync "sync",
    Overflow "of",
    LocalTimestamp "lts",
    GlobalTimestampLow "gts1",
    GlobalTimestampHigh "gts2",
    Extension "ext",
    Instrumentation "inst",
    EventCounter "evcnt",
    Exception "exc",
    PcSample "pc",
    PmuOverflow "pmu",
    DataMatch "dtmatch",
    DataPc "dtpc",
    DataAddress "dtaddr",
    DataValue "dtval",
    Hardware "hw",
    Unknown "unknown",
}
