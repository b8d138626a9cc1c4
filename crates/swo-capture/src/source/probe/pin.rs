//! The SWO pin through a CMSIS-DAP probe, an ST-Link or a J-Link.

use std::io;
use std::time::Duration;

use probe_rs::architecture::arm::{SwoAccess, SwoConfig, SwoMode};
use probe_rs::probe::Probe;
use probe_rs::probe::jlink::{self, JLink};

use super::debug_port::DebugPort;
use super::list::{self, Info, Model};
use super::warnings;
use crate::error::Error;
use crate::hint::Hint;
use crate::piece::Gap;
use crate::setup::registers::{DWT_CTRL, TPIU_DEVID};
use crate::setup::{self, Chip, Setup, Step};
use crate::source::connection::{Connection, Received};

/// A streaming CMSIS-DAP probe discards its transfer on a timeout, so timeouts must be rare.
const STREAM_TIMEOUT: Duration = Duration::from_millis(100);
/// A J-Link read always waits this out.
const JLINK_TIMEOUT: Duration = Duration::from_millis(10);
const IDLE_SLEEP: Duration = Duration::from_millis(1);

const DWT_NO_COUNTERS: u32 = 1 << 24;
const DWT_NO_CYCLE_COUNTER: u32 = 1 << 25;
const DWT_NO_TRACE: u32 = 1 << 27;

pub(super) struct Pin {
    route: Route,
    info: Info,
    /// The bytes that came with news of an overrun, to follow its gap.
    after_gap: Vec<u8>,
}

/// The way to the pin: the probe itself, or the debug port that has taken the probe over.
enum Route {
    Probe(Probe),
    Port(DebugPort),
}

pub(super) fn listen(
    mut probe: Probe,
    info: Info,
    baud: Option<u32>,
    manchester: bool,
) -> Result<Pin, Error> {
    let baud = baud.filter(|&baud| baud > 0);
    let baud =
        baud.ok_or_else(|| info.refusal("needs the pin's rate; give it", Some(Hint::Baud)))?;
    let config = config(&mut probe, &info, baud, manchester)?;
    let mut pin = Pin { route: Route::Probe(probe), info, after_gap: Vec::new() };
    start(pin.route.swo(&pin.info)?, &pin.info, &config)?;
    Ok(pin)
}

pub(super) fn trace(mut probe: Probe, info: Info, setup: &Setup) -> Result<Pin, Error> {
    let config = config(&mut probe, &info, setup.actual_baud()?, setup.manchester)?;
    let mut port = DebugPort::open(probe, info.clone(), setup.chip)?;
    let core = port.core().or_else(|unknown| setup.chip.map(Chip::core).ok_or(unknown))?;
    for (index, step) in setup.steps(core)?.into_iter().enumerate() {
        port.apply(step)?;
        // The trace units can be read only once the first step has powered them.
        if index == 0 {
            check_target(&mut port, setup)?;
        }
        if step == Step::StartCapture {
            start(&mut *port.interface, &info, &config)?;
        }
    }
    Ok(Pin { route: Route::Port(port), info, after_gap: Vec::new() })
}

/// Refuses what the probe cannot do: `probe-rs` would capture garbage without a word.
fn config(probe: &mut Probe, info: &Info, baud: u32, manchester: bool) -> Result<SwoConfig, Error> {
    if manchester && info.model != Model::CmsisDap {
        return Err(info.refusal("cannot capture Manchester; use UART mode", None));
    }
    let limit = match info.model {
        Model::StLinkV2 => Some(2_250_000),
        Model::StLinkV3 => Some(24_000_000),
        _ => Probe::try_into::<JLink>(probe)
            .and_then(|jlink| jlink.read_swo_speeds(jlink::swo::SwoMode::Uart).ok())
            .map(|speeds| speeds.max_speed_hz()),
    };
    if let Some(limit) = limit.filter(|&limit| baud > limit) {
        return Err(info.refusal(
            format!("captures at most {limit} baud, not {baud}; lower the rate"),
            Some(Hint::Baud),
        ));
    }
    let mode = if manchester { SwoMode::Manchester } else { SwoMode::Uart };
    // The clock matters only to the target set-up of `probe-rs`, which is not used.
    Ok(SwoConfig::new(baud).set_baud(baud).set_mode(mode))
}

