//! A CMSIS-DAP probe's SWO input (CMSIS-DAP specification, "SWO Commands").

use std::io;
use std::time::Duration;

use super::CmsisDap;
use super::link::bad_answer;
use crate::piece::Gap;
use crate::source::connection::Received;
use crate::source::probe::transfers::{Lengths, Transfers};
use crate::source::stream::READ_TIMEOUT;

const TRANSPORT: u8 = 0x17;
const MODE: u8 = 0x18;
const BAUDRATE: u8 = 0x19;
const CONTROL: u8 = 0x1a;
const STATUS: u8 = 0x1b;
const DATA: u8 = 0x1c;

/// Among the probe's capabilities.
const HAS_UART: u32 = 1 << 2;
const HAS_MANCHESTER: u32 = 1 << 3;
const HAS_STREAM: u32 = 1 << 6;

/// In the trace status. Reading it clears these.
const STREAM_ERROR: u8 = 1 << 6;
const BUFFER_OVERRUN: u8 = 1 << 7;

/// What an answer to DAP_SWO_Data holds beside the data. Some firmware sends all that it is asked
/// for, even if that does not fit in a packet.
const DATA_HEADER: usize = 4;
/// A probe that has stopped has sent all that it had once it is silent for this long.
const SETTLED: Duration = Duration::from_millis(10);
/// That takes no more reads than this, unless the probe is broken.
const MOST_LAST_READS: usize = 256;

fn gaps(status: u8) -> impl Iterator<Item = Received> {
    let flags = [(BUFFER_OVERRUN, Gap::ProbeOverrun), (STREAM_ERROR, Gap::LineError)];
    flags.into_iter().filter(move |(flag, _)| status & flag != 0).map(|(_, gap)| Received::Gap(gap))
}

impl CmsisDap {
    pub(in crate::source::probe) fn has_swo(&self) -> bool {
        self.capabilities & (HAS_UART | HAS_MANCHESTER) != 0
    }

    fn stream_endpoint(&self) -> Option<&(nusb::Interface, u8)> {
        self.link.swo_endpoint.as_ref().filter(|_| self.capabilities & HAS_STREAM != 0)
    }

    /// The fastest pin whose bytes USB takes away in time.
    pub(in crate::source::probe) fn sustained_baud(&self) -> u32 {
        // A HID probe is asked once in a millisecond. The other figures are cautious estimates.
        let packets_each_millisecond = match self.stream_endpoint() {
            Some(_) => 4,
            None if self.link.is_hid() => 1,
            None => 2,
        };
        let bytes = 1000 * packets_each_millisecond * (self.link.packet_size - DATA_HEADER);
        (10 * bytes).try_into().unwrap_or(u32::MAX)
    }

    /// Stops any capture, and returns the rate that the probe has chosen, or `None` if it refuses.
    pub(in crate::source::probe) fn prepare_swo(
        &mut self,
        baud: u32,
        manchester: bool,
    ) -> io::Result<Option<u32>> {
        let (capability, mode) = if manchester { (HAS_MANCHESTER, 2) } else { (HAS_UART, 1) };
        let transport = if self.stream_endpoint().is_some() { 2 } else { 1 };
        let is_taken = self.capabilities & capability != 0
            && self.link.order(CONTROL, &[0])?
            && self.link.order(TRANSPORT, &[transport])?
            && self.link.order(MODE, &[mode])?;
        if !is_taken {
            return Ok(None);
        }
        let answer = self.link.ask(BAUDRATE, &baud.to_le_bytes())?;
        let chosen = answer.first_chunk().ok_or_else(|| bad_answer(BAUDRATE))?;
        Ok(Some(u32::from_le_bytes(*chosen)).filter(|&rate| rate > 0))
    }

    pub(in crate::source::probe) fn start_swo(&mut self) -> io::Result<()> {
        if let Some((interface, address)) = self.stream_endpoint() {
            self.stream = Some(Transfers::start(interface, *address, Lengths::Adaptive)?);
            // The endpoint may still hold the end of another program's capture.
            self.read_until_settled()?;
        }
        self.is_capturing = self.link.order(CONTROL, &[1])?;
        self.is_capturing.then_some(()).ok_or_else(|| bad_answer(CONTROL))
    }

    /// The probe does not say where in its buffer a loss lies, so a gap comes as soon as it is told.
    pub(in crate::source::probe) fn read_swo(&mut self) -> io::Result<Vec<Received>> {
        self.read_within(READ_TIMEOUT)
    }

    fn read_within(&mut self, timeout: Duration) -> io::Result<Vec<Received>> {
        let Some(stream) = &mut self.stream else { return self.poll() };
        let received = stream.read(timeout)?;
        // If the probe has gone, the next read says so, and these bytes are not lost with it.
        let status = self.link.ask(STATUS, &[]).ok().and_then(|answer| answer.first().copied());
        Ok(gaps(status.unwrap_or(0)).chain(received).collect())
    }

    fn poll(&mut self) -> io::Result<Vec<Received>> {
        let most = (self.link.packet_size - DATA_HEADER) as u16;
        let answer = self.link.ask(DATA, &most.to_le_bytes())?;
        let [status, low, high, data @ ..] = &answer[..] else { return Err(bad_answer(DATA)) };
        let data = data.get(..u16::from_le_bytes([*low, *high]).into());
        let data = data.ok_or_else(|| bad_answer(DATA))?;
        // One of these few bytes is wrong, and it is not known which.
        let sound = (status & STREAM_ERROR == 0).then(|| Received::bytes(data));
        Ok(gaps(*status).chain(sound).collect())
    }

    fn read_until_settled(&mut self) -> io::Result<Vec<Received>> {
        let mut all = Vec::new();
        for _ in 0..MOST_LAST_READS {
            let received = self.read_within(SETTLED)?;
            let has_bytes = received.iter().any(Received::has_bytes);
            all.extend(received);
            if !has_bytes {
                break;
            }
        }
        Ok(all)
    }

    /// Returns what the probe still held.
    pub(in crate::source::probe) fn stop_swo(&mut self) -> io::Result<Vec<Received>> {
        if !std::mem::take(&mut self.is_capturing) {
            return Ok(Vec::new());
        }
        self.link.order(CONTROL, &[0])?;
        let mut received = self.read_until_settled()?;
        received.extend(self.stream.take().map(|mut stream| stream.rest()));
        Ok(received)
    }
}
