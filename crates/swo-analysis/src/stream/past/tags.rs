//! The writes that have opened the tags that are still open.

use serde::{Deserialize, Serialize};
use swo::Size;

use super::note::Note;
use crate::stream::nesting::{TagLanes, split_tag};
use crate::stream::thread::Thread;

/// A byte on the tag port, and the switch to the thread that wrote it.
type Change = [Option<Note>; 2];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Tags {
    open: TagLanes<Change>,
    /// The last change with its CYCCNT, and the entries of the tags that it has left.
    last: Vec<Note>,
    /// Without threads: the last return to tag 0, which shows that no tag is open round the others.
    anchor: Option<Note>,
}

impl Tags {
    pub(super) fn new(has_threads: bool) -> Self {
        Self { open: TagLanes::new(has_threads), last: Vec::new(), anchor: None }
    }

    /// Takes a sound write. `switch` is the last switch before it.
    pub(super) fn add(
        &mut self,
        note: Note,
        size: Size,
        value: u32,
        thread: Option<Thread>,
        switch: Option<Note>,
    ) {
        if size == Size::Byte {
            let change = [Some(note), switch];
            let ended = self.open.change(value as u8, thread, change);
            self.last.clear();
            self.last
                .extend(ended.into_iter().flat_map(|(_, entry)| entry).chain(change).flatten());
            if switch.is_none() && split_tag(value as u8) == (0, false) {
                self.anchor = Some(note);
            }
        } else if size == Size::Word && self.last.len() < super::MOST_OPEN {
            self.last.push(note);
        }
    }

    pub(super) fn clear(&mut self) {
        self.open.clear();
    }

    pub(super) fn notes(&self) -> impl Iterator<Item = &Note> {
        let open = self.open.open().flat_map(|(_, change)| change).flatten();
        open.chain(&self.last).chain(&self.anchor)
    }
}
