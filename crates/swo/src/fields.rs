//! The small types that packets are made of.
//!
//! Defined in appendix D4 of the ARMv7-M Architecture Reference Manual, and chapter F1 of the
//! Armv8-M one.

#[cfg(feature = "serde")]
use serde::{Deserialize, Serialize};

/// The size of a source packet's payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize), serde(into = "u8", try_from = "u8"))]
pub enum Size {
    /// One byte.
    Byte = 1,
    /// Two bytes.
    Half = 2,
    /// Four bytes.
    Word = 4,
}

impl Size {
    /// 1, 2 or 4.
    #[inline]
    pub const fn bytes(self) -> usize {
        self as usize
    }
}

impl From<Size> for u8 {
    fn from(size: Size) -> u8 {
        size as u8
    }
}

impl TryFrom<u8> for Size {
    type Error = &'static str;

    fn try_from(bytes: u8) -> Result<Self, Self::Error> {
        match bytes {
            1 => Ok(Self::Byte),
            2 => Ok(Self::Half),
            4 => Ok(Self::Word),
            _ => Err("a payload has 1, 2 or 4 bytes"),
        }
    }
}

/// How a local timestamp relates to the packets that it stamps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
pub enum Relation {
    /// The timestamp is exact.
    #[cfg_attr(feature = "serde", serde(rename = "synchronous"))]
    Synchronous,
    /// The timestamp was taken after the packet was sent.
    #[cfg_attr(feature = "serde", serde(rename = "timestamp delayed"))]
    TimestampDelayed,
    /// The packet was sent later than its event.
    #[cfg_attr(feature = "serde", serde(rename = "data delayed"))]
    DataDelayed,
    /// Both were late.
    #[cfg_attr(feature = "serde", serde(rename = "data and timestamp delayed"))]
    BothDelayed,
}

impl Relation {
    /// The words that the listing uses.
    #[inline]
    pub const fn name(self) -> &'static str {
        match self {
            Self::Synchronous => "synchronous",
            Self::TimestampDelayed => "timestamp delayed",
            Self::DataDelayed => "data delayed",
            Self::BothDelayed => "data and timestamp delayed",
        }
    }
}

/// Which unit sent an extension packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
pub enum ExtensionSource {
    /// The ITM. A one-byte packet selects a page of stimulus ports.
    #[cfg_attr(feature = "serde", serde(rename = "ITM"))]
    Itm,
    /// Other hardware.
    #[cfg_attr(feature = "serde", serde(rename = "HW"))]
    Hardware,
}

impl ExtensionSource {
    /// The word that the listing uses.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Itm => "ITM",
            Self::Hardware => "HW",
        }
    }
}

/// What the core did with an exception.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize), serde(rename_all = "lowercase"))]
pub enum Action {
    /// No core sends this.
    Reserved,
    /// The handler began.
    Enter,
    /// The handler ended.
    Exit,
    /// The core went back to this handler, or to thread mode for number 0.
    Return,
}

impl Action {
    /// The word that the listing uses.
    #[inline]
    pub const fn name(self) -> &'static str {
        match self {
            Self::Reserved => "reserved",
            Self::Enter => "enter",
            Self::Exit => "exit",
            Self::Return => "return",
        }
    }
}

/// An exception number, 0 to 511. It prints as its architectural name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize), serde(transparent))]
pub struct ExceptionNumber(pub u16);

impl ExceptionNumber {
    /// Thread mode: no handler is running.
    pub const THREAD: Self = Self(0);

    /// The IRQ number of an external interrupt.
    pub const fn irq(self) -> Option<u16> {
        self.0.checked_sub(16)
    }
}

/// The DWT counters that wrapped, one bit each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize), serde(transparent))]
pub struct Counters(pub u8);

impl Counters {
    /// Extra cycles of multi-cycle instructions and fetch stalls.
    pub const CPI: Self = Self(1);
    /// Cycles of exception entry and exit.
    pub const EXC: Self = Self(2);
    /// Cycles asleep.
    pub const SLEEP: Self = Self(4);
    /// Extra cycles of loads and stores.
    pub const LSU: Self = Self(8);
    /// Instructions that took no cycle.
    pub const FOLD: Self = Self(16);
    /// One period of the POSTCNT timer.
    pub const CYC: Self = Self(32);

    /// Whether every counter of `other` wrapped.
    #[inline]
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

/// What a periodic PC sample found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(Serialize, Deserialize),
    serde(into = "flat::Sample", try_from = "flat::Sample")
)]
#[non_exhaustive]
pub enum Sample {
    /// The core ran the instruction at this address.
    Pc(u32),
    /// The core slept.
    Sleep,
    /// The core ran code that may not be traced (Armv8-M).
    Prohibited,
}

impl Sample {
    /// Every number of cycles that the DWT can leave between two samples, shortest first.
    pub fn intervals() -> impl DoubleEndedIterator<Item = u32> + Clone {
        let short_tap = (1..=16).map(|count| count * 64);
        let long_tap = (2..=16).map(|count| count * 1024);
        short_tap.chain(long_tap)
    }

    /// The interval to choose if it must be at least `cycles` long.
    ///
    /// It is 7, 11 or 13 times 64 or 1024 if any of those will do. Round periods seldom have these
    /// factors, so the samples then fall on many points of a period, and not on the same few.
    pub fn interval_from(cycles: u32) -> Option<u32> {
        let mut long_enough = Self::intervals().filter(|&interval| interval >= cycles);
        let is_odd = |interval: &u32| {
            [7, 11, 13].into_iter().any(|it| [64 * it, 1024 * it].contains(interval))
        };
        long_enough.clone().find(is_odd).or(long_enough.next())
    }
}

/// Why some bytes are not a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize), serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Damage {
    /// No packet begins with this byte.
    ReservedHeader,
    /// A run of zeros that is too short for a synchronization packet, or is not ended by `80`.
    StrayZeros,
    /// A continued payload ran past its limit, or ended at a length that its packet cannot have.
    BadLength,
    /// The input ended inside a packet. This casts no doubt on what came before.
    Truncated,
}

/// Gives every sample the same two fields, so that a reader needs no special cases.
#[cfg(feature = "serde")]
mod flat {
    use super::{Deserialize, Serialize};

    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum State {
        Running,
        Sleep,
        Prohibited,
    }

    #[derive(Serialize, Deserialize)]
    pub(super) struct Sample {
        pc: Option<u32>,
        state: State,
    }

    impl From<super::Sample> for Sample {
        fn from(sample: super::Sample) -> Self {
            match sample {
                super::Sample::Pc(pc) => Self { pc: Some(pc), state: State::Running },
                super::Sample::Sleep => Self { pc: None, state: State::Sleep },
                super::Sample::Prohibited => Self { pc: None, state: State::Prohibited },
            }
        }
    }

    impl TryFrom<Sample> for super::Sample {
        type Error = &'static str;

        fn try_from(flat: Sample) -> Result<Self, Self::Error> {
            match flat.state {
                State::Running => flat.pc.map(Self::Pc).ok_or("a running sample needs a pc"),
                State::Sleep => Ok(Self::Sleep),
                State::Prohibited => Ok(Self::Prohibited),
            }
        }
    }
}
