//! What a stream of ETMv4 is made of.

use core::fmt;

use crate::Damage;

/// For each of up to 24 waypoints, whether it was taken. It prints as `E` and `N`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Atoms {
    pub(crate) count: u8,
    /// One bit for each, the oldest lowest.
    pub(crate) taken: u32,
}

impl Atoms {
    /// For each waypoint, whether it was taken.
    #[inline(always)]
    pub fn iter(self) -> impl ExactSizeIterator<Item = bool> {
        (0..self.count).map(move |index| self.taken >> index & 1 == 1)
    }
}

impl fmt::Display for Atoms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|is_taken| f.write_str(if is_taken { "E" } else { "N" }))
    }
}

/// What has interrupted the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Exception {
    /// One with a handler, by its number in the vector table.
    Number(u16),
    /// The core was reset.
    Reset,
    /// A debugger has halted it.
    Halt,
    /// It has saved the floating-point registers, and goes on.
    LazyStacking,
    /// It has had a fault that no handler can take, and has stopped.
    Lockup,
}

/// One packet, or some bytes that are none.
///
/// Atoms, exceptions and exception returns are **elements**. A Cortex-M7 sends each before it is
/// certain, and may cancel it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Packet {
    /// The next byte is a header.
    ASync,
    /// Nothing after it depends on earlier packets.
    #[non_exhaustive]
    TraceInfo {
        /// How many earlier elements may still be cancelled.
        uncommitted: u32,
        /// Conditional instructions are traced, in packets that are not decoded.
        has_conditionals: bool,
    },
    /// Trace begins, or goes on after a gap.
    TraceOn,
    /// Trace stops, and the elements that are not committed are dropped.
    Discard,
    /// The same, as the ETM's FIFO is full.
    Overflow,
    /// The next waypoints were taken or not.
    Atoms(Atoms),
    /// Where a branch has led, where the program is, or where an exception will return to.
    Address(u32),
    /// The next address is where it will return to, and the one after that its handler.
    #[non_exhaustive]
    Exception {
        /// Which.
        exception: Exception,
        /// The return address is also the target of the last branch, so nothing ran in between.
        is_at_target: bool,
    },
    /// The last waypoint has returned from an exception.
    ExceptionReturn,
    /// So many elements are certain.
    Commit(u32),
    /// Adds `atoms`, drops the newest elements, and then may turn the newest atom round.
    #[non_exhaustive]
    Cancel {
        /// What it adds first.
        atoms: Atoms,
        /// How many it drops.
        count: u32,
        /// Whether it turns one round.
        mispredicts: bool,
    },
    /// The cycles since the last count.
    #[non_exhaustive]
    CycleCount {
        /// `None` if they are not known.
        cycles: Option<u32>,
        /// How many elements it commits.
        commits: u32,
    },
    /// The time, in the ticks of the chip's timestamp clock.
    Timestamp(u64),
    /// A context, an event, a function return or padding. None bears on the flow.
    Other,
    /// Bytes that are skipped, up to the next A-sync.
    Unknown {
        /// What began that.
        reason: Damage,
    },
}

impl Packet {
    /// Whether bytes were lost or changed.
    #[inline(always)]
    pub fn shows_damage(&self) -> bool {
        matches!(self, Self::Unknown { reason } if reason.is_loss())
    }
}
