//! Keeping a set-up working while the target is reset, changes its clock or takes the pin over.
//!
//! Between two reads of trace, a few registers are read now and then. Looking never waits, but setting
//! the target up again may.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use probe_rs::architecture::arm::ArmError;

use super::core_state::Status;
use super::debug_port::DebugPort;
use super::garble::Garble;
use super::gauge::{Gauge, Rate};
use super::journal::apply_all;
use super::pin::Pin;
use super::reset;
use super::survey::TOLERABLE_WIDTH;
use crate::error::Error;
use crate::notice::Notice;
use crate::piece::Gap;
use crate::setup::rates::{SLOWEST_INTERVAL, is_too_far};
use crate::setup::registers::{DHCSR, DWT_CYCCNT};
use crate::setup::{Chip, Core, Setup, Step};
use crate::source::connection::{Connection, Received};

const LOOK_PERIOD: Duration = Duration::from_millis(100);
/// A target that does not answer, as in deep sleep, can make a probe wait. It is left alone so long.
const REST: Duration = Duration::from_secs(1);
/// While a slower counter may just be that of a sleeping core, the core is looked at more often.
const CLOSE_LOOKS: usize = 4;
/// A rate is first believed when its bounds are this near, so that it rounds to the true clock.
const BELIEVED_WIDTH: f64 = TOLERABLE_WIDTH / 2.0;

/// What has upset the set-up.
enum Upset {
    Reset,
    PinTaken,
    Clock(u32),
}

/// The pin of a target that has been set up.
pub(super) struct Keeper {
    pin: Pin,
    watch: Watch,
    core: Core,
    /// The rate at the start. No later one is higher, as the wires may be the reason for it.
    first_baud: u32,
    next_look: Instant,
    last_clock: LastClock,
}

/// The clock that the reader has last been told of, or 0 at first. It outlives a connection.
pub(super) type LastClock = Arc<AtomicU32>;

struct Watch {
    setup: Setup,
    /// The pin's divider and coding, as they read after the set-up.
    pin_rate: [u32; 2],
    gauge: Gauge,
    garble: Garble,
    looks_closely: bool,
    /// A reset has begun, and the target has not been set up since.
    is_undone: bool,
}

impl Watch {
    /// Takes the target as it is now for sound.
    fn begin(&mut self, port: &mut DebugPort) -> Result<(), ArmError> {
        self.gauge.restart();
        self.looks_closely = false;
        // This also clears the flag of an earlier reset.
        let [_, _, divider, coding] = port.read_each(self.addresses())?;
        self.pin_rate = [divider.value, coding.value];
        Ok(())
    }

    fn addresses(&self) -> [u32; 4] {
        let [divider, coding] = self.setup.rate_registers();
        [DHCSR, DWT_CYCCNT, divider, coding].map(|register| register.address)
    }

    fn is_garbled(&self) -> bool {
        // Instruction trace comes in frames, which are not ITM.
        self.setup.etm.is_none() && self.garble.is_seen()
    }

    fn look(&mut self, port: &mut DebugPort) -> Result<Option<Upset>, ArmError> {
        // A reset can take the port's clock away, so its registers are read only once there has been none.
        let [status, counter, divider, coding] = self.addresses();
        let [status, counter] = port.read_each([status, counter])?;
        let mut statuses = vec![status];
        if self.looks_closely {
            statuses.extend(port.read_each([DHCSR.address; CLOSE_LOOKS])?);
        }
        for status in statuses.into_iter().map(|it| Status(it.value)) {
            self.is_undone |= status.was_reset();
            self.gauge.look(status.is_asleep());
        }
        if self.is_undone {
            // The flag stays set for as long as a reset button is held.
            return Ok((!port.status()?.was_reset()).then_some(Upset::Reset));
        }
        self.gauge.add(counter);
        // A port without a clock may read as zeros.
        let pin_rate = port.read_each([divider, coding])?.map(|it| it.value);
        if ![self.pin_rate, [0, 0]].contains(&pin_rate) {
            return Ok(Some(Upset::PinTaken));
        }
        Ok(self.new_clock(port).map(Upset::Clock))
    }

    fn new_clock(&mut self, port: &mut DebugPort) -> Option<u32> {
        let Setup { clock, chip, clock_variable, .. } = self.setup;
        let differs = |hertz: &u32| is_too_far((*hertz).into(), clock.into());
        let rate = self.gauge.rate().filter(|rate| rate.width() <= BELIEVED_WIDTH);
        let counted = rate.map(Rate::roundest);
        let other = counted.filter(differs);
        // Sleep slows the counter as a slower clock does, but it does not garble the stream.
        let is_slower = other.is_some_and(|hertz| hertz < clock);
        self.looks_closely = is_slower && !self.gauge.has_looked_enough();
        let may_be_sleep = is_slower && (self.looks_closely || self.gauge.has_slept);
        let is_proven = other.is_some() && !may_be_sleep;
        let is_suspect = self.is_garbled() && !self.looks_closely;
        // A long run would hide a small change.
        if counted.is_some() && !self.looks_closely {
            self.gauge.restart();
        }
        // Without a count, only a core that cannot be measured is taken at its firmware's word.
        if !(is_proven || is_suspect) || counted.is_none() && !self.gauge.has_slept {
            return None;
        }
        let settled = self.gauge.settle(rate, port.stated_clock(clock_variable), chip);
        // Noise on the wire garbles too, so the count of a sleeping core needs more than that.
        let counts_in_sleep = chip.and_then(Chip::stay_awake).is_some();
        let is_count_best = is_proven && settled.is_err() || is_suspect && counts_in_sleep;
        settled.ok().map(|it| it.hertz).filter(differs).or(other.filter(|_| is_count_best))
    }
}

