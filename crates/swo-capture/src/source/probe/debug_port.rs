//! The target's memory, reached without halting its core.

use std::time::{Duration, Instant};

use probe_rs::architecture::arm::dp::DpAddress;
use probe_rs::architecture::arm::memory::ArmMemoryInterface;
use probe_rs::architecture::arm::sequences::DefaultArmSequence;
use probe_rs::architecture::arm::{ArmDebugInterface, ArmError, FullyQualifiedApAddress};
use probe_rs::probe::Probe;

use super::list::Info;
use crate::error::Error;
use crate::hint::Hint;
use crate::setup::registers::CPUID;
use crate::setup::{Chip, Core, Register, Step};

const BUSY_LIMIT: Duration = Duration::from_millis(100);

/// Dropping this withdraws debug power, so it lives as long as the capture.
pub(super) struct DebugPort {
    pub(super) interface: Box<dyn ArmDebugInterface>,
    access_port: FullyQualifiedApAddress,
    pub(super) info: Info,
}

impl DebugPort {
    pub(super) fn open(probe: Probe, info: Info, chip: Option<Chip>) -> Result<Self, Error> {
        let interface = probe.try_into_arm_debug_interface(DefaultArmSequence::create());
        let mut interface = interface.map_err(|(_, error)| info.unreachable(error))?;
        interface.select_debug_port(DpAddress::Default).map_err(|e| info.unreachable(e))?;
        let number = chip.map_or(0, Chip::access_port);
        let access_port = FullyQualifiedApAddress::v1_with_default_dp(number);
        Ok(Self { interface, access_port, info })
    }

    pub(super) fn with_memory<T>(
        &mut self,
        work: impl FnOnce(&mut dyn ArmMemoryInterface) -> Result<T, ArmError>,
    ) -> Result<T, Error> {
        let result = self.interface.memory_interface(&self.access_port).and_then(|mut memory| {
            let value = work(&mut *memory)?;
            memory.flush()?;
            Ok(value)
        });
        result.map_err(|error| self.info.unreachable(error))
    }

    pub(super) fn read(&mut self, register: Register) -> Result<u32, Error> {
        self.with_memory(|memory| memory.read_word_32(register.address.into()))
    }

    pub(super) fn core(&mut self) -> Result<Core, Error> {
        let cpuid = self.read(CPUID)?;
        Core::from_cpuid(cpuid).ok_or_else(|| {
            let reason = format!(
                "CPUID {cpuid:#010x} is no known Cortex-M; name the chip, or apply a set-up for \
                 its core in a debugger"
            );
            Error::unsupported(reason, Some(Hint::ChipOrCore))
        })
    }

    pub(super) fn apply(&mut self, step: Step) -> Result<(), Error> {
        self.with_memory(|memory| match step {
            Step::Write { register, value } => memory.write_word_32(register.address.into(), value),
            Step::Modify { register, clear, set } => {
                let old = memory.read_word_32(register.address.into())?;
                let new = old & !clear | set;
                if new == old { Ok(()) } else { memory.write_word_32(register.address.into(), new) }
            }
            Step::WaitClear { register, mask } => {
                // An ITM whose port has no clock yet stays busy, and the next steps mend that.
                let start = Instant::now();
                while memory.read_word_32(register.address.into())? & mask != 0
                    && start.elapsed() < BUSY_LIMIT
                {}
                Ok(())
            }
            Step::StartCapture => Ok(()),
        })
    }
}
