//! Setting the target up through the probe: all of it, or none of it.

use super::debug_port::DebugPort;
use super::failure;
use super::info::Info;
use super::journal::Journal;
use super::keeper::{Keeper, LastClock};
use super::pin::Pin;
use super::route::Route;
use crate::error::Error;
use crate::hint::Hint;
use crate::setup::registers::{DWT_CTRL, ETMIDR, TPIU_DEVID};
use crate::setup::{self, Chip, Core, Features, Setup, Step};

/// In TPIU_DEVID: the codings that the port has.
const TPIU_MANCHESTER: u32 = 1 << 10;
const TPIU_UART: u32 = 1 << 11;

/// In ETMIDR: the major version, which ETMv3 gives as 2.
const ETM_VERSION: u32 = 0xf << 8;
const ETM_V3: u32 = 2 << 8;
const ETM_V4: u32 = 4 << 8;

/// The 4 KiB pages of the ITM, the DWT and the TPIU.
const TRACE_UNITS: [u32; 3] = [0xe000_0000, 0xe000_1000, 0xe004_0000];

pub(super) fn trace(
    mut port: DebugPort,
    info: Info,
    setup: &Setup,
    resets: bool,
    last_clock: LastClock,
) -> Result<Keeper, Error> {
    let setup = &Setup { chip: port.identify().chip(setup.chip)?, ..setup.clone() };
    let baud = setup.actual_baud()?;
    let core = core(&port, setup)?;
    let steps = setup.steps(core)?;
    let mut pin = Pin::new(Route::Port(port), info.clone(), baud, setup.manchester)?;
    let mut journal = Journal::default();
    let first_trace_step = steps.iter().position(writes_trace_unit);
    let outcome = steps.into_iter().enumerate().try_for_each(|(index, step)| {
        if step == Step::StartCapture {
            return pin.start();
        }
        let Some(port) = pin.port() else { return Ok(()) };
        // The trace units answer only once the steps before theirs have given them power and clock.
        if Some(index) == first_trace_step {
            check_dwt(port, &info, setup)?;
            check_tpiu(port, &info, setup)?;
            check_etm(port, &info, setup, core)?;
        }
        journal.apply(port, step).map_err(|error| info.unreachable(error))
    });
    if let Some(port) = pin.port() {
        outcome.map_err(|error| journal.undo(port, error))?;
    }
    pin.last_steps = setup.last_steps(core);
    let mut keeper = Keeper::new(pin, setup.clone(), core, last_clock)?;
    if resets {
        keeper.reset()?;
    }
    Ok(keeper)
}

fn core(port: &DebugPort, setup: &Setup) -> Result<Core, Error> {
    let cpuid = port.cpuid;
    Core::from_cpuid(cpuid).or(setup.chip.map(Chip::core)).ok_or_else(|| {
        let reason = format!(
            "CPUID {cpuid:#010x} is no known Cortex-M; name the chip, or apply a set-up for its \
             core in a debugger"
        );
        Error::unsupported(reason, Some(Hint::ChipOrCore))
    })
}

fn writes_trace_unit(step: &Step) -> bool {
    match step {
        Step::Write { register, .. } | Step::Modify { register, .. } => {
            TRACE_UNITS.contains(&(register.address & !0xfff))
        }
        _ => false,
    }
}

fn check_dwt(port: &mut DebugPort, info: &Info, setup: &Setup) -> Result<(), Error> {
    let dwt = Features(port.read(DWT_CTRL.address).map_err(|error| info.unreachable(error))?);
    let comparators = dwt.comparators();
    if setup.watches.len() > comparators {
        Err(setup::Error::TooManyWatches(comparators).into())
    } else if setup.comparators() > comparators {
        Err(setup::Error::NoComparatorForEtm.into())
    } else if setup.pc && !dwt.has_sampling() {
        Err(built_without("PC sampling; poll DWT_PCSR instead", Some(Hint::Pcsr)))
    } else if (setup.exceptions || !setup.watches.is_empty()) && !dwt.has_trace() {
        Err(built_without("exception or data trace; trace text only", None))
    } else if setup.counters && !dwt.has_counters() {
        Err(built_without("profiling counters; leave them out", Some(Hint::TraceLess)))
    } else {
        Ok(())
    }
}

fn check_tpiu(port: &mut DebugPort, info: &Info, setup: &Setup) -> Result<(), Error> {
    if setup.chip.and_then(Chip::own_swo_block).is_some() {
        return Ok(());
    }
    let identity = port.read(TPIU_DEVID.address).map_err(|error| {
        if failure::is_probe_failure(&error) {
            return info.unreachable(error);
        }
        let reason = "the TPIU does not answer; on some chips it has no clock until the vendor's \
                      registers are written, so name the right chip";
        Error::unsupported(reason, Some(Hint::Chip))
    })?;
    // Some ports leave DEVID blank, so only one that lists the other coding alone is believed.
    let lack = match identity & (TPIU_MANCHESTER | TPIU_UART) {
        TPIU_UART if setup.manchester => "Manchester mode; leave that coding out",
        TPIU_MANCHESTER if !setup.manchester => "UART mode; use Manchester coding",
        _ => return Ok(()),
    };
    Err(built_without(lack, Some(Hint::Manchester)))
}

/// Where there is no ETM, its registers read as zero or fault.
fn check_etm(port: &mut DebugPort, info: &Info, setup: &Setup, core: Core) -> Result<(), Error> {
    let version = if core.has_etm_v4() { ETM_V4 } else { ETM_V3 };
    match setup.etm.map(|_| port.read(ETMIDR.address)) {
        None => Ok(()),
        Some(Ok(identity)) if identity & ETM_VERSION == version => Ok(()),
        Some(Err(error)) if failure::is_probe_failure(&error) => Err(info.unreachable(error)),
        Some(_) => Err(built_without("an ETM; leave instruction trace out", Some(Hint::TraceLess))),
    }
}

fn built_without(lack: &str, hint: Option<Hint>) -> Error {
    Error::unsupported(format!("this chip was built without {lack}"), hint)
}
