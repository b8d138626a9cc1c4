//! What a chip says that it is.
//!
//! The core's ROM table names the vendor (Arm Debug Interface v5, "Peripheral Identification
//! Registers"), and only then is that vendor's own ID register read. A read of a wrong address can
//! lock a chip up.

use std::fmt;

use super::chip::Chip;
use super::core::Core;
use super::error::Error;
use super::families;

/// In an access port's BASE: there is a ROM table. All ones is an older way to say that there is none.
const HAS_TABLE: u32 = 1;
/// PIDR0, 1, 2 and 4, from the start of the table. Each holds a byte.
const PERIPHERAL_IDS: [u32; 4] = [0xfe0, 0xfe4, 0xfe8, 0xfd0];
/// In PIDR2: the designer is a JEP106 code.
const IS_JEDEC: u32 = 1 << 3;

/// On every STM32 with a Cortex-M3 or M4. On the others its address depends on the family.
const STM32_IDCODE: u32 = 0xe004_2000;
const NRF52_PART: u32 = 0x1000_0100;
/// That of the nRF53, and that of the nRF54L.
const NRF_M33_PARTS: [u32; 2] = [0x00ff_020c, 0x00ff_c31c];
/// The ROM table of the SAM chips that have a Device Service Unit, and that unit's ID register.
const SAM_TABLE: u32 = 0xcd0;
const SAM_DID: u32 = 0x4100_2118;

/// Who makes a chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Vendor {
    St,
    GigaDevice,
    Nordic,
    SiliconLabs,
    Nxp,
    Microchip,
    RaspberryPi,
}

/// Each designer's code, with its vendor and that vendor's name.
const DESIGNERS: [(u32, Vendor, &str); 9] = [
    (0x020, Vendor::St, "ST"),
    // Some copies of the STM32F1 have this one.
    (0x555, Vendor::St, "ST"),
    (0x751, Vendor::GigaDevice, "GigaDevice"),
    (0x244, Vendor::Nordic, "Nordic"),
    (0x673, Vendor::SiliconLabs, "Silicon Labs"),
    (0x015, Vendor::Nxp, "NXP"),
    (0x00e, Vendor::Nxp, "NXP"),
    (0x01f, Vendor::Microchip, "Microchip"),
    (0x913, Vendor::RaspberryPi, "Raspberry Pi"),
];

/// What a chip has told of itself. It prints as `STM32F4 (Cortex-M4)`, or as much of that as is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    core: Option<Core>,
    vendor: Option<(Vendor, &'static str)>,
    chip: Option<Chip>,
}

/// The designer and the part of the ROM table that `base` points to.
fn rom_table(base: u32, read: &mut impl FnMut(u32) -> Option<u32>) -> Option<(u32, u32)> {
    if base & HAS_TABLE == 0 || base == u32::MAX {
        return None;
    }
    let [id0, id1, id2, id4] = PERIPHERAL_IDS.map(|offset| read(base & !0xfff | offset));
    let (id0, id1, id2, id4) = (id0?, id1?, id2?, id4?);
    let designer = (id4 & 0xf) << 8 | (id2 & 7) << 4 | id1 >> 4 & 0xf;
    (id2 & IS_JEDEC != 0).then_some((designer, (id1 & 0xf) << 8 | id0 & 0xff))
}

fn family(
    vendor: Vendor,
    core: Core,
    part: u32,
    read: &mut impl FnMut(u32) -> Option<u32>,
) -> Option<Chip> {
    let with_id = |device: u32| {
        families::of(vendor).find(|it| it.core == core && it.devices.contains(&device)).map(Chip)
    };
    match (vendor, core) {
        (Vendor::St, Core::M3 | Core::M4) => {
            read(STM32_IDCODE).and_then(|code| with_id(code & 0xfff)).or(with_id(part))
        }
        (Vendor::St, _) => with_id(part),
        (Vendor::Nordic, Core::M4) => with_id(read(NRF52_PART)?),
        (Vendor::Nordic, Core::M33) => NRF_M33_PARTS.iter().find_map(|&it| with_id(read(it)?)),
        (Vendor::Microchip, _) if part == SAM_TABLE => with_id(read(SAM_DID)? >> 28),
        _ => None,
    }
}

impl Identity {
    /// Asks the chip with this `cpuid`, whose access port has `base` in its register BASE.
    ///
    /// `read` gives the word at an address, or `None` if that faults.
    pub fn read(cpuid: u32, base: u32, mut read: impl FnMut(u32) -> Option<u32>) -> Self {
        let core = Core::from_cpuid(cpuid);
        let (designer, part) = rom_table(base, &mut read).unwrap_or_default();
        let vendor = DESIGNERS.iter().find(|it| it.0 == designer).map(|it| (it.1, it.2));
        let chip = vendor.zip(core).and_then(|((it, _), core)| family(it, core, part, &mut read));
        Self { core, vendor, chip }
    }

    /// That of a `chip` which its debug port has given away.
    #[cfg(feature = "usb")]
    pub(crate) fn of(chip: Option<Chip>, cpuid: u32) -> Self {
        Self { core: Core::from_cpuid(cpuid), vendor: None, chip }
    }

    /// The core, if it is a known one.
    pub fn core(self) -> Option<Core> {
        self.core
    }

    /// The family whose registers to write: the one that was found, or else the `named` one.
    ///
    /// # Errors
    /// If the chip has shown that it is not the named one.
    pub fn chip(self, named: Option<Chip>) -> Result<Option<Chip>, Error> {
        let Some(named) = named else { return Ok(self.chip) };
        let is_of = |(vendor, _)| families::of(vendor).any(|family| family == named.0);
        // A family with no part numbers of its own stands for a whole series.
        let is_same = |found| found == named || named.0.names.is_empty();
        let fits = self.core.is_none_or(|core| core == named.core())
            && self.vendor.is_none_or(is_of)
            && self.chip.is_none_or(is_same);
        if fits {
            Ok(self.chip.or(Some(named)))
        } else {
            Err(Error::OtherChip { named, found: self })
        }
    }

    /// The names of the known families that it may belong to, if it has told only its vendor.
    pub fn candidates(self) -> Vec<&'static str> {
        let vendor = self.vendor.filter(|_| self.chip.is_none());
        let families = vendor.into_iter().flat_map(|(vendor, _)| families::of(vendor));
        let possible = families.filter(|it| Some(it.core) == self.core && it.devices.is_empty());
        possible
            .filter_map(|family| family.series.first().or(family.names.first()))
            .copied()
            .collect()
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let core = self.core.map_or("unknown core".into(), |core| core.to_string());
        match (self.chip, self.vendor) {
            (Some(chip), _) => write!(f, "{chip} ({core})"),
            (None, Some((_, vendor))) => write!(f, "{vendor} {core}"),
            (None, None) => f.write_str(&core),
        }
    }
}
