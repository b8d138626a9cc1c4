//! NXP's LPC, i.MX RT and Kinetis.
//!
//! The LPC55's writes are those of pyOCD, with the addresses of NXP's SYSCON header. Those for
//! i.MX RT and Kinetis are the values in orbuculum's `gdbtrace.init`, and SIM_SCGC5 is from
//! `MK20D5.svd`.

use super::*;

const ONE_SOURCE: &str = "this chip's writes rest on one source, which is not its vendor";

pub(super) const FAMILIES: &[Family] = &[
    Family {
        names: &["lpc552", "lpc55s2", "lpc55s6"],
        series: &["lpc55"],
        caveat: Some(
            "a reset stops this chip's trace clock but not its ITM, so firmware that prints then \
             hangs until trace is set up again",
        ),
        steps: &[
            write("TRACECLKSEL", 0x4000_0268, 0),
            write("TRACECLKDIV", 0x4000_0308, 0),
            write("AHBCLKCTRLSET0", 0x4000_0220, 0x2000),
            write("IOCON_PIO0_10", 0x4000_1028, 0x46),
        ],
        ..plain("LPC55", Core::M33)
    },
    // The trace clock is a third of PLL2's PFD2, which is taken to run at 396 MHz.
    Family {
        names: &["imxrt106", "mimxrt106", "rt106"],
        clock: TraceClock::Hertz(132_000_000),
        caveat: Some(ONE_SOURCE),
        steps: &[
            modify("CCM_CCGR0", 0x400f_c068, 0x00c0_0000, 0),
            modify("CCM_CBCMR", 0x400f_c018, 0xc000, 0x4000),
            modify("CCM_CSCDR1", 0x400f_c024, 0x0600_0000, 0x0400_0000),
            modify("CCM_CCGR0", 0x400f_c068, 0, 0x00c0_0000),
            write("SW_MUX_CTL_PAD_GPIO_AD_B0_10", 0x401f_80e4, 9),
            write("SW_PAD_CTL_PAD_GPIO_AD_B0_10", 0x401f_82d4, 0xb0a1),
        ],
        ..plain("i.MX RT1060", Core::M7)
    },
    Family {
        names: &["mk1", "mk2", "mk3", "mk4", "mk5", "mk6", "mk7", "mk8", "k22", "k64", "k66"],
        series: &["kinetis", "kinetisk"],
        caveat: Some(ONE_SOURCE),
        // The port has no clock after a reset, and an access to it would then fault.
        steps: &[
            modify("SIM_SCGC5", 0x4004_8038, 0, 0x200),
            modify("PORTA_PCR2", 0x4004_9008, 0, 0x700),
        ],
        ..plain("Kinetis K", Core::M4)
    },
    Family { names: &["mkl", "kinetisl", "kinetiskl"], ..plain("Kinetis L", Core::M0Plus) },
];
