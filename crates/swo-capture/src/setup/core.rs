//! The Cortex-M cores, and what each can trace.

use std::fmt;

/// A Cortex-M core. It parses from names such as `m4` and `Cortex-M0+`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the core's name")]
pub enum Core {
    M0,
    M0Plus,
    M1,
    M3,
    M4,
    M7,
    M23,
    M33,
    M35P,
    M55,
    M85,
}

/// Core, name, and part number in CPUID. In the order of `Core`.
pub(super) const CORES: [(Core, &str, u32); 11] = [
    (Core::M0, "M0", 0xc20),
    (Core::M0Plus, "M0+", 0xc60),
    (Core::M1, "M1", 0xc21),
    (Core::M3, "M3", 0xc23),
    (Core::M4, "M4", 0xc24),
    (Core::M7, "M7", 0xc27),
    (Core::M23, "M23", 0xd20),
    (Core::M33, "M33", 0xd21),
    (Core::M35P, "M35P", 0xd31),
    (Core::M55, "M55", 0xd22),
    (Core::M85, "M85", 0xd23),
];

impl Core {
    /// The core that a CPUID register names.
    pub fn from_cpuid(cpuid: u32) -> Option<Self> {
        CORES.iter().find(|(.., part)| *part == cpuid >> 4 & 0xfff).map(|(core, ..)| *core)
    }

    pub(crate) fn has_swo(self) -> bool {
        !matches!(self, Self::M0 | Self::M0Plus | Self::M1 | Self::M23)
    }

    pub(super) fn is_armv8(self) -> bool {
        matches!(self, Self::M23 | Self::M33 | Self::M35P | Self::M55 | Self::M85)
    }
}

impl fmt::Display for Core {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Cortex-{}", CORES[*self as usize].1)
    }
}
