//! Without the cargo feature `defmt`, there can be no table.

use super::{Flaw, Message};

#[derive(Debug)]
pub(super) enum Table {}

impl Table {
    pub(super) fn has_frames(&self) -> bool {
        match *self {}
    }

    pub(super) fn unframed_digest(&self) -> Option<u64> {
        match *self {}
    }

    pub(super) fn decode(&self, _: &[u8]) -> Result<(Message, usize), Flaw> {
        match *self {}
    }
}
