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
use super::registers::UNLOCK;
use super::step::{Register, Step};

const VENDORS: [&[Family]; 5] =
    [st::FAMILIES, nordic::FAMILIES, silabs::FAMILIES, nxp::FAMILIES, others::FAMILIES];

pub(super) fn all() -> impl Iterator<Item = &'static Family> {
    VENDORS.into_iter().flatten()
}

/// A chip that needs nothing but its core's own registers.
const fn plain(core: Core) -> Family {
    Family {
        names: &[],
        series: &[],
        core,
        port: Port::Tpiu,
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
