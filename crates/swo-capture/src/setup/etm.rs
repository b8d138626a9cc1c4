//! Switching the ETM on: ETMv3 (IHI 0014, chapter 3), or ETMv4 (IHI 0064, chapter 7).

use super::chip::Chip;
use super::core::Core;
use super::error::Error;
use super::registers::*;
use super::request::{Etm, Setup};
use super::step::Step;

/// In ETMCR: trace stops, and the other registers can be written. This also powers the unit up.
const PROGRAMMING: u32 = 1 << 10;
const POWER_DOWN: u32 = 1;
const OUTPUT_ON: u32 = 1 << 11;
const STALL_THE_CORE: u32 = 1 << 7;

/// In ETMSR: the FIFO is empty, and the registers can be written.
const HAS_STOPPED: u32 = 1 << 1;

/// The ITM has 1.
const TRACE_ID: u32 = 2;
/// The events that always and never happen.
const ALWAYS: u32 = 0x6f;
const NEVER: u32 = 0x406f;
/// In ETMTECR1: trace all but a list of regions, which is empty.
const EXCLUDE_NOTHING: u32 = 1 << 24;
const USE_START_AND_STOP: u32 = 1 << 25;
/// The core is stalled as soon as the FIFO, which has this many bytes, is not empty.
const FIFO_BYTES: u32 = 24;
/// In ETMTESSEICR and TRCVIPCSSCTLR: the bits for stopping are this much higher than those for starting.
const STOP_SHIFT: u32 = 16;
/// In DWT_FUNCTION: tell the ETM when the PC matches.
const MATCH_PC: u32 = 8;

/// The same on Armv8-M: match the address of an instruction, which is a halfword's.
const MATCH_INSTRUCTION: u32 = 0x402;

/// In TRCPDCR, TRCSTATR, TRCCONFIGR and TRCSTALLCTLR. Bit 0 of TRCCONFIGR must be 1, and all options are off.
const POWER_UP: u32 = 1 << 3;
const IS_IDLE: u32 = 1;
const NO_OPTIONS: u32 = 1;
const STALL_EARLY: u32 = 0x10c;
/// In TRCVICTLR: the resource that is always true, and whether trace has started.
const VIEW_ALWAYS: u32 = 1;
const VIEW_STARTED: u32 = 1 << 9;

impl Core {
    /// Whether an ETM on this core is of version 4, and not of version 3.
    pub(crate) fn has_etm_v4(self) -> bool {
        !matches!(self, Self::M3 | Self::M4)
    }
}

/// About what an instruction takes on the wire, with frames and start and stop bits. ETMv4 needs up to
/// half of that.
const BITS_PER_INSTRUCTION: u32 = 2;

impl Setup {
    /// About how many instructions a second the link can carry, or more with ETMv4. A faster core is stalled to fit.
    pub fn instruction_rate(&self) -> u32 {
        self.baud / BITS_PER_INSTRUCTION
    }
}

impl Etm {
    /// How many of the DWT's comparators it borrows.
    pub(crate) fn comparators(&self) -> usize {
        self.start.iter().chain(&self.stop).count()
    }

    pub(super) fn stop_steps(core: Core) -> [Step; 4] {
        if core.has_etm_v4() {
            let idle = Step::WaitSet { register: TRCSTATR, mask: IS_IDLE };
            return [ETMLAR.write(UNLOCK), TRCPDCR.write(POWER_UP), TRCPRGCTLR.write(0), idle];
        }
        [
            ETMLAR.write(UNLOCK),
            // The first write only wakes the unit.
            ETMCR.write(PROGRAMMING),
            ETMCR.write(PROGRAMMING),
            Step::WaitSet { register: ETMSR, mask: HAS_STOPPED },
        ]
    }

    /// Powers the unit down, and gives its comparators back.
    pub(super) fn last_steps(&self, core: Core, first_free: u32) -> Vec<Step> {
        let functions =
            (first_free..).take(self.comparators()).map(|it| comparator_registers(it)[2]);
        let off = functions.map(|function| function.write(0));
        let power_down = if core.has_etm_v4() {
            TRCPDCR.write(0)
        } else {
            ETMCR.write(POWER_DOWN | PROGRAMMING)
        };
        Self::stop_steps(core).into_iter().chain(off).chain([power_down]).collect()
    }

    /// These follow the `stop_steps`. The comparators from `first_free` on are its own.
    pub(super) fn steps(
        &self,
        core: Core,
        chip: Option<Chip>,
        first_free: u32,
    ) -> Result<Vec<Step>, Error> {
        if let Some(chip) = chip.filter(|chip| chip.pin_has_only_itm()) {
            return Err(Error::NoEtmOnPin(chip));
        }
        if self.start.is_none() && self.stop.is_some()
            || self.start.is_some() && self.start == self.stop
        {
            return Err(Error::EtmNeverStarts);
        }
        let mut steps = Vec::new();
        let mut inputs = 0;
        let points = self.start.iter().zip([0]).chain(self.stop.iter().zip([STOP_SHIFT]));
        for (comparator, (address, shift)) in (first_free..).zip(points) {
            let [place, mask, function] = comparator_registers(comparator);
            steps.push(place.write(address & !1));
            if core.is_armv8() {
                steps.push(function.write(MATCH_INSTRUCTION));
            } else {
                steps.extend([mask.write(0), function.write(MATCH_PC)]);
            }
            inputs |= 1 << (comparator + shift);
        }
        if core.has_etm_v4() {
            let started = if self.start.is_some() { 0 } else { VIEW_STARTED };
            steps.extend([
                TRCCONFIGR.write(NO_OPTIONS),
                TRCEVENTCTL0R.write(0),
                TRCEVENTCTL1R.write(0),
                TRCTSCTLR.write(0),
                TRCSTALLCTLR.write(STALL_EARLY),
                TRCTRACEIDR.write(TRACE_ID),
                TRCVICTLR.write(VIEW_ALWAYS | started),
                TRCVIPCSSCTLR.write(inputs),
                TRCPRGCTLR.write(1),
            ]);
            return Ok(steps);
        }
        let filter = if inputs == 0 { 0 } else { USE_START_AND_STOP };
        steps.extend([
            ETMTRACEIDR.write(TRACE_ID),
            ETMTRIGGER.write(NEVER),
            ETMTEEVR.write(ALWAYS),
            ETMTESSEICR.write(inputs),
            ETMTECR1.write(EXCLUDE_NOTHING | filter),
            ETMFFLR.write(FIFO_BYTES),
            ETMCR.write(OUTPUT_ON | STALL_THE_CORE),
        ]);
        Ok(steps)
    }
}
