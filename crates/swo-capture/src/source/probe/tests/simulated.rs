//! A debug probe and its target, simulated at the level of debug port registers, so that the whole
//! `probe-rs` stack runs above it.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use probe_rs::CoreStatus;
use probe_rs::architecture::arm::sequences::ArmDebugSequence;
use probe_rs::architecture::arm::{
    ArmCommunicationInterface, ArmDebugInterface, ArmError, DapProbe, RawDapAccess,
    RegisterAddress, SwoAccess, SwoConfig,
};
use probe_rs::probe::{DebugProbe, DebugProbeError, WireProtocol};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Write(u32, u32),
    StartSwo(u32),
    StopSwo,
    Reset,
}

#[derive(Debug, Default)]
pub struct Target {
    pub memory: HashMap<u32, u32>,
    pub log: Vec<Step>,
    /// What DWT_PCSR reads as, in turn.
    pub pcs: VecDeque<u32>,
    /// The pin's bytes, each with whether the probe overran first. Then the probe is unplugged.
    pub swo: VecDeque<(bool, Vec<u8>)>,
    /// The rate that the probe picks, if not the one asked for.
    pub offered_baud: Option<u32>,
    pub access_port: u32,
    control: u32,
    select: u32,
    csw: u32,
    address: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Simulated(Arc<Mutex<Target>>);

impl Simulated {
    pub fn with_core(cpuid: u32) -> Self {
        let probe = Self::default();
        // CPUID; DWT_CTRL with four comparators; TPIU_DEVID; DEMCR with a bit to be kept.
        let memory =
            [(0xe000_ed00, cpuid), (0xe000_1000, 4 << 28), (0xe004_0fc8, 0xca0), (0xe000_edfc, 1)];
        probe.target().memory.extend(memory);
        probe
    }

    pub fn target(&self) -> MutexGuard<'_, Target> {
        self.0.lock().unwrap()
    }

    fn record<E>(&self, step: Step) -> Result<(), E> {
        self.target().log.push(step);
        Ok(())
    }
}

impl RawDapAccess for Simulated {
    fn raw_read_register(&mut self, register: RegisterAddress) -> Result<u32, ArmError> {
        let target = &mut *self.target();
        Ok(match (register.is_ap(), register.a2_and_3(), target.select & 0xf0) {
            (false, 0x0, _) => 0x2ba0_1477,
            (false, 0x4, _) => target.control | (target.control & 0x5000_0000) << 1,
            (true, ..) if target.select >> 24 != target.access_port => 0,
            (true, 0x0, 0) => target.csw | 0x40,
            (true, 0x4, 0) => target.address,
            (true, 0xc, 0) if target.address == 0xe000_101c => {
                target.pcs.rotate_left(1);
                target.pcs[0]
            }
            (true, 0xc, 0) => target.memory.get(&target.address).copied().unwrap_or(0),
            (true, 0xc, 0xf0) => 0x2477_0011,
            _ => 0,
        })
    }

    fn raw_write_register(
        &mut self,
        register: RegisterAddress,
        value: u32,
    ) -> Result<(), ArmError> {
        let target = &mut *self.target();
        match (register.is_ap(), register.a2_and_3()) {
            (false, 0x4) => target.control = value,
            (false, 0x8) => target.select = value,
            (true, 0x0) => target.csw = value,
            (true, 0x4) => target.address = value,
            (true, 0xc) => {
                target.memory.insert(target.address, value);
                target.log.push(Step::Write(target.address, value));
            }
            _ => {}
        }
        Ok(())
    }

    fn jtag_sequence(&mut self, _: u8, _: bool, _: u64) -> Result<(), DebugProbeError> {
        Ok(())
    }

    fn swj_sequence(&mut self, _: u8, _: u64) -> Result<(), DebugProbeError> {
        Ok(())
    }

    fn swj_pins(&mut self, _: u32, _: u32, _: u32) -> Result<u32, DebugProbeError> {
        self.record(Step::Reset).map(|()| 0)
    }

    fn into_probe(self: Box<Self>) -> Box<dyn DebugProbe> {
        self
    }

    fn core_status_notification(&mut self, _: CoreStatus) -> Result<(), DebugProbeError> {
        Ok(())
    }
}

impl DapProbe for Simulated {}

/// The two warnings are worded as the CMSIS-DAP and J-Link drivers of `probe-rs` word them.
impl SwoAccess for Simulated {
    fn enable_swo(&mut self, config: &SwoConfig) -> Result<(), ArmError> {
        if let Some(offered) = self.target().offered_baud {
            tracing::warn!(
                "Target SWO baud rate not met: requested {}, got {offered}",
                config.baud()
            );
        }
        self.record(Step::StartSwo(config.baud()))
    }

    fn disable_swo(&mut self) -> Result<(), ArmError> {
        self.record(Step::StopSwo)
    }

    fn read_swo_timeout(&mut self, _: Duration) -> Result<Vec<u8>, ArmError> {
        let (overran, bytes) = self.target().swo.pop_front().ok_or(DebugProbeError::Timeout)?;
        if overran {
            tracing::warn!("SWO probe buffer overrun");
        }
        Ok(bytes)
    }
}

impl DebugProbe for Simulated {
    fn get_name(&self) -> &str {
        "simulated"
    }

    fn speed_khz(&self) -> u32 {
        1000
    }

    fn set_speed(&mut self, speed: u32) -> Result<u32, DebugProbeError> {
        Ok(speed)
    }

    fn attach(&mut self) -> Result<(), DebugProbeError> {
        Ok(())
    }

    fn detach(&mut self) -> Result<(), probe_rs::Error> {
        Ok(())
    }

    fn target_reset(&mut self) -> Result<(), DebugProbeError> {
        self.record(Step::Reset)
    }

    fn target_reset_assert(&mut self) -> Result<(), DebugProbeError> {
        self.record(Step::Reset)
    }

    fn target_reset_deassert(&mut self) -> Result<(), DebugProbeError> {
        self.record(Step::Reset)
    }

    fn select_protocol(&mut self, _: WireProtocol) -> Result<(), DebugProbeError> {
        Ok(())
    }

    fn active_protocol(&self) -> Option<WireProtocol> {
        Some(WireProtocol::Swd)
    }

    fn has_arm_interface(&self) -> bool {
        true
    }

    fn try_get_arm_debug_interface<'probe>(
        self: Box<Self>,
        sequence: Arc<dyn ArmDebugSequence>,
    ) -> Result<Box<dyn ArmDebugInterface + 'probe>, (Box<dyn DebugProbe>, ArmError)> {
        Ok(ArmCommunicationInterface::create(self, sequence, false))
    }

    fn get_swo_interface_mut(&mut self) -> Option<&mut dyn SwoAccess> {
        Some(self)
    }

    fn into_probe(self: Box<Self>) -> Box<dyn DebugProbe> {
        self
    }
}
