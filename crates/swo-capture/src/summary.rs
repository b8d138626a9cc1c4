//! The totals of a capture.

use std::collections::BTreeMap;
use std::time::Duration;

use swo::framing::Framing;

use crate::piece::Gap;

/// What a capture has seen so far.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// Bytes from the source, before any saved form was undone.
    pub bytes_read: u64,
    /// Bytes of the capture itself, frames included.
    pub bytes: u64,
    /// The framing, once it is settled.
    pub framing: Option<Framing>,
    /// The source taken from frames.
    pub source_id: Option<u8>,
    /// The source that holds instruction trace, and its protocol. Only with
    /// [`Options::etm`](crate::Options::etm).
    pub etm: Option<(u8, swo_etm::Version)>,
    /// Bytes of each source seen in frames, without padding and triggers.
    pub sources: BTreeMap<u8, u64>,
    /// Bytes dropped because the consumer stalled.
    pub dropped_bytes: u64,
    /// Overruns that the probe reported.
    pub probe_overruns: u64,
    /// Places where the probe or UART could not make out a byte on the pin.
    pub line_errors: u64,
    /// Times that the source came back, or that a followed file was cut back.
    pub restarts: u64,
    /// Times that the probe had to set the target up again.
    pub new_set_ups: u64,
    /// Rows of a saved form that were unreadable, missing or marked as errors.
    pub bad_rows: u64,
    /// Places where OFLOW frames were dropped, or TPIU frames lost their alignment.
    pub bad_frames: u64,
    /// The frames have given way to kilobytes that are none, and have not come back.
    pub ends_in_noise: bool,
    /// For a live link, the time since it was opened.
    pub elapsed: Option<Duration>,
    /// A live source ended, failed or was stopped before
    /// [`Options::duration`](crate::Options::duration) was up.
    pub is_cut_short: bool,
}

impl Summary {
    pub(crate) fn count(&mut self, gap: Gap) {
        match gap {
            Gap::Dropped(bytes) => self.dropped_bytes += bytes,
            Gap::ProbeOverrun => self.probe_overruns += 1,
            Gap::LineError => self.line_errors += 1,
            Gap::Restart => self.restarts += 1,
            Gap::SetUpAgain => self.new_set_ups += 1,
            // These are the target's doing, and no trouble of the source.
            Gap::TargetReset | Gap::ClockChanged { .. } => {}
            Gap::BadRow => self.bad_rows += 1,
            Gap::BadFrame => self.bad_frames += 1,
        }
    }
}
