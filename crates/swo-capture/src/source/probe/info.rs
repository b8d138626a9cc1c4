//! What a probe is, and how one is named.

use std::fmt;
use std::str::FromStr;

use crate::error::Error;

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

    /// Whether it has a USB interface for trace alone, which leaves SWD to a debugger.
    pub fn has_trace_port(self) -> bool {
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
/// Other text is refused with [`Error::BadSelector`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selector {
    ids: Option<(u16, u16)>,
    serial: Option<String>,
}

impl Selector {
    /// Whether this asks for the probe whose own, full selector is `probe`.
    pub(super) fn matches(&self, probe: &Self) -> bool {
        (self.ids.is_none() || self.ids == probe.ids)
            && (self.serial.is_none() || self.serial == probe.serial)
    }
}

impl FromStr for Selector {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.eq_ignore_ascii_case("auto") {
            return Ok(Self::default());
        }
        let mut parts = text.splitn(3, ':');
        let mut id = || u16::from_str_radix(parts.next()?.trim_start_matches("0x"), 16).ok();
        let ids = id().zip(id()).ok_or(Error::BadSelector)?;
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
}
