//! Asking the target what it is and how fast it runs. It is left as it was.

use std::time::{Duration, Instant};

use probe_rs::architecture::arm::ArmError;

use super::config::Config;
use super::core_state::Status;
use super::debug_port::DebugPort;
use super::gauge::{Gauge, Rate};
use super::info::Info;
use super::journal::Journal;
use super::route::Route;
use super::{baud, connect};
use crate::error::Error;
use crate::setup::registers::{
    CYCCNTENA, DEMCR, DHCSR, DWT_CTRL, DWT_CYCCNT, DWT_LAR, TRCENA, UNLOCK,
};
use crate::setup::{Chip, Clock, Features, Found, Identity, Known, NoClock, Origin, Setup};

/// The time between two readings of the counter. The core is watched for sleep meanwhile.
const READING_PERIOD: Duration = Duration::from_millis(25);
/// Of so many readings in a row, the one that USB has delayed least is kept.
const READINGS_AT_ONCE: usize = 5;
/// Measuring ends once the bounds of the rate are this near, which tells 168 MHz from 169.
const GOOD_WIDTH: f64 = 0.004;
/// A counter that has found no steady rate by then has none.
const LONGEST_SEARCH: Duration = Duration::from_secs(2);
/// A counter with a steady rate is read for up to this long, if USB is slow.
const LONGEST_MEASURING: Duration = Duration::from_secs(6);
/// When measuring runs out of time, bounds this far apart still serve for a UART.
pub(super) const TOLERABLE_WIDTH: f64 = 0.02;

/// In the register of the pin's coding.
const UART_CODING: u32 = 2;

/// Finds out what a set-up through the probe of `config` needs, beyond what is `known`.
///
/// Nothing is written to the target unless its clock or its features are wanted, and that is then
/// undone. If `config` has a reset, a halted core is reset now too, as only a running one has a clock.
///
/// # Errors
/// If the probe cannot be opened or cannot reach the target, or if that is not the known chip.
pub fn survey(config: &Config, known: &Known) -> Result<Found, Error> {
    let (info, mut port) = connect::debug_port(config)?;
    let identity = port.identify();
    let chip = identity.chip(known.chip)?;
    let fixed =
        chip.and_then(Chip::fixed_clock).map(|hertz| Clock { hertz, origin: Origin::Fixed });
    let clock = fixed.or(known.clock.map(|hertz| Clock { hertz, origin: Origin::Given }));
    let is_halted = port.status().is_ok_and(Status::is_halted);
    let mut found = Found {
        identity,
        chip,
        clock: clock.ok_or(NoClock::Unsteady),
        is_halted: is_halted && !config.resets,
        baud: known.baud,
        features: None,
    };
    if found.check_swo().is_err() {
        return Ok(Found { baud: None, ..found });
    }
    if clock.is_none() || !known.has_kinds {
        if config.resets && clock.is_none() && is_halted {
            port.restart(&info)?;
        }
        let mut journal = Journal::default();
        let outcome = look_inside(&mut port, &mut journal, known, &mut found);
        journal.undo_after(&mut port, outcome.map_err(|error| info.unreachable(error)))?;
    }
    let Ok(clock) = found.clock else { return Ok(found) };
    let mut setup = Setup::new(clock.hertz, 0);
    (setup.chip, setup.trace_clock, setup.manchester) = (chip, known.trace_clock, known.manchester);
    if found.baud.is_none() && setup.swo_clock().is_ok() {
        found.baud = Some(choose_baud(port, &info, setup, config.resets)?);
    }
    Ok(found)
}

/// Asks the target only what it is, which writes nothing to it.
///
/// # Errors
/// If the probe cannot be opened or cannot reach the target.
pub fn identify(config: &Config) -> Result<Identity, Error> {
    Ok(connect::debug_port(config)?.1.identify())
}

/// Firmware that has set a rate itself will do so again after a reset, so that one is kept if it can be.
fn choose_baud(mut port: DebugPort, info: &Info, setup: Setup, resets: bool) -> Result<u32, Error> {
    let own = if resets && !setup.manchester { present_baud(&mut port, &setup) } else { None };
    let mut route = Route::Port(port);
    let best = baud::choose(&mut route, info, &setup, baud::FASTEST_CHOICE)?;
    Ok(own
        .filter(|&own| own <= best && baud::prepare(&mut route, info, own, false).is_ok())
        .unwrap_or(best))
}

fn present_baud(port: &mut DebugPort, setup: &Setup) -> Option<u32> {
    // Until trace has been switched on, the port may have no clock.
    port.read(DEMCR.address).ok().filter(|control| control & TRCENA != 0)?;
    let [divider, coding] = setup.rate_registers().map(|it| port.read(it.address).ok());
    let divider = divider.filter(|&divider| divider > 0 && coding == Some(UART_CODING))?;
    Some(setup.swo_clock().ok()? / divider.checked_add(1)?)
}

fn look_inside(
    port: &mut DebugPort,
    journal: &mut Journal,
    known: &Known,
    found: &mut Found,
) -> Result<(), ArmError> {
    journal.apply(port, DEMCR.modify(0, TRCENA))?;
    let control = port.read(DWT_CTRL.address)?;
    found.features = Some(Features(control));
    if found.clock.is_ok() {
        return Ok(());
    }
    let mut gauge = Gauge::default();
    let is_halted = found.is_halted;
    let mut rate = None;
    if !is_halted {
        found
            .chip
            .and_then(Chip::stay_awake)
            .into_iter()
            .try_for_each(|it| journal.apply(port, it))?;
        if control & CYCCNTENA == 0 {
            let count = port.read(DWT_CYCCNT.address)?;
            journal.apply(port, DWT_LAR.write(UNLOCK))?;
            journal.note(DWT_CYCCNT, count);
            journal.apply(port, DWT_CTRL.modify(0, CYCCNTENA))?;
        }
        rate = measure(port, &mut gauge)?;
    }
    found.clock = gauge.settle(rate, port.stated_clock(known.clock_variable), found.chip);
    match &mut found.clock {
        Err(cause) | Ok(Clock { origin: Origin::Stated(cause), .. }) if is_halted => {
            *cause = NoClock::Halted;
        }
        _ => {}
    }
    Ok(())
}

fn measure(port: &mut DebugPort, gauge: &mut Gauge) -> Result<Option<Rate>, ArmError> {
    let start = Instant::now();
    while start.elapsed() < gauge.rate().map_or(LONGEST_SEARCH, |_| LONGEST_MEASURING) {
        let readings = port.read_each([DWT_CYCCNT.address; READINGS_AT_ONCE])?;
        let quickest = readings.into_iter().min_by_key(|it| it.after - it.before);
        quickest.into_iter().for_each(|reading| gauge.add(reading));
        if gauge.has_looked_enough() && gauge.rate().is_some_and(|rate| rate.width() <= GOOD_WIDTH)
        {
            break;
        }
        let next = Instant::now() + READING_PERIOD;
        while Instant::now() < next {
            let looks = port.read_each([DHCSR.address; READINGS_AT_ONCE])?;
            looks.into_iter().for_each(|look| gauge.look(Status(look.value).is_asleep()));
        }
    }
    Ok(gauge.rate().filter(|rate| rate.width() <= TOLERABLE_WIDTH))
}
