//! Tells a long stretch from a spoiled reading of CYCCNT, and a wrap from a reset.
//!
//! A word that has lost a byte is still a valid word, often with no sign of damage after it, and a
//! reset sends no packet of its own. Both show only as a step of the counter that is far longer
//! than any before. Such a step is held until the next reading has been seen.

/// A step this many times longer than the longest so far is unusual.
const UNUSUAL_FACTOR: u32 = 16;
/// No step up to this is unusual. A wrong top byte moves the counter by 2^24 or more.
const ALWAYS_USUAL: u32 = 1 << 16;
/// Readings this close are near each other: a sixteenth of the counter's range.
const NEAR: u32 = 1 << 28;
/// After a reset the counter is small, while a wrap falls anywhere in its step. A reading within
/// this part of an unusual step is taken for a reset.
const RESET_PART: u32 = 4;

/// What follows a reading.
#[derive(Clone, Copy, Debug)]
pub(super) enum Next {
    Reading(u32),
    Gap,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    /// The step is true.
    Sound,
    /// This reading is wrong.
    Spoiled,
    /// This reading is right, but cannot be compared with the one before.
    Restarted,
}

#[derive(Clone, Debug)]
pub(super) struct Cyccnt {
    /// What a word that lost a byte most often ends in: the header of the next tag.
    tag_header: u8,
    last: Option<u32>,
    /// `None` until a step has been believed.
    longest_step: Option<u32>,
}

impl Cyccnt {
    pub(super) fn new(port: u8) -> Self {
        Self { tag_header: port << 3 | 1, last: None, longest_step: None }
    }

    fn longest_usual_step(&self) -> u32 {
        self.longest_step.unwrap_or(0).saturating_mul(UNUSUAL_FACTOR).max(ALWAYS_USUAL)
    }

    /// Whether `reading` has to wait for [`Cyccnt::judge`].
    pub(super) fn is_unusual(&self, reading: u32) -> bool {
        self.last.is_some_and(|last| reading.wrapping_sub(last) > self.longest_usual_step())
    }

    pub(super) fn judge(&self, reading: u32, next: Next) -> Verdict {
        let Some(last) = self.last else { return Verdict::Sound };
        let step = reading.wrapping_sub(last);
        let ends_in_header = |word: u32| (word >> 24) as u8 == self.tag_header;
        let is_spoiled = match next {
            // The counter goes on from the last reading as if this one had not been.
            Next::Reading(next) => {
                next.wrapping_sub(last) < step.min(NEAR.max(self.longest_usual_step()))
            }
            Next::Gap => true,
            Next::End => ends_in_header(reading),
        };
        let went_back = reading < last && (reading < step / RESET_PART || last - reading < NEAR);
        let first_was_spoiled = self.longest_step.is_none() && ends_in_header(last);
        if is_spoiled {
            Verdict::Spoiled
        } else if went_back || first_was_spoiled {
            Verdict::Restarted
        } else {
            Verdict::Sound
        }
    }

    pub(super) fn believe(&mut self, reading: u32) {
        if let Some(last) = self.last.replace(reading) {
            self.longest_step = self.longest_step.max(Some(reading.wrapping_sub(last)));
        }
    }

    pub(super) fn restart(&mut self) {
        self.last = None;
    }
}
