//! A histogram's rate is a whole number, so a slow one is stated in a longer unit.

use crate::Error;

/// Name, letter, and length in seconds.
const UNITS: [(&str, u8, f64); 4] = [
    ("seconds", b's', 1.0),
    ("minutes", b'm', 60.0),
    ("hours", b'h', 3600.0),
    ("days", b'd', 86400.0),
];

pub(crate) const SECONDS: &[u8] = b"seconds";

/// How far a stored rate may be from the true one before a longer unit is tried.
const TOLERANCE: f64 = 0.005;

pub(crate) fn to_hertz(rate: u32, unit: &[u8]) -> Option<f64> {
    let name = unit.split(|&byte| byte == 0).next()?;
    let (.., seconds) = UNITS.iter().find(|(known, ..)| known.as_bytes() == name)?;
    (rate > 0).then(|| f64::from(rate) / seconds)
}

/// The rate, unit name and unit letter to store. With no rate, gprof's time columns count samples.
pub(crate) fn from_hertz(hertz: Option<f64>) -> Result<(u32, &'static str, u8), Error> {
    let Some(hertz) = hertz else { return Ok((1, "samples", b'n')) };
    let stored = UNITS.iter().find_map(|&(name, letter, seconds)| {
        let (exact, whole) = (hertz * seconds, (hertz * seconds).round());
        let fits = (1.0..=f64::from(u32::MAX)).contains(&whole);
        (fits && (whole - exact).abs() <= exact * TOLERANCE).then_some((whole as u32, name, letter))
    });
    stored.ok_or(Error::Rate(hertz))
}
