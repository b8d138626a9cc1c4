//! Notices that writes to the thread pointer are missing, by what PendSV does.

use serde::{Deserialize, Serialize};
use swo::{Action, Packet};

use crate::stream::upset::{Sign, Upset};

/// PendSV runs to switch threads. If it does so this often with no write, the watch has stopped.
const TELLING_RUNS: u64 = 16;
/// That must also be this many times as often as it ever did before a write.
const STOP_FACTOR: u64 = 8;

/// What has gone missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lack {
    /// The value of one write, whose PC has come.
    Value,
    /// Every write since some time.
    Writes,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct PointerWatch {
    has_values: bool,
    awaits_value: bool,
    /// A write may have come since PendSV last ended.
    is_written: bool,
    /// PendSV's runs with a write. Those with none since the last write, and the most in a row before.
    busy_runs: u64,
    quiet_runs: u64,
    most_quiet_runs: u64,
    /// When the first of those quiet runs began.
    quiet_since: u64,
    has_stopped: bool,
}

impl PointerWatch {
    /// Takes a packet of the pointer's comparator.
    pub(super) fn packet(&mut self, packet: Packet) -> Option<Lack> {
        let is_pc = matches!(packet, Packet::DataPc { .. });
        self.has_values |= !is_pc;
        self.is_written = true;
        let lacks_value = std::mem::replace(&mut self.awaits_value, is_pc) && is_pc;
        (lacks_value && self.has_values).then_some(Lack::Value)
    }

    /// Takes a packet about PendSV, at the time `now`.
    pub(super) fn pend_sv(&mut self, action: Action, now: u64) -> Option<Lack> {
        if action == Action::Enter && self.quiet_runs == 0 {
            self.quiet_since = now;
        }
        if action != Action::Exit || !self.has_values {
            return None;
        }
        if std::mem::take(&mut self.is_written) && !self.has_stopped {
            self.busy_runs += 1;
            self.most_quiet_runs = self.most_quiet_runs.max(std::mem::take(&mut self.quiet_runs));
            return std::mem::take(&mut self.awaits_value).then_some(Lack::Value);
        }
        self.quiet_runs += 1;
        let limit = TELLING_RUNS.max(self.most_quiet_runs.saturating_mul(STOP_FACTOR));
        let stops = !self.has_stopped && self.quiet_runs >= limit;
        self.has_stopped |= stops;
        stops.then_some(Lack::Writes)
    }

    /// The stop that has not ended, if there is one.
    pub(super) fn stop(&self) -> Option<Upset> {
        let sign = Sign::WatchStopped(self.quiet_runs);
        self.has_stopped.then_some(Upset { sign, from: self.quiet_since, to: u64::MAX })
    }

    /// Ends that stop, as a write has come `now`.
    pub(super) fn end_stop(&mut self, now: u64) -> Option<Upset> {
        let stop = self.stop()?;
        let always_wrote = self.most_quiet_runs == 0 && self.busy_runs >= TELLING_RUNS;
        let runs = std::mem::take(&mut self.quiet_runs);
        if !always_wrote {
            self.most_quiet_runs = runs;
        }
        self.has_stopped = false;
        Some(Upset {
            sign: if always_wrote { stop.sign } else { Sign::WatchWasQuiet(runs) },
            to: now,
            ..stop
        })
    }

    /// What is missing may have been a write.
    pub(super) fn gap(&mut self) {
        self.awaits_value = false;
        self.is_written = true;
    }
}
