//! What the stream is made of.

use core::fmt;

use crate::Atoms;

/// A packet with its place. The items of a stream cover it exactly once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Item<P = Packet> {
    /// Where it begins, in bytes from the start of the stream.
    pub offset: u64,
    /// How many bytes it takes.
    pub length: u64,
    /// What it says.
    pub packet: P,
}

/// One packet, or some bytes that are none. It prints as one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Packet {
    /// The next byte is a header.
    ASync,
    /// Gives the address of the next instruction.
    ISync {
        /// That address.
        address: u32,
        /// Why it is sent.
        reason: Reason,
    },
    /// The next instructions were executed or skipped.
    Atoms(Atoms),
    /// The next instruction is elsewhere.
    Branch {
        /// Where. The packet has only the bits that changed, so it is `None` before an I-sync.
        address: Option<u32>,
        /// The exception whose handler begins there.
        exception: Option<Exception>,
    },
    /// The last instruction returned from an exception. The next branch says where to.
    ExceptionExit,
    /// The trigger event happened.
    Trigger,
    /// Padding.
    Ignore,
    /// The time, in the ticks of the chip's timestamp clock.
    Timestamp {
        /// That time. 0 means that it is not known.
        value: u64,
        /// The clock's rate has changed.
        clock_change: bool,
    },
    /// Bytes that are skipped, up to the next A-sync.
    Unknown {
        /// What began that.
        reason: Damage,
    },
}

/// Why an I-sync is sent. All but the first mean that trace is missing before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// One is sent about every 1,024 bytes.
    Periodic,
    /// Trace was switched on.
    Enabled,
    /// The ETM's FIFO overflowed.
    Overflow,
    /// The core has left a debug halt.
    Resumed,
}

/// The entry into an exception's handler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exception {
    /// From 1 to 511, as the vector table and the ITM count.
    pub number: u16,
    /// The last instruction did not complete, and will run again.
    pub cancels: bool,
}

/// Why bytes are skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Damage {
    /// No A-sync has come since the start or a loss.
    Unsynchronized,
    /// A header that these cores do not send.
    ReservedHeader,
    /// A branch or an I-sync with bits that these cores do not send.
    ReservedBits,
    /// Zeros that are no A-sync.
    StrayZeros,
    /// The stream ends inside a packet.
    Truncated,
}

impl Damage {
    #[inline(always)]
    pub(crate) fn is_loss(self) -> bool {
        !matches!(self, Self::Unsynchronized | Self::Truncated)
    }
}

impl Item {
    /// Its length if it [shows damage](Packet::shows_damage), and else 0.
    #[inline(always)]
    pub fn damaged_bytes(&self) -> u64 {
        if self.packet.shows_damage() { self.length } else { 0 }
    }
}

impl Item<crate::v4::Packet> {
    /// The same for ETMv4.
    #[inline(always)]
    pub fn damaged_bytes(&self) -> u64 {
        if self.packet.shows_damage() { self.length } else { 0 }
    }
}

impl Packet {
    /// Whether bytes were lost or changed. A capture may well begin and end in the middle of a
    /// packet, so that is no such sign.
    #[inline(always)]
    pub fn shows_damage(&self) -> bool {
        matches!(self, Self::Unknown { reason } if reason.is_loss())
    }
}

impl fmt::Display for Packet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::ASync => f.write_str("async"),
            Self::ISync { address, reason } => {
                let reason = ["periodic", "enable", "overflow", "resume"][reason as usize];
                write!(f, "isync {reason} {address:08x}")
            }
            Self::Atoms(atoms) => write!(f, "atoms {atoms}"),
            Self::Branch { address, exception } => {
                match address {
                    Some(address) => write!(f, "branch {address:08x}")?,
                    None => f.write_str("branch ?")?,
                }
                let Some(Exception { number, cancels }) = exception else { return Ok(()) };
                write!(f, " exception {number}{}", if cancels { " cancel" } else { "" })
            }
            Self::ExceptionExit => f.write_str("exit"),
            Self::Trigger => f.write_str("trigger"),
            Self::Ignore => f.write_str("ignore"),
            Self::Timestamp { value, clock_change } => {
                write!(f, "timestamp {value}{}", if clock_change { " new clock" } else { "" })
            }
            Self::Unknown { reason } => write!(f, "unknown ({reason:?})"),
        }
    }
}
