//! Cores and chips, from the names that people give them.

use std::str::FromStr;

use super::chip::Chip;
use super::core::{CORES, Core};
use super::error::Error;
use super::families::{self, LOOKALIKES};

/// How many families are offered for a name that is not known.
const SUGGESTIONS: usize = 4;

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

/// How many characters at the start of `part` fit a family's `name`.
fn common_start(name: &str, part: &str) -> usize {
    let first_digit = name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len());
    let pairs = name.bytes().zip(part.bytes()).enumerate();
    pairs
        .take_while(|&(at, (ours, theirs))| ours == theirs || ours == b'x' && at > first_digit)
        .count()
}

fn nearest_names(part: &str) -> String {
    let traced = families::all().filter(|family| family.core.has_swo());
    let mut names: Vec<&str> = traced.flat_map(|family| family.names).copied().collect();
    // A long part number ends in letters that no family's name has.
    let likeness = |name: &str| {
        let start: String = part.chars().take(name.len() + 1).collect();
        strsim::jaro(name, &start) + 0.05 * common_start(name, part) as f64
    };
    names.sort_by(|a, b| likeness(b).total_cmp(&likeness(a)));
    // A lookalike's own family is the one name that is surely wrong.
    names.retain(|name| common_start(name, part) < name.len());
    names.truncate(SUGGESTIONS);
    names.join(", ")
}

impl FromStr for Chip {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let part = name.to_lowercase().replace(['-', '_', '.', ' '], "");
        let fits = |name: &str| common_start(name, &part) == name.len();
        let named =
            families::all().flat_map(|family| family.names.iter().map(move |n| (n, family)));
        let found = named.filter(|(name, _)| fits(name)).max_by_key(|(name, _)| name.len());
        match found {
            Some((_, family)) if !LOOKALIKES.into_iter().any(fits) => Ok(Self(family)),
            _ => Err(Error::UnknownName { name: name.into(), known: nearest_names(&part) }),
        }
    }
}
