//! Where firmware sends CYCCNT: after a tag, and in the first word of a call's hook.

use serde::{Deserialize, Serialize};

use crate::firmware::{CALL_PORT, TAG_PORT};

/// The ports that may carry CYCCNT.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct CounterPorts {
    pub(crate) tags: u8,
    pub(crate) calls: u8,
}

impl Default for CounterPorts {
    fn default() -> Self {
        Self { tags: TAG_PORT, calls: CALL_PORT }
    }
}

/// The top four bits of the first of a call hook's three words.
pub(crate) const HOOK_ENTRY: u32 = 4;
pub(super) const HOOK_EXIT: u32 = 5;

pub(crate) fn hook_kind(word: u32) -> u32 {
    word >> 28
}

pub(crate) fn begins_hook(word: u32) -> bool {
    matches!(hook_kind(word), HOOK_ENTRY | HOOK_EXIT)
}
