//! The SWO pin through a CMSIS-DAP probe, an ST-Link or a J-Link.

use std::any::Any;
use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use probe_rs::architecture::arm::{SwoAccess, SwoConfig};
use probe_rs::probe::jlink::JLink;
use probe_rs::probe::{DebugProbe, Probe};

use super::cmsis_dap::CmsisDap;
use super::debug_port::DebugPort;
use super::info::{Info, Model};
use super::journal::Journal;
use super::{jlink, swd};
use crate::error::Error;
use crate::hint::Hint;
use crate::piece::Gap;
use crate::setup::Step;
use crate::setup::rates::is_too_far;
use crate::source::connection::{Connection, Received};

const IDLE_SLEEP: Duration = Duration::from_millis(1);

/// The way to the pin: the probe itself, or the debug port that has taken the probe over.
pub(super) enum Route {
    Probe(Probe),
    Port(DebugPort),
}

enum Driver<'a> {
    CmsisDap(&'a mut CmsisDap),
    JLink(&'a mut JLink),
    StLink(&'a mut dyn SwoAccess),
}

impl Route {
    fn driver(&mut self, model: Model) -> io::Result<Driver<'_>> {
        let driver = match (model, self) {
            (Model::CmsisDap, route) => route.downcast().map(Driver::CmsisDap),
            (Model::JLink, route) => route.downcast().map(Driver::JLink),
            (_, Self::Probe(probe)) => probe.get_swo_interface_mut().map(Driver::StLink),
            (_, Self::Port(port)) => Some(Driver::StLink(&mut *port.interface)),
        };
        driver.ok_or_else(|| io::Error::other("its driver gives no access to SWO"))
    }

    fn downcast<P: DebugProbe>(&mut self) -> Option<&mut P> {
        match self {
            Self::Probe(probe) => Probe::try_into(probe),
            Self::Port(port) => {
                (port.interface.try_dap_probe_mut()? as &mut dyn Any).downcast_mut()
            }
        }
    }
}

/// A capture of the pin, which stops when this is dropped.
pub(super) struct Pin {
    route: Route,
    info: Info,
    baud: u32,
    is_started: bool,
    jlink_buffer: Option<jlink::Buffer>,
    ready: VecDeque<Received>,
    /// What leaves the target working once nobody takes its trace.
    pub(super) last_steps: Vec<Step>,
}

impl Pin {
    /// Refuses what the probe cannot do, as it would capture garbage without a word.
    pub(super) fn new(
        route: Route,
        info: Info,
        baud: u32,
        manchester: bool,
    ) -> Result<Self, Error> {
        let mut pin = Self {
            route,
            info,
            baud,
            is_started: false,
            jlink_buffer: None,
            ready: VecDeque::new(),
            last_steps: Vec::new(),
        };
        match pin.objection(manchester).map_err(|error| pin.info.failed(error))? {
            Some((what, hint)) => Err(pin.info.refusal(what, hint)),
            None => Ok(pin),
        }
    }

    fn objection(&mut self, manchester: bool) -> io::Result<Option<(String, Option<Hint>)>> {
        let (baud, model) = (self.baud, self.info.model);
        let highest_baud = match self.route.driver(model)? {
            Driver::CmsisDap(probe) if probe.has_swo() => {
                return Ok(match probe.prepare_swo(baud, manchester)? {
                    Some(rate) if !is_too_far(rate.into(), baud.into()) => None,
                    Some(rate) => {
                        let what = format!("offers {rate} baud instead of {baud}; use that rate");
                        Some((what, Some(Hint::Baud)))
                    }
                    None => {
                        let what =
                            "cannot capture SWO in this mode at this rate; change one of them";
                        Some((what.into(), None))
                    }
                });
            }
            Driver::CmsisDap(_) => None,
            Driver::JLink(probe) => jlink::highest_baud(probe).map_err(io::Error::other)?,
            Driver::StLink(_) if model == Model::StLinkV2 => Some(2_250_000),
            Driver::StLink(_) => Some(24_000_000),
        };
        Ok(match highest_baud {
            None => Some(("has no SWO input; use a UART adapter".into(), Some(Hint::Uart))),
            Some(_) if manchester => {
                Some(("cannot capture Manchester; use UART mode".into(), None))
            }
            Some(limit) => (baud > limit).then(|| {
                let what = format!("captures at most {limit} baud, not {baud}; lower the rate");
                (what, Some(Hint::Baud))
            }),
        })
    }

    /// The target's memory, unless the probe only listens.
    pub(super) fn port(&mut self) -> Option<&mut DebugPort> {
        if let Route::Port(port) = &mut self.route { Some(port) } else { None }
    }

    pub(super) fn start(&mut self) -> Result<(), Error> {
        self.is_started = true;
        self.start_driver().map_err(|error| self.info.failed(error))
    }

    fn start_driver(&mut self) -> io::Result<()> {
        match self.route.driver(self.info.model)? {
            Driver::CmsisDap(probe) => probe.start_swo(),
            Driver::JLink(probe) => {
                let buffer = jlink::Buffer::start(probe, self.baud).map_err(io::Error::other)?;
                self.jlink_buffer = Some(buffer);
                Ok(())
            }
            Driver::StLink(probe) => {
                // A program that was killed has left its capture running. If none has, this may fail.
                let _ = probe.disable_swo();
                // The clock matters only to the target set-up of `probe-rs`, which is not used.
                let config = SwoConfig::new(self.baud).set_baud(self.baud);
                probe.enable_swo(&config).map_err(io::Error::other)
            }
        }
    }

    fn read_driver(&mut self) -> io::Result<Vec<Received>> {
        match (self.route.driver(self.info.model)?, &mut self.jlink_buffer) {
            (Driver::CmsisDap(probe), _) => probe.read_swo(),
            (Driver::JLink(probe), Some(buffer)) => {
                let (bytes, overran) = buffer.read(probe).map_err(io::Error::other)?;
                let gap = overran.then_some(Received::Gap(Gap::ProbeOverrun));
                Ok(gap.into_iter().chain([Received::bytes(&bytes)]).collect())
            }
            (Driver::JLink(_), None) => Ok(Vec::new()),
            (Driver::StLink(probe), _) => {
                Ok(vec![Received::bytes(&probe.read_swo().map_err(io::Error::other)?)])
            }
        }
    }

    /// Returns what the probe still held.
    fn stop_driver(&mut self) -> io::Result<Vec<Received>> {
        let probe: &mut dyn SwoAccess = match self.route.driver(self.info.model)? {
            Driver::CmsisDap(probe) => return probe.stop_swo(),
            Driver::JLink(probe) => probe,
            Driver::StLink(probe) => probe,
        };
        probe.disable_swo().map(|()| Vec::new()).map_err(io::Error::other)
    }

    fn leave_target(&mut self) -> Result<(), Error> {
        let steps = std::mem::take(&mut self.last_steps);
        let Some(port) = self.port() else { return Ok(()) };
        let done = steps.into_iter().try_for_each(|step| Journal::default().apply(port, step));
        done.map_err(|error| {
            let reason = format!(
                "instruction trace could not be switched off ({error}), so it still slows the \
                 core; switch the target off and on"
            );
            Error::unsupported(reason, None)
        })
    }
}

pub(super) fn listen(
    mut probe: Probe,
    info: Info,
    baud: Option<u32>,
    manchester: bool,
) -> Result<Pin, Error> {
    if let Some(wire) = probe.try_as_dap_probe() {
        // No answer is needed: the pin may be all that is wired.
        swd::switch_from_jtag(wire).map_err(|error| info.unreachable(error))?;
    }
    listen_through(Route::Probe(probe), info, baud, manchester)
}

pub(super) fn listen_through(
    route: Route,
    info: Info,
    baud: Option<u32>,
    manchester: bool,
) -> Result<Pin, Error> {
    let baud = baud.filter(|&baud| baud > 0);
    let baud =
        baud.ok_or_else(|| info.refusal("needs the pin's rate; give it", Some(Hint::Baud)))?;
    let mut pin = Pin::new(route, info, baud, manchester)?;
    pin.start()?;
    Ok(pin)
}

impl Connection for Pin {
    fn read_memory(&mut self, address: u32, words: &mut [u32]) -> bool {
        self.port().is_some_and(|port| port.read_words(address, words).is_ok())
    }

    fn read(&mut self) -> Result<Received, Error> {
        if self.ready.is_empty() {
            let received = self.read_driver().map_err(|error| self.info.failed(error))?;
            if !received.iter().any(Received::has_bytes) {
                std::thread::sleep(IDLE_SLEEP);
            }
            self.ready.extend(received);
        }
        Ok(self.ready.pop_front().unwrap_or(Received::Nothing))
    }

    fn close(&mut self) -> Result<Vec<Received>, Error> {
        if std::mem::take(&mut self.is_started) {
            // A probe that is gone has nothing left to give or to stop.
            let last = [self.read_driver(), self.stop_driver()];
            self.ready.extend(last.into_iter().flatten().flatten());
        }
        self.leave_target()?;
        Ok(self.ready.drain(..).collect())
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        let _ = self.close();
    }
}
