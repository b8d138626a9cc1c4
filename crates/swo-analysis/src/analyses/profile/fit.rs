//! Whether an ELF file is the program that was sampled.
//!
//! Two signs decide alone: many samples in no function, and samples in constants. The right
//! program can show each of the other three, for unrelated reasons, so it takes two of those.

use std::fmt;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::profiler::{EXCEPTION_NUMBERS, HALTED, Profiler};
use crate::firmware::symbols::{Content, Symbols, Vector};

/// ROM code, a bootloader or a radio stack can put this many samples outside the right ELF file.
const OUTSIDE_PERCENT: u64 = 30;
/// Damage that went unnoticed can put up to this many samples where no code runs.
const STRAY_PERCENT: u64 = 1;
/// In a short capture, this many stray samples are over that share and still prove nothing.
const STRAY_SAMPLES: u64 = 2;
/// A shared handler of up to this size is an endless loop. A longer one may be a dispatcher.
const TRAP_BYTES: u64 = 8;
/// How many of the signs that the right program can show must come together.
const WEAK_SIGNS_NEEDED: usize = 2;

/// The first exception with a handler. The reset code runs in thread mode.
const FIRST_HANDLED: u16 = 2;

/// Why an ELF file does not seem to be the program on the chip.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ElfMismatch {
    /// Samples of a running core.
    pub samples: u64,
    /// Those in no function.
    pub in_no_function: u64,
    /// Of `in_no_function`: those in the file's constants or vector table.
    pub in_constants: u64,
    /// Of `in_no_function`: those in the file's variables. The right program may copy code there.
    pub in_variables: u64,
    /// Samples in handlers that were only ever sampled outside their own exception. The right
    /// program may call a handler as a function.
    pub in_misplaced_handlers: u64,
    /// How many exceptions ran although the vector table has no handler for them. The right
    /// program may fill in another table at run time.
    pub unhandled_exceptions: u64,
}

impl Profiler {
    /// The evidence, if there is enough, that `symbols` are those of another program.
    pub fn elf_mismatch(&self, symbols: &Symbols) -> Option<ElfMismatch> {
        let mut evidence = ElfMismatch::default();
        for (key, count) in self.counts.by_address().filter(|(key, _)| key.pc() != HALTED) {
            evidence.samples += count;
            if symbols.function(key.pc().into()).is_some() {
                continue;
            }
            evidence.in_no_function += count;
            match symbols.content(key.pc().into()) {
                Some(Content::Constants) => evidence.in_constants += count,
                Some(Content::Variables) => evidence.in_variables += count,
                Some(Content::Code) | None => {}
            }
        }
        // Without exception trace, every sample seems to be in thread mode.
        if !self.seen.is_empty() {
            evidence.in_misplaced_handlers = self.samples_in_misplaced_handlers(symbols);
            evidence.unhandled_exceptions = self.unhandled_exceptions(symbols);
        }
        (!evidence.reasons().is_empty()).then_some(evidence)
    }

    fn samples_in_misplaced_handlers(&self, symbols: &Symbols) -> u64 {
        struct Handler {
            exception: u16,
            samples: u64,
            was_in_place: bool,
        }
        let mut handlers = FxHashMap::default();
        for exception in FIRST_HANDLED..EXCEPTION_NUMBERS {
            if let Vector::Own(function) = symbols.vector(exception) {
                let handler = Handler { exception, samples: 0, was_in_place: false };
                handlers.insert(function.address, handler);
            }
        }
        for (key, count) in self.counts.by_address() {
            if let Some(running) = key.exception()
                && let Some(function) = symbols.function(key.pc().into())
                && let Some(handler) = handlers.get_mut(&function.address)
            {
                handler.samples += count;
                handler.was_in_place |= running.0 == handler.exception;
            }
        }
        handlers.values().filter(|handler| !handler.was_in_place).map(|h| h.samples).sum()
    }

    fn unhandled_exceptions(&self, symbols: &Symbols) -> u64 {
        let seen =
            (FIRST_HANDLED..EXCEPTION_NUMBERS).filter(|&number| self.seen[usize::from(number)]);
        let unhandled = seen.filter(|&number| match symbols.vector(number) {
            Vector::Empty => true,
            Vector::Shared(function) => function.size <= TRAP_BYTES,
            Vector::Own(_) | Vector::Unknown => false,
        });
        unhandled.count() as u64
    }
}

impl ElfMismatch {
    /// The signs that show, in words, or none if they are not enough.
    fn reasons(&self) -> Vec<String> {
        let sign = |count: u64, most_percent: u64, most_samples: u64, place: &str| {
            let percent = 100.0 * count as f64 / self.samples.max(1) as f64;
            let shows = count > most_samples && percent > most_percent as f64;
            shows.then(|| format!("{percent:.0} % of the PC samples are in {place}."))
        };
        let stray = |count, place| sign(count, STRAY_PERCENT, STRAY_SAMPLES, place);
        let unhandled = self.unhandled_exceptions;
        let signs = [
            sign(self.in_no_function, OUTSIDE_PERCENT, 0, "no function of the ELF file"),
            stray(self.in_constants, "the ELF file's constants or vector table"),
            stray(self.in_variables, "the ELF file's variables"),
            stray(self.in_misplaced_handlers, "handlers whose exception was not running"),
            (unhandled > 0).then(|| {
                format!("The ELF file has no handler for {unhandled} of the exceptions that ran.")
            }),
        ];
        let is_decisive = signs[0].is_some() || signs[1].is_some();
        let signs: Vec<_> = signs.into_iter().flatten().collect();
        if is_decisive || signs.len() >= WEAK_SIGNS_NEEDED { signs } else { Vec::new() }
    }
}

impl fmt::Display for ElfMismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reasons = self.reasons();
        write!(
            f,
            "{} Check that the ELF file is the build that is on the chip.",
            reasons.join(" ")
        )?;
        if reasons.len() == 1 && 100 * self.in_no_function > OUTSIDE_PERCENT * self.samples {
            f.write_str(" If it is, that time goes to ROM, a bootloader or another image.")?;
        }
        Ok(())
    }
}
