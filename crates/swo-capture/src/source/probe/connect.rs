//! From a `Config` to a connection, through whichever kind of probe it names.

use std::io;

use nusb::MaybeFuture;
use probe_rs::probe::{DebugProbeError, DebugProbeInfo, Probe, WireProtocol};
use swo::framing::Framing;

use super::cmsis_dap::CmsisDap;
use super::config::{Config, Mode};
use super::debug_port::DebugPort;
use super::info::{Info, Model};
use super::keeper::LastClock;
use super::list::{self, Handle};
use super::reset::reset;
use super::route::Route;
use super::{pcsr, pin, set_up, trace_port, usb};
use crate::error::Error;
use crate::hint::{Hint, Remedy};
use crate::options::Options;
use crate::source::connection::{Connection, Connector};

/// The SWD clock sets the rate of polled samples. This one is fast, yet bears loose wires.
const PCSR_SPEED_KHZ: u32 = 4000;

pub(in crate::source) fn connector(mut config: Config, options: &Options) -> Connector {
    let framing = options.framing;
    let wants_memory = options.memory.is_some();
    let advice = match config.mode {
        Mode::Trace(_) => Remedy::hinted(
            "check that the SWO pin is wired to the probe and that the core is running; a chip's \
             own registers may gate the pin, so name the chip",
            Hint::Chip,
        ),
        _ => Remedy::hinted(
            "the probe only listens, so check that the target has been set up, that the SWO pin is \
             wired to the probe, and that a Black Magic Probe has had `monitor swo enable` with the \
             baud rate in GDB; or have the probe set the target up",
            Hint::SetupProbeOrScript,
        ),
    };
    let last_clock = LastClock::default();
    Connector::link(advice, move || {
        open(&config, framing, wants_memory, &last_clock).inspect(|_| config.resets = false)
    })
}

/// Opens the probe, and through it the target's memory.
pub(super) fn debug_port(config: &Config) -> Result<(Info, DebugPort), Error> {
    let (info, handle) = list::find_with_handle(&config.selector)?;
    let Handle::Debug(listed) = handle else { return Err(trace_port::cannot_reach(&info)) };
    let port = DebugPort::open(attach(&listed, &info, config)?, &info)?;
    Ok((info, port))
}

fn open(
    config: &Config,
    framing: Option<Framing>,
    wants_memory: bool,
    last_clock: &LastClock,
) -> Result<Box<dyn Connection>, Error> {
    let (baud, manchester) = match &config.mode {
        &Mode::Listen { baud, manchester } => (baud, manchester),
        Mode::Trace(setup) => {
            let (info, port) = debug_port(config)?;
            return Ok(Box::new(set_up::trace(
                port,
                info,
                setup,
                config.resets,
                last_clock.clone(),
            )?));
        }
        Mode::Pcsr(_) => return Ok(Box::new(pcsr::open(debug_port(config)?, config.resets)?)),
    };
    if config.resets {
        let (info, port) = debug_port(config)?;
        let mut pin = pin::listen_through(Route::Port(port), info, baud, manchester)?;
        reset(&mut pin, None)?;
        return Ok(Box::new(pin));
    }
    let (info, handle) = list::find_with_handle(&config.selector)?;
    let listed = match handle {
        Handle::Debug(listed) => listed,
        Handle::Trace(device) => {
            let device = device.open().wait().map_err(|error| info.failed(error.into()))?;
            return Ok(Box::new(trace_port::open(&device, info, (baud, manchester), framing)?));
        }
    };
    // The pin may be all that is wired, and is then still worth listening to.
    if wants_memory && let Ok(port) = DebugPort::open(attach(&listed, &info, config)?, &info) {
        return Ok(Box::new(pin::listen_through(Route::Port(port), info, baud, manchester)?));
    }
    Ok(Box::new(pin::listen(attach(&listed, &info, config)?, info, baud, manchester)?))
}

fn attach(listed: &DebugProbeInfo, info: &Info, config: &Config) -> Result<Probe, Error> {
    let failed = |error| info.failed(io::Error::other(error));
    let mut probe = if info.model == Model::CmsisDap {
        Probe::new(CmsisDap::open(listed).map_err(|error| info.failed(error))?)
    } else {
        usb::check_free(listed).map_err(|error| info.failed(error.into()))?;
        listed.open().map_err(failed)?
    };
    probe.select_protocol(WireProtocol::Swd).map_err(failed)?;
    if let Some(speed) = config.speed {
        set_speed(&mut probe, info, speed)?;
    } else if matches!(config.mode, Mode::Pcsr(_)) {
        // A probe that cannot go this fast keeps the speed that it has.
        let _ = probe.set_speed(PCSR_SPEED_KHZ);
    }
    probe.attach_to_unspecified().map_err(|error| info.unreachable(error))?;
    Ok(probe)
}

fn set_speed(probe: &mut Probe, info: &Info, hz: u32) -> Result<(), Error> {
    let refusal = || {
        let what = format!("has no SWD clock of {hz} Hz; choose another");
        info.refusal(what, Some(Hint::Speed))
    };
    let khz = hz / 1000;
    if khz == 0 {
        return Err(refusal());
    }
    match probe.set_speed(khz) {
        Ok(_) => Ok(()),
        Err(DebugProbeError::UnsupportedSpeed(_)) => Err(refusal()),
        Err(error) => Err(info.failed(io::Error::other(error))),
    }
}
