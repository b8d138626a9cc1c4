//! The target's memory, reached without halting its core, behind whichever port the core is.

use std::time::Instant;

use probe_rs::architecture::arm::ap::{ApRegister, BASE};
use probe_rs::architecture::arm::dp::{
    Abort, Ctrl, DPIDR, DpAccess, DpAddress, DpRegister, TARGETID,
};
use probe_rs::architecture::arm::memory::ArmMemoryInterface;
use probe_rs::architecture::arm::sequences::DefaultArmSequence;
use probe_rs::architecture::arm::{
    ApV2Address, ArmDebugInterface, ArmError, FullyQualifiedApAddress,
};
use probe_rs::probe::Probe;

use super::gauge::Reading;
use super::info::Info;
use super::{failure, swd};
use crate::error::Error;
use crate::setup::registers::CPUID;
use crate::setup::{Core, Identity};

/// The version of the debug port in ADIv6, and the last that `probe-rs` knows.
const ADIV6_VERSION: u8 = 3;
/// The designer in TARGETID, with the bit below it that is always set.
const DESIGNER_MASK: u32 = 0xfff;
const RASPBERRY_PI: u32 = 0x927;
const RP2350_CORE_0: u64 = 0x2000;
/// In ABORT: clears the flags for a bus fault, a bad write and an overrun.
const CLEAR_ERROR_FLAGS: u32 = 0x1c;
/// In CTRL/STAT: the debug logic has power.
const IS_POWERED: u32 = 1 << 29;

/// Dropping this withdraws debug power, so it lives as long as the capture.
pub(super) struct DebugPort {
    pub(super) interface: Box<dyn ArmDebugInterface>,
    /// The access port that leads to the core.
    pub(super) access_port: FullyQualifiedApAddress,
    pub(super) cpuid: u32,
    /// The SWD clock.
    pub(super) speed_khz: u32,
    is_rp2350: bool,
}

impl DebugPort {
    pub(super) fn open(probe: Probe, info: &Info) -> Result<Self, Error> {
        Self::search(probe).map_err(|error| info.unreachable(error))
    }

    fn search(mut probe: Probe) -> Result<Self, ArmError> {
        let speed_khz = probe.speed_khz();
        let address = probe.try_as_dap_probe().map_or(Ok(DpAddress::Default), swd::wake)?;
        let interface = probe.try_into_arm_debug_interface(DefaultArmSequence::create());
        let mut interface = interface.map_err(|(_, error)| error)?;
        interface.select_debug_port(address)?;
        let is_rp2350 = is_rp2350(&mut *interface, address)?;
        let candidates = if is_rp2350 {
            [FullyQualifiedApAddress::v2_with_dp(address, ApV2Address::new(RP2350_CORE_0))].into()
        } else {
            interface.access_ports(address)?
        };
        let (access_port, cpuid) = find_core(&mut *interface, candidates)?;
        Ok(Self { interface, access_port, cpuid, speed_khz, is_rp2350 })
    }

    /// Connects a debug port again that no longer answers at all, as some do after a reset.
    pub(super) fn recover(&mut self) {
        let address = self.access_port.dp();
        let control = self.interface.read_raw_dp_register(address, Ctrl::ADDRESS);
        if self.interface.try_dap_probe().is_some() && !control.is_ok_and(|it| it & IS_POWERED != 0)
        {
            // The next read says whether this has helped.
            let _ = self.interface.reinitialize();
        }
    }

    /// Only reads. What does not answer stays unknown.
    pub(super) fn identify(&mut self) -> Identity {
        if self.is_rp2350 {
            return Identity::of("rp2350".parse().ok(), self.cpuid);
        }
        let base = self.interface.read_raw_ap_register(&self.access_port, BASE::ADDRESS);
        Identity::read(self.cpuid, base.unwrap_or(0), |address| self.read(address).ok())
    }

    pub(super) fn read(&mut self, address: u32) -> Result<u32, ArmError> {
        read_word(&mut *self.interface, &self.access_port, address)
    }

