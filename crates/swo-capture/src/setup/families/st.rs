//! ST's STM32, and GigaDevice's GD32, which follows it.
//!
//! Addresses and bits are from ST's CMSIS device headers, such as `stm32h563xx.h`, and from the
//! `*_dbg.h` headers of GigaDevice's HAL. That the H5's TPIU needs a clock is from pull request 49
//! of ST's OpenOCD.

use super::*;

/// Bits 2:0 keep trace alive in sleep, stop and standby.
const CLASSIC: &[Step] = &[modify("DBGMCU_CR", 0xe004_2004, 0xc0, 0x27)];

const H7_CLOCK: TraceClock = TraceClock::Unknown("PLL1's R output, often half the core's clock");

const fn h7(clock_enable: u32) -> [Step; 8] {
    [
        modify("DBGMCU_CR", 0x5c00_1004, 0, 0x0070_0007),
        write("SWO_LAR", 0x5c00_3fb0, UNLOCK),
        write("SWTF_LAR", 0x5c00_4fb0, UNLOCK),
        modify("SWTF_CTRL", 0x5c00_4000, 0, 1),
        // PB3 in alternate function 0, at its highest speed.
        modify("RCC_AHB4ENR", clock_enable, 0, 2),
        modify("GPIOB_MODER", 0x5802_0400, 0xc0, 0x80),
        modify("GPIOB_OSPEEDR", 0x5802_0408, 0, 0xc0),
        modify("GPIOB_AFRL", 0x5802_0420, 0xf000, 0),
    ]
}

pub(super) const FAMILIES: &[Family] = &[
    Family { names: &["stm32f1", "stm32f2", "stm32l1"], steps: CLASSIC, ..plain(Core::M3) },
    Family {
        names: &[
            "stm32f3", "stm32f4", "stm32g4", "stm32l4", "stm32wb1", "stm32wb3", "stm32wb5",
            "stm32wl5", "stm32wle",
        ],
        series: &["stm32wb", "stm32wl"],
        steps: CLASSIC,
        ..plain(Core::M4)
    },
    Family { names: &["stm32f7"], steps: CLASSIC, ..plain(Core::M7) },
    Family {
        names: &["stm32l5", "stm32u3", "stm32u5"],
        steps: &[modify("DBGMCU_CR", 0xe004_4004, 0xc0, 0x36)],
        ..plain(Core::M33)
    },
    // The TPIU has no clock until this is written.
    Family {
        names: &["stm32h5"],
        steps: &[modify("DBGMCU_CR", 0x4402_4004, 0xc0, 0x36)],
        ..plain(Core::M33)
    },
    // This register has no trace bits, only those for stop and standby.
    Family {
        names: &["stm32wba"],
        steps: &[modify("DBGMCU_SCR", 0xe004_4004, 0, 6)],
        ..plain(Core::M33)
    },
    Family {
        names: &["stm32h72", "stm32h73", "stm32h74", "stm32h75"],
        series: &["stm32h7"],
        clock: H7_CLOCK,
        port: Port::SwoBlock(0x5c00_3000),
        steps: &h7(0x5802_44e0),
        ..plain(Core::M7)
    },
    Family {
        names: &["stm32h7a", "stm32h7b"],
        clock: H7_CLOCK,
        port: Port::SwoBlock(0x5c00_3000),
        steps: &h7(0x5802_4540),
        ..plain(Core::M7)
    },
    Family { names: &["stm32f0"], ..plain(Core::M0) },
    Family {
        names: &["stm32c0", "stm32g0", "stm32l0", "stm32u0", "stm32wb0", "stm32wl3"],
        ..plain(Core::M0Plus)
    },
    Family {
        names: &["gd32e10", "gd32f4"],
        steps: &[modify("DBG_CTL0", 0xe004_2004, 0, 0x20)],
        ..plain(Core::M4)
    },
    Family {
        names: &["gd32e50", "gd32f5"],
        steps: &[modify("DBG_CTL0", 0xe004_4004, 0, 0x20)],
        ..plain(Core::M33)
    },
];
