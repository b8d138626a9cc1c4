//! PC samples without SWO: the DWT's sample register, polled over the debug port.

use std::time::{Duration, Instant};

use probe_rs::probe::Probe;
use swo::{Packet, Sample};

use super::debug_port::DebugPort;
use super::list::Info;
use crate::error::Error;
use crate::setup::registers::{DEMCR, DWT_PCSR, TRCENA};
use crate::setup::{Chip, Step};
use crate::source::connection::{Connection, Received};

const BATCH_TIME: Duration = Duration::from_millis(20);
/// A core that mostly sleeps may need a while to give a first sample.
const FIRST_SAMPLE_TIME: Duration = Duration::from_millis(500);
const HALTED: u32 = u32::MAX;

pub(super) struct Pcsr(DebugPort);

pub(super) fn open(probe: Probe, info: Info, chip: Option<Chip>) -> Result<Pcsr, Error> {
    let mut port = DebugPort::open(probe, info, chip)?;
    port.apply(Step::Modify { register: DEMCR, clear: 0, set: TRCENA })?;
    let (start, mut halted) = (Instant::now(), false);
    while start.elapsed() < FIRST_SAMPLE_TIME {
        match port.read(DWT_PCSR)? {
            0 => {}
            HALTED => halted = true,
            _ => return Ok(Pcsr(port)),
        }
    }
    let reason = if halted {
        "the core is halted, or may not be sampled; resume it, then close the debugger"
    } else {
        "this core lacks the DWT_PCSR register, so it cannot be sampled without halting it"
    };
    Err(Error::unsupported(reason, None))
}

impl Connection for Pcsr {
    fn read(&mut self) -> Result<Received, Error> {
        self.0.with_memory(|memory| {
            let (start, mut packets) = (Instant::now(), Vec::new());
            while packets.is_empty() || start.elapsed() < BATCH_TIME {
                let pc = memory.read_word_32(DWT_PCSR.address.into())?;
                packets
                    .extend(Packet::PcSample(Sample::Pc(pc)).encode().unwrap_or_default().iter());
            }
            Ok(Received::Bytes(packets.into_boxed_slice().into()))
        })
    }

    fn framing(&self) -> Option<swo::framing::Framing> {
        Some(swo::framing::Framing::Raw)
    }
}