impl Keeper {
    /// `setup` has just been written to the target of `pin`.
    pub(super) fn new(
        mut pin: Pin,
        mut setup: Setup,
        core: Core,
        last_clock: LastClock,
    ) -> Result<Self, Error> {
        let (old, new) = (last_clock.swap(setup.clock, Ordering::Relaxed), setup.clock);
        if ![0, new].contains(&old) {
            pin.tell([Received::Gap(Gap::ClockChanged { old, new })]);
        }
        setup.baud = setup.actual_baud()?;
        let first_baud = setup.baud;
        let (gauge, garble) = Default::default();
        let mut watch = Watch {
            setup,
            pin_rate: [0, 0],
            gauge,
            garble,
            looks_closely: false,
            is_undone: false,
        };
        let begun = pin.port().map_or(Ok(()), |port| watch.begin(port));
        begun.map_err(|error| pin.info.unreachable(error))?;
        Ok(Self { pin, watch, core, first_baud, next_look: Instant::now(), last_clock })
    }

    /// Resets the target. What its firmware then does to the pin is noticed like any later change.
    pub(super) fn reset(&mut self) -> Result<(), Error> {
        reset::reset(&mut self.pin, Some((&self.watch.setup, self.core)))
    }

    /// Changes the set-up for a core that now runs at `clock`, and returns the steps to write.
    fn retune(&mut self, clock: u32) -> Result<Vec<Step>, Error> {
        let setup = &mut self.watch.setup;
        setup.clock = clock;
        self.last_clock.store(clock, Ordering::Relaxed);
        if setup.actual_baud() != Ok(setup.baud) {
            setup.baud = self.pin.change_rate(setup, self.first_baud)?;
        }
        if setup.sampling_interval().is_err() {
            setup.interval = Some(SLOWEST_INTERVAL);
        }
        Ok(setup.steps(self.core)?)
    }

    fn mend(&mut self, upset: Upset) -> Result<(), Error> {
        let old = self.watch.setup.clock;
        let Some(port) = self.pin.port() else { return Ok(()) };
        let setup = &self.watch.setup;
        let (steps, gap, notice) = match upset {
            Upset::Reset => {
                (reset::steps_after(port, setup, self.core)?, Gap::TargetReset, Notice::TargetReset)
            }
            Upset::PinTaken => (setup.pin_steps()?, Gap::SetUpAgain, Notice::PinTakenBack),
            Upset::Clock(new) => (
                self.retune(new)?,
                Gap::ClockChanged { old, new },
                Notice::ClockChanged { old, new },
            ),
        };
        // The gap belongs where the old trace has stopped.
        let stop = steps.iter().position(|&step| step == Step::StartCapture).unwrap_or(0);
        let (stopping, starting) = steps.split_at(stop);
        let stopped = self.pin.port().map_or(Ok(()), |port| apply_all(port, stopping));
        self.pin.fetch()?;
        self.pin.tell([Received::Gap(gap), Received::Notice(notice)]);
        let Some(port) = self.pin.port() else { return Ok(()) };
        let started = stopped.and_then(|()| apply_all(port, starting));
        // A target that does not answer is tried again at the next look.
        self.watch.is_undone = started.and_then(|()| self.watch.begin(port)).is_err();
        Ok(())
    }

    fn keep(&mut self) -> Result<(), Error> {
        let Some(port) = self.pin.port() else { return Ok(()) };
        let looked = self.watch.look(port);
        let wait = match &looked {
            Ok(_) if self.watch.looks_closely => LOOK_PERIOD / 10,
            Ok(_) => LOOK_PERIOD,
            // If the probe has gone, the next read of trace says so.
            Err(_) => {
                self.watch.gauge.restart();
                port.recover();
                REST
            }
        };
        self.next_look = Instant::now() + wait;
        looked.ok().flatten().map_or(Ok(()), |upset| self.mend(upset))
    }
}

impl Connection for Keeper {
    fn read(&mut self) -> Result<Received, Error> {
        if Instant::now() >= self.next_look {
            self.keep()?;
        }
        let received = self.pin.read()?;
        self.watch.garble.take(&received);
        Ok(received)
    }

    fn close(&mut self) -> Result<Vec<Received>, Error> {
        self.pin.close()
    }

    fn read_memory(&mut self, address: u32, words: &mut [u32]) -> bool {
        self.pin.read_memory(address, words)
    }
}
