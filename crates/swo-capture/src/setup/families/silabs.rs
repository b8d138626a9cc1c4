//! Silicon Labs' EFM32 and EFR32.
//!
//! The writes are those of `sl_debug_swo.c` in the Gecko SDK, with the addresses of its EFM32WG,
//! EFR32MG12, BG22 and MG24 headers. AUXHFRCO's rates after a reset were not checked.

use super::*;

/// On PF2. Trace runs on AUXHFRCO, which is taken to have the rate that it has after a reset.
const SERIES_0: &[Step] = &[
    modify("CMU_HFPERCLKEN0", 0x400c_8044, 0, 0x2000),
    write("CMU_OSCENCMD", 0x400c_8020, 0x10),
    modify("GPIO_ROUTE", 0x4000_6120, 0, 4),
    modify("GPIO_PF_MODEL", 0x4000_60b8, 0xf00, 0x400),
];

/// On PF2, with AUXHFRCO at the rate that it has after a reset.
const SERIES_1: &[Step] = &[
    modify("CMU_HFBUSCLKEN0", 0x400e_40b0, 0, 8),
    write("CMU_OSCENCMD", 0x400e_4060, 0x10),
    modify("GPIO_ROUTEPEN", 0x4000_a440, 0, 0x10),
    modify("GPIO_ROUTELOC0", 0x4000_a444, 3, 0),
    modify("GPIO_PF_MODEL", 0x4000_a0f4, 0xf00, 0x400),
];

/// On PA3, through the secure view of the registers.
const fn series_2(pin_mode: u32) -> [Step; 3] {
    [
        modify("CMU_CLKEN0", 0x4000_8064, 0, 0x0400_0000),
        modify("GPIO_PORTA_MODEL", pin_mode, 0xf000, 0x4000),
        modify("GPIO_TRACEROUTEPEN", 0x4003_c444, 0, 1),
    ]
}

pub(super) const FAMILIES: &[Family] = &[
    Family {
        names: &["efm32gg2", "efm32gg3", "efm32gg8", "efm32gg9", "efm32lg"],
        series: &["efm32gg"],
        clock: TraceClock::Hertz(14_000_000),
        steps: SERIES_0,
        ..plain("EFM32GG or LG", Core::M3)
    },
    Family {
        names: &["efm32wg"],
        clock: TraceClock::Hertz(14_000_000),
        steps: SERIES_0,
        ..plain("EFM32WG", Core::M4)
    },
    Family {
        names: &["efm32jg12"],
        clock: TraceClock::Hertz(19_000_000),
        steps: SERIES_1,
        ..plain("EFM32JG12", Core::M3)
    },
    Family {
        names: &["efm32pg12", "efr32xg12"],
        clock: TraceClock::Hertz(19_000_000),
        steps: SERIES_1,
        ..plain("EFM32PG12 or EFR32xG12", Core::M4)
    },
    Family {
        names: &["efr32xg22"],
        steps: &series_2(0x4003_c004),
        ..plain("EFR32xG22", Core::M33)
    },
    Family {
        names: &["efr32xg24"],
        caveat: Some(
            "the SDK moves this chip's trace to another clock than the core's; if it has, give \
             that trace clock",
        ),
        steps: &series_2(0x4003_c034),
        ..plain("EFR32xG24", Core::M33)
    },
];
