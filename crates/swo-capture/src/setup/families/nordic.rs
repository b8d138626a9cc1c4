//! Nordic's nRF.
//!
//! The writes are those of the start-up code in Nordic's nrfx: `system_nrf52.c`,
//! `system_nrf5340_application.c` and `system_nrf54l.c`. The addresses are from its headers.

use super::*;

const TRACECONFIG: Step = modify("TRACECONFIG", 0x4000_055c, 0x0003_0003, 0x0001_0000);
const SECURE_ONLY: &str = "this chip's trace registers can be written only from the secure state";

const fn nrf52(title: &'static str) -> Family {
    Family {
        fixed_clock: Some(64_000_000),
        clock: TraceClock::Hertz(32_000_000),
        ..plain(title, Core::M4)
    }
}

const ON_P1_00: &[Step] = &[TRACECONFIG, write("P1_PIN_CNF0", 0x5000_0a00, 0x301)];

pub(super) const FAMILIES: &[Family] = &[
    Family { names: &["nrf51"], ..plain("nRF51", Core::M0) },
    Family { series: &["nrf52"], steps: &[TRACECONFIG], ..nrf52("nRF52") },
    Family {
        names: &["nrf52832"],
        devices: &[0x52832],
        steps: &[TRACECONFIG, write("P0_PIN_CNF18", 0x5000_0748, 0x301)],
        ..nrf52("nRF52832")
    },
    Family { names: &["nrf52833"], devices: &[0x52833], steps: ON_P1_00, ..nrf52("nRF52833") },
    Family { names: &["nrf52840"], devices: &[0x52840], steps: ON_P1_00, ..nrf52("nRF52840") },
    // These have no TRACECONFIG.
    Family {
        devices: &[0x52805, 0x52810, 0x52811, 0x52820],
        port: Port::Absent,
        ..nrf52("nRF52805, 810, 811 or 820")
    },
    // The application core, on P0.11.
    Family {
        names: &["nrf5340"],
        series: &["nrf53"],
        devices: &[0x5340],
        clock: TraceClock::Hertz(64_000_000),
        caveat: Some(SECURE_ONLY),
        steps: &[
            write("TAD_ENABLE", 0xe008_0500, 1),
            write("TAD_CLOCKSTART", 0xe008_0004, 1),
            modify("SPU_GPIOPORT0_PERM", 0x5000_34c0, 0x800, 0),
            write("P0_PIN_CNF11", 0x5084_272c, 0x7000_0301),
            write("TAD_PSEL_TRACEDATA0", 0xe008_0508, 0xb),
            write("TAD_TRACEPORTSPEED", 0xe008_0518, 0),
        ],
        ..plain("nRF5340", Core::M33)
    },
    Family {
        names: &["nrf54l05", "nrf54l10", "nrf54l15"],
        series: &["nrf54l"],
        devices: &[0x54b05, 0x54b10, 0x54b15],
        clock: TraceClock::HalfCore,
        caveat: Some(SECURE_ONLY),
        steps: &[
            write("TAD_ENABLE", 0x5005_3500, 1),
            modify("P2_PIN_CNF6", 0x5005_0498, 0x7000_0f01, 0xf01),
            modify("P2_PIN_CNF7", 0x5005_049c, 0x7000_0f01, 0xf01),
            modify("P2_HSBIAS", 0x5005_0430, 0, 3),
            write("TAD_TRACEPORTSPEED", 0x5005_3518, 1),
        ],
        ..plain("nRF54L", Core::M33)
    },
];
