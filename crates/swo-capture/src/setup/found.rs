//! What is known of a target before it is asked, and what it answers.

use std::fmt;

use super::chip::Chip;
use super::core::Core;
use super::error::Error;
use super::identity::Identity;
use super::plan::check_swo;
use super::rates::is_too_far;

/// What need not be found out. Start from `Known::default()` and set fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Known {
    /// The chip. A target that is another one is refused.
    pub chip: Option<Chip>,
    /// The core's clock in Hz.
    pub clock: Option<u32>,
    /// As in [`Setup::clock_variable`](super::Setup::clock_variable).
    pub clock_variable: Option<u32>,
    /// As in [`Setup::trace_clock`](super::Setup::trace_clock).
    pub trace_clock: Option<u32>,
    /// The pin's rate.
    pub baud: Option<u32>,
    /// Manchester coding instead of UART.
    pub manchester: bool,
    /// The kinds of trace have been chosen, so the chip's [`Features`] do not matter.
    pub has_kinds: bool,
}

/// What a target has told a probe. It prints as a phrase for the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Found {
    /// What it says that it is.
    pub identity: Identity,
    /// The family whose registers a set-up will write.
    pub chip: Option<Chip>,
    /// The core's clock, or why that is not known.
    pub clock: Result<Clock, NoClock>,
    /// The core is halted, so it will send nothing.
    pub is_halted: bool,
    /// The rate for the pin. Choosing one needs the clock that it is divided from.
    pub baud: Option<u32>,
    /// What its DWT can send, if that was asked.
    pub features: Option<Features>,
}

/// A core's clock, and how that is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clock {
    /// In Hz.
    pub hertz: u32,
    /// Where that figure comes from.
    pub origin: Origin,
}

/// How a clock is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// It was known beforehand.
    Given,
    /// The chip has no other.
    Fixed,
    /// From the cycle counter. With it comes what the firmware's variable holds, if there is one.
    Measured(Option<u32>),
    /// From the firmware's variable, as it could not be measured.
    Stated(NoClock),
}

/// Why a clock cannot be measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoClock {
    /// The core is halted.
    Halted,
    /// The core sleeps, and its cycle counter may stand still meanwhile.
    Sleeps,
    /// The cycle counter is absent, or the firmware keeps changing it.
    Unsteady,
}

/// What a DWT was built with. It is made from the value of DWT_CTRL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features(pub u32);

impl Features {
    const NO_COUNTERS: u32 = 1 << 24;
    const NO_CYCLE_COUNTER: u32 = 1 << 25;
    const NO_TRACE: u32 = 1 << 27;

    /// How many comparators it has.
    pub fn comparators(self) -> usize {
        (self.0 >> 28) as usize
    }

    /// Whether it can trace exceptions and data.
    pub fn has_trace(self) -> bool {
        self.0 & Self::NO_TRACE == 0
    }

    /// Whether it can send PC samples.
    pub fn has_sampling(self) -> bool {
        self.0 & (Self::NO_TRACE | Self::NO_CYCLE_COUNTER) == 0
    }

    /// Whether it has the profiling counters.
    pub fn has_counters(self) -> bool {
        self.0 & Self::NO_COUNTERS == 0
    }
}

impl Found {
    /// The core, from the target or else from the named chip.
    pub fn core(&self) -> Option<Core> {
        self.identity.core().or(self.chip.map(Chip::core))
    }

    /// Refuses a target that can send no trace at all.
    ///
    /// # Errors
    /// If it has no ITM, or no pin for that.
    pub fn check_swo(&self) -> Result<(), Error> {
        self.core().map_or(Ok(()), |core| check_swo(core, self.chip))
    }
}

/// A rate with its prefix and `unit`, such as `2.25 Mbaud`.
pub(crate) fn in_words(rate: u32, unit: &str) -> String {
    match rate {
        1_000_000.. => format!("{} M{unit}", f64::from(rate / 1000) / 1e3),
        1000.. => format!("{} k{unit}", f64::from(rate) / 1e3),
        _ => format!("{rate} {unit}"),
    }
}

impl fmt::Display for NoClock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Halted => "the core is halted",
            Self::Sleeps => "the core sleeps",
            Self::Unsteady => "the cycle counter does not run steadily",
        })
    }
}

impl fmt::Display for Clock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&in_words(self.hertz, "Hz"))?;
        match self.origin {
            Origin::Given => f.write_str(" (as given)"),
            Origin::Fixed => f.write_str(" (its only clock)"),
            Origin::Measured(None) => f.write_str(" (measured)"),
            Origin::Measured(Some(stated)) if is_too_far(stated.into(), self.hertz.into()) => {
                write!(f, " (measured; SystemCoreClock is stale at {})", in_words(stated, "Hz"))
            }
            Origin::Measured(Some(_)) => f.write_str(" (measured; SystemCoreClock agrees)"),
            Origin::Stated(cause) => write!(f, " (from SystemCoreClock, as {cause})"),
        }
    }
}

impl fmt::Display for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.identity)?;
        if self.chip.is_none() && self.check_swo().is_ok() {
            f.write_str(" of an unknown family")?;
        }
        if self.is_halted {
            f.write_str(", halted")?;
        }
        self.clock.iter().try_for_each(|clock| write!(f, " at {clock}"))?;
        self.baud.iter().try_for_each(|&baud| write!(f, ", SWO at {}", in_words(baud, "baud")))
    }
}
