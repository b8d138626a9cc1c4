//! Saying why a probe cannot be used. Errors are told apart by their types, never by their words.

use std::error::Error as StdError;
use std::{fmt, io};

use probe_rs::probe::DebugProbeError;
use probe_rs::probe::stlink::StlinkError;

use super::info::Info;
use crate::error::Error;
use crate::hint::{Hint, Remedy};

const PERMISSION: Remedy = Remedy::hinted(
    "on Windows, give it the WinUSB driver; on Linux, install udev rules for it and replug it",
    Hint::UdevRules,
);
const BUSY: Remedy =
    Remedy::hinted("close the debugger that holds it, or read that debugger's SWO port", Hint::Tcp);
const GONE: Remedy =
    Remedy::hinted("check its cable and firmware, or wait for it", Hint::Reconnect);
const NO_ANSWER: Remedy =
    Remedy::new("check the target's power, its SWD wiring, and that it is not locked");

impl Info {
    /// The error for a probe that cannot be opened or has stopped answering.
    pub(super) fn failed(&self, error: io::Error) -> Error {
        let remedy = if !self.permitted || causes(&error).any(is_denial) {
            PERMISSION
        } else if causes(&error).any(is_busy) {
            BUSY
        } else {
            GONE
        };
        let place = format!("the {} {}", self.model, self.selector);
        Error::io_explained(place, chain(&error), error, remedy)
    }

    /// The error for a failed exchange with the target, which may be the probe's fault.
    pub(super) fn unreachable(&self, error: impl StdError + Send + Sync + 'static) -> Error {
        if is_probe_failure(&error) {
            return self.failed(io::Error::other(error));
        }
        let place = format!("the target of the {}", self.model);
        Error::io_explained(place, chain(&error), io::Error::other(error), NO_ANSWER)
    }

    /// The error for something that this probe cannot do.
    pub(super) fn refusal(&self, what: impl fmt::Display, hint: Option<Hint>) -> Error {
        Error::unsupported(format!("the {} {what}", self.model), hint)
    }
}

/// Whether the probe itself failed, and did not just pass on the target's answer.
pub(super) fn is_probe_failure(error: &(dyn StdError + 'static)) -> bool {
    match causes(error).find_map(|cause| cause.downcast_ref()) {
        // An ST-Link speaks SWD itself, so the target's faults come as its own errors.
        Some(DebugProbeError::ProbeSpecific(specific)) => {
            !matches!(specific.downcast_ref(), Some(StlinkError::CommandFailed(_)))
        }
        other => other.is_some(),
    }
}

fn is_denial(cause: &(dyn StdError + 'static)) -> bool {
    cause.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::PermissionDenied)
}

/// `nusb` gives a busy device no `io::ErrorKind` of its own.
fn is_busy(cause: &(dyn StdError + 'static)) -> bool {
    let wrapped = cause.downcast_ref().and_then(io::Error::get_ref);
    let usb_error = wrapped.and_then(|wrapped| wrapped.downcast_ref::<nusb::Error>());
    usb_error.is_some_and(|error| error.kind() == nusb::ErrorKind::Busy)
}

fn causes<'a>(
    error: &'a (dyn StdError + 'static),
) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}

/// An error with all its causes: the top one from a USB stack says little.
pub(super) fn chain(error: &(dyn StdError + 'static)) -> String {
    // This one says only that the next is "specific to the debug probe in use".
    let is_filler = |cause: &(dyn StdError + 'static)| {
        matches!(cause.downcast_ref(), Some(DebugProbeError::ProbeSpecific(_)))
    };
    let telling = causes(error).filter(|&cause| !is_filler(cause));
    let lines = telling.filter_map(|cause| cause.to_string().lines().next().map(String::from));
    lines.map(|line| line.trim_end_matches('.').to_owned()).collect::<Vec<_>>().join(": ")
}
