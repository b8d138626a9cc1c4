//! The register writes that make a Cortex-M send trace, as a plain list.
//!
//! ```
//! use swo_capture::setup::{Core, Script, Setup};
//!
//! let mut setup = Setup::new(72_000_000, 2_000_000);
//! setup.text = true;
//! let steps = setup.steps(Core::M3)?;
//! assert!(Script::OpenOcd.write(&setup, &steps).contains("mww 0xe0040010 0x00000023"));
//! # Ok::<(), swo_capture::setup::Error>(())
//! ```

mod chip;
mod core;
mod rates;
pub(crate) mod registers;
mod script;
mod steps;

pub use self::chip::Chip;
pub use self::core::Core;
pub use self::script::Script;
pub use self::steps::{Register, Step};

/// What the target should send, and how fast.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Setup {
    /// The core's clock in Hz.
    pub clock: u32,
    /// The clock that the SWO rate is divided from, if it is not the core's or the chip's own.
    pub trace_clock: Option<u32>,
    /// Data bits a second on the pin.
    pub baud: u32,
    /// Manchester coding instead of UART.
    pub manchester: bool,
    /// Writes to all 32 stimulus ports.
    pub text: bool,
    /// Periodic PC samples.
    pub pc: bool,
    /// Exception entries, exits and returns.
    pub exceptions: bool,
    /// Local timestamps.
    pub timestamps: bool,
    /// Wraps of the DWT's counters.
    pub counters: bool,
    /// Cycles between PC samples, or `None` for the fastest that leaves the link half free.
    pub interval: Option<u32>,
    /// Cycles in a timestamp tick: 1, 4, 16 or 64.
    pub prescaler: u8,
    /// Data to watch, on comparators 0 and up.
    pub watches: Vec<Watch>,
    /// The chip, for its vendor's registers.
    pub chip: Option<Chip>,
}

impl Setup {
    /// A link in UART mode that carries nothing yet.
    pub fn new(clock: u32, baud: u32) -> Self {
        Self {
            clock,
            trace_clock: None,
            baud,
            manchester: false,
            text: false,
            pc: false,
            exceptions: false,
            timestamps: false,
            counters: false,
            interval: None,
            prescaler: 1,
            watches: Vec::new(),
            chip: None,
        }
    }
}

/// A variable whose accesses are traced, each with its PC and value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Watch {
    /// Its address, which must be a multiple of its size.
    pub address: u32,
    /// Its size.
    pub size: swo::Size,
    /// Which accesses.
    pub access: Access,
}

impl Watch {
    /// Watches the `size` bytes at `address`.
    pub fn new(address: u32, size: swo::Size, access: Access) -> Self {
        Self { address, size, access }
    }
}

/// Which accesses a [`Watch`] traces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Reads.
    Read,
    /// Writes.
    Write,
    /// Both.
    ReadWrite,
}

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
    #[error("even the slowest PC sampling needs {needed} baud at this clock; raise --baud")]
    LinkTooSlow {
        /// The lowest rate that would carry it.
        needed: u64,
    },
    /// The core has no ITM.
    #[error("a {0} has no SWO; sample it with `swodec profile --probe auto --pcsr`")]
    NoSwo(Core),
    /// More watches than comparators.
    #[error("at most {0} variables can be watched on this core; drop a --watch")]
    TooManyWatches(usize),
    /// A watched address is not a multiple of its size.
    #[error("the DWT cannot watch {0:#010x}, which is not aligned to its size; watch a part of it")]
    Misaligned(u32),
    /// The prescaler is not one that the ITM has.
    #[error("the ITM has no timestamp prescaler of {0}; use 1, 4, 16 or 64")]
    Prescaler(u8),
    /// The name of a core or chip is not known.
    #[error("{name:?} is not known; use one of: {known}")]
    UnknownName {
        /// The name given.
        name: String,
        /// The names that are known.
        known: String,
    },
}

fn either(values: &[u32]) -> String {
    values.iter().map(u32::to_string).collect::<Vec<_>>().join(" or ")
}
