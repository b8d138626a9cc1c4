//! A family of chips, and what stands between its core's trace and the pin.

use std::fmt;

use super::core::Core;
use super::error::Error;
use super::step::{Register, Step};

/// A family of chips. It parses from any part number that begins with one, such as `STM32F407VG`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chip(pub(super) &'static Family);

/// A row of the table in `families`.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Family {
    /// What messages call it.
    pub(super) title: &'static str,
    /// What its vendor's ID register holds on its chips, as far as that is known.
    pub(super) devices: &'static [u32],
    /// How its part numbers begin, in lower case, and no other chip's. An `x` after the first digit
    /// stands for any character.
    pub(super) names: &'static [&'static str],
    /// Shorter names for it. Other chips begin with these too, so nothing may follow.
    pub(super) series: &'static [&'static str],
    pub(super) core: Core,
    /// The core's clock in Hz, if the firmware cannot choose it.
    pub(super) fixed_clock: Option<u32>,
    /// A write that keeps the core's clock, and so its cycle counter, running while it sleeps.
    pub(super) stay_awake: Option<Step>,
    pub(super) port: Port,
    /// Instruction trace cannot reach the pin.
    pub(super) pin_has_only_itm: bool,
    pub(super) clock: TraceClock,
    /// The vendor's writes, which come before any access to the port.
    pub(super) steps: &'static [Step],
    /// What the user should know before trusting the writes.
    pub(super) caveat: Option<&'static str>,
}

/// What drives the SWO pin.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Port {
    /// The core's own TPIU.
    Tpiu,
    /// An SWO block at this address.
    SwoBlock(u32),
    /// The chip has no such pin.
    Absent,
}

/// What the SWO rate is divided from, once the family's writes are done.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum TraceClock {
    Core,
    HalfCore,
    Hertz(u32),
    /// One that the firmware chooses, described for the user.
    Unknown(&'static str),
}

impl Chip {
    /// The family's main core.
    pub fn core(self) -> Core {
        self.0.core
    }

    /// What is uncertain about the family's set-up, if anything is.
    pub fn caveat(self) -> Option<&'static str> {
        self.0.caveat
    }

    /// The core's clock in Hz, if the firmware cannot choose it.
    pub fn fixed_clock(self) -> Option<u32> {
        self.0.fixed_clock
    }

    /// The write that keeps the cycle counter running while the core sleeps, if one is known.
    pub fn stay_awake(self) -> Option<Step> {
        self.0.stay_awake
    }

    /// The clock that the SWO rate is divided from, in words, if only the user can know its rate.
    pub fn unknown_trace_clock(self) -> Option<&'static str> {
        if let TraceClock::Unknown(clock) = self.0.clock { Some(clock) } else { None }
    }

    pub(super) fn has_swo_pin(self) -> bool {
        self.0.port != Port::Absent
    }

    pub(super) fn trace_clock(self, core_clock: u32) -> Result<u32, Error> {
        match self.0.clock {
            TraceClock::Core => Ok(core_clock),
            TraceClock::HalfCore => Ok(core_clock / 2),
            TraceClock::Hertz(rate) => Ok(rate),
            TraceClock::Unknown(clock) => Err(Error::NeedsTraceClock(clock)),
        }
    }

    /// The address of an SWO block that replaces the TPIU.
    pub(super) fn swo_block(self) -> Option<u32> {
        if let Port::SwoBlock(base) = self.0.port { Some(base) } else { None }
    }

    /// The divider and protocol registers of that block.
    pub(crate) fn own_swo_block(self) -> Option<(Register, Register)> {
        let base = self.swo_block()?;
        Some((Register::new("SWO_CODR", base + 0x10), Register::new("SWO_SPPR", base + 0xf0)))
    }

    pub(super) fn steps(self) -> Vec<Step> {
        self.0.steps.into()
    }
}

impl fmt::Display for Chip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.title)
    }
}

impl Chip {
    pub(super) fn pin_has_only_itm(self) -> bool {
        self.0.pin_has_only_itm
    }
}
