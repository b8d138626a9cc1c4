//! ST's STM32, and GigaDevice's GD32, which follows it.
//!
//! Addresses and bits are from ST's CMSIS device headers, such as `stm32h563xx.h`, and from the
//! `*_dbg.h` headers of GigaDevice's HAL. That the H5's TPIU needs a clock is from pull request 49
//! of ST's OpenOCD. The device IDs are those that Black Magic Debug, `stlink` and `probe-rs` know.

use super::*;

/// Bits 2:0 keep trace alive in sleep, stop and standby.
const CLASSIC: &[Step] = &[modify("DBGMCU_CR", 0xe004_2004, 0xc0, 0x27)];
const ARMV8: &[Step] = &[modify("DBGMCU_CR", 0xe004_4004, 0xc0, 0x36)];

const fn classic(title: &'static str, core: Core, devices: &'static [u32]) -> Family {
    Family {
        devices,
        steps: CLASSIC,
        stay_awake: Some(modify("DBGMCU_CR", 0xe004_2004, 0, 1)),
        ..plain(title, core)
    }
}

const fn armv8(title: &'static str, devices: &'static [u32]) -> Family {
    Family { devices, steps: ARMV8, ..plain(title, Core::M33) }
}

const fn h7(title: &'static str, devices: &'static [u32]) -> Family {
    Family {
        devices,
        stay_awake: Some(modify("DBGMCU_CR", 0x5c00_1004, 0, 1)),
        clock: TraceClock::Unknown("PLL1's R output, often half the core's clock"),
        port: Port::SwoBlock(0x5c00_3000),
        pin_has_only_itm: true,
        ..plain(title, Core::M7)
    }
}

const fn h7_steps(clock_enable: u32) -> [Step; 8] {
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
    Family {
        names: &["stm32f1"],
        ..classic("STM32F1", Core::M3, &[0x410, 0x412, 0x414, 0x418, 0x420, 0x428, 0x430])
    },
    Family { names: &["stm32f2"], ..classic("STM32F2", Core::M3, &[0x411]) },
    Family {
        names: &["stm32f3"],
        ..classic("STM32F3", Core::M4, &[0x422, 0x432, 0x438, 0x439, 0x446])
    },
    // Revision A gives the F2's ID, and is told from it by its core.
    Family {
        names: &["stm32f4"],
        ..classic(
            "STM32F4",
            Core::M4,
            &[0x411, 0x413, 0x419, 0x421, 0x423, 0x431, 0x433, 0x434, 0x441, 0x458, 0x463],
        )
    },
    Family { names: &["stm32f7"], ..classic("STM32F7", Core::M7, &[0x449, 0x451, 0x452]) },
    Family { names: &["stm32g4"], ..classic("STM32G4", Core::M4, &[0x468, 0x469, 0x479]) },
    Family {
        names: &["stm32l1"],
        ..classic("STM32L1", Core::M3, &[0x416, 0x427, 0x429, 0x436, 0x437])
    },
    Family {
        names: &["stm32l4"],
        ..classic("STM32L4", Core::M4, &[0x415, 0x435, 0x461, 0x462, 0x464, 0x470, 0x471])
    },
    Family {
        names: &["stm32wb1", "stm32wb3", "stm32wb5"],
        series: &["stm32wb"],
        ..classic("STM32WB", Core::M4, &[0x494, 0x495])
    },
    Family {
        names: &["stm32wl5", "stm32wle"],
        series: &["stm32wl"],
        ..classic("STM32WL", Core::M4, &[0x497])
    },
    Family { names: &["stm32l5"], ..armv8("STM32L5", &[0x472]) },
    Family { names: &["stm32u3"], ..armv8("STM32U3", &[0x42a, 0x42b, 0x454]) },
    Family { names: &["stm32u5"], ..armv8("STM32U5", &[0x455, 0x476, 0x481, 0x482]) },
    // The TPIU has no clock until this is written.
    Family {
        names: &["stm32h5"],
        steps: &[modify("DBGMCU_CR", 0x4402_4004, 0xc0, 0x36)],
        ..armv8("STM32H5", &[0x474, 0x478, 0x484])
    },
    // This register has no trace bits, only those for stop and standby.
    Family {
        names: &["stm32wba"],
        steps: &[modify("DBGMCU_SCR", 0xe004_4004, 0, 6)],
        ..armv8("STM32WBA", &[])
    },
    Family {
        names: &["stm32h72", "stm32h73", "stm32h74", "stm32h75"],
        series: &["stm32h7"],
        steps: &h7_steps(0x5802_44e0),
        ..h7("STM32H7", &[0x450, 0x483])
    },
    Family {
        names: &["stm32h7a", "stm32h7b"],
        steps: &h7_steps(0x5802_4540),
        ..h7("STM32H7A or H7B", &[0x480])
    },
    // It is here so that it never gets the registers of the other H7s.
    Family {
        devices: &[0x485],
        pin_has_only_itm: true,
        caveat: Some(
            "this chip's own trace registers are not known, so its firmware must set them",
        ),
        ..plain("STM32H7R or H7S", Core::M7)
    },
    Family { names: &["stm32f0"], ..plain("STM32F0", Core::M0) },
    Family {
        names: &["stm32c0", "stm32g0", "stm32l0", "stm32u0", "stm32wb0", "stm32wl3"],
        ..plain("STM32C0, G0, L0, U0, WB0 or WL3", Core::M0Plus)
    },
];

pub(super) const GIGADEVICE: &[Family] = &[
    Family {
        names: &["gd32e10", "gd32f4"],
        steps: &[modify("DBG_CTL0", 0xe004_2004, 0, 0x20)],
        ..plain("GD32E10x or F4xx", Core::M4)
    },
    Family {
        names: &["gd32e50", "gd32f5"],
        steps: &[modify("DBG_CTL0", 0xe004_4004, 0, 0x20)],
        ..plain("GD32E50x or F5xx", Core::M33)
    },
];
