//! Whether an ELF file is the program that was traced.
//!
//! Four signs decide alone: many samples in no function, samples in constants, samples where no
//! instruction begins, and calls to where no function begins. The right program can show each of the
//! other three, so it takes two of those.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::shift::{STRAY_PERCENT, STRAY_SAMPLES, Seen, Shift, Sighting};
use super::symbols::{Content, Image, Symbols, Vector};
use crate::ground::{Caveat, Code, Remedy};

/// What DWT_PCSR reads as on a halted core.
pub(crate) const HALTED: u32 = u32::MAX;
/// ROM code, a bootloader or a radio stack can put this many samples outside the right ELF file.
const OUTSIDE_PERCENT: u64 = 30;
/// How many of the signs that the right program can show must come together.
const WEAK_SIGNS_NEEDED: usize = 2;

/// An exception number has nine bits.
pub(crate) const EXCEPTION_NUMBERS: u16 = 512;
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
    /// Samples in a function, but where none of its instructions begins. The core is never found
    /// there, so the code has moved.
    #[serde(default)]
    pub between_instructions: u64,
    /// Those samples, or such PCs of watched accesses, are too many for damage or chance.
    #[serde(default)]
    pub has_moved_code: bool,
    /// Samples in handlers that were only ever sampled outside their own exception. The right
    /// program may call a handler as a function.
    pub in_misplaced_handlers: u64,
    /// How many exceptions ran although the vector table has no handler for them. The right
    /// program may fill in another table at run time.
    pub unhandled_exceptions: u64,
    /// Calls that the hooks have reported, and that called no other function.
    #[serde(default)]
    pub calls: u64,
    /// Those to an address at which no function begins.
    #[serde(default)]
    pub stray_calls: u64,
}

/// What the start of a stream shows of the program that sent it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Sightings {
    #[serde(with = "pairs")]
    pub(crate) places: FxHashMap<(u32, Seen), u64>,
    pub(crate) exceptions: BTreeSet<u16>,
    /// How often each address was called.
    pub(crate) calls: BTreeMap<u32, u64>,
}

/// A map as a list, as the keys of JSON can only be text.
mod pairs {
    use super::*;

    type Places = FxHashMap<(u32, Seen), u64>;

    pub(super) fn serialize<S: serde::Serializer>(map: &Places, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(map)
    }

    pub(super) fn deserialize<'de, D: serde::Deserializer<'de>>(
        input: D,
    ) -> Result<Places, D::Error> {
        Vec::deserialize(input).map(Places::from_iter)
    }
}

impl Sightings {
    pub(crate) fn mismatch(&self, symbols: &Symbols) -> Option<ElfMismatch> {
        let places = self.places.iter().map(|(&(pc, seen), &count)| (pc, seen, count));
        let mut evidence = ElfMismatch::gather(symbols, places, self.exceptions.iter().copied());
        evidence.add_calls(symbols, &self.calls);
        evidence.if_enough()
    }
}

/// The samples in a function that the vector table names.
struct Handler {
    exception: u16,
    samples: u64,
    was_in_place: bool,
}

/// By their addresses.
fn handlers(symbols: &Symbols) -> FxHashMap<u64, Handler> {
    let own = |image: &Image, exception| match image.vector(exception) {
        Vector::Own(function) => {
            Some((function.address, Handler { exception, samples: 0, was_in_place: false }))
        }
        _ => None,
    };
    let of_image = |image| (FIRST_HANDLED..EXCEPTION_NUMBERS).filter_map(move |it| own(image, it));
    symbols.images.iter().flat_map(of_image).collect()
}

fn is_unhandled(symbols: &Symbols, exception: u16) -> bool {
    symbols.images.iter().all(|image| image.vector(exception).is_unhandled())
}

