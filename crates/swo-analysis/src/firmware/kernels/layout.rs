//! Where a program's threads keep their priority, their stack and their state.

use std::ops::Range;

use super::Kernel;
use super::table::{Member, Ready};
use crate::firmware::symbols::{Field, Symbols};

/// A number in a control block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Number {
    pub(crate) offset: u32,
    pub(crate) size: u8,
    pub(crate) is_signed: bool,
}

/// What each word of an unused stack holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fill {
    Word(u32),
    OwnAddress,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub(crate) priority: Option<Number>,
    pub(crate) is_high_urgent: bool,
    pub(crate) stack_start: Option<Number>,
    pub(crate) stack_size: Option<Number>,
    pub(crate) stack_last: Option<Number>,
    pub(crate) fill: Fill,
    pub(crate) state: Option<Number>,
    /// Threads have no type, so the offsets are only the usual ones.
    pub(crate) is_guessed: bool,
}

/// Which values of a thread's state say that it can run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Readiness {
    HasBit(u32),
    /// It points to a list, or is 0 between two lists.
    IsInside(Range<u32>),
    /// Those that it has had when it began to run. 0 says nothing.
    AsSeen,
}

/// A comparator that watches the state of a thread.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StateWatch {
    /// The thread is at one of these addresses. A search of memory for its name may find several.
    pub(crate) threads: Vec<u32>,
    pub(crate) readiness: Readiness,
}

impl Number {
    fn of(field: Field) -> Option<Self> {
        let size = field.size?.try_into().ok().filter(|size| [1, 2, 4].contains(size))?;
        Some(Self { offset: field.offset.try_into().ok()?, size, is_signed: field.is_signed })
    }

    /// Its value in a copy of the control block.
    pub(crate) fn read(self, block: &[u8]) -> Option<i64> {
        let bytes = block.get(self.offset as usize..)?.get(..self.size.into())?;
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | i64::from(byte));
        let spare = 64 - 8 * u32::from(self.size);
        Some(if self.is_signed { bits << spare >> spare } else { bits })
    }
}

impl Kernel {
    pub(crate) fn layout(self, symbols: Option<&Symbols>) -> Layout {
        let find = |member: &Member| {
            self.member(symbols, member.paths).map_or(member.usual, |field| Number::of(field?))
        };
        Layout {
            priority: find(&self.0.priority),
            is_high_urgent: self.0.is_high_urgent,
            stack_start: find(&self.0.stack_start),
            stack_size: find(&self.0.stack_size),
            stack_last: find(&self.0.stack_last),
            fill: self.0.fill,
            state: find(&self.0.state),
            is_guessed: self.member(symbols, &[]).is_none(),
        }
    }

    pub(crate) fn readiness(self, symbols: Option<&Symbols>) -> Readiness {
        let range = |variable| {
            let found = symbols?.locate(variable).ok()?;
            let start = u32::try_from(found.address).ok()?;
            Some(start..start.checked_add(found.size?.try_into().ok()?)?)
        };
        match self.0.ready {
            Some(Ready::HasBit(bit)) => Readiness::HasBit(bit),
            Some(Ready::IsInside(lists)) => {
                range(lists).map_or(Readiness::AsSeen, Readiness::IsInside)
            }
            None => Readiness::AsSeen,
        }
    }
}
