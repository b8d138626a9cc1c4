//! From a `Config` to a connection, through whichever kind of probe it names.

use std::io;

use swo::framing::Framing;

use super::config::{Config, Mode};
use super::list::{self, Info};
use super::{pcsr, pin, trace_port, usb};
use crate::error::Error;
use crate::hint::{Hint, Remedy};
use crate::source::connection::{Connection, Connector};

pub(in crate::source) fn connector(config: Config, framing: Option<Framing>) -> Connector {
    let advice = match config.mode {
        Mode::Trace(_) => Remedy::hinted(
            "check that the SWO pin is wired to the probe and that the core is running; a chip's \
             own registers may gate the pin, so name the chip",
            Hint::Chip,
        ),
        _ => Remedy::hinted(
            "check that the SWO pin is wired to the probe, that a Black Magic Probe has had \
             `monitor swo enable` in GDB, and that the target sends trace",
            Hint::SetupProbeOrScript,
        ),
    };
    Connector::link(advice, move || open(&config, framing))
}

fn open(config: &Config, framing: Option<Framing>) -> Result<Box<dyn Connection>, Error> {
    let (info, handle) = list::find(&config.selector)?;
    match handle {
        list::Handle::Debug(probe) => {
            let probe = probe.open().map_err(|error| info.failed(io::Error::other(error)))?;
            open_debug_probe(probe, info, &config.mode)
        }
        list::Handle::Trace(device) => {
            let device = usb::Device::open(&device).map_err(|error| info.failed(error))?;
            Ok(Box::new(trace_port::open(device, info, &config.mode, framing)?))
        }
    }
}

pub(super) fn open_debug_probe(
    mut probe: probe_rs::probe::Probe,
    info: Info,
    mode: &Mode,
) -> Result<Box<dyn Connection>, Error> {
    let swd = probe_rs::probe::WireProtocol::Swd;
    probe.select_protocol(swd).map_err(|error| info.failed(io::Error::other(error)))?;
    probe.attach_to_unspecified().map_err(|error| info.unreachable(error))?;
    Ok(match mode {
        &Mode::Listen { baud, manchester } => Box::new(pin::listen(probe, info, baud, manchester)?),
        Mode::Trace(setup) => Box::new(pin::trace(probe, info, setup)?),
        Mode::Pcsr(chip) => Box::new(pcsr::open(probe, info, *chip)?),
    })
}
