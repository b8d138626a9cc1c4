//! Vendor registers that stand between the core's trace and the pin.

use super::core::Core;
use super::registers::UNLOCK;
use super::step::{Register, Step};

/// A family of chips. It parses from any part number that begins with one, such as `STM32F407VG`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chip {
    pub(super) core: Core,
    pub(super) vendor: Vendor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Vendor {
    /// No SWO, so nothing to write.
    None,
    Stm32,
    /// The Cortex-M33 families, with the address of their DBGMCU_CR.
    Stm32M33(u32),
    /// With the address of RCC_AHB4ENR.
    Stm32H7(u32),
    Nrf52,
}

const H5: Vendor = Vendor::Stm32M33(0x4402_4004);
const U5: Vendor = Vendor::Stm32M33(0xe004_4004);

/// The first prefix that matches wins.
pub(super) const FAMILIES: [(&str, Core, Vendor); 29] = [
    ("stm32f1", Core::M3, Vendor::Stm32),
    ("stm32f2", Core::M3, Vendor::Stm32),
    ("stm32f3", Core::M4, Vendor::Stm32),
    ("stm32f4", Core::M4, Vendor::Stm32),
    ("stm32f7", Core::M7, Vendor::Stm32),
    ("stm32g4", Core::M4, Vendor::Stm32),
    ("stm32l1", Core::M3, Vendor::Stm32),
    ("stm32l4", Core::M4, Vendor::Stm32),
    ("stm32l5", Core::M33, U5),
    ("stm32u3", Core::M33, U5),
    ("stm32u5", Core::M33, U5),
    ("stm32wba", Core::M33, U5),
    ("stm32wb0", Core::M0Plus, Vendor::None),
    ("stm32wb", Core::M4, Vendor::Stm32),
    ("stm32wl", Core::M4, Vendor::Stm32),
    ("stm32h5", Core::M33, H5),
    ("stm32h7a", Core::M7, Vendor::Stm32H7(0x5802_4540)),
    ("stm32h7b", Core::M7, Vendor::Stm32H7(0x5802_4540)),
    ("stm32h7", Core::M7, Vendor::Stm32H7(0x5802_44e0)),
    ("stm32c0", Core::M0Plus, Vendor::None),
    ("stm32f0", Core::M0, Vendor::None),
    ("stm32g0", Core::M0Plus, Vendor::None),
    ("stm32l0", Core::M0Plus, Vendor::None),
    ("stm32u0", Core::M0Plus, Vendor::None),
    ("nrf52832", Core::M4, Vendor::Nrf52),
    ("nrf52833", Core::M4, Vendor::Nrf52),
    ("nrf52840", Core::M4, Vendor::Nrf52),
    ("nrf52", Core::M4, Vendor::Nrf52),
    ("nrf51", Core::M0, Vendor::None),
];

impl Chip {
    /// The family's main core.
    pub fn core(self) -> Core {
        self.core
    }

    /// The debug access port behind which the core is found.
    #[cfg(feature = "usb")]
    pub(crate) fn access_port(self) -> u8 {
        u8::from(self.vendor == H5)
    }

    pub(super) fn trace_clock(self) -> Option<u32> {
        (self.vendor == Vendor::Nrf52).then_some(32_000_000)
    }

    /// The divider and protocol registers of an SWO block that replaces the TPIU.
    pub(crate) fn own_swo_block(self) -> Option<(Register, Register)> {
        matches!(self.vendor, Vendor::Stm32H7(_)).then(|| {
            (Register::new("SWO_CODR", 0x5c00_3010), Register::new("SWO_SPPR", 0x5c00_30f0))
        })
    }

    pub(super) fn steps(self) -> Vec<Step> {
        let modify = |name, address, clear, set| Register::new(name, address).modify(clear, set);
        let unlock = |name, address| Register::new(name, address).write(UNLOCK);
        match self.vendor {
            Vendor::None => Vec::new(),
            // Bits 2:0 keep trace alive while the core sleeps.
            Vendor::Stm32 => vec![modify("DBGMCU_CR", 0xe004_2004, 0xc0, 0x27)],
            Vendor::Stm32M33(address) => vec![modify("DBGMCU_CR", address, 0xc0, 0x30)],
            Vendor::Stm32H7(clock_enable) => vec![
                modify("DBGMCU_CR", 0x5c00_1004, 0, 0x0070_0000),
                unlock("SWO_LAR", 0x5c00_3fb0),
                unlock("SWTF_LAR", 0x5c00_4fb0),
                modify("SWTF_CTRL", 0x5c00_4000, 0, 1),
                // PB3 in alternate function 0, at its highest speed.
                modify("RCC_AHB4ENR", clock_enable, 0, 2),
                modify("GPIOB_MODER", 0x5802_0400, 0xc0, 0x80),
                modify("GPIOB_OSPEEDR", 0x5802_0408, 0, 0xc0),
                modify("GPIOB_AFRL", 0x5802_0420, 0xf000, 0),
            ],
            Vendor::Nrf52 => vec![modify("TRACECONFIG", 0x4000_055c, 0x0003_0003, 0x0001_0000)],
        }
    }
}
