//! SWD through a CMSIS-DAP probe, as `probe-rs` wants it (CMSIS-DAP specification, "Transfer
//! Commands").

use std::sync::Arc;

use probe_rs::CoreStatus;
use probe_rs::architecture::arm::sequences::ArmDebugSequence;
use probe_rs::architecture::arm::{
    ArmCommunicationInterface, ArmDebugInterface, ArmError, DapError, DapProbe, RawDapAccess,
    RegisterAddress,
};
use probe_rs::probe::{DebugProbe, DebugProbeError, WireProtocol};

use super::CmsisDap;
use super::link::bad_answer;

const CONNECT: u8 = 0x02;
const TRANSFER_CONFIGURE: u8 = 0x04;
const TRANSFER: u8 = 0x05;
const TRANSFER_BLOCK: u8 = 0x06;
const SWJ_CLOCK: u8 = 0x11;
const SWJ_SEQUENCE: u8 = 0x12;
const SWD_CONFIGURE: u8 = 0x13;

const SWD: u8 = 1;
/// No idle cycles, as many retries after WAIT as there can be, and none for a value to match.
const TRANSFER_SETTINGS: [u8; 5] = [0, 0xff, 0xff, 0, 0];
/// In a transfer's request.
const READ: u8 = 1 << 1;
/// What an answer to DAP_TransferBlock holds beside the words.
const BLOCK_HEADER: usize = 4;
/// One write to ABORT, which clears the flags that a fault has set.
const CLEAR_FAULT: [u8; 7] = [0, 1, 0, 0x1e, 0, 0, 0];

fn request(address: RegisterAddress) -> u8 {
    u8::from(address.is_ap()) | address.a2_and_3()
}

/// The core is never reset, and JTAG never used.
fn not_needed<T>(command_name: &'static str) -> Result<T, DebugProbeError> {
    Err(DebugProbeError::CommandNotSupportedByProbe { command_name })
}

impl CmsisDap {
    fn ask(&mut self, command: u8, body: &[u8]) -> Result<Vec<u8>, DebugProbeError> {
        self.link.ask(command, body).map_err(DebugProbeError::Usb)
    }

    fn expect(&mut self, command: u8, body: &[u8], first: u8) -> Result<(), DebugProbeError> {
        let is_done = self.ask(command, body)?.first() == Some(&first);
        is_done.then_some(()).ok_or_else(|| DebugProbeError::Usb(bad_answer(command)))
    }

    /// Fills `words` from the answer, which has a count, the target's reply and the words read.
    fn transfer(&mut self, command: u8, body: &[u8], words: &mut [u32]) -> Result<(), ArmError> {
        let answer = self.ask(command, body)?;
        let count_bytes = if command == TRANSFER_BLOCK { 2 } else { 1 };
        let error = match answer.get(count_bytes..) {
            Some([1, data @ ..]) if data.len() >= size_of_val(words) => {
                let read = data.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
                words.iter_mut().zip(read).for_each(|(place, word)| *place = word);
                return Ok(());
            }
            None | Some([] | [1, ..]) => {
                return Err(DebugProbeError::Usb(bad_answer(command)).into());
            }
            Some([2, ..]) => DapError::WaitResponse,
            Some([4, ..]) => {
                self.ask(TRANSFER, &CLEAR_FAULT)?;
                DapError::FaultResponse
            }
            Some([7, ..]) => DapError::NoAcknowledge,
            Some(_) => DapError::Protocol(WireProtocol::Swd),
        };
        Err(error.into())
    }
}

impl RawDapAccess for CmsisDap {
    fn raw_read_register(&mut self, address: RegisterAddress) -> Result<u32, ArmError> {
        let mut word = [0];
        self.transfer(TRANSFER, &[0, 1, request(address) | READ], &mut word)?;
        Ok(word[0])
    }

    fn raw_read_block(
        &mut self,
        address: RegisterAddress,
        all: &mut [u32],
    ) -> Result<(), ArmError> {
        let most = (self.link.packet_size - BLOCK_HEADER) / size_of::<u32>();
        // An answer that fills its last USB packet needs an empty one, which some firmware omits.
        all.chunks_mut(most - 1).try_for_each(|words| {
            let [low, high] = (words.len() as u16).to_le_bytes();
            self.transfer(TRANSFER_BLOCK, &[0, low, high, request(address) | READ], words)
        })
    }

    fn raw_write_register(&mut self, address: RegisterAddress, value: u32) -> Result<(), ArmError> {
        let body = [&[0, 1, request(address)], &value.to_le_bytes()[..]].concat();
        self.transfer(TRANSFER, &body, &mut [])
    }

    fn swj_sequence(&mut self, count: u8, bits: u64) -> Result<(), DebugProbeError> {
        let bytes = bits.to_le_bytes().into_iter().take(count.div_ceil(8).into());
        self.expect(SWJ_SEQUENCE, &Vec::from_iter([count].into_iter().chain(bytes)), 0)
    }

    fn jtag_sequence(&mut self, _: u8, _: bool, _: u64) -> Result<(), DebugProbeError> {
        not_needed("JTAG")
    }

    fn swj_pins(&mut self, _: u32, _: u32, _: u32) -> Result<u32, DebugProbeError> {
        not_needed("swj_pins")
    }

    fn into_probe(self: Box<Self>) -> Box<dyn DebugProbe> {
        self
    }

    fn core_status_notification(&mut self, _: CoreStatus) -> Result<(), DebugProbeError> {
        Ok(())
    }
}

impl DapProbe for CmsisDap {}

impl DebugProbe for CmsisDap {
    fn get_name(&self) -> &str {
        "CMSIS-DAP"
    }

    fn speed_khz(&self) -> u32 {
        self.speed_khz
    }

    fn set_speed(&mut self, khz: u32) -> Result<u32, DebugProbeError> {
        if self.ask(SWJ_CLOCK, &khz.saturating_mul(1000).to_le_bytes())?.first() != Some(&0) {
            return Err(DebugProbeError::UnsupportedSpeed(khz));
        }
        self.speed_khz = khz;
        Ok(khz)
    }

    fn attach(&mut self) -> Result<(), DebugProbeError> {
        self.expect(CONNECT, &[SWD], SWD)?;
        self.set_speed(self.speed_khz)?;
        self.expect(TRANSFER_CONFIGURE, &TRANSFER_SETTINGS, 0)?;
        self.expect(SWD_CONFIGURE, &[0], 0)
    }

    fn detach(&mut self) -> Result<(), probe_rs::Error> {
        Ok(())
    }

    fn target_reset(&mut self) -> Result<(), DebugProbeError> {
        not_needed("reset")
    }

    fn target_reset_assert(&mut self) -> Result<(), DebugProbeError> {
        not_needed("reset")
    }

    fn target_reset_deassert(&mut self) -> Result<(), DebugProbeError> {
        not_needed("reset")
    }

    fn select_protocol(&mut self, protocol: WireProtocol) -> Result<(), DebugProbeError> {
        if protocol == WireProtocol::Swd { Ok(()) } else { not_needed("JTAG") }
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

    fn try_as_dap_probe(&mut self) -> Option<&mut dyn DapProbe> {
        Some(self)
    }

    fn into_probe(self: Box<Self>) -> Box<dyn DebugProbe> {
        self
    }
}
