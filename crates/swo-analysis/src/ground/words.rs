//! Numbers and names as a sentence has them.

use std::fmt;

/// How alike, from 0 to 1, two words must be for one to be suggested for the other.
const ALIKE: f64 = 0.85;

/// An address, which prints as `0x08001234`.
pub(crate) struct Address(pub(crate) u64);

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#010x}", self.0)
    }
}

/// Reads an address as people type it, in hex with `0x`.
///
/// # Errors
/// A sentence that says how to write it.
pub fn parse_address(text: &str) -> Result<u64, String> {
    let plain = text.trim().to_lowercase().replace('_', "");
    let address = plain.strip_prefix("0x").or((plain == "0").then_some("0"));
    let address = address.and_then(|digits| u64::from_str_radix(digits, 16).ok());
    address.ok_or(format!("{text:?} is no address; write it in hex with 0x, such as 0x08001234"))
}

/// A whole number in decimal, or in hex after `0x`.
pub fn parse_number(text: &str) -> Option<u64> {
    text.trim().parse().ok().or_else(|| parse_address(text).ok())
}

/// `1 overflow`, `2 overflows`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `2 gaps, 1 overflow`, without the counts that are zero. `None` if all are.
pub(crate) fn counts<'a>(all: impl IntoIterator<Item = (u64, &'a str)>) -> Option<String> {
    let parts = all.into_iter().filter(|&(number, _)| number > 0);
    parts.map(|(number, noun)| count(number, noun)).reduce(|a, b| a + ", " + &b)
}

/// Seconds in the unit that suits them, such as `1.50 ms`.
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

/// A point in time: in seconds if the `clock` is known, and else in cycles.
pub fn point(cycles: u64, clock: Option<u64>) -> String {
    clock.map_or(format!("cycle {cycles}"), |hz| format!("{:.6} s", cycles as f64 / hz as f64))
}

/// The same for a length of time.
pub fn length(cycles: u64, clock: Option<u64>) -> String {
    clock.map_or(count(cycles, "cycle"), |hz| seconds(cycles as f64 / hz as f64))
}

/// The one of `known` that `word` is a likely misspelling of.
pub fn most_alike<T: AsRef<str>>(word: &str, known: impl Iterator<Item = T>) -> Option<T> {
    let word = word.to_lowercase();
    let scored =
        known.map(|name| (strsim::jaro_winkler(&word, &name.as_ref().to_lowercase()), name));
    let best = scored.filter(|(score, _)| *score >= ALIKE).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, name)| name)
}

/// `part` over `whole`, if both are known and there is a whole.
pub fn share(part: Option<u64>, whole: Option<u64>) -> Option<f64> {
    Some(part? as f64 / whole.filter(|&whole| whole > 0)? as f64)
}

/// Numbers the `names` that come more than once, in their order: `worker (#1)` and `worker (#2)`.
pub(crate) fn number_twins<'a>(names: impl IntoIterator<Item = &'a mut String>) {
    let mut names: Vec<_> = names.into_iter().collect();
    names.sort();
    for twins in names.chunk_by_mut(|a, b| a == b).filter(|twins| twins.len() > 1) {
        (1..).zip(twins).for_each(|(number, name)| **name += &format!(" (#{number})"));
    }
}
