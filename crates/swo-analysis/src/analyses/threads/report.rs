//! The table of threads.

use serde::{Deserialize, Serialize};

use crate::stream::span::share;

/// What the time in handlers is called, and the time in which no thread is known.
pub(crate) const HANDLERS: &str = "[handlers]";
pub(crate) const UNKNOWN: &str = "[unknown]";
const IDLE: &str = "[idle in PendSV]";

/// One thread. Times are in cycles, and `None` without timestamps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Row {
    /// The value of the kernel's pointer. Only [the other rows](Report::other_rows) have none.
    pub address: Option<u32>,
    /// What it is called.
    pub name: String,
    /// Switches from another thread to this one. The stream's first counts too.
    pub switches: Option<u64>,
    /// The time for which it ran, without the handlers that interrupted it.
    #[serde(rename = "self")]
    pub own: Option<u64>,
    /// The same with those handlers.
    pub total: Option<u64>,
    /// Its own time as a share of the stream, from 0 to 1.
    pub share: Option<f64>,
    /// Its longest stretch from one switch to the next, with handlers.
    pub max: Option<u64>,
    /// When that stretch began.
    pub max_at: Option<u64>,
    /// Its longest wait from ready to running. Only Orbcode's hooks tell that.
    pub latency_max: Option<u64>,
    /// When that wait began.
    pub latency_max_at: Option<u64>,
}

/// The table of threads. The rows' own times, `handlers` and `unknown` add up to `cycles`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The length of the stream. `None` without timestamps, like the other times.
    pub cycles: Option<u64>,
    /// The time in handlers, from enter to exit.
    pub handlers: Option<u64>,
    /// Of `handlers`: in PendSV with no thread to run, which is where ThreadX idles.
    pub idle: Option<u64>,
    /// The time before the first switch, and from a gap to the next switch.
    pub unknown: Option<u64>,
    /// Whether exceptions are traced. If not, the handlers' time is in that of the threads.
    pub has_exceptions: bool,
    /// Times that the target dropped packets.
    pub overflows: u64,
    /// Places where bytes were lost or changed on the way.
    pub losses: u64,
    /// Gaps are so few that the shares hold, and there is no [`Doubt`](super::Doubt) of the pointer.
    pub reliable: bool,
    /// The stream holds Orbcode's hooks.
    pub has_hooks: bool,
    /// PendSV runs, but the pointer never changes in it. So it may be a
    /// [`NextPointer`](super::Source::NextPointer).
    pub changes_before_pend_sv: bool,
    /// The busiest first.
    pub rows: Vec<Row>,
}

impl Report {
    /// The time that is no thread's, as rows: handlers, idling in PendSV, and the unknown.
    pub fn other_rows(&self) -> [Row; 3] {
        let busy = self.handlers.zip(self.idle).map(|(all, idle)| all.saturating_sub(idle));
        let busy = busy.filter(|_| self.has_exceptions);
        [(HANDLERS, busy), (IDLE, self.idle), (UNKNOWN, self.unknown)].map(|(name, own)| Row {
            name: name.into(),
            own,
            share: share(own, self.cycles),
            ..Row::default()
        })
    }
}
