//! A driver for CMSIS-DAP probes (Arm's CMSIS-DAP specification, version 2.1).
//!
//! That of `probe-rs` loses trace: it queues no transfers, discards one that times out, and hides
//! overruns. It keeps the interface to itself, so this one also serves `probe-rs` as its way to
//! the debug port.

mod debug_port;
mod link;
mod swo;

use std::{fmt, io};

use probe_rs::probe::DebugProbeInfo;

use self::link::Link;
use super::transfers::Transfers;

const INFO_CAPABILITIES: u8 = 0xf0;
const DISCONNECT: u8 = 0x03;
const USUAL_SPEED_KHZ: u32 = 1000;

pub(super) struct CmsisDap {
    link: Link,
    capabilities: u32,
    speed_khz: u32,
    stream: Option<Transfers>,
    is_capturing: bool,
}

impl CmsisDap {
    pub(super) fn open(probe: &DebugProbeInfo) -> io::Result<Self> {
        let mut link = Link::open(probe)?;
        let capabilities = link.info(INFO_CAPABILITIES)?;
        Ok(Self {
            link,
            capabilities,
            speed_khz: USUAL_SPEED_KHZ,
            stream: None,
            is_capturing: false,
        })
    }
}

impl fmt::Debug for CmsisDap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("CmsisDap")
    }
}

/// The probe lets go of the target's pins. One that is gone has done so already.
impl Drop for CmsisDap {
    fn drop(&mut self) {
        let _ = self.link.order(DISCONNECT, &[]);
    }
}
