//! Why a job cannot be resolved.

use std::fmt;

use swo_capture::setup::{self, NoClock};

use crate::firmware::KernelError;

/// Something that a set-up needs, and that only the user can say. It prints as a noun phrase.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lack {
    /// The core's clock. If the target has been asked, with the reason why it cannot tell.
    Clock(Option<NoClock>),
    /// The pin's rate.
    Baud,
    /// The clock that the pin's rate is divided from, in the chip's own words.
    TraceClock(&'static str),
    /// The chip's family, which is one of these or none that is known. A set-up can do without.
    Chip(Vec<&'static str>),
}

impl fmt::Display for Lack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Clock(None) => f.write_str("the core's clock"),
            Self::Clock(Some(cause)) => {
                write!(f, "the core's clock, which cannot be measured as {cause}")
            }
            Self::Baud => f.write_str("the pin's rate"),
            Self::TraceClock(clock) => write!(f, "the trace clock, which is {clock}"),
            Self::Chip(names) => {
                f.write_str("the chip, unless the firmware enables the SWO pin itself")?;
                if names.is_empty() {
                    Ok(())
                } else {
                    write!(f, "; it may be {}", names.join(" or "))
                }
            }
        }
    }
}

/// The part of a [`Job`](super::Job) that is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is named after its field in `Job` or `SetUp`")]
pub enum Part {
    Elf,
    Svd,
    TagNames,
    ThreadNames,
    Dumps,
    Defmt,
    Watches,
    Threads,
    ThreadStates,
    EtmFrom,
    EtmTo,
    SetUp,
}

/// What is wrong with that part.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// Its file cannot be read or parsed.
    #[error("{0}")]
    File(Box<dyn std::error::Error + Send + Sync>),
    /// It names nothing that can be used, for this reason.
    #[error("{0}")]
    Name(String),
    /// It has to be looked up in an ELF file, and the job has none.
    #[error("this needs the ELF file")]
    NeedsElf,
    /// It needs a kernel, and the job names none and its ELF file shows none.
    #[error("this needs to know the kernel; give an ELF file that holds one, or name it")]
    NeedsKernel,
    /// The kernel's pointer is not in the ELF file.
    #[error("{0}")]
    Kernel(KernelError),
    /// The set-up cannot be made without these.
    #[error("the set-up needs {}", .0.iter().map(Lack::to_string).collect::<Vec<_>>().join("; and "))]
    Lacks(Vec<Lack>),
    /// The target cannot send that.
    #[error("{0}")]
    Setup(setup::Error),
}

/// Why a job cannot be resolved.
#[derive(Debug, thiserror::Error)]
#[error("{part:?}{}: {cause}", value.as_ref().map_or(String::new(), |value| format!(" {value}")))]
#[non_exhaustive]
pub struct Error {
    /// Where in the job.
    pub part: Part,
    /// The path or the name that stands there, unless the cause says it.
    pub value: Option<String>,
    /// What is wrong with it.
    pub cause: Cause,
}

impl Part {
    pub(super) fn fails(self, cause: Cause) -> Error {
        Error { part: self, value: None, cause }
    }

    pub(super) fn fails_at(self, value: impl ToString, cause: Cause) -> Error {
        Error { part: self, value: Some(value.to_string()), cause }
    }
}
