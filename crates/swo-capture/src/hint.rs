//! Remedies that a program can offer in its own terms.

/// The setting or action that an error or notice recommends.
///
/// The message already names the remedy in words, at its end. A program with a flag, a command or
/// a button for that remedy can add its name there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Hint {
    /// Wait for the source, with [`Options::reconnect`](crate::Options::reconnect).
    Reconnect,
    /// Replace the file, with [`Options::overwrite`](crate::Options::overwrite).
    Overwrite,
    /// Change [`Options::source_id`](crate::Options::source_id).
    SourceId,
    /// Save the bytes with [`Options::record`](crate::Options::record), and not through a shell.
    Record,
    /// Use this file as the firmware, not as a capture.
    Firmware,
    /// Read this file as a gmon.out, not as a capture.
    Gmon,
    /// Pick one of the [`serial_ports`](crate::serial_ports).
    ListSerialPorts,
    /// Pick one of the probes that are plugged in.
    ListProbes,
    /// Install udev rules that let this user open the probe.
    UdevRules,
    /// Read a debug server, with [`Input::Tcp`](crate::Input::Tcp).
    Tcp,
    /// Read a serial port, with [`Input::Uart`](crate::Input::Uart).
    Uart,
    /// Give the baud rate, or change it.
    Baud,
    /// Give the baud rate, or have the probe set the target up, which chooses one.
    BaudOrSetUp,
    /// Switch Manchester coding on or off.
    Manchester,
    /// Name the [`Chip`](crate::setup::Chip).
    Chip,
    /// Name no chip, so that the target is asked.
    NoChip,
    /// Name the chip, or apply a [`Script`](crate::setup::Script) made for a named core.
    ChipOrCore,
    /// Ask the target for fewer kinds of trace.
    TraceLess,
    /// Watch fewer variables.
    WatchLess,
    /// Sample by polling DWT_PCSR through a probe, which needs no SWO.
    Pcsr,
    /// Apply a [`Script`](crate::setup::Script) to the target.
    SetupScript,
    /// Have the probe set the target up, or apply a script to it.
    SetupProbeOrScript,
    /// Apply a script to the target, and ask the probe only to listen.
    ListenOnly,
    /// Set [`Options::form`](crate::Options::form) to binary.
    Binary,
    /// Set [`Options::framing`](crate::Options::framing) to raw.
    Raw,
    /// Raise the UART's DTR line, with [`Options::dtr`](crate::Options::dtr).
    Dtr,
    /// Give the [trace clock](crate::setup::Setup::trace_clock).
    TraceClock,
    /// Change the probe's SWD clock.
    Speed,
}

/// What to try, in words and perhaps as a hint.
#[derive(Clone, Copy)]
pub(crate) struct Remedy {
    pub(crate) words: &'static str,
    pub(crate) hint: Option<Hint>,
}

impl Remedy {
    pub(crate) const fn new(words: &'static str) -> Self {
        Self { words, hint: None }
    }

    pub(crate) const fn hinted(words: &'static str, hint: Hint) -> Self {
        Self { words, hint: Some(hint) }
    }
}
