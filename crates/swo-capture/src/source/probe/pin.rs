//! The SWO pin through a CMSIS-DAP probe, an ST-Link or a J-Link.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use probe_rs::architecture::arm::{SwoAccess, SwoConfig};
use probe_rs::probe::Probe;

use super::debug_port::DebugPort;
use super::info::Info;
use super::journal::apply_all;
use super::route::{Driver, Route};
use super::{baud, jlink, swd};
use crate::error::Error;
use crate::hint::Hint;
use crate::piece::Gap;
use crate::setup::{Setup, Step};
use crate::source::connection::{Connection, Received};

const IDLE_SLEEP: Duration = Duration::from_millis(1);
/// A probe's buffer is empty after this many reads, unless the pin keeps filling it.
const MOST_OLD_READS: usize = 256;

/// A capture of the pin, which stops when this is dropped.
pub(super) struct Pin {
    route: Route,
    pub(super) info: Info,
    baud: u32,
    is_started: bool,
    jlink_buffer: Option<jlink::Buffer>,
    ready: VecDeque<Received>,
    /// What leaves the target working once nobody takes its trace.
    pub(super) last_steps: Vec<Step>,
}

impl Pin {
    /// Refuses what the probe cannot do.
    pub(super) fn new(
        mut route: Route,
        info: Info,
        baud: u32,
        manchester: bool,
    ) -> Result<Self, Error> {
        baud::prepare(&mut route, &info, baud, manchester)?;
        Ok(Self {
            route,
            info,
            baud,
            is_started: false,
            jlink_buffer: None,
            ready: VecDeque::new(),
            last_steps: Vec::new(),
        })
    }

    /// The target's memory, unless the probe only listens.
    pub(super) fn port(&mut self) -> Option<&mut DebugPort> {
        self.route.port()
    }

    /// Puts `news` behind the bytes that have been taken from the probe.
    pub(super) fn tell(&mut self, news: impl IntoIterator<Item = Received>) {
        self.ready.extend(news);
    }

    /// Takes what the probe has now, and returns whether that held bytes.
    pub(super) fn fetch(&mut self) -> Result<bool, Error> {
        let received = self.read_driver().map_err(|error| self.info.failed(error))?;
        let has_bytes = received.iter().any(Received::has_bytes);
        self.ready.extend(received);
        Ok(has_bytes)
    }

    /// Throws away what the probe holds.
    pub(super) fn forget_old_bytes(&mut self) -> Result<(), Error> {
        for _ in 0..MOST_OLD_READS {
            if !self.fetch()? {
                break;
            }
        }
        self.ready.clear();
        Ok(())
    }

    /// Stops the capture, and goes on at a rate up to `ceiling` that suits `setup`. Returns that rate.
    pub(super) fn change_rate(&mut self, setup: &Setup, ceiling: u32) -> Result<u32, Error> {
        self.stop();
        self.baud = baud::choose(&mut self.route, &self.info, setup, ceiling)?;
        baud::prepare(&mut self.route, &self.info, self.baud, setup.manchester)?;
        self.start().map(|()| self.baud)
    }

    fn stop(&mut self) {
        if std::mem::take(&mut self.is_started) {
            // A probe that is gone has nothing left to give or to stop.
            let last = [self.read_driver(), self.stop_driver()];
            self.ready.extend(last.into_iter().flatten().flatten());
        }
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
        let done = apply_all(port, &steps);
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
    let baud = baud.ok_or_else(|| {
        let what =
            "only listens, so it needs the pin's rate; give it, or have it set the target up";
        info.refusal(what, Some(Hint::BaudOrSetUp))
    })?;
    let mut pin = Pin::new(route, info, baud, manchester)?;
    pin.start()?;
    Ok(pin)
}

impl Connection for Pin {
    fn read_memory(&mut self, address: u32, words: &mut [u32]) -> bool {
        self.port().is_some_and(|port| port.read_words(address, words).is_ok())
    }

    fn read(&mut self) -> Result<Received, Error> {
        if self.ready.is_empty() && !self.fetch()? {
            std::thread::sleep(IDLE_SLEEP);
        }
        Ok(self.ready.pop_front().unwrap_or(Received::Nothing))
    }

    fn close(&mut self) -> Result<Vec<Received>, Error> {
        self.stop();
        self.leave_target()?;
        Ok(self.ready.drain(..).collect())
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        let _ = self.close();
    }
}
