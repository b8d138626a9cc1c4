//! Finding probes, and saying why one cannot be used.

use std::fmt;
use std::io;
use std::str::FromStr;

use nusb::MaybeFuture;
use probe_rs::probe::DebugProbeInfo;
use probe_rs::probe::list::{Accessibility, Lister, usb_probe_accessibility};

use crate::error::Error;
use crate::hint::{Hint, Remedy};

const PERMISSION: Remedy = Remedy::hinted(
    "on Windows, give it the WinUSB driver; on Linux, install udev rules for it and replug it",
    Hint::UdevRules,
);
const BUSY: Remedy =
    Remedy::hinted("close the debugger that holds it, or read that debugger's SWO port", Hint::Tcp);

/// A kind of probe that can capture SWO.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Model {
    /// CMSIS-DAP, v1 or v2.
    CmsisDap,
    /// ST-Link V2 or V2-1.
    StLinkV2,
    /// ST-Link V3.
    StLinkV3,
    /// SEGGER J-Link.
    JLink,
    /// Black Magic Probe.
    BlackMagic,
    /// ORBTrace Mini.
    Orbtrace,
}

impl Model {
    pub(super) fn from_ids(vendor: u16, product: u16) -> Option<Self> {
        Some(match (vendor, product) {
            (0x0483, 0x374e | 0x374f | 0x3753 | 0x3754 | 0x3757) => Self::StLinkV3,
            (0x0483, 0x3742 | 0x3748 | 0x374a | 0x374b | 0x3752) => Self::StLinkV2,
            (0x1366, _) => Self::JLink,
            (0x1d50, 0x6018) => Self::BlackMagic,
            (0x1209, 0x3443) => Self::Orbtrace,
            _ => return None,
        })
    }

    fn has_trace_port(self) -> bool {
        matches!(self, Self::BlackMagic | Self::Orbtrace)
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CmsisDap => "CMSIS-DAP",
            Self::StLinkV2 => "ST-Link V2",
            Self::StLinkV3 => "ST-Link V3",
            Self::JLink => "J-Link",
            Self::BlackMagic => "Black Magic Probe",
            Self::Orbtrace => "ORBTrace",
        })
    }
}

/// Which probe to use. It parses from `auto` or `VID:PID[:SERIAL]`, and prints the same way.
///
/// Other text is refused with [`Error::Probe`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selector {
    ids: Option<(u16, u16)>,
    serial: Option<String>,
}

impl FromStr for Selector {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.eq_ignore_ascii_case("auto") {
            return Ok(Self::default());
        }
        let mut parts = text.splitn(3, ':');
        let mut id = || u16::from_str_radix(parts.next()?.trim_start_matches("0x"), 16).ok();
        let ids = id()
            .zip(id())
            .ok_or_else(|| Error::Probe("a probe is `auto` or VID:PID[:SERIAL] in hex".into()))?;
        Ok(Self { ids: Some(ids), serial: parts.next().map(String::from) })
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((vendor, product)) = self.ids else { return f.write_str("auto") };
        write!(f, "{vendor:04x}:{product:04x}")?;
        self.serial.iter().try_for_each(|serial| write!(f, ":{}", serial.escape_debug()))
    }
}

/// A probe that is plugged in.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Info {
    /// What it is.
    pub model: Model,
    /// What selects it.
    pub selector: Selector,
    /// False if the system will not let this user open it.
    pub permitted: bool,
}

impl Info {
    pub(super) fn new(
        model: Model,
        ids: (u16, u16),
        serial: Option<&str>,
        permitted: bool,
    ) -> Self {
        let serial = serial.filter(|serial| !serial.is_empty()).map(String::from);
        Self { model, selector: Selector { ids: Some(ids), serial }, permitted }
    }

