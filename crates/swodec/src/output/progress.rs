//! The bar that shows how much of a long file has been read.

use std::io::{self, IsTerminal};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Shorter files are done before a bar could be read.
const LONG_FILE: u64 = 16 << 20;

/// It is hidden for a source with no `length`, and while a command that `is_streaming` scrolls the
/// terminal.
pub fn bar(length: Option<u64>, is_streaming: bool) -> ProgressBar {
    let scrolls = is_streaming && io::stdout().is_terminal();
    let Some(length) = length.filter(|&length| length >= LONG_FILE && !scrolls) else {
        return ProgressBar::hidden();
    };
    // It hides itself unless stderr is a terminal.
    let style =
        ProgressStyle::with_template("{wide_bar} {percent:>3}% of {total_bytes}, {eta} left");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear)
}
