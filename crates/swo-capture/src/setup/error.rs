//! Why a set-up is refused.

use super::chip::Chip;
use super::core::Core;
use super::identity::Identity;
use crate::hint::Hint;

/// Why a target cannot be set up as asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No divider comes within 3 % of the baud rate.
    #[error(
        "{baud} baud is more than 3 % from any rate that a {clock} Hz trace clock gives; use {}",
        either(nearest)
    )]
    Baud {
        /// The rate asked for.
        baud: u32,
        /// The trace clock.
        clock: u32,
        /// The nearest rates that can be had.
        nearest: Vec<u32>,
    },
    /// The DWT cannot sample at this interval.
    #[error("the DWT cannot sample every {interval} cycles; use {}", either(nearest))]
    Interval {
        /// The interval asked for.
        interval: u32,
        /// The nearest intervals that can be had.
        nearest: Vec<u32>,
    },
    /// Even the slowest PC sampling would overflow the link.
    #[error("even the slowest PC sampling needs {needed} baud at this clock; raise the baud rate")]
    LinkTooSlow {
        /// The lowest rate that would carry it.
        needed: u64,
    },
    /// The core has no ITM.
    #[error("a {0} has no SWO; sample it by polling DWT_PCSR through a probe")]
    NoSwo(Core),
    /// The core has an ITM, but the chip has no pin for it.
    #[error("an {0} has no SWO pin; sample it by polling DWT_PCSR through a probe")]
    NoSwoPin(Chip),
    /// More watches than comparators.
    #[error("at most {0} variables can be watched on this core; drop one")]
    TooManyWatches(usize),
    /// The chip's ETM is not wired to its SWO pin.
    #[error(
        "the SWO pin of the {0} carries only the ITM; leave instruction trace out, and read a dump of the chip's trace buffer"
    )]
    NoEtmOnPin(Chip),
    /// Instruction trace has a place to stop, and no other place to start.
    #[error("instruction trace would never start; give it a start that is not its stop")]
    EtmNeverStarts,
    /// The watches leave too few comparators.
    #[error(
        "the start and the stop of instruction trace each take one of the comparators; drop one"
    )]
    NoComparatorForEtm,
    /// A watched address is not a multiple of its size.
    #[error("the DWT cannot watch {0:#010x}, which is not aligned to its size; watch a part of it")]
    Misaligned(u32),
    /// No block that one comparator can match holds the range that begins here.
    #[error(
        "the DWT watches one aligned block of up to 32 KiB, and none holds the range at {0:#010x}; watch a part of it"
    )]
    RangeTooWide(u32),
    /// A range is not where two comparators are free for it.
    #[error(
        "on Armv8-M a range takes comparators 0 and 1, or 2 and 3; make it the only watch or the third, with no thread pointer after it"
    )]
    RangeNeedsPair,
    /// The prescaler is not one that the ITM has.
    #[error("the ITM has no timestamp prescaler of {0}; use 1, 4, 16 or 64")]
    Prescaler(u8),
    /// The chip's trace clock is not its core's, and has not been given.
    #[error("this chip's SWO rate is divided from {0}; give that trace clock")]
    NeedsTraceClock(&'static str),
    /// The chip is not known. No other is offered, as a like name says nothing of the registers.
    #[error(
        "{0:?} is no known chip; check the part number, or name no chip, and let the firmware set \
         up the SWO pin and its clock"
    )]
    UnknownChip(String),
    /// The target is not the chip that was named.
    #[error(
        "the target says {found}, not {named}, so nothing was written to it; check that this is the \
         right board, or leave its name out"
    )]
    OtherChip {
        /// What it was said to be.
        named: Chip,
        /// What it says itself.
        found: Identity,
    },
    /// The name of a core is not known.
    #[error("{name:?} is not known; use one of: {known}")]
    UnknownName {
        /// The name given.
        name: String,
        /// The known names.
        known: String,
    },
}

impl Error {
    /// What the user could change, if a program may have its own name for that.
    pub fn hint(&self) -> Option<Hint> {
        match self {
            Self::LinkTooSlow { .. } => Some(Hint::Baud),
            Self::OtherChip { .. } => Some(Hint::NoChip),
            Self::NeedsTraceClock(_) => Some(Hint::TraceClock),
            Self::NoSwo(_) | Self::NoSwoPin(_) => Some(Hint::Pcsr),
            Self::TooManyWatches(_) | Self::NoComparatorForEtm => Some(Hint::WatchLess),
            _ => None,
        }
    }
}

fn either(values: &[u32]) -> String {
    values.iter().map(u32::to_string).collect::<Vec<_>>().join(" or ")
}
