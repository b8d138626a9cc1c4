//! One thing that is wrong with a stream.

use serde::{Deserialize, Serialize};

/// The kind of a [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Code {
    /// No bytes, or an idle pin.
    NoData,
    /// Noise, a wrong baud rate, or frames without ITM.
    NotItm,
    /// A UART console.
    PlainText,
    /// The target dropped packets.
    Overflow,
    /// Bytes were lost or changed on the way.
    Damage,
    /// The probe's buffer overran.
    ProbeOverrun,
    /// Exceptions are traced, but cannot be timed.
    NoTimestamps,
    /// The PC samples do not fit the ELF file.
    ElfMismatch,
    /// Each local timestamp is a cycle short.
    ShortTimestamps,
    /// The core took a fault.
    Fault,
    /// The stream holds more bytes than the pin can have sent in its time.
    WrongRate,
}

impl Code {
    /// A name that scripts can rely on.
    pub const fn name(self) -> &'static str {
        match self {
            Self::NoData => "no-data",
            Self::NotItm => "not-itm",
            Self::PlainText => "plain-text",
            Self::Overflow => "overflow",
            Self::Damage => "damage",
            Self::ProbeOverrun => "probe-overrun",
            Self::NoTimestamps => "no-timestamps",
            Self::ElfMismatch => "elf-mismatch",
            Self::ShortTimestamps => "short-timestamps",
            Self::Fault => "fault",
            Self::WrongRate => "wrong-rate",
        }
    }
}

/// The setting that mends a [`Finding`], for a program that can say how to change it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Remedy {
    /// Set the target up to send trace.
    SetUp,
    /// Switch local timestamps on.
    Timestamps,
    /// Leave more cycles between PC samples than now.
    LongerInterval,
    /// Leave this many cycles between PC samples.
    Interval(u32),
    /// Set [`Settings::timestamp_bias`](crate::Settings::timestamp_bias) to this.
    TimestampBias(u32),
    /// Correct the clock, the timestamp prescaler or the baud rate that was given.
    Rates,
}

/// One thing that is wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub code: Code,
    /// What was seen, and what to try.
    pub message: String,
    /// The setting to change, if there is one.
    #[serde(default)]
    pub remedy: Option<Remedy>,
}

impl Finding {
    pub(super) fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), remedy: None }
    }

    pub(super) fn mended_by(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }
}
