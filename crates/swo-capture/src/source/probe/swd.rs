//! Waking a debug port with raw bits on the SWD wire (Arm IHI 0031, ADIv5.2, chapters B4 and B5).
//!
//! `probe-rs` has these sequences too, but spends five seconds on each guess that gets no answer,
//! and powers the debug logic up. An ST-Link sends no raw bits, and switches to SWD by itself.

use probe_rs::architecture::arm::dp::{DPIDR, DpAddress, DpRegister};
use probe_rs::architecture::arm::{ArmError, DapProbe};

/// A number of bits, and their values. The lowest is sent first.
type Bits = (u8, u64);

const LINE_RESET: Bits = (56, (1 << 56) - 1);
const IDLE: Bits = (4, 0);
const JTAG_TO_SWD: Bits = (16, 0xe79e);
const JTAG_TO_DORMANT: Bits = (31, 0x33bb_bbba);
/// Eight ones, the selection alert, four zeros, and the activation code of SWD.
const DORMANT_TO_SWD: [Bits; 4] =
    [(8, 0xff), (64, 0x8685_2d95_6209_f392), (64, 0x19bc_0ea2_e3dd_afe9), (12, 0x1a0)];
/// A write to TARGETSEL, and the five cycles in which no port may answer it.
const TARGETSEL_REQUEST: Bits = (13, 0x1f99);

/// A multi-drop port cannot be searched for: it must be called by its name.
const RP2040_CORE_0: u32 = 0x0100_2927;
/// Earlier debug ports have neither the dormant state nor multi-drop.
const FIRST_MULTIDROP_VERSION: u8 = 2;

/// Switches the port from JTAG, which frees its TDO pin for SWO. Returns DPIDR if it answers.
pub(super) fn switch_from_jtag(wire: &mut dyn DapProbe) -> Result<Option<DPIDR>, ArmError> {
    send(wire, &[LINE_RESET, JTAG_TO_SWD, LINE_RESET, IDLE])?;
    identify(wire)
}

/// Wakes the debug port, and returns how to address it.
pub(super) fn wake(wire: &mut dyn DapProbe) -> Result<DpAddress, ArmError> {
    match switch_from_jtag(wire)? {
        Some(id) if id.version() < FIRST_MULTIDROP_VERSION => return Ok(DpAddress::Default),
        Some(_) => {}
        None => {
            send(wire, &[LINE_RESET, JTAG_TO_DORMANT])?;
            send(wire, &DORMANT_TO_SWD)?;
        }
    }
    let parity = u64::from(RP2040_CORE_0.count_ones() % 2);
    let name = (33, parity << 32 | u64::from(RP2040_CORE_0));
    send(wire, &[LINE_RESET, IDLE, TARGETSEL_REQUEST, name, IDLE])?;
    // Any other port now keeps silent until the next line reset.
    let is_rp2040 = identify(wire)?.is_some();
    Ok(if is_rp2040 { DpAddress::Multidrop(RP2040_CORE_0) } else { DpAddress::Default })
}

fn send(wire: &mut dyn DapProbe, sequences: &[Bits]) -> Result<(), ArmError> {
    for &(count, bits) in sequences {
        wire.swj_sequence(count, bits)?;
    }
    Ok(())
}

fn identify(wire: &mut dyn DapProbe) -> Result<Option<DPIDR>, ArmError> {
    match wire.raw_read_register(DPIDR::ADDRESS.into()) {
        Ok(value) => Ok(DPIDR::try_from(value).ok()),
        Err(ArmError::Dap(_)) => Ok(None),
        Err(error) => Err(error),
    }
}
