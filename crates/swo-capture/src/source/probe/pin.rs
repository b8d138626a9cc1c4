//! The SWO pin through a CMSIS-DAP probe, an ST-Link or a J-Link.

use std::any::Any;
use std::error::Error as _;
use std::io;
use std::time::Duration;

use probe_rs::architecture::arm::{ArmError, SwoAccess, SwoConfig, SwoMode};
use probe_rs::probe::jlink::JLink;
use probe_rs::probe::{DebugProbeError, Probe};

use super::debug_port::DebugPort;
use super::info::{Info, Model};
use super::{failure, jlink, swd, warnings};
use crate::error::Error;
use crate::hint::Hint;
use crate::piece::Gap;
use crate::setup::rates::is_too_far;
use crate::source::connection::{Connection, Received};

/// A streaming CMSIS-DAP probe discards its transfer on a timeout, so timeouts must be rare.
const STREAM_TIMEOUT: Duration = Duration::from_millis(100);
const IDLE_SLEEP: Duration = Duration::from_millis(1);

/// The way to the pin: the probe itself, or the debug port that has taken the probe over.
pub(super) trait Route: Send {
    fn swo(&mut self) -> Option<&mut dyn SwoAccess>;
    fn jlink(&mut self) -> Option<&mut JLink>;

    fn read_memory(&mut self, _address: u32, _words: &mut [u32]) -> bool {
        false
    }
}

impl Route for Probe {
    fn swo(&mut self) -> Option<&mut dyn SwoAccess> {
        self.get_swo_interface_mut()
    }

    fn jlink(&mut self) -> Option<&mut JLink> {
        Probe::try_into(self)
    }
}

impl Route for DebugPort {
    fn swo(&mut self) -> Option<&mut dyn SwoAccess> {
        // The debug interface does not pass on every call, so the probe is asked where it can be.
        if self.interface.try_dap_probe().is_some() {
            return self.interface.try_dap_probe_mut()?.get_swo_interface_mut();
        }
        Some(&mut *self.interface)
    }

    fn jlink(&mut self) -> Option<&mut JLink> {
        let probe: &mut dyn Any = self.interface.try_dap_probe_mut()?;
        probe.downcast_mut()
    }

    fn read_memory(&mut self, address: u32, words: &mut [u32]) -> bool {
        self.read_words(address, words).is_ok()
    }
}

/// The probe's SWO input, with settings that it is not known to refuse.
pub(super) struct Receiver {
    info: Info,
    config: SwoConfig,
    jlink_buffer: Option<jlink::Buffer>,
    /// The bytes that came with news of an overrun, to follow its gap.
    after_gap: Vec<u8>,
}

impl Receiver {
    /// Refuses what the probe cannot do: `probe-rs` would capture garbage without a word.
    pub(super) fn new(
        route: &mut dyn Route,
        info: Info,
        baud: u32,
        manchester: bool,
    ) -> Result<Self, Error> {
        let limit = highest_baud(route, info.model);
        let limit = limit.map_err(|error| info.failed(io::Error::other(error)))?;
        let limit = limit.ok_or_else(|| no_input(&info))?;
        if manchester && info.model != Model::CmsisDap {
            return Err(info.refusal("cannot capture Manchester; use UART mode", None));
        }
        if baud > limit {
            let what = format!("captures at most {limit} baud, not {baud}; lower the rate");
            return Err(info.refusal(what, Some(Hint::Baud)));
        }
        let mode = if manchester { SwoMode::Manchester } else { SwoMode::Uart };
        // The clock matters only to the target set-up of `probe-rs`, which is not used.
        let config = SwoConfig::new(baud).set_baud(baud).set_mode(mode);
        Ok(Self { info, config, jlink_buffer: None, after_gap: Vec::new() })
    }

    pub(super) fn start(&mut self, route: &mut dyn Route) -> Result<(), Error> {
        let info = &self.info;
        let asked = self.config.baud();
        if let Some(jlink) = route.jlink() {
            let buffer = jlink::Buffer::start(jlink, asked);
            self.jlink_buffer = Some(buffer.map_err(|error| info.failed(io::Error::other(error)))?);
            return Ok(());
        }
        let swo = route.swo().ok_or_else(|| no_input(info))?;
        let (result, offered) = warnings::with_other_baud(|| swo.enable_swo(&self.config));
        result.map_err(|error| self.start_error(error))?;
        match offered.filter(|&rate| is_too_far(rate.into(), asked.into())) {
            Some(rate) => {
                let what = format!("offers {rate} baud instead of {asked}; use that rate");
                Err(info.refusal(what, Some(Hint::Baud)))
            }
            None => Ok(()),
        }
    }

    fn start_error(&self, error: ArmError) -> Error {
        let is_refusal = self.is_cmsis_dap_verdict(&error) || !failure::is_probe_failure(&error);
        if !is_refusal {
            return self.info.failed(io::Error::other(error));
        }
        let reason = format!(
            "the {} cannot capture SWO in this mode at this rate ({}); change one of them",
            self.info.model,
            failure::chain(&error)
        );
        Error::Unsupported { reason, source: Some(io::Error::other(error)), hint: None }
    }

