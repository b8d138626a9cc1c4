//! Numbers for people.

use swo_analysis::Settings;

/// Stands for what is not known.
pub const UNKNOWN: &str = "-";

/// `1 overflow`, `2 overflows`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `2 gaps, 1 overflow`, without the counts that are zero. `None` if all are.
pub fn counts<'a>(all: impl IntoIterator<Item = (u64, &'a str)>) -> Option<String> {
    let parts = all.into_iter().filter(|&(number, _)| number > 0);
    parts.map(|(number, noun)| count(number, noun)).reduce(|a, b| a + ", " + &b)
}

pub fn share(part: Option<u64>, whole: Option<u64>) -> Option<f64> {
    Some(part? as f64 / whole.filter(|&whole| whole > 0)? as f64)
}

pub fn percent(share: Option<f64>) -> String {
    share.map_or(UNKNOWN.into(), |share| format!("{:.1}%", 100.0 * share))
}

pub fn seconds(seconds: f64) -> String {
    match seconds {
        0.0 => "0".into(),
        ..0.0 => format!("-{}", self::seconds(-seconds)),
        ..1e-6 => format!("{:.0} ns", seconds * 1e9),
        ..1e-3 => format!("{:.2} us", seconds * 1e6),
        ..1.0 => format!("{:.2} ms", seconds * 1e3),
        _ => format!("{seconds:.3} s"),
    }
}

/// A length of time: in seconds if the clock is known, else in cycles.
pub fn span(cycles: Option<f64>, settings: &Settings) -> String {
    match (cycles, settings.clock) {
        (None, _) => UNKNOWN.into(),
        (Some(cycles), Some(clock)) => seconds(cycles / clock as f64),
        (Some(cycles), None) => format!("{cycles:.0}"),
    }
}

pub fn whole_span(cycles: Option<u64>, settings: &Settings) -> String {
    span(cycles.map(|cycles| cycles as f64), settings)
}

/// A point in time, in the same units, twelve columns wide.
pub fn moment(cycles: Option<u64>, settings: &Settings) -> String {
    match cycles.map(|cycles| (cycles, settings.seconds(cycles))) {
        None => format!("{UNKNOWN:>12}"),
        Some((_, Some(seconds))) => format!("{seconds:12.6}"),
        Some((cycles, None)) => format!("{cycles:12}"),
    }
}

/// A point in time, for a sentence.
pub fn point(cycles: u64, settings: &Settings) -> String {
    settings.seconds(cycles).map_or(format!("cycle {cycles}"), |seconds| format!("{seconds:.6} s"))
}

/// A length of time, for a sentence.
pub fn length(cycles: u64, settings: &Settings) -> String {
    settings.seconds(cycles).map_or(count(cycles, "cycle"), seconds)
}

/// What to say under a table whose times may be cycles.
pub fn cycles_hint(settings: &Settings) -> &'static str {
    if settings.clock.is_some() { "" } else { " Times are cycles; --clock makes them seconds." }
}

pub const ENABLE_TIMESTAMPS: &str =
    "enable local timestamps with TSENA in ITM_TCR, as --trace timestamps does";
