//! Numbers for people.

pub use swo_analysis::words::{count, length, seconds, share};

/// Stands for what is not known.
pub const UNKNOWN: &str = "-";

pub fn percent(share: Option<f64>) -> String {
    share.map_or(UNKNOWN.into(), |share| format!("{:.1}%", 100.0 * share))
}

/// A length of time: in seconds if the clock is known, else in cycles.
pub fn span(cycles: Option<f64>, clock: Option<u64>) -> String {
    match (cycles, clock) {
        (None, _) => UNKNOWN.into(),
        (Some(cycles), Some(clock)) => seconds(cycles / clock as f64),
        (Some(cycles), None) => format!("{cycles:.0}"),
    }
}

/// A point in time, in the same units, twelve columns wide.
pub fn moment(cycles: Option<u64>, clock: Option<u64>) -> String {
    match (cycles, clock) {
        (None, _) => format!("{UNKNOWN:>12}"),
        (Some(cycles), Some(clock)) => format!("{:12.6}", cycles as f64 / clock as f64),
        (Some(cycles), None) => format!("{cycles:12}"),
    }
}

/// What to say under a table whose times may be cycles.
pub fn cycles_hint(clock: Option<u64>) -> &'static str {
    if clock.is_some() { "" } else { " Times are cycles; --clock makes them seconds." }
}
