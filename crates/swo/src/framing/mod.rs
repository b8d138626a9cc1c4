//! Tells raw ITM, TPIU frames and OFLOW apart by looking at the start of a capture.
//!
//! ```
//! use swo::framing::{Framing, detect};
//!
//! assert_eq!(detect(&[0x17, 0x34, 0x12, 0x00, 0x08].repeat(100)), Framing::Raw);
//! ```

mod alignment;
mod score;

use core::fmt;

use self::alignment::Reading;
pub use self::alignment::find_alignment;
use self::score::Score;
use crate::oflow;

/// How many bytes [`detect`] usually needs; see [`bytes_needed`].
pub const WINDOW: usize = 4096;
/// Holds a whole OFLOW frame of the largest size, wherever it starts.
const LONG_WINDOW: usize = 2 * WINDOW + 256;
/// Captures often begin with junk, which says nothing of their framing.
const START_JUNK: usize = 128;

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

/// Judges the start of a stream. What is nothing else is raw.
pub fn detect(start: &[u8]) -> Framing {
    let window = &start[..start.len().min(WINDOW)];
    // The order matters: OFLOW reads as nearly clean ITM, and clean ITM can deframe into a small,
    // clean, false source.
    if is_oflow(&start[..start.len().min(bytes_needed(start))]) {
        Framing::Oflow
    } else if !is_clean_raw(window) && !is_text(window) && is_tpiu(window) {
        Framing::Tpiu
    } else {
        Framing::Raw
    }
}

/// Whether the bytes of one trace source are ITM, and not ETM or noise.
pub fn holds_itm(bytes: &[u8]) -> bool {
    Score::of(bytes, 0).is_itm()
}

fn is_oflow(start: &[u8]) -> bool {
    let (mut deframer, mut rest) = (oflow::Deframer::new(), start);
    let (mut in_a_row, mut payload, mut bad) = (0, 0, 0);
    while in_a_row < 3
        && let Some(frame) = deframer.next_frame(&mut rest)
    {
        match frame {
            Ok(frame) => {
                in_a_row += 1;
                payload += frame.payload.len();
            }
            Err(_) => {
                in_a_row = 0;
                bad += 1;
            }
        }
    }
    // Three large frames do not fit, so fewer will do if nothing else is there: no sync packet,
    // and no bad frame but one cut by the start.
    let only_large =
        payload >= WINDOW / 4 && bad <= 1 && !start.windows(2).any(|two| two == [0, 0]);
    start.starts_with(oflow::FILE_HEADER) || in_a_row == 3 || only_large
}

fn is_clean_raw(window: &[u8]) -> bool {
    // A short window has nothing left once the junk is skipped, and junk may also be longer.
    let skipped = if window.len() < 2 * START_JUNK { 0 } else { START_JUNK };
    let second_half = Score::of(window, window.len() / 2);
    Score::of(window, skipped).is_clean()
        || second_half.is_clean() && second_half.good >= WINDOW / 4
}

/// Repeated words deframe into few sources, which may even decode.
fn is_text(window: &[u8]) -> bool {
    let printable =
        window.iter().filter(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
    20 * printable.count() >= 19 * window.len()
}

fn is_tpiu(window: &[u8]) -> bool {
    let is_framed = |part: &[u8]| {
        Reading::best(part).is_some_and(|(_, frames)| frames.beats(Score::of(part, 0)))
    };
    // A lost byte shifts the alignment, so parts of the window may agree where the whole does not.
    is_framed(window)
        || window.len() >= 2 * START_JUNK && is_framed(&window[START_JUNK..])
        || window.chunks_exact(WINDOW / 4).filter(|part| is_framed(part)).count() >= 2
}
