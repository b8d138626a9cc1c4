//! From a `Setup` to its list of writes. `registers` says where the bits come from.

use super::chip::Chip;
use super::core::Core;
use super::error::Error;
use super::registers::*;
use super::request::{Direction, Etm, Setup, Watch};
use super::step::Step;

const TCR_SYNCENA: u32 = 1 << 2;
const TCR_TXENA: u32 = 1 << 3;
const TCR_BUS_ID_1: u32 = 1 << 16;
const TCR_BUSY: u32 = 1 << 23;

const CTRL_CYCTAP: u32 = 1 << 9;
/// A sync packet every 2^24 cycles.
const CTRL_SYNCTAP_24: u32 = 1 << 10;
const CTRL_PCSAMPLENA: u32 = 1 << 12;
const CTRL_EXCTRCENA: u32 = 1 << 16;
/// CPI, exception, sleep, load/store and fold.
const CTRL_COUNTER_EVENTS: u32 = 0x1f << 17;

/// The widest block that a comparator of a Cortex-M3, M4 or M7 can match has 32 KiB.
const LARGEST_MASK: u32 = 15;
/// Parts of DWT_FUNCTION (Armv8-M Architecture Reference Manual).
const MATCH_LIMIT: u32 = 0x07;
const MATCH_WITH_VALUE: u32 = 0x08;
const ACTION_PC: u32 = 0x30;

const FORMATTER_OFF: u32 = 0x100;
const FORMATTER_ON: u32 = 0x102;

fn when(condition: bool, bits: u32) -> u32 {
    if condition { bits } else { 0 }
}

/// Refuses a target that can send no trace at all.
pub(super) fn check_swo(core: Core, chip: Option<Chip>) -> Result<(), Error> {
    if !core.has_swo() {
        Err(Error::NoSwo(core))
    } else if let Some(chip) = chip.filter(|chip| !chip.has_swo_pin()) {
        Err(Error::NoSwoPin(chip))
    } else {
        Ok(())
    }
}

impl Setup {
    /// The steps that set `core` up, in order. None of them halts or resets it.
    ///
    /// # Errors
    /// If the core has no SWO, or cannot do what is asked.
    pub fn steps(&self, core: Core) -> Result<Vec<Step>, Error> {
        check_swo(core, self.chip)?;
        if self.watches.len() > Self::MOST_WATCHES {
            return Err(Error::TooManyWatches(Self::MOST_WATCHES));
        }
        if self.comparators() > Self::MOST_WATCHES {
            return Err(Error::NoComparatorForEtm);
        }
        let is_misplaced = |(place, watch): (usize, &Watch)| {
            watch.length.is_some() && (place % 2 == 1 || place + 1 < self.comparators())
        };
        if core.is_armv8() && self.watches.iter().enumerate().any(is_misplaced) {
            return Err(Error::RangeNeedsPair);
        }
        let mut steps = vec![DEMCR.modify(0, TRCENA)];
        steps.extend(self.chip.map(Chip::steps).unwrap_or_default());
        steps.extend([
            ITM_LAR.write(UNLOCK),
            DWT_LAR.write(UNLOCK),
            DWT_CTRL.write(0),
            ITM_TCR.write(0),
        ]);
        // What an ETM that was left on still sends must not count as this run's.
        steps.extend(self.etm.iter().flat_map(|_| Etm::stop_steps(core)));
        steps.extend([Step::WaitClear { register: ITM_TCR, mask: TCR_BUSY }, Step::StartCapture]);
        steps.extend(self.port_steps()?);
        steps.push(ITM_TCR.write(self.itm_control()?));
        // Otherwise the ports stay as the firmware has set them.
        if self.text {
            steps.extend([ITM_TPR.write(0), ITM_TER.write(u32::MAX)]);
        }
        for (comparator, watch) in (0..).zip(&self.watches) {
            steps.extend(watch.steps(comparator, core)?);
        }
        // The interval may only change while sampling is off.
        let timer = match self.sampling_interval()? {
            Some(cycles @ ..1024) => (cycles / 64 - 1) << 1,
            Some(cycles) => (cycles / 1024 - 1) << 1 | CTRL_CYCTAP,
            None => 0,
        } | CTRL_SYNCTAP_24;
        let enables = CYCCNTENA
            | when(self.pc, CTRL_PCSAMPLENA)
            | when(self.exceptions, CTRL_EXCTRCENA)
            | when(self.counters, CTRL_COUNTER_EVENTS);
        steps.extend([DWT_CTRL.write(timer), DWT_CTRL.write(timer | enables)]);
        if let Some(etm) = self.etm {
            steps.extend(etm.steps(core, self.chip, self.watches.len() as u32)?);
        }
        Ok(steps)
    }

