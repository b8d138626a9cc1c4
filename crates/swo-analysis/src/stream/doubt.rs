//! Whether what is watched behaves like a kernel's pointer to a thread.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::thread::MOST_THREADS;

/// Fewer unaligned values than this may be damage.
const FEWEST_UNALIGNED: u64 = 3;
/// So may one in this many. Of a counter's or a float's values, three in four are unaligned.
const VALUES_PER_UNALIGNED: u64 = 4;

/// Why the watched values do not seem to be the addresses of threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Doubt {
    /// Many are not multiples of 4, as the address of every control block is.
    Unaligned,
    /// There are more than [`MOST_THREADS`]. The later ones count as unknown.
    TooMany,
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unaligned => f.write_str(
                "the watched values are not threads: a thread's address is a multiple of 4, and \
                 many of these are not",
            ),
            Self::TooMany => write!(
                f,
                "the thread pointer took over {MOST_THREADS} values, and the later ones count as \
                 unknown"
            ),
        }
    }
}

/// What the pointer's values have been like.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Values {
    count: u64,
    unaligned: u64,
    pub(crate) are_too_many: bool,
}

impl Values {
    pub(crate) fn add(&mut self, address: u32) {
        self.count += 1;
        self.unaligned += u64::from(!address.is_multiple_of(4));
    }

    pub(crate) fn doubt(&self) -> Option<Doubt> {
        let is_beyond_damage = self.unaligned >= FEWEST_UNALIGNED
            && self.unaligned > self.count / VALUES_PER_UNALIGNED;
        if is_beyond_damage {
            return Some(Doubt::Unaligned);
        }
        self.are_too_many.then_some(Doubt::TooMany)
    }
}
