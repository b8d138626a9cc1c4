//! Resetting the target so that the capture holds all of its boot, and nothing older.

use super::debug_port::DebugPort;
use super::journal::apply_all;
use super::pin::Pin;
use crate::error::Error;
use crate::notice::Notice;
use crate::piece::Gap;
use crate::setup::registers::{CYCCNTENA, DEMCR, DWT_CTRL, ITM_TCR, ITMENA, TRCENA};
use crate::setup::{Core, Setup, Step};
use crate::source::connection::Received;

/// The steps that mend what a reset has undone of `setup`. On most chips that is nothing, or only
/// the vendor's registers. Stopping the ITM would lose text, so one that runs is left alone.
pub(super) fn steps_after(
    port: &mut DebugPort,
    setup: &Setup,
    core: Core,
) -> Result<Vec<Step>, Error> {
    let switches = [(DEMCR, TRCENA), (ITM_TCR, ITMENA), (DWT_CTRL, CYCCNTENA)];
    let runs = switches.iter().all(|(it, bit)| port.read(it.address).is_ok_and(|it| it & bit != 0));
    Ok(if runs { setup.pin_steps()? } else { setup.steps(core)? })
}

/// Any `setup` is mended before the firmware starts, if the chip allows that. The core always runs
/// afterwards.
pub(super) fn reset(pin: &mut Pin, setup: Option<(&Setup, Core)>) -> Result<(), Error> {
    let was_caught = reset_and_mend(pin, setup);
    pin.port().map_or(Ok(()), DebugPort::release)?;
    if !was_caught? {
        pin.tell([Received::Notice(Notice::BootMissed), Received::Gap(Gap::SetUpAgain)]);
    }
    Ok(())
}

fn reset_and_mend(pin: &mut Pin, setup: Option<(&Setup, Core)>) -> Result<bool, Error> {
    let info = pin.info.clone();
    pin.port().map_or(Ok(()), |port| port.halt(&info))?;
    // Text of the run before must not pass for this one's.
    pin.forget_old_bytes()?;
    let Some(port) = pin.port() else { return Ok(false) };
    let is_caught = port.reset_and_catch(&info)?;
    if let Some((setup, core)) = setup {
        let steps = steps_after(port, setup, core)?;
        apply_all(port, &steps).map_err(|error| info.unreachable(error))?;
    }
    Ok(is_caught)
}