    /// The steps for when the capture is over. Instruction trace stalls the core, so it must not
    /// outlast its reader.
    pub fn last_steps(&self, core: Core) -> Vec<Step> {
        let Some(etm) = self.etm else { return Vec::new() };
        let mut steps = etm.last_steps(core, self.watches.len() as u32);
        steps.push(TPIU_FFCR.write(FORMATTER_OFF));
        steps
    }

    /// Of the steps, those that bring trace from the core to the pin. They disturb no trace.
    #[cfg(feature = "usb")]
    pub(crate) fn pin_steps(&self) -> Result<Vec<Step>, Error> {
        Ok([self.chip.map(Chip::steps).unwrap_or_default(), self.port_steps()?].concat())
    }

    /// The registers that hold the pin's divider and its coding.
    #[cfg(feature = "usb")]
    pub(crate) fn rate_registers(&self) -> [super::Register; 2] {
        self.chip.and_then(Chip::own_swo_block).map_or([TPIU_ACPR, TPIU_SPPR], Into::into)
    }

    fn port_steps(&self) -> Result<Vec<Step>, Error> {
        let prescale = self.divider()? - 1;
        let protocol = if self.manchester { 1 } else { 2 };
        Ok(match self.chip.and_then(Chip::own_swo_block) {
            Some((divider, mode)) => vec![divider.write(prescale), mode.write(protocol)],
            None => vec![
                TPIU_CSPSR.write(1),
                TPIU_ACPR.write(prescale),
                TPIU_SPPR.write(protocol),
                TPIU_FFCR.write(if self.etm.is_some() { FORMATTER_ON } else { FORMATTER_OFF }),
            ],
        })
    }

    fn itm_control(&self) -> Result<u32, Error> {
        let prescale = [1, 4, 16, 64].iter().position(|&valid| valid == self.prescaler);
        let prescale = prescale.ok_or(Error::Prescaler(self.prescaler))? as u32;
        let always = TCR_BUS_ID_1 | TCR_TXENA | TCR_SYNCENA | ITMENA;
        Ok(always | when(self.timestamps, TCR_TSENA | prescale << 8))
    }
}

impl Watch {
    fn steps(&self, comparator: u32, core: Core) -> Result<Vec<Step>, Error> {
        let covered = self.covered(core);
        let log_size = (covered.end - covered.start).ilog2();
        if self.length.is_none() && self.address.trailing_zeros() < log_size {
            return Err(Error::Misaligned(self.address));
        } else if !core.is_armv8() && log_size > LARGEST_MASK {
            return Err(Error::RangeTooWide(self.address));
        }
        let [place, mask, function] = comparator_registers(comparator);
        // "PC and data value" or "data value", for ARMv7-M and for Armv8-M.
        let (v7, v8) = match (self.access, self.value_only) {
            (Direction::ReadWrite, false) => (0x03, 0x3c),
            (Direction::Read, false) => (0x0e, 0x3e),
            (Direction::Write, false) => (0x0f, 0x3d),
            (Direction::ReadWrite, true) => (0x02, 0x2c),
            (Direction::Read, true) => (0x0c, 0x2e),
            (Direction::Write, true) => (0x0d, 0x2d),
        };
        let address = place.write(covered.start as u32);
        Ok(if core.is_armv8() && self.length.is_some() {
            // The next comparator holds the last address. Only "PC value" works on such a pair.
            let [last, _, limit] = comparator_registers(comparator + 1);
            let pc_only = v8 & !MATCH_WITH_VALUE | ACTION_PC;
            vec![
                address,
                last.write((covered.end - 1) as u32),
                limit.write(MATCH_LIMIT),
                function.write(pc_only),
            ]
        } else if core.is_armv8() {
            vec![address, function.write(v8 | log_size << 10)]
        } else {
            vec![address, mask.write(log_size), function.write(v7)]
        })
    }
}
