//! Accesses to watched variables.

mod habits;

use std::collections::VecDeque;

use swo::{Packet, Size};

use self::habits::Habits;
use crate::{Analysis, Event, Gap, Time, Value, ValueType};

/// A PC or address stops waiting for its value once this many later accesses have come.
const PATIENCE: usize = 64;

/// What the user calls a comparator's variable, and its type.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    /// Its name.
    pub name: Option<String>,
    /// How to read its values; unsigned if `None`.
    pub value_type: Option<ValueType>,
}

/// The variables of comparators 0 to 3.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Variables(pub [Variable; 4]);

impl Variables {
    fn of(&self, comparator: u8) -> &Variable {
        &self.0[usize::from(comparator & 3)]
    }

    /// The variable's name, or `comparator N`.
    pub fn name(&self, comparator: u8) -> String {
        self.of(comparator).name.clone().unwrap_or_else(|| format!("comparator {comparator}"))
    }

    /// The value of `access`, as its variable's type reads it.
    pub fn value(&self, access: &Access) -> Option<Value> {
        let value_type = self.of(access.comparator).value_type;
        let Part { value, size } = access.value?;
        Some(value_type.unwrap_or(ValueType::Unsigned(Size::Word)).read(value, size))
    }
}

/// A payload. For a PC or an address, less than a word is only the low bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    /// The bits.
    pub value: u32,
    /// How many bytes were sent.
    pub size: Size,
}

/// One watched access. What the target did not send, or what was lost, is `None`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    /// When.
    pub time: Option<Time>,
    /// Which comparator matched.
    pub comparator: u8,
    /// Written, not read.
    pub write: Option<bool>,
    /// What was read or written.
    pub value: Option<Part>,
    /// The instruction that did it.
    pub pc: Option<Part>,
    /// Where.
    pub address: Option<Part>,
}

/// What has been reported, and what has not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// Accesses reported.
    pub accesses: u64,
    /// Those with no time.
    pub untimed: u64,
    /// Those whose timestamp was delayed.
    pub delayed: u64,
    /// Packets dropped because they may be wrong.
    pub dropped: u64,
}

#[derive(Clone, Copy, Debug)]
struct Slot {
    access: Access,
    /// Its value may still come.
    open: bool,
    /// It was already here at the last tick.
    old: bool,
}

/// Pairs each PC or address with the value of the same comparator.
#[derive(Debug, Default)]
pub struct Data {
    /// In stream order, so that a lone PC keeps its place.
    slots: VecDeque<Slot>,
    ready: Vec<Access>,
    habits: Habits,
    tally: Tally,
}

impl Data {
    /// No access seen yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the accesses that are complete.
    pub fn drain(&mut self) -> impl Iterator<Item = Access> + '_ {
        self.ready.drain(..)
    }

    /// The counts so far.
    pub fn tally(&self) -> Tally {
        self.tally
    }

    fn open_slot(&self, comparator: u8) -> Option<usize> {
        self.slots.iter().position(|slot| slot.open && slot.access.comparator == comparator)
    }

    /// Gives up waiting for the value of the slot at `index`. With an `excuse`, the value's absence
    /// is no reason to doubt the rest.
    fn close(&mut self, index: usize, excuse: bool) {
        self.slots[index].open = false;
        if !excuse && !self.habits.believes_alone(&self.slots[index].access) {
            self.slots.remove(index);
            self.tally.dropped += 1;
        }
    }

    fn close_where(&mut self, excuse: bool, is_due: impl Fn(&Slot) -> bool) {
        while let Some(index) = self.slots.iter().position(|slot| slot.open && is_due(slot)) {
            self.close(index, excuse);
        }
        self.release();
    }

    fn release(&mut self) {
        while let Some(&Slot { access, open, .. }) = self.slots.front() {
            if open && self.slots.len() <= PATIENCE {
                break;
            } else if open {
                self.close(0, false);
                continue;
            }
            self.slots.pop_front();
            self.tally.accesses += 1;
            self.tally.untimed += u64::from(access.time.is_none());
            self.tally.delayed += u64::from(access.time.is_some_and(|time| time.delayed));
            self.ready.push(access);
        }
    }
}

/// What one packet says of an access.
fn half(packet: Packet, time: Option<Time>) -> Option<Access> {
    let bare =
        |comparator| Access { time, comparator, write: None, value: None, pc: None, address: None };
    Some(match packet {
        Packet::DataMatch { comparator } => bare(comparator),
        Packet::DataPc { comparator, size, value } => {
            Access { pc: Some(Part { value, size }), ..bare(comparator) }
        }
        Packet::DataAddress { comparator, size, value } => {
            Access { address: Some(Part { value, size }), ..bare(comparator) }
        }
        Packet::DataValue { comparator, write, size, value } => {
            Access { write: Some(write), value: Some(Part { value, size }), ..bare(comparator) }
        }
        _ => return None,
    })
}

impl Analysis for Data {
    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        half(*packet, None).is_some()
    }

    fn event(&mut self, event: Event) {
        let Some(mut access) = half(event.packet, event.time) else { return };
        let earlier = self.open_slot(access.comparator);
        let mut believed = !event.suspect;
        if access.value.is_none() {
            // What is in doubt may be the earlier half's own value, misread.
            self.habits.has_damage |= event.suspect;
            earlier.into_iter().for_each(|index| self.close(index, false));
        } else if let Some(first) = earlier.and_then(|index| self.slots.remove(index)) {
            (access.pc, access.address) = (first.access.pc, first.access.address);
            access.time = access.time.or(first.access.time);
            if believed {
                self.habits.add_pair(&access);
            }
        } else {
            believed = believed && self.habits.believes_alone(&access);
        }
        if believed {
            self.slots.push_back(Slot { access, open: access.value.is_none(), old: false });
        } else {
            self.tally.dropped += 1;
        }
        self.release();
    }

    fn gap(&mut self, gap: Gap) {
        self.habits.add_gap(gap);
        self.close_where(gap.overflow, |_| true);
    }

    fn tick(&mut self) {
        self.close_where(true, |slot| slot.old);
        self.slots.iter_mut().for_each(|slot| slot.old = true);
    }

    fn pause(&mut self) {
        self.close_where(true, |_| true);
    }

    fn finish(&mut self, _: u64) {
        self.close_where(true, |_| true);
    }
}
