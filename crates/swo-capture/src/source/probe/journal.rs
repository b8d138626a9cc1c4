//! Changes to the target's registers, kept so that they can be taken back.

use std::time::{Duration, Instant};

use probe_rs::architecture::arm::ArmError;

use super::debug_port::DebugPort;
use super::failure;
use crate::error::Error;
use crate::setup::registers::UNLOCK;
use crate::setup::{Register, Step};

const BUSY_LIMIT: Duration = Duration::from_millis(100);

/// The lock's status register follows the one that takes the key.
const LOCK_STATUS_OFFSET: u32 = 4;
const LOCK_IS_CLOSED: u32 = 1 << 1;

/// The writes that would undo the steps so far, oldest first.
#[derive(Default)]
pub(super) struct Journal(Vec<(Register, u32)>);

impl Journal {
    /// Carries out a step. The way back is noted first: a write that fails may still have landed.
    pub(super) fn apply(&mut self, port: &mut DebugPort, step: Step) -> Result<(), ArmError> {
        match step {
            Step::Write { register, value } => {
                match undoing_value(port, register, value) {
                    Ok(old) => self.0.extend(old.map(|old| (register, old))),
                    Err(error) if failure::is_probe_failure(&error) => return Err(error),
                    // A write-only register may refuse to be read. It holds nothing to put back.
                    Err(_) => {}
                }
                port.write(register.address, value)
            }
            Step::Modify { register, clear, set } => {
                let old = port.read(register.address)?;
                let new = old & !clear | set;
                if new == old {
                    return Ok(());
                }
                self.0.push((register, old));
                port.write(register.address, new)
            }
            Step::WaitClear { register, mask } | Step::WaitSet { register, mask } => {
                let wanted = if matches!(step, Step::WaitSet { .. }) { mask } else { 0 };
                // A unit whose port has no clock yet stays busy, and the next steps mend that.
                let deadline = Instant::now() + BUSY_LIMIT;
                while port.read(register.address)? & mask != wanted && Instant::now() < deadline {}
                Ok(())
            }
            Step::StartCapture => Ok(()),
        }
    }

    /// Notes the value of a register that is about to change by itself.
    pub(super) fn note(&mut self, register: Register, value: u32) {
        self.0.push((register, value));
    }

    /// Puts the registers back, and says which would not go back.
    ///
    /// The newest goes first, so each unit still has its clock and is unlocked when its turn comes.
    fn put_back(self, port: &mut DebugPort) -> Option<String> {
        let mut stuck = Vec::new();
        for (register, old) in self.0.into_iter().rev() {
            if port.write(register.address, old).is_err() && !stuck.contains(&register.name) {
                stuck.push(register.name);
            }
        }
        (!stuck.is_empty()).then(|| format!("{} could not be put back", stuck.join(", ")))
    }

    /// Puts the registers back after work that was to leave no trace.
    pub(super) fn undo_after(
        self,
        port: &mut DebugPort,
        outcome: Result<(), Error>,
    ) -> Result<(), Error> {
        if let Err(error) = outcome {
            return Err(self.undo(port, error));
        }
        let advise = |warning| format!("{warning}; check the target's power and its SWD wiring");
        self.put_back(port).map_or(Ok(()), |it| Err(Error::unsupported(advise(it), None)))
    }

    /// Puts the registers back because of `error`, and adds to it any that would not go back.
    pub(super) fn undo(self, port: &mut DebugPort, mut error: Error) -> Error {
        let Some(warning) = self.put_back(port) else { return error };
        match &mut error {
            Error::Io { cause, .. } => *cause = format!("{cause}, and {warning}"),
            // The remedy must stay at the end.
            other => {
                let reason = format!("{warning} after this: {other}");
                return Error::unsupported(reason, other.hint());
            }
        }
        error
    }
}

/// Carries out steps that will not be taken back.
pub(super) fn apply_all(port: &mut DebugPort, steps: &[Step]) -> Result<(), ArmError> {
    steps.iter().try_for_each(|&step| Journal::default().apply(port, step))
}

/// What to write to `register` to undo a write of `value`, or `None` if that changes nothing.
fn undoing_value(
    port: &mut DebugPort,
    register: Register,
    value: u32,
) -> Result<Option<u32>, ArmError> {
    let is_lock = value == UNLOCK && register.address & 0xfff == 0xfb0;
    if is_lock {
        let status = port.read(register.address + LOCK_STATUS_OFFSET)?;
        return Ok((status & LOCK_IS_CLOSED != 0).then_some(0));
    }
    let old = port.read(register.address)?;
    Ok((old != value).then_some(old))
}
