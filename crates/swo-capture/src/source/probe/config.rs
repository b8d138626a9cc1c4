//! What a probe is asked to do.

use super::info::Selector;
use crate::setup::{Chip, Setup};

/// Which probe to use, and for what.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Config {
    /// Which probe.
    pub selector: Selector,
    /// What it does.
    pub mode: Mode,
    /// The SWD clock in Hz, which the probe may round down.
    ///
    /// `None` means up to 4 MHz for [`Mode::Pcsr`], and otherwise the driver's own choice.
    pub speed: Option<u32>,
    /// Reset the target once trace is being received. A probe that reconnects does not do so again.
    pub resets: bool,
}

impl Config {
    /// Uses the probe that `selector` names in `mode`.
    pub fn new(selector: Selector, mode: Mode) -> Self {
        Self { selector, mode, speed: None, resets: false }
    }
}

/// What a probe is used for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Read the SWO pin, and write nothing to the target.
    Listen {
        /// The pin's rate. Black Magic Probe is told it in GDB, and ORBTrace finds a Manchester one.
        baud: Option<u32>,
        /// Manchester coding instead of UART.
        manchester: bool,
    },
    /// Set the target up, then read the SWO pin.
    Trace(Setup),
    /// Poll DWT_PCSR, and hand each value on as a PC sample packet. This needs no SWO.
    Pcsr(Option<Chip>),
}
