//! The events that Orbcode's FreeRTOS hooks send.
//!
//! A halfword on one port opens an event and another closes it. Between the two, its fields come
//! on a second port, in writes of any size.

use serde::{Deserialize, Serialize};
use swo::Size;

const FIELD_PORT: u8 = 2;
const MARK_PORT: u8 = 3;

/// A mark's high byte. Its low byte is the event's kind.
const OPEN: u8 = 0xbe;
const CLOSE: u8 = 0xef;

const SWITCHED_IN: u8 = 1;
const CREATED: u8 = 3;
const READIED: u8 = 4;

/// The longest event is a task's address, the length of its name, and the name.
const LONGEST_FIELDS: usize = 4 + 1 + u8::MAX as usize;

/// An event about the task at an address.
pub(super) enum Hook {
    SwitchedIn(u32),
    Created(u32, Vec<u8>),
    Readied(u32),
}

#[inline(always)]
pub(super) fn has_port(port: u8) -> bool {
    matches!(port, FIELD_PORT | MARK_PORT)
}

/// Whether this write to a stimulus port ends the event of a switch.
#[inline(always)]
pub(crate) fn is_switch_mark(port: u8, value: u32) -> bool {
    port == MARK_PORT && value == u32::from_le_bytes([SWITCHED_IN, CLOSE, 0, 0])
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Hooks {
    /// The kind of the event that is open.
    open: Option<u8>,
    fields: Vec<u8>,
}

impl Hooks {
    /// Takes a write to one of the two ports, and returns the event that it completes.
    pub(super) fn take(&mut self, port: u8, size: Size, value: u32) -> Option<Hook> {
        let bytes = value.to_le_bytes();
        if port == FIELD_PORT {
            if self.fields.len() < LONGEST_FIELDS {
                self.fields.extend_from_slice(&bytes[..size.bytes()]);
            }
            return None;
        }
        let [kind, mark, ..] = bytes;
        let was_open = self.open.take();
        match (size, mark) {
            (Size::Half, OPEN) => {
                self.open = Some(kind);
                self.fields.clear();
                None
            }
            (Size::Half, CLOSE) if was_open == Some(kind) => self.event(kind),
            _ => None,
        }
    }

    fn event(&self, kind: u8) -> Option<Hook> {
        let (&address, rest) = self.fields.split_first_chunk()?;
        let address = u32::from_le_bytes(address);
        match (kind, rest) {
            (SWITCHED_IN, []) => Some(Hook::SwitchedIn(address)),
            (READIED, []) => Some(Hook::Readied(address)),
            (CREATED, [length, name @ ..]) => {
                Some(Hook::Created(address, name.get(..usize::from(*length))?.into()))
            }
            _ => None,
        }
    }

    pub(super) fn drop_open_event(&mut self) {
        self.open = None;
    }
}
