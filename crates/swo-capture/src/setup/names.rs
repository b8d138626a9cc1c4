//! Cores and chips, from the names that people give them.

use std::str::FromStr;

use super::chip::Chip;
use super::core::{CORES, Core};
use super::error::Error;
use super::families;

impl FromStr for Core {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let short = name.to_uppercase().replace(['-', '_', ' '], "").replace("PLUS", "+");
        let short = short.trim_start_matches("CORTEX").trim_end_matches('F');
        let found = CORES.iter().find(|(_, known, _)| *known == short);
        found.map(|(core, ..)| *core).ok_or_else(|| Error::UnknownName {
            name: name.into(),
            known: CORES.map(|(_, known, _)| known.to_lowercase()).join(", "),
        })
    }
}

/// Whether `part` begins with a family's `name`.
fn begins_with(part: &str, name: &str) -> bool {
    let first_digit = name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len());
    let mut pairs = name.bytes().zip(part.bytes()).enumerate();
    part.len() >= name.len()
        && pairs.all(|(at, (ours, theirs))| ours == theirs || ours == b'x' && at > first_digit)
}

impl FromStr for Chip {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let part = name.to_lowercase().replace(['-', '_', '.', ' '], "");
        // Vendors write a series as `STM32H7xx`.
        let series = part.trim_end_matches('x');
        let found = families::all().find(|family| {
            family.names.iter().any(|name| begins_with(&part, name))
                || family.series.contains(&series)
        });
        found.map(Self).ok_or_else(|| Error::UnknownChip(name.into()))
    }
}

#[test]
fn no_part_number_fits_two_families() {
    let names: Vec<_> = families::all().flat_map(|family| family.names).collect();
    for part in &names {
        assert_eq!(names.iter().filter(|name| begins_with(part, name)).count(), 1, "{part}");
    }
}
