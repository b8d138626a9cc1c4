//! The chips that swodec knows, as data: one file for each vendor.
//!
//! To add a family, add a [`Family`] to its vendor's list, and a row to `docs/setup.md`. Take the
//! addresses from the vendor's header, and name the source. If one third party is the only source,
//! give the family a caveat. None of these writes has run on a chip.

mod nordic;
mod nxp;
mod others;
mod silabs;
mod st;

use super::chip::{Family, Port, TraceClock};
use super::core::Core;
use super::identity::Vendor;
use super::registers::UNLOCK;
use super::step::{Register, Step};

const VENDORS: [(Vendor, &[Family]); 7] = [
    (Vendor::St, st::FAMILIES),
    (Vendor::GigaDevice, st::GIGADEVICE),
    (Vendor::Nordic, nordic::FAMILIES),
    (Vendor::SiliconLabs, silabs::FAMILIES),
    (Vendor::Nxp, nxp::FAMILIES),
    (Vendor::Microchip, others::MICROCHIP),
    (Vendor::RaspberryPi, others::RASPBERRY_PI),
];

pub(super) fn all() -> impl Iterator<Item = &'static Family> {
    VENDORS.into_iter().flat_map(|(_, families)| families)
}

pub(super) fn of(vendor: Vendor) -> impl Iterator<Item = &'static Family> {
    VENDORS.into_iter().filter(move |(it, _)| *it == vendor).flat_map(|(_, families)| families)
}

/// A chip that needs nothing but its core's own registers.
const fn plain(title: &'static str, core: Core) -> Family {
    Family {
        title,
        devices: &[],
        names: &[],
        series: &[],
        core,
        fixed_clock: None,
        stay_awake: None,
        port: Port::Tpiu,
        pin_has_only_itm: false,
        clock: TraceClock::Core,
        steps: &[],
        caveat: None,
    }
}

const fn write(name: &'static str, address: u32, value: u32) -> Step {
    Step::Write { register: Register::new(name, address), value }
}

const fn modify(name: &'static str, address: u32, clear: u32, set: u32) -> Step {
    Step::Modify { register: Register::new(name, address), clear, set }
}
