//! Whether an ELF file is the program that was sampled.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::profiler::{HALTED, Profiler};
use crate::symbols::Symbols;

/// ROM code, a bootloader or a radio stack can put this many samples outside the right ELF file.
const OUTSIDE_PERCENT: u64 = 30;

/// Why an ELF file does not seem to be the program on the chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ElfMismatch {
    /// Samples of a running core.
    pub samples: u64,
    /// Those in no function.
    pub in_no_function: u64,
}

impl Profiler {
    /// The evidence, if there is enough, that `symbols` are those of another program.
    pub fn elf_mismatch(&self, symbols: &Symbols) -> Option<ElfMismatch> {
        let mut evidence = ElfMismatch { samples: 0, in_no_function: 0 };
        for (key, count) in self.counts.by_address().filter(|(key, _)| key.pc() != HALTED) {
            evidence.samples += count;
            if symbols.function(key.pc().into()).is_none() {
                evidence.in_no_function += count;
            }
        }
        (100 * evidence.in_no_function > OUTSIDE_PERCENT * evidence.samples).then_some(evidence)
    }
}

impl fmt::Display for ElfMismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = 100.0 * self.in_no_function as f64 / self.samples.max(1) as f64;
        write!(
            f,
            "{percent:.0} % of the PC samples are in no function of the ELF file. Check that it is \
             the build that is on the chip. If it is, that time goes to ROM, a bootloader or \
             another image."
        )
    }
}
