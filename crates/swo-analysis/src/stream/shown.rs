//! What a survey has found in the start of a stream.

use serde::{Deserialize, Serialize};

use super::pace::Pace;

/// What the bytes alone show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shown {
    pub(crate) has_timestamps: bool,
    pub(super) pace: Pace,
    pub(super) switches: Switches,
}

impl Shown {
    pub(crate) fn has_hooks(&self) -> bool {
        self.switches.has_hooks
    }
}

/// What the signs add up to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Switches {
    pub(super) pointers: [Option<Pointer>; 4],
    pub(super) first_writes: [Option<u64>; 4],
    pub(super) has_pend_sv: bool,
    pub(super) has_hooks: bool,
}

/// A comparator whose values may be threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Pointer {
    pub(super) is_written_by_pend_sv: bool,
    pub(super) is_followed_by_pend_sv: bool,
}
