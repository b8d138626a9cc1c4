//! The fates of some instructions in a row.

use core::fmt;

use crate::wire::atoms::*;

/// For each of some instructions, whether it was executed or its condition failed.
///
/// It prints as `E` and `N`. The default has no instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Atoms {
    count: u8,
    /// One bit for each, the first lowest.
    skipped: u16,
}

impl Atoms {
    /// `None` if `header` is another packet's.
    #[inline(always)]
    pub(crate) fn parse(header: u8) -> Option<Self> {
        let has = |bit| header & bit != 0;
        if header & RUN_MASK == RUN {
            let executed = header >> COUNT_SHIFT & LONGEST_RUN;
            let count = executed + u8::from(has(ENDS_IN_SKIP));
            return Some(Self { count, skipped: u16::from(has(ENDS_IN_SKIP)) << executed });
        }
        let skipped = u16::from(has(FIRST_SKIPPED)) | u16::from(has(SECOND_SKIPPED)) << 1;
        (header & PAIR_MASK == PAIR).then_some(Self { count: 2, skipped })
    }

    /// `None` if no packet holds just these.
    pub(crate) fn header(self) -> Option<u8> {
        let executed = self.count - self.skipped.count_ones() as u8;
        match (self.count, self.skipped) {
            (2, 0b01) => Some(PAIR | FIRST_SKIPPED),
            (2, 0b11) => Some(PAIR | FIRST_SKIPPED | SECOND_SKIPPED),
            _ if executed > LONGEST_RUN => None,
            (_, 0) => Some(RUN | executed << COUNT_SHIFT),
            _ if self.skipped == 1 << executed => {
                Some(RUN | ENDS_IN_SKIP | executed << COUNT_SHIFT)
            }
            _ => None,
        }
    }

    /// These and one more, if one packet can hold them all.
    pub fn and(self, is_executed: bool) -> Option<Self> {
        let skipped = self.skipped | u16::from(!is_executed).checked_shl(self.count.into())?;
        Some(Self { count: self.count + 1, skipped }).filter(|more| more.header().is_some())
    }

    /// For each instruction, whether it was executed.
    #[inline(always)]
    pub fn iter(self) -> impl ExactSizeIterator<Item = bool> {
        (0..self.count).map(move |index| self.skipped >> index & 1 == 0)
    }
}

impl fmt::Display for Atoms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|is_executed| f.write_str(if is_executed { "E" } else { "N" }))
    }
}