    /// Reads each address in turn. That takes far fewer exchanges with the probe than single reads.
    pub(super) fn read_each<const N: usize>(
        &mut self,
        addresses: [u32; N],
    ) -> Result<[Reading; N], ArmError> {
        with_memory(&mut *self.interface, &self.access_port, |memory| {
            let now = Instant::now();
            let mut readings = [Reading { before: now, after: now, value: 0 }; N];
            for (reading, address) in readings.iter_mut().zip(addresses) {
                reading.before = Instant::now();
                reading.value = memory.read_word_32(address.into())?;
                reading.after = Instant::now();
            }
            Ok(readings)
        })
    }

    pub(super) fn read_words(&mut self, address: u32, words: &mut [u32]) -> Result<(), ArmError> {
        with_memory(&mut *self.interface, &self.access_port, |memory| {
            memory.read_32(address.into(), words)
        })
    }

    pub(super) fn write(&mut self, address: u32, value: u32) -> Result<(), ArmError> {
        with_memory(&mut *self.interface, &self.access_port, |memory| {
            memory.write_word_32(address.into(), value)?;
            // A probe may hold writes back, and a fault must be blamed on the right one.
            memory.flush()
        })
    }
}

fn read_word(
    interface: &mut dyn ArmDebugInterface,
    port: &FullyQualifiedApAddress,
    address: u32,
) -> Result<u32, ArmError> {
    with_memory(interface, port, |memory| memory.read_word_32(address.into()))
}

/// Runs `work`, and leaves the debug port usable even if that faults.
fn with_memory<T>(
    interface: &mut dyn ArmDebugInterface,
    port: &FullyQualifiedApAddress,
    work: impl FnOnce(&mut dyn ArmMemoryInterface) -> Result<T, ArmError>,
) -> Result<T, ArmError> {
    let result = interface.memory_interface(port).and_then(|mut memory| work(&mut *memory));
    // A fault blocks all access until it is cleared. An ST-Link clears it by itself, but on ADIv6
    // `probe-rs` looks for the flag in the wrong bank.
    if result.is_err() && interface.try_dap_probe().is_some() {
        // If this fails too, the first error is the one that says why.
        let _ = interface.write_raw_dp_register(port.dp(), Abort::ADDRESS, CLEAR_ERROR_FLAGS);
        let _ = interface.flush();
    }
    result
}

fn is_rp2350(interface: &mut dyn ArmDebugInterface, address: DpAddress) -> Result<bool, ArmError> {
    // An ST-Link does not reach ADIv6.
    if interface.try_dap_probe().is_none() {
        return Ok(false);
    }
    match interface.read_dp_register::<DPIDR>(address)?.version() {
        ..ADIV6_VERSION => Ok(false),
        ADIV6_VERSION => {
            let target: TARGETID = interface.read_dp_register(address)?;
            Ok(u32::from(target) & DESIGNER_MASK == RASPBERRY_PI)
        }
        // `probe-rs` would panic when it listed the access ports.
        version => {
            Err(ArmError::Other(format!("its debug port has the unknown version {version}")))
        }
    }
}

/// The first access port with a known Cortex-M, or else the first with any CPUID; and that CPUID.
fn find_core(
    interface: &mut dyn ArmDebugInterface,
    candidates: impl IntoIterator<Item = FullyQualifiedApAddress>,
) -> Result<(FullyQualifiedApAddress, u32), ArmError> {
    let mut unknown_core = None;
    for port in candidates {
        match read_word(interface, &port, CPUID.address) {
            Ok(cpuid) if Core::from_cpuid(cpuid).is_some() => return Ok((port, cpuid)),
            Ok(cpuid @ 1..) => unknown_core = unknown_core.or(Some((port, cpuid))),
            Err(error) if failure::is_probe_failure(&error) => return Err(error),
            // A port that leads elsewhere reads as zero there, or faults.
            _ => {}
        }
    }
    unknown_core.ok_or_else(|| ArmError::Other("no access port leads to a Cortex-M core".into()))
}
