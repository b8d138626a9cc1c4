//! One run of a thread.

use serde::{Deserialize, Serialize};

use crate::report::row;

row! {
    /// A thread's time from one switch to the next. Times are in cycles, and `None` if they are not known.
    #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub struct RunRecord {
        /// Where the thread's control block lies.
        address: u32 => Address;
        /// The thread.
        name: String => Text;
        /// When it began to run.
        time: Option<u64> => Moment;
        /// The time until the next switch, with handlers.
        total: Option<u64> => Time;
        /// How long it had been without the processor.
        away: Option<u64> => Time;
        /// How long of that it had been ready.
        latency: Option<u64> => Time;
        /// It ended as the thread blocked, and was not preempted.
        blocked: Option<bool> => Text;
    }
}
