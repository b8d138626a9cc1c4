//! Microchip's SAM, and Raspberry Pi's chips.
//!
//! Addresses are from Microchip's `samd51` and `same70` headers. The D5x's values are those in
//! orbuculum's `gdbtrace.init`, and the E70's follow section 16.7.4 of its data sheet as a third
//! party quotes it. The RP2350's pin functions are in the Pico SDK's `io_bank0.h`.

use super::*;

pub(super) const MICROCHIP: &[Family] = &[
    // On PB30, from clock generator 0.
    Family {
        names: &["samd5", "same5", "atsamd5", "atsame5"],
        devices: &[6],
        steps: &[
            write("GCLK_PCHCTRL47", 0x4000_1d3c, 0x40),
            modify("PORTB_PMUX12_15", 0x4100_80bc, 0x0f00_0000, 0x0700_0000),
            modify("PORTB_PINCFG28_31", 0x4100_80dc, 0, 0x0001_0000),
        ],
        ..plain("SAM D5x or E5x", Core::M4)
    },
    // On PB5. Writes to the TPIU are lost while PCK3 is off.
    Family {
        names: &["same7", "sams7", "samv7", "atsame7", "atsams7", "atsamv7"],
        clock: TraceClock::Unknown("MCK, often half the core's clock"),
        steps: &[
            write("PMC_PCK3", 0x400e_064c, 4),
            write("PMC_SCER", 0x400e_0600, 0x800),
            modify("CCFG_SYSIO", 0x4008_8114, 0x20, 0),
        ],
        ..plain("SAM E70, S70 or V7x", Core::M7)
    },
    Family {
        names: &["samd1", "samd2", "atsamd1", "atsamd2"],
        ..plain("SAM D1x or D2x", Core::M0Plus)
    },
];

pub(super) const RASPBERRY_PI: &[Family] = &[
    Family { names: &["rp2040"], ..plain("RP2040", Core::M0Plus) },
    Family { names: &["rp235"], port: Port::Absent, ..plain("RP2350", Core::M33) },
];
