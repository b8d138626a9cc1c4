//! Switching the ETM of a Cortex-M3 or M4 on (IHI 0014, chapter 3).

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
/// In ETMTESSEICR: the bits for stopping are this much higher than those for starting.
const STOP_SHIFT: u32 = 16;
/// In DWT_FUNCTION: tell the ETM when the PC matches.
const MATCH_PC: u32 = 8;

/// About what an instruction takes on the wire, with frames and start and stop bits.
const BITS_PER_INSTRUCTION: u32 = 2;

impl Setup {
    /// About how many instructions a second the link can carry. A faster core is stalled to fit.
    pub fn instruction_rate(&self) -> u32 {
        self.baud / BITS_PER_INSTRUCTION
    }
}

impl Etm {
    /// How many of the DWT's comparators it borrows.
    pub(crate) fn comparators(&self) -> usize {
        self.start.iter().chain(&self.stop).count()
    }

    pub(super) fn stop_steps() -> [Step; 4] {
        [
            ETMLAR.write(UNLOCK),
            // The first write only wakes the unit.
            ETMCR.write(PROGRAMMING),
            ETMCR.write(PROGRAMMING),
            Step::WaitSet { register: ETMSR, mask: HAS_STOPPED },
        ]
    }

    /// Powers the unit down, and gives its comparators back.
    pub(super) fn last_steps(&self, first_free: u32) -> Vec<Step> {
        let functions =
            (first_free..).take(self.comparators()).map(|it| comparator_registers(it)[2]);
        let off = functions.map(|function| function.write(0));
        Self::stop_steps()
            .into_iter()
            .chain(off)
            .chain([ETMCR.write(POWER_DOWN | PROGRAMMING)])
            .collect()
    }

    /// These follow the `stop_steps`. The comparators from `first_free` on are its own.
    pub(super) fn steps(&self, core: Core, first_free: u32) -> Result<Vec<Step>, Error> {
        if !matches!(core, Core::M3 | Core::M4) {
            return Err(Error::NoEtm(core));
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
            steps.extend([place.write(address & !1), mask.write(0), function.write(MATCH_PC)]);
            inputs |= 1 << (comparator + shift);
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
