//! What the core is doing, and resetting it (Armv7-M Architecture Reference Manual, C1.6 and B3.2.6).

use std::ops::RangeInclusive;
use std::thread;
use std::time::{Duration, Instant};

use probe_rs::architecture::arm::ArmError;

use super::debug_port::DebugPort;
use super::failure::is_probe_failure;
use super::info::Info;
use crate::error::Error;
use crate::setup::registers::{AIRCR, DEMCR, DFSR, DHCSR};

/// In DHCSR. A write needs the key.
const DEBUG_KEY: u32 = 0xa05f_0000;
const C_DEBUGEN: u32 = 1;
const C_HALT: u32 = 1 << 1;
const S_HALT: u32 = 1 << 17;
const S_SLEEP: u32 = 1 << 18;
const S_RESET_ST: u32 = 1 << 25;
/// In DEMCR: halt at the first instruction after a reset.
const VC_CORERESET: u32 = 1;
/// In DFSR: the core has halted for that reason. Writing it clears it.
const VCATCH: u32 = 1 << 3;
/// For AIRCR: its key, and SYSRESETREQ.
const RESET_REQUEST: u32 = 0x05fa_0004;

/// Some chips do not answer for 600 ms after a reset.
const LONGEST_RESET: Duration = Duration::from_millis(1500);
/// A boot ROM may run for this long before the core is caught.
const LONGEST_CATCH: Duration = Duration::from_millis(100);
/// After so many failed reads in a row, the debug port is connected again.
const READS_BEFORE_RECONNECT: u32 = 10;
const RESET_POLL: Duration = Duration::from_millis(5);
const RELEASE_TRIES: usize = 3;

/// Anything else in the firmware's variable is no clock.
const LIKELY_CLOCKS: RangeInclusive<u32> = 30_000..=1_500_000_000;
/// The RAM of a sleeping chip can read as junk, so it is read this often.
const VARIABLE_READS: usize = 6;

/// The value of DHCSR.
#[derive(Clone, Copy)]
pub(super) struct Status(pub(super) u32);

impl Status {
    pub(super) fn is_halted(self) -> bool {
        self.0 & S_HALT != 0
    }

    pub(super) fn is_asleep(self) -> bool {
        self.0 & S_SLEEP != 0
    }

    /// Whether there has been a reset since the read before.
    pub(super) fn was_reset(self) -> bool {
        self.0 & S_RESET_ST != 0
    }
}

impl DebugPort {
    pub(super) fn status(&mut self) -> Result<Status, ArmError> {
        self.read(DHCSR.address).map(Status)
    }

    /// The clock that the firmware keeps in the variable at `address`.
    pub(super) fn stated_clock(&mut self, address: Option<u32>) -> Option<u32> {
        let address = address.filter(|address| address % 4 == 0)?;
        let mut last = None;
        (0..VARIABLE_READS).find_map(|_| {
            let value = self.read(address).ok().filter(|it| LIKELY_CLOCKS.contains(it));
            std::mem::replace(&mut last, value).filter(|&earlier| Some(earlier) == value)
        })
    }

    /// Resets the target, and lets it run.
    pub(super) fn restart(&mut self, info: &Info) -> Result<(), Error> {
        let caught = self.halt(info).and_then(|()| self.reset_and_catch(info));
        self.release().and(caught).map(drop)
    }

    /// Whatever the result, [`DebugPort::release`] must follow.
    pub(super) fn halt(&mut self, info: &Info) -> Result<(), Error> {
        let halted = self.write(DHCSR.address, DEBUG_KEY | C_DEBUGEN | C_HALT);
        // The read clears the flag of an earlier reset.
        halted.and_then(|()| self.status()).map(drop).map_err(|error| info.unreachable(error))
    }

    /// Resets a halted target, and returns whether its core now waits at its first instruction.
    pub(super) fn reset_and_catch(&mut self, info: &Info) -> Result<bool, Error> {
        let failed = |error| info.unreachable(error);
        let control = self.read(DEMCR.address).map_err(failed)?;
        self.write(DEMCR.address, control | VC_CORERESET).map_err(failed)?;
        self.write(DFSR.address, VCATCH).map_err(failed)?;
        // The chip may be gone before it has answered.
        let _ = self.write(AIRCR.address, RESET_REQUEST);
        self.await_reset().map_err(failed)?.ok_or_else(|| {
            let reason = "the target does not carry out a reset that is asked of its core; press \
                          its reset button during the run instead";
            Error::unsupported(reason, None)
        })
    }

    /// Whether the core was caught, or `None` if there was no reset.
    fn await_reset(&mut self) -> Result<Option<bool>, ArmError> {
        let mut deadline = Instant::now() + LONGEST_RESET;
        let mut has_reset = false;
        let mut failures = 0;
        loop {
            let status = self.status();
            let is_late = Instant::now() >= deadline;
            match status {
                Err(error) if is_late || is_probe_failure(&error) => return Err(error),
                Err(_) => {
                    failures += 1;
                    if failures % READS_BEFORE_RECONNECT == 0 {
                        self.recover();
                    }
                }
                Ok(status) if status.was_reset() && !is_late => has_reset = true,
                Ok(status) => {
                    // Connecting the debug port again can clear the flag.
                    has_reset = has_reset || failures > 0 && self.shows_reset(status);
                    if is_late || has_reset && status.is_halted() {
                        return Ok(has_reset.then_some(status.is_halted()));
                    } else if has_reset {
                        deadline = deadline.min(Instant::now() + LONGEST_CATCH);
                    }
                }
            }
            thread::sleep(RESET_POLL);
        }
    }

    /// Whether a core that was halted has been reset since: it then runs, or has been caught.
    fn shows_reset(&mut self, status: Status) -> bool {
        !status.is_halted() || self.read(DFSR.address).is_ok_and(|causes| causes & VCATCH != 0)
    }

    /// Lets the core run, with halting switched off, so that nothing can halt it again.
    pub(super) fn release(&mut self) -> Result<(), Error> {
        let mut attempt = || {
            self.write(DHCSR.address, DEBUG_KEY | C_DEBUGEN)?;
            self.write(DHCSR.address, DEBUG_KEY)?;
            let control = self.read(DEMCR.address)?;
            self.write(DEMCR.address, control & !VC_CORERESET)?;
            self.status()
        };
        let runs = (0..RELEASE_TRIES).any(|_| attempt().is_ok_and(|status| !status.is_halted()));
        let reason = "the target stopped answering during its reset, so its core may still be \
                      halted; switch it off and on";
        if runs { Ok(()) } else { Err(Error::unsupported(reason, None)) }
    }
}
