//! A J-Link's SWO, through its own calls. The general ones of `probe-rs` ask for a buffer of only
//! 128 bytes, and do not pass an overrun on.

use std::time::Duration;

use probe_rs::probe::DebugProbeError;
use probe_rs::probe::jlink::JLink;
use probe_rs::probe::jlink::capabilities::Capability;
use probe_rs::probe::jlink::swo::SwoMode;

/// For a probe that does not say how much memory it has free.
const USUAL_BUFFER: u32 = 4096;
/// This lasts 13 ms even at 50 Mbaud.
const LARGEST_BUFFER: u32 = 64 << 10;
const SMALLEST_BUFFER: u32 = 256;
/// A longer wait between reads would show as lag.
const LONGEST_WAIT: Duration = Duration::from_millis(10);

/// A capture that has been started.
pub(super) struct Buffer {
    /// As large as the probe's own buffer: many short reads can make a J-Link reset itself.
    bytes: Vec<u8>,
    /// The time between reads.
    wait: Duration,
}

/// The highest baud rate, or `None` if the probe has no SWO input.
pub(super) fn highest_baud(jlink: &JLink) -> Result<Option<u32>, DebugProbeError> {
    if !jlink.capabilities().contains(Capability::Swo) {
        return Ok(None);
    }
    Ok(Some(jlink.read_swo_speeds(SwoMode::Uart)?.max_speed_hz()))
}

impl Buffer {
    pub(super) fn start(jlink: &mut JLink, baud: u32) -> Result<Self, DebugProbeError> {
        // The other half is left for the probe's SWD traffic.
        let half_free = jlink.read_max_mem_block().map_or(USUAL_BUFFER, |free| free / 2);
        let size = half_free.clamp(SMALLEST_BUFFER, LARGEST_BUFFER);
        let size = size - size % SMALLEST_BUFFER;
        jlink.swo_start(SwoMode::Uart, baud, size)?;
        // A byte takes ten bits on the pin.
        let time_to_fill = Duration::from_secs(10) * size / baud.max(1);
        Ok(Self { bytes: vec![0; size as usize], wait: LONGEST_WAIT.min(time_to_fill / 4) })
    }

    /// The bytes that have come, and whether some were lost before them.
    pub(super) fn read(&mut self, jlink: &JLink) -> Result<(Vec<u8>, bool), DebugProbeError> {
        let quarter = self.bytes.len() / 4;
        let data = jlink.swo_read(&mut self.bytes)?;
        if data.len() < quarter {
            std::thread::sleep(self.wait);
        }
        Ok((data.to_vec(), data.did_overrun()))
    }
}
