//! The words that the hooks send, in orbstat's format.
//!
//! An entry or an exit is three words: its kind with the low bits of CYCCNT, the return address,
//! and the function. No code lies where the first word would point, so it can always be found.

use crate::stream::{HOOK_ENTRY, Time, begins_hook, hook_kind};

/// One entry or exit.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hook {
    pub(super) is_entry: bool,
    /// The low bits of CYCCNT.
    pub(super) count: u32,
    /// The local timestamp of its first word.
    pub(super) time: Option<Time>,
    pub(super) return_address: u32,
    pub(super) function: u32,
}

/// What a word turned out to be.
pub(super) enum Word {
    Part,
    Last(Hook),
    /// It shows that words are missing before it.
    OutOfTurn,
}

#[derive(Debug, Default)]
pub(super) struct HookReader {
    /// The hook that has begun, and whether its return address has come.
    open: Option<(Hook, bool)>,
}

impl HookReader {
    pub(super) fn take(&mut self, word: u32, time: Option<Time>) -> Word {
        let open = self.open.take();
        if begins_hook(word) {
            let is_entry = hook_kind(word) == HOOK_ENTRY;
            let hook = Hook { is_entry, count: word, time, return_address: 0, function: 0 };
            self.open = Some((hook, false));
            return if open.is_some() { Word::OutOfTurn } else { Word::Part };
        }
        // Some hooks leave the Thumb bit set.
        let address = word & !1;
        match open {
            Some((hook, false)) => {
                self.open = Some((Hook { return_address: address, ..hook }, true));
                Word::Part
            }
            Some((hook, true)) => Word::Last(Hook { function: address, ..hook }),
            None => Word::OutOfTurn,
        }
    }

    pub(super) fn drop_open_hook(&mut self) {
        self.open = None;
    }
}
