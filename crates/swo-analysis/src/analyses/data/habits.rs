//! Tells half an access from bytes that only look like one.
//!
//! A third of all header values are data packets, so a stream that has slipped by a byte is full of
//! false halves. But a comparator is set up for one thing: one that has been sending pairs does not
//! suddenly send a half.

use swo::Size;

use super::access::Access;
use crate::stream::Gap;

/// After this many pairs in a row, a comparator is known to send pairs.
const HABIT: u32 = 4;
/// After this many pairs in a row on all comparators, one pair is enough to know that, and a lone
/// value is doubted even without damage.
const STRONG_HABIT: u32 = 8;

#[derive(Clone, Copy, Debug, Default)]
struct Habit {
    pairs: u32,
    /// The direction and size of its last value, and for how many pairs in a row that has held.
    shape: Option<(bool, Size)>,
    steady: u32,
    /// The target has dropped packets since its last pair, perhaps the first half of the next.
    after_overflow: bool,
}

#[derive(Debug, Default)]
pub(super) struct Habits {
    comparators: [Habit; 4],
    pairs: u32,
    pub(super) has_damage: bool,
}

fn shape(access: &Access) -> Option<(bool, Size)> {
    Some((access.write?, access.value?.size))
}

impl Habits {
    pub(super) fn add_pair(&mut self, access: &Access) {
        let habit = &mut self.comparators[usize::from(access.comparator & 3)];
        let steady = if habit.shape == shape(access) { habit.steady.saturating_add(1) } else { 1 };
        let pairs = habit.pairs.saturating_add(1);
        *habit = Habit { pairs, shape: shape(access), steady, after_overflow: false };
        self.pairs = self.pairs.saturating_add(1);
    }

    pub(super) fn add_gap(&mut self, gap: Gap) {
        self.has_damage |= !gap.overflow;
        self.comparators.iter_mut().for_each(|habit| habit.after_overflow = gap.overflow);
    }

    /// Whether to report a half that came alone. Any such half ends the habit, so a comparator that
    /// was set up anew loses one access at the most.
    pub(super) fn believes_alone(&mut self, half: &Access) -> bool {
        let habit = &mut self.comparators[usize::from(half.comparator & 3)];
        let is_strong = std::mem::take(&mut self.pairs) >= STRONG_HABIT;
        let is_wary = is_strong || self.has_damage;
        let pairs_needed = if is_strong { 1 } else { HABIT };
        if std::mem::take(&mut habit.pairs) < pairs_needed {
            true
        } else if half.value.is_some() {
            let is_usual = habit.steady >= HABIT && habit.shape == shape(half);
            !is_wary || habit.after_overflow || is_usual
        } else {
            // Slipped text reads as matches, addresses and short PCs, often with no sign of damage.
            !self.has_damage && half.pc.is_some_and(|pc| pc.size == Size::Word)
        }
    }
}
