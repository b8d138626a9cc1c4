//! The hooks that have begun the calls that are still open.

use serde::{Deserialize, Serialize};
use swo::ExceptionNumber;

use super::note::Note;
use crate::stream::cyccnt::{HOOK_ENTRY, begins_hook, hook_kind};
use crate::stream::event::Event;
use crate::stream::thread::Thread;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Hook {
    /// Its three words, and the switch to the thread that sent them.
    notes: [Option<Note>; 4],
    /// The return address and the function, which an exit shares with its entry.
    call: [u32; 2],
    exception: Option<ExceptionNumber>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Lane {
    open: Vec<Hook>,
    /// If the last hook was an exit: that, and its entry. They show where the thread has returned to.
    closed: Vec<Hook>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Calls {
    lanes: Vec<Lane>,
    /// The words of the hook that has begun.
    words: Vec<(Note, u32)>,
}

impl Calls {
    /// Takes a word from the port. `switch` is the last switch before it.
    pub(super) fn add(&mut self, note: Note, word: u32, event: &Event, switch: Option<Note>) {
        let index = Thread::lane(event.thread);
        self.lanes.resize_with(self.lanes.len().max(index + 1), Lane::default);
        let lane = &mut self.lanes[index];
        if event.suspect || begins_hook(word) != self.words.is_empty() {
            *lane = Lane::default();
            self.words.clear();
        }
        if !event.suspect && (begins_hook(word) || !self.words.is_empty()) {
            self.words.push((note, word));
        }
        let [(first, kind), (second, return_address), (third, function), ..] = self.words[..]
        else {
            return;
        };
        self.words.clear();
        let notes = [Some(first), Some(second), Some(third), switch];
        let hook = Hook { notes, call: [return_address, function], exception: event.exception };
        lane.closed.clear();
        if hook_kind(kind) == HOOK_ENTRY {
            return lane.open.push(hook);
        }
        match lane.open.iter().rposition(|entry| entry.call == hook.call) {
            Some(depth) => lane.closed.extend(lane.open.drain(depth..).take(1)),
            None => lane.open.retain(|entry| entry.exception != hook.exception),
        }
        lane.closed.push(hook);
    }

    pub(super) fn notes(&self) -> impl Iterator<Item = &Note> {
        let hooks = self.lanes.iter().flat_map(|lane| lane.open.iter().chain(&lane.closed));
        hooks.flat_map(|hook| &hook.notes).flatten().chain(self.words.iter().map(|(note, _)| note))
    }
}
