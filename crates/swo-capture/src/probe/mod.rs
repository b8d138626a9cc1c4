//! USB debug probes.
//!
//! CMSIS-DAP, ST-Link and J-Link go through `probe-rs` as a transport only: the core is never
//! halted or reset. Black Magic Probe and ORBTrace have a trace interface of their own, which only
//! listens. All of this has been run against simulated probes, and never against a real one.

mod debug_port;
mod list;
mod pcsr;
mod swo;
#[cfg(test)]
mod tests;
mod trace_port;
mod usb;
mod warnings;

use ::swo::framing::Framing;

pub use self::list::{Info, Model, Selector, list};
use crate::Error;
use crate::setup::{Chip, Setup};
use crate::source::{Origin, Source};

/// Which probe to use, and for what.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Config {
    /// Which probe.
    pub selector: Selector,
    /// What it does.
    pub mode: Mode,
}

impl Config {
    /// Uses the probe that `selector` names in `mode`.
    pub fn new(selector: Selector, mode: Mode) -> Self {
        Self { selector, mode }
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

pub(crate) fn origin(config: Config, framing: Option<Framing>) -> Origin {
    let advice = match config.mode {
        Mode::Trace(_) => {
            "check that the SWO pin is wired to the probe, that the core is running, and that \
             --chip names the chip, whose own registers may gate the pin"
        }
        _ => {
            "check that the SWO pin is wired to the probe and that the target sends trace (--trace \
             or `swodec setup`); a Black Magic Probe also needs `monitor swo enable` in GDB"
        }
    };
    let open = move || open(&config, framing);
    Origin { open: Box::new(open), is_link: true, advice: advice.into() }
}

fn open(config: &Config, framing: Option<Framing>) -> Result<Box<dyn Source>, Error> {
    let (info, handle) = list::find(&config.selector)?;
    match handle {
        list::Handle::Debug(probe) => {
            let probe = probe.open().map_err(|error| info.failed(&error))?;
            open_debug_probe(probe, info, &config.mode)
        }
        list::Handle::Trace(device) => {
            let device = usb::Device::open(&device).map_err(|error| info.failed(&error))?;
            Ok(Box::new(trace_port::open(device, info, &config.mode, framing)?))
        }
    }
}

fn open_debug_probe(
    mut probe: probe_rs::probe::Probe,
    info: Info,
    mode: &Mode,
) -> Result<Box<dyn Source>, Error> {
    let swd = probe_rs::probe::WireProtocol::Swd;
    probe.select_protocol(swd).map_err(|error| info.failed(&error))?;
    probe.attach_to_unspecified().map_err(|error| info.unreachable(&error))?;
    Ok(match mode {
        &Mode::Listen { baud, manchester } => Box::new(swo::listen(probe, info, baud, manchester)?),
        Mode::Trace(setup) => Box::new(swo::trace(probe, info, setup)?),
        Mode::Pcsr(chip) => Box::new(pcsr::open(probe, info, *chip)?),
    })
}
