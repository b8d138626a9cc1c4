//! What the reader of a report should know before believing it.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

/// One warning, or one finding of the doctor. It prints as whole sentences, which name no flag.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Caveat {
    /// Its kind.
    pub code: Code,
    /// What was seen, what that does to the report, and what to try.
    pub message: String,
    /// The setting that would help, for a program that has its own name for that.
    #[serde(default, deserialize_with = "known_remedy")]
    pub remedy: Option<Remedy>,
    /// When it happened, in cycles, for a reset or a change of the set-up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<u64>,
}

/// The kind of a [`Caveat`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Code {
    /// The stream holds nothing of what was asked for.
    Empty,
    /// Packets are missing.
    Gaps,
    /// The stream is mostly not ITM.
    Noise,
    /// Some times are not known.
    Untimed,
    /// Times are off, or measure something else than they seem to.
    Timing,
    /// A run had not ended when the stream did.
    Unfinished,
    /// The source ended before its time was up.
    CutShort,
    /// Samples are taken in step with a handler.
    PhaseLocked,
    /// A limit on memory was met.
    Limit,
    /// The core was halted.
    Halted,
    /// The ELF file is not the program that was traced.
    ElfMismatch,
    /// The watched values are not threads.
    NotThreads,
    /// The target was reset.
    Reset,
    /// The firmware changed the trace set-up, so what follows is not known.
    SetupChanged,
    /// Names or types are missing, or were guessed.
    Names,
    /// The rates or the target's set-up have a drawback.
    Setup,
    /// The source, its saved form or its frames had trouble.
    Source,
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
    /// Each local timestamp is a cycle short.
    ShortTimestamps,
    /// The core took a fault.
    Fault,
    /// The stream holds more bytes than the pin can have sent in its time.
    WrongRate,
    /// A kind that only a later release knows.
    #[serde(other)]
    Other,
}

impl Code {
    /// A name that scripts can rely on.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether it means that a table may be of something else than it seems, so that it proves
    /// nothing.
    pub(crate) fn spoils_all(self) -> bool {
        matches!(self, Self::Noise | Self::ElfMismatch | Self::NotThreads | Self::SetupChanged)
    }
}

/// The setting that a [`Caveat`] recommends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Remedy {
    /// Ask the [doctor](crate::health::Doctor).
    Doctor,
    /// Set the target up to send trace.
    SetUp,
    /// Name the chip, for its vendor's registers.
    Chip,
    /// Switch local timestamps on.
    Timestamps,
    /// Set the target up to send this: `text`, `pc`, `exc`, `counters`, or `auto` for all that helps.
    Trace(String),
    /// Set the target up to watch a variable.
    Watch,
    /// Watch the thread pointer, or say which comparator does.
    WatchThreads,
    /// Change [`Settings::threads`](crate::Settings::threads).
    Threads,
    /// Follow Orbcode's hooks.
    Orbcode,

    /// Leave [`Settings::timestamp_bias`](crate::Settings::timestamp_bias) to the stream.
    TimestampBias,
    /// Set [`Settings::trusts_elf`](crate::Settings::trusts_elf), if the ELF file is right after
    /// all.
    TrustElf,
    /// State the clock.
    Clock,
    /// Correct the clock, the timestamp prescaler or the baud rate that was given.
    Rates,
    /// State the sampling interval.
    KnownInterval,
    /// Leave more cycles between PC samples than now.
    LongerInterval,
    /// Leave this many cycles between PC samples.
    Interval(u32),
    /// Begin the window earlier.
    Window,
    /// Check the ELF file.
    Elf,
    /// Check where the dumps of memory begin.
    Dumps,
    /// State the type of a watched variable.
    VariableType,
    /// Read these ports.
    Ports(Vec<u8>),
    /// Check the port of tags.
    TagPort,
    /// Check the port of calls, or take them from instruction trace.
    CallPort,
    /// Switch instruction trace on, or say where it is.
    Etm,
    /// Check which source of the frames is read.
    SourceId,
    /// Do not insist on defmt messages.
    Defmt,
    /// Show every kind of event.
    AllEvents,
}

/// Another release may have recommended a setting that this one does not have.
fn known_remedy<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<Remedy>, D::Error> {
    Ok(Remedy::deserialize(serde_json::Value::deserialize(input)?).ok())
}

impl Caveat {
    pub(crate) fn new(code: Code, message: impl ToString) -> Self {
        Self { code, message: message.to_string(), remedy: None, time: None }
    }

    pub(crate) fn mended_by(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }

    /// The target does not send `trace`.
    pub(crate) fn not_traced(trace: &str, message: &str) -> Self {
        Self::new(Code::Empty, message).mended_by(Remedy::Trace(trace.into()))
    }

    /// The stream has no timestamps. `start` is the sentence up to the advice.
    pub fn no_timestamps(start: &str) -> Self {
        let message = format!("{start} enable local timestamps with TSENA in ITM_TCR");
        Self::new(Code::Untimed, message).mended_by(Remedy::Timestamps)
    }
}

impl fmt::Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
