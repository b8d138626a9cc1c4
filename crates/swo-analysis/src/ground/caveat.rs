//! What the reader of a report should know before believing it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One warning. It prints as a whole sentence, which names no flag of any program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Caveat {
    /// Its kind.
    pub code: Code,
    /// What was seen, what that does to the report, and what to try.
    pub message: String,
    /// The setting that would help, for a program that has its own name for that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<Hint>,
}

/// The kind of a [`Caveat`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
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
    /// A limit on memory was met.
    Limit,
    /// The core was halted.
    Halted,
    /// The ELF file is not the program that was traced.
    ElfMismatch,
    /// The watched values are not threads.
    NotThreads,
    /// Names or types are missing, or were guessed.
    Names,
    /// The rates or the target's set-up have a drawback.
    Setup,
    /// The source, its saved form or its frames had trouble.
    Source,
    /// A kind that only a later release knows.
    #[serde(other)]
    Other,
}

/// The setting that a [`Caveat`] recommends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Hint {
    /// Ask the [doctor](crate::health::Doctor).
    Doctor,
    /// Set the target up to send this: `text`, `pc`, `exc`, `timestamps` or `counters`.
    Trace(String),
    /// Set the target up to watch a variable.
    Watch,
    /// Watch the thread pointer, or say which comparator does.
    WatchThreads,
    /// Change [`Settings::threads`](crate::Settings::threads).
    Threads,
    /// Follow Orbcode's hooks.
    Orbcode,
    /// Name the kernel.
    Kernel,
    /// Set [`Settings::timestamp_bias`](crate::Settings::timestamp_bias) to this.
    TimestampBias(u32),
    /// State the clock.
    Clock,
    /// State the sampling interval.
    Interval,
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
    /// Check which source of the frames is read.
    SourceId,
    /// Decode port 0 as defmt messages, or do not.
    Defmt(bool),
    /// Show every kind of event.
    AllEvents,
}

impl Caveat {
    pub(crate) fn new(code: Code, message: impl ToString) -> Self {
        Self { code, message: message.to_string(), hint: None }
    }

    pub(crate) fn hinting(self, hint: Hint) -> Self {
        Self { hint: Some(hint), ..self }
    }

    /// The target does not send `trace`.
    pub(crate) fn not_traced(trace: &str, message: &str) -> Self {
        Self::new(Code::Empty, message).hinting(Hint::Trace(trace.into()))
    }

    /// The stream has no timestamps. `start` is the sentence up to the advice.
    pub fn no_timestamps(start: &str) -> Self {
        let message = format!("{start} enable local timestamps with TSENA in ITM_TCR");
        Self::new(Code::Untimed, message).hinting(Hint::Trace("timestamps".into()))
    }
}

impl fmt::Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
