//! What was lost on the way, in words.

use swo_analysis::Integrity;
use swo_capture::Summary;

use super::units::count;

/// Everything that went wrong with a stream, in one line.
pub fn trouble(integrity: &Integrity, summary: &Summary) -> Option<String> {
    if integrity.is_idle() {
        return Some("this stream is not ITM but an idle pin".into());
    } else if integrity.is_noise() {
        return Some("this stream is mostly not ITM, so do not trust the result".into());
    }
    if summary.ends_in_noise {
        return Some("the frames give way to noise that is not ITM".into());
    }
    let at_edges =
        if integrity.damaged_places + integrity.gaps == 0 { " at the start or end" } else { "" };
    let counts = [
        (integrity.overflows, "overflow", ""),
        (integrity.damaged_bytes, "damaged byte", at_edges),
        (summary.dropped_bytes, "byte", " dropped while the output was stalled"),
        (summary.probe_overruns, "probe overrun", ""),
        (summary.line_errors, "gap", " for framing errors on the pin"),
        (summary.restarts, "gap", " where the source restarted"),
        (summary.bad_rows, "gap", " for bad rows"),
        (summary.bad_frames, "gap", " for bad frames"),
    ];
    let parts = counts.into_iter().filter(|(number, ..)| *number > 0);
    parts.map(|(number, noun, rest)| count(number, noun) + rest).reduce(|a, b| a + ", " + &b)
}