fn start(swo: &mut dyn SwoAccess, info: &Info, config: &SwoConfig) -> Result<(), Error> {
    let (result, warnings) = warnings::during(|| swo.enable_swo(config));
    result.map_err(|error| {
        let cause = list::chain(&error);
        let model = info.model;
        let reason =
            format!("the {model} cannot capture SWO in this mode ({cause}); try the other mode");
        Error::Unsupported { reason, source: Some(io::Error::other(error)), hint: None }
    })?;
    let offered = warnings.iter().filter(|warning| warning.contains("baud rate not met"));
    let asked = config.baud();
    match offered.filter_map(|warning| warning.rsplit(' ').next()?.parse::<u32>().ok()).next() {
        Some(rate) if u64::from(rate.abs_diff(asked)) * 100 > u64::from(asked) * 3 => {
            Err(info.refusal(format!("offers {rate} baud instead of {asked}; use that rate"), None))
        }
        _ => Ok(()),
    }
}

fn check_target(port: &mut DebugPort, setup: &Setup) -> Result<(), Error> {
    let control = port.read(DWT_CTRL)?;
    let comparators = (control >> 28) as usize;
    if setup.watches.len() > comparators {
        return Err(setup::Error::TooManyWatches(comparators).into());
    }
    // Some ports leave DEVID blank, so only one that lists the other mode alone is believed.
    let has_tpiu = setup.chip.and_then(Chip::own_swo_block).is_none();
    let modes = if has_tpiu { port.read(TPIU_DEVID)? >> 10 & 3 } else { 0 };
    let needs = |wanted: bool, absent: u32| wanted && control & absent != 0;
    let (lack, hint) = if needs(setup.pc, DWT_NO_TRACE | DWT_NO_CYCLE_COUNTER) {
        ("PC sampling; poll DWT_PCSR instead", Some(Hint::Pcsr))
    } else if needs(setup.exceptions || !setup.watches.is_empty(), DWT_NO_TRACE) {
        ("exception or data trace; trace text only", None)
    } else if needs(setup.counters, DWT_NO_COUNTERS) {
        ("profiling counters; leave them out", Some(Hint::TraceLess))
    } else if modes == 0b10 && setup.manchester {
        ("Manchester mode; leave that coding out", Some(Hint::Manchester))
    } else if modes == 0b01 && !setup.manchester {
        ("UART mode; use Manchester coding", Some(Hint::Manchester))
    } else {
        return Ok(());
    };
    Err(Error::unsupported(format!("this chip was built without {lack}"), hint))
}

impl Route {
    fn swo(&mut self, info: &Info) -> Result<&mut dyn SwoAccess, Error> {
        match self {
            Self::Port(port) => Ok(&mut *port.interface),
            Self::Probe(probe) => probe.get_swo_interface_mut().ok_or_else(|| {
                info.refusal("has no SWO input; use a UART adapter", Some(Hint::Uart))
            }),
        }
    }
}

impl Connection for Pin {
    fn read(&mut self) -> Result<Received, Error> {
        if !self.after_gap.is_empty() {
            return Ok(Received::Bytes(std::mem::take(&mut self.after_gap).into()));
        }
        let timeout = if self.info.model == Model::JLink { JLINK_TIMEOUT } else { STREAM_TIMEOUT };
        let swo = self.route.swo(&self.info)?;
        let (bytes, warnings) = warnings::during(|| swo.read_swo_timeout(timeout));
        let mut bytes = bytes.map_err(|error| self.info.failed(io::Error::other(error)))?;
        bytes.shrink_to_fit();
        if warnings.iter().any(|warning| warning.contains("overrun")) {
            self.after_gap = bytes;
            Ok(Received::Gap(Gap::ProbeOverrun))
        } else if bytes.is_empty() {
            std::thread::sleep(IDLE_SLEEP);
            Ok(Received::Nothing)
        } else {
            Ok(Received::Bytes(bytes.into()))
        }
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        // A probe that is gone has nothing left to stop.
        let _ = self.route.swo(&self.info).map(|swo| swo.disable_swo());
    }
}