    /// Whether a CMSIS-DAP probe did answer, with a "no" or with an error flag.
    ///
    /// The driver's error type is private. But each failure of USB has a source, and a verdict
    /// has none.
    fn is_cmsis_dap_verdict(&self, error: &ArmError) -> bool {
        let ArmError::Probe(DebugProbeError::ProbeSpecific(specific)) = error else { return false };
        self.info.model == Model::CmsisDap && specific.source().is_none()
    }

    pub(super) fn stop(&mut self, route: &mut dyn Route) {
        // A probe that is gone has nothing left to stop.
        let _ = route.swo().map(|swo| swo.disable_swo());
    }

    fn read(&mut self, route: &mut dyn Route) -> Result<Received, Error> {
        if !self.after_gap.is_empty() {
            return Ok(received(std::mem::take(&mut self.after_gap)));
        }
        if let Some((buffer, jlink)) = self.jlink_buffer.as_mut().zip(route.jlink()) {
            let read = buffer.read(jlink);
            let (bytes, overran) =
                read.map_err(|error| self.info.failed(io::Error::other(error)))?;
            if overran {
                self.after_gap = bytes;
                return Ok(Received::Gap(Gap::ProbeOverrun));
            }
            return Ok(received(bytes));
        }
        let swo = route.swo().ok_or_else(|| no_input(&self.info))?;
        let outcome = match swo.read_swo_timeout(STREAM_TIMEOUT) {
            Ok(bytes) => received(bytes),
            // The only verdict on a read is a framing error, and that read's bytes are lost.
            Err(error) if self.is_cmsis_dap_verdict(&error) => Received::Gap(Gap::LineError),
            Err(error) => return Err(self.info.failed(io::Error::other(error))),
        };
        if !matches!(outcome, Received::Bytes(_)) {
            std::thread::sleep(IDLE_SLEEP);
        }
        Ok(outcome)
    }
}

/// The highest rate that need not be refused, or `None` if the probe has no SWO input.
fn highest_baud(route: &mut dyn Route, model: Model) -> Result<Option<u32>, DebugProbeError> {
    if let Some(jlink) = route.jlink() {
        return jlink::highest_baud(jlink);
    }
    Ok(match model {
        Model::StLinkV2 => Some(2_250_000),
        Model::StLinkV3 => Some(24_000_000),
        // A CMSIS-DAP probe has a buffer if it has an input, and tells its rate only as it starts.
        _ => route.swo().and_then(|swo| swo.swo_buffer_size()).map(|_| u32::MAX),
    })
}

fn no_input(info: &Info) -> Error {
    info.refusal("has no SWO input; use a UART adapter", Some(Hint::Uart))
}

fn received(bytes: Vec<u8>) -> Received {
    // A boxed slice has no spare room, which the queue would not count.
    if bytes.is_empty() {
        Received::Nothing
    } else {
        Received::Bytes(bytes.into_boxed_slice().into())
    }
}

/// A capture of the pin, which stops when this is dropped.
pub(super) struct Pin {
    route: Box<dyn Route>,
    receiver: Receiver,
}

impl Pin {
    pub(super) fn new(route: impl Route + 'static, receiver: Receiver) -> Self {
        Self { route: Box::new(route), receiver }
    }
}

pub(super) fn listen(
    mut probe: Probe,
    info: Info,
    baud: Option<u32>,
    manchester: bool,
) -> Result<Pin, Error> {
    let mut receiver = Receiver::new(&mut probe, info.clone(), given(baud, &info)?, manchester)?;
    if let Some(wire) = probe.try_as_dap_probe() {
        // No answer is needed: the pin may be all that is wired.
        swd::switch_from_jtag(wire).map_err(|error| info.unreachable(error))?;
    }
    receiver.start(&mut probe)?;
    Ok(Pin::new(probe, receiver))
}

/// Listens, and can also read the target's memory.
pub(super) fn listen_through(
    mut port: DebugPort,
    info: Info,
    baud: Option<u32>,
    manchester: bool,
) -> Result<Pin, Error> {
    let mut receiver = Receiver::new(&mut port, info.clone(), given(baud, &info)?, manchester)?;
    receiver.start(&mut port)?;
    Ok(Pin::new(port, receiver))
}

fn given(baud: Option<u32>, info: &Info) -> Result<u32, Error> {
    let baud = baud.filter(|&baud| baud > 0);
    baud.ok_or_else(|| info.refusal("needs the pin's rate; give it", Some(Hint::Baud)))
}

impl Connection for Pin {
    fn read_memory(&mut self, address: u32, words: &mut [u32]) -> bool {
        self.route.read_memory(address, words)
    }

    fn read(&mut self) -> Result<Received, Error> {
        self.receiver.read(&mut *self.route)
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        self.receiver.stop(&mut *self.route);
    }
}
