//! PC samples without SWO: the DWT's sample register, polled over the debug port.

use std::time::{Duration, Instant};

use probe_rs::architecture::arm::ArmError;
use probe_rs::architecture::arm::ap::{ApRegister, CSW, DRW, TAR};
use swo::framing::Framing;
use swo::{Packet, Sample};

use super::debug_port::DebugPort;
use super::info::{Info, Model};
use super::journal::Journal;
use crate::error::Error;
use crate::setup::Step;
use crate::setup::registers::{DEMCR, DWT_PCSR, TRCENA};
use crate::source::connection::{Connection, Received};

/// A core that mostly sleeps may need a while to give a first sample.
const FIRST_SAMPLE_TIME: Duration = Duration::from_millis(500);
const HALTED: u32 = u32::MAX;

/// A batch takes about this long on the wire, so that a stop is noticed at any SWD clock.
const BATCH_MILLISECONDS: u32 = 20;
const CYCLES_PER_READ: u32 = 46;
/// At a fast clock, USB sets the pace instead.
const LARGEST_BATCH: u32 = 512;
/// An ST-Link needs a USB round trip for each read.
const LARGEST_STLINK_BATCH: u32 = 64;

/// In an access port's CSW: the size of an access, and how the address moves on after it.
const CSW_SIZE_AND_INCREMENT: u32 = 0x37;
const CSW_WORDS_IN_PLACE: u32 = 0x02;

pub(super) struct Pcsr {
    port: DebugPort,
    info: Info,
    batch: Vec<u32>,
}

pub(super) fn open((info, mut port): (Info, DebugPort), resets: bool) -> Result<Pcsr, Error> {
    let batch = vec![0; batch_size(info.model, port.speed_khz)];
    if resets {
        port.restart(&info)?;
    }
    let mut pcsr = Pcsr { port, info, batch };
    let mut journal = Journal::default();
    match pcsr.start(&mut journal) {
        Ok(()) => Ok(pcsr),
        Err(error) => Err(journal.undo(&mut pcsr.port, error)),
    }
}

fn batch_size(model: Model, speed_khz: u32) -> usize {
    let is_stlink = matches!(model, Model::StLinkV2 | Model::StLinkV3);
    let largest = if is_stlink { LARGEST_STLINK_BATCH } else { LARGEST_BATCH };
    let cycles = speed_khz.saturating_mul(BATCH_MILLISECONDS);
    (cycles / CYCLES_PER_READ).clamp(1, largest) as usize
}

impl Pcsr {
    fn start(&mut self, journal: &mut Journal) -> Result<(), Error> {
        let power_dwt = Step::Modify { register: DEMCR, clear: 0, set: TRCENA };
        journal.apply(&mut self.port, power_dwt).map_err(|error| self.info.unreachable(error))?;
        self.await_first_sample()?;
        self.aim_at_register().map_err(|error| self.info.unreachable(error))
    }

    fn await_first_sample(&mut self) -> Result<(), Error> {
        let start = Instant::now();
        let mut reason =
            "this core lacks the DWT_PCSR register, so it cannot be sampled without halting it";
        while start.elapsed() < FIRST_SAMPLE_TIME {
            match self.port.read(DWT_PCSR.address).map_err(|error| self.info.unreachable(error))? {
                0 => {}
                HALTED => {
                    reason = "the core is halted, or may not be sampled; resume it, then close \
                              the debugger";
                }
                _ => return Ok(()),
            }
        }
        Err(Error::unsupported(reason, None))
    }

    /// Makes each read of the access port's data register a read of DWT_PCSR.
    fn aim_at_register(&mut self) -> Result<(), ArmError> {
        let DebugPort { interface, access_port, .. } = &mut self.port;
        let control = interface.read_raw_ap_register(access_port, CSW::ADDRESS)?;
        let control = control & !CSW_SIZE_AND_INCREMENT | CSW_WORDS_IN_PLACE;
        interface.write_raw_ap_register(access_port, CSW::ADDRESS, control)?;
        interface.write_raw_ap_register(access_port, TAR::ADDRESS, DWT_PCSR.address)?;
        interface.flush()
    }
}

impl Connection for Pcsr {
    fn read(&mut self) -> Result<Received, Error> {
        let DebugPort { interface, access_port, .. } = &mut self.port;
        interface
            .read_raw_ap_register_repeated(access_port, DRW::ADDRESS, &mut self.batch)
            .map_err(|error| self.info.unreachable(error))?;
        let mut packets = Vec::new();
        for &pc in &self.batch {
            packets.extend(Packet::PcSample(Sample::Pc(pc)).encode().unwrap_or_default().iter());
        }
        Ok(Received::Bytes(packets.into_boxed_slice().into()))
    }

    fn framing(&self) -> Option<Framing> {
        Some(Framing::Raw)
    }
}