impl ElfMismatch {
    /// All that these `places`, and the numbers of the `exceptions` that were traced, say against
    /// `symbols`.
    pub(crate) fn gather(
        symbols: &Symbols,
        places: impl Iterator<Item = Sighting>,
        exceptions: impl Iterator<Item = u16>,
    ) -> Self {
        let exceptions: Vec<u16> = exceptions.collect();
        let unhandled =
            exceptions.iter().filter(|&&it| it >= FIRST_HANDLED && is_unhandled(symbols, it));
        let mut evidence =
            Self { unhandled_exceptions: unhandled.count() as u64, ..Self::default() };
        // Without exception trace, every sample seems to be in thread mode.
        let mut handlers =
            if exceptions.is_empty() { Default::default() } else { handlers(symbols) };
        let mut shift = Shift::default();
        for (pc, seen, count) in places.filter(|&(pc, ..)| pc != HALTED) {
            evidence.samples += count;
            let Some((image, function)) = symbols.owner(pc.into()) else {
                if symbols.is_disputed(pc.into()) {
                    continue;
                }
                evidence.in_no_function += count;
                match symbols.content(pc.into()) {
                    Some(Content::Constants) => evidence.in_constants += count,
                    Some(Content::Variables) => evidence.in_variables += count,
                    Some(Content::Code) | None => {}
                }
                continue;
            };
            shift.add((image, function), (pc, seen, count));
            if let (Some(handler), Seen::Sample(Some(running))) =
                (handlers.get_mut(&function.address), seen)
            {
                handler.samples += count;
                handler.was_in_place |= running.0 == handler.exception;
            }
        }
        (evidence.between_instructions, evidence.has_moved_code) = shift.verdict();
        let misplaced = handlers.values().filter(|handler| !handler.was_in_place);
        evidence.in_misplaced_handlers = misplaced.map(|handler| handler.samples).sum();
        evidence
    }

    /// Adds how often each address was called.
    pub(crate) fn add_calls(&mut self, symbols: &Symbols, calls: &BTreeMap<u32, u64>) {
        for (&address, count) in calls.iter().filter(|&(&it, _)| !symbols.is_disputed(it.into())) {
            let start = symbols.owner(address.into()).map(|(_, function)| function.address);
            self.calls += count;
            self.stray_calls += if start == Some(address.into()) { 0 } else { *count };
        }
    }

    pub(crate) fn if_enough(self) -> Option<Self> {
        (!self.reasons().is_empty()).then_some(self)
    }

    /// The signs that show, in words, or none if they are not enough.
    fn reasons(&self) -> Vec<String> {
        let sign = |count: u64, most_percent: u64, most_samples: u64, place: &str| {
            let percent = 100.0 * count as f64 / self.samples.max(1) as f64;
            let shows = count > most_samples && percent > most_percent as f64;
            shows.then(|| format!("{percent:.0} % of the PC samples are in {place}."))
        };
        let stray = |count, place| sign(count, STRAY_PERCENT, STRAY_SAMPLES, place);
        let unhandled = self.unhandled_exceptions;
        let has_stray_calls = self.stray_calls > STRAY_SAMPLES
            && 100 * self.stray_calls > OUTSIDE_PERCENT * self.calls;
        let missed = self.between_instructions;
        let signs = [
            self.has_moved_code.then(|| {
                format!("{missed} PC samples are where no instruction of the ELF file begins.")
            }),
            has_stray_calls.then(|| "Calls go to where no function of the ELF file begins.".into()),
            sign(self.in_no_function, OUTSIDE_PERCENT, 0, "no function of the ELF file"),
            stray(self.in_constants, "the ELF file's constants or vector table"),
            stray(self.in_variables, "the ELF file's variables"),
            stray(self.in_misplaced_handlers, "handlers whose exception was not running"),
            (unhandled > 0).then(|| {
                format!("The ELF file has no handler for {unhandled} of the exceptions that ran.")
            }),
        ];
        let is_decisive = signs[..4].iter().any(Option::is_some);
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
            f.write_str(" If it is, that time goes to ROM, or to a bootloader or another image whose ELF file can be given too.")?;
        }
        Ok(())
    }
}

/// Why an ELF file cannot be that of any core with SWO, if it cannot.
pub(crate) fn wrong_processor(symbols: &Symbols) -> Option<&'static str> {
    let reason =
        "The ELF file is not built for a Cortex-M. Give the firmware of the core that is traced.";
    (!symbols.is_for_arm()).then_some(reason)
}

/// What follows from a `reason` against the ELF file, if the user `is_trusting` or not.
pub(crate) fn misfit(reason: impl fmt::Display, is_trusting: bool) -> Caveat {
    if is_trusting {
        return Caveat::new(Code::Names, format!("{reason} Its names are used all the same."));
    }
    Caveat::new(Code::ElfMismatch, format!("{reason} Its names are not used."))
        .mended_by(Remedy::TrustElf)
}
