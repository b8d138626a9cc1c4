//! Tells raw ITM, TPIU frames and OFLOW apart by looking at the start of a capture.
//!
//! Each reading is measured by how many bits it takes to describe the bytes. The raw one wins
//! unless another is clearly cheaper.
//!
//! ```
//! use swo::framing::{Framing, detect};
//!
//! assert_eq!(detect(&[0x17, 0x34, 0x12, 0x00, 0x08].repeat(100)), Framing::Raw);
//! ```

mod cost;
mod prices;
mod readings;

use core::fmt;

use self::cost::Source;
use self::prices::{BIT, CLEARLY, SOURCE_SOUND_PER_DAMAGED};
use crate::oflow;

/// How many bytes [`detect`] usually needs; see [`bytes_needed`].
pub const WINDOW: usize = 4096;
/// Holds a whole OFLOW frame of the largest size, wherever it starts.
const LONG_WINDOW: usize = 2 * WINDOW + 256;

/// What wraps the ITM bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase")
)]
#[non_exhaustive]
pub enum Framing {
    /// Nothing.
    Raw,
    /// [TPIU frames](crate::tpiu).
    Tpiu,
    /// [OFLOW frames](crate::oflow).
    Oflow,
}

impl fmt::Display for Framing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Raw => "raw ITM",
            Self::Tpiu => "TPIU frames",
            Self::Oflow => "OFLOW frames",
        })
    }
}

/// How many bytes [`detect`] needs of a stream that begins with `start`: [`WINDOW`], or about twice
/// that if so few of them are zero that it may be OFLOW with large frames.
pub fn bytes_needed(start: &[u8]) -> usize {
    let zeros = |window: &[u8]| window.iter().filter(|&&byte| byte == 0).count();
    if start.get(..WINDOW).is_some_and(|window| zeros(window) <= 3) { LONG_WINDOW } else { WINDOW }
}

/// The best reading of some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// Their framing.
    pub framing: Framing,
    /// How many bits it takes to describe them in that framing. Noise takes about eight a byte.
    pub bits: u32,
    /// Without frames, they decode as ITM with hardly a sign of damage.
    pub is_sound_raw: bool,
}

/// Compares the readings of the start of a stream. Bytes past [`bytes_needed`] are not looked at.
pub fn explain(start: &[u8]) -> Explanation {
    let start = &start[..start.len().min(bytes_needed(start))];
    let (raw, is_sound_raw) = readings::raw(start);
    let oflow = match start.strip_prefix(oflow::FILE_HEADER) {
        Some(_) => i64::MAX,
        None => readings::oflow_saving(start),
    };
    let tpiu = readings::tpiu_saving(&start[..start.len().min(WINDOW)]);
    let (framing, saving) = match oflow.max(tpiu) {
        best if best <= CLEARLY.into() => (Framing::Raw, 0),
        best if best == oflow => (Framing::Oflow, best),
        best => (Framing::Tpiu, best),
    };
    let cost = (i64::from(raw) - saving).max(0) as u32;
    Explanation { framing, bits: cost / BIT, is_sound_raw }
}

/// The framing of the best reading. What is nothing else is raw.
pub fn detect(start: &[u8]) -> Framing {
    explain(start).framing
}

/// The offset, below 16, at which the first whole TPIU frame of `bytes` begins.
///
/// Plausible source IDs prove nothing, so this is `None` unless frames explain the bytes clearly
/// better than no frames do.
pub fn find_alignment(bytes: &[u8]) -> Option<usize> {
    let bytes = &bytes[..bytes.len().min(LONG_WINDOW)];
    let limit = readings::raw(bytes).0.saturating_sub(CLEARLY);
    readings::tpiu(bytes, limit).map(|(offset, _)| offset)
}

/// Whether the bytes of one trace source are ITM, and not ETM or noise.
pub fn holds_itm(bytes: &[u8]) -> bool {
    Source::of(bytes).is_itm(SOURCE_SOUND_PER_DAMAGED)
}
