//! Cores and chips, from the names that people give them.

use std::str::FromStr;

use super::chip::{Chip, FAMILIES};
use super::core::{CORES, Core};
use super::error::Error;

/// These begin like a family above, but have other registers or no trace.
const LOOKALIKES: [&str; 5] = ["stm32h7r", "stm32h7s", "nrf5280", "nrf5281", "nrf5282"];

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

impl FromStr for Chip {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let part = name.trim().to_lowercase();
        let family = FAMILIES.iter().find(|(prefix, ..)| part.starts_with(prefix));
        match family {
            Some(&(_, core, vendor)) if !LOOKALIKES.iter().any(|other| part.starts_with(other)) => {
                Ok(Self { core, vendor })
            }
            _ => {
                let traced = FAMILIES.iter().filter(|(_, core, _)| core.has_swo());
                let known = traced.map(|(prefix, ..)| *prefix).collect::<Vec<_>>().join(", ");
                Err(Error::UnknownName { name: name.into(), known })
            }
        }
    }
}