    /// The error for a probe that cannot be opened or has stopped answering.
    pub(super) fn failed(&self, error: io::Error) -> Error {
        let cause = chain(&error);
        let mentions =
            |words: &[&str]| words.iter().any(|word| cause.to_lowercase().contains(word));
        let remedy = if !self.permitted || mentions(&["permission", "denied"]) {
            PERMISSION
        } else if mentions(&["busy", "in use", "could not be opened", "claim"]) {
            BUSY
        } else {
            Remedy::hinted("check its cable and firmware, or wait for it", Hint::Reconnect)
        };
        Error::io_explained(format!("the {} {}", self.model, self.selector), cause, error, remedy)
    }

    /// The error for a target that does not answer.
    pub(super) fn unreachable(
        &self,
        error: impl std::error::Error + Send + Sync + 'static,
    ) -> Error {
        let place = format!("the target of the {}", self.model);
        let remedy =
            Remedy::new("check the target's power, its SWD wiring, and that it is not locked");
        Error::io_explained(place, chain(&error), io::Error::other(error), remedy)
    }

    /// The error for something that this probe cannot do.
    pub(super) fn refusal(&self, what: impl fmt::Display, hint: Option<Hint>) -> Error {
        Error::unsupported(format!("the {} {what}", self.model), hint)
    }
}

/// An error with all its causes: the top one from a USB stack says little.
pub(super) fn chain(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    let lines = causes.filter_map(|cause| cause.to_string().lines().next().map(String::from));
    lines.map(|line| line.trim_end_matches('.').to_owned()).collect::<Vec<_>>().join(": ")
}

pub(super) enum Handle {
    Debug(DebugProbeInfo),
    Trace(nusb::DeviceInfo),
}

/// The probes that are plugged in. Empty on a system without USB.
pub fn list() -> Vec<Info> {
    scan().into_iter().map(|(info, _)| info).collect()
}

fn scan() -> Vec<(Info, Handle)> {
    let allowed = |access| access == Accessibility::Accessible;
    let debug = Lister::new().list_all_with_access().into_iter().filter_map(|item| {
        let ids = (item.info.vendor_id, item.info.product_id);
        let model = match Model::from_ids(ids.0, ids.1) {
            // ORBTrace is also a CMSIS-DAP probe, but that side has no SWO.
            Some(model) if model.has_trace_port() => None,
            _ if item.info.probe_type() == "CMSIS-DAP" => Some(Model::CmsisDap),
            model => model,
        }?;
        let serial = item.info.serial_number.as_deref();
        Some((Info::new(model, ids, serial, allowed(item.accessibility)), Handle::Debug(item.info)))
    });
    let trace = nusb::list_devices().wait().into_iter().flatten().filter_map(|device| {
        let ids = (device.vendor_id(), device.product_id());
        let model = Model::from_ids(ids.0, ids.1).filter(|model| model.has_trace_port())?;
        let permitted = allowed(usb_probe_accessibility(&device));
        Some((Info::new(model, ids, device.serial_number(), permitted), Handle::Trace(device)))
    });
    debug.chain(trace).collect()
}

pub(super) fn find(selector: &Selector) -> Result<(Info, Handle), Error> {
    choose(scan(), selector)
}

pub(super) fn choose<H>(mut probes: Vec<(Info, H)>, wanted: &Selector) -> Result<(Info, H), Error> {
    probes.retain(|(Info { selector, .. }, _)| {
        (wanted.ids.is_none() || wanted.ids == selector.ids)
            && (wanted.serial.is_none() || wanted.serial == selector.serial)
    });
    // One probe may be listed once for each of its interfaces.
    probes.dedup_by(|(a, _), (b, _)| a == b);
    if probes.len() > 1 {
        let names: Vec<_> = probes.iter().map(|(info, _)| info.selector.to_string()).collect();
        let names = names.join(", ");
        let reason = format!("several probes match; choose one of: {names}");
        return Err(Error::unsupported(reason, Some(Hint::ListProbes)));
    }
    probes.pop().ok_or_else(|| {
        let error = io::Error::new(io::ErrorKind::NotFound, "no probe found");
        let remedy = Remedy::hinted("plug one in with a data cable", Hint::ListProbes);
        Error::io(format!("the probe {wanted}"), error, remedy)
    })
}
