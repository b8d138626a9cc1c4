//! The architecture's debug and trace registers.
//!
//! DEMCR, the ITM, the DWT and the TPIU are in chapter C1 of the Armv7-M Architecture Reference
//! Manual (DDI 0403), and the ETM in chapter 3 of the ETM Architecture Specification (IHI 0014), or for ETMv4 in chapter 7 of IHI 0064.
//! The values here were compared with those that `probe-rs`, pyOCD and other tools use, and not
//! with a chip.

use super::step::Register;

macro_rules! registers {
    ($($name:ident $address:literal,)*) => {
        $(pub(crate) const $name: Register = Register::new(stringify!($name), $address);)*
    };
}

registers! {
    DEMCR 0xe000_edfc,
    TPIU_CSPSR 0xe004_0004,
    TPIU_ACPR 0xe004_0010,
    TPIU_SPPR 0xe004_00f0,
    TPIU_FFCR 0xe004_0304,
    ITM_TER 0xe000_0e00,
    ITM_TPR 0xe000_0e40,
    ITM_TCR 0xe000_0e80,
    ITM_LAR 0xe000_0fb0,
    DWT_CTRL 0xe000_1000,
    DWT_COMP 0xe000_1020,
    DWT_MASK 0xe000_1024,
    DWT_FUNCTION 0xe000_1028,
    DWT_LAR 0xe000_1fb0,
    ETMCR 0xe004_1000,
    ETMTRIGGER 0xe004_1008,
    ETMSR 0xe004_1010,
    ETMTEEVR 0xe004_1020,
    ETMTECR1 0xe004_1024,
    ETMFFLR 0xe004_102c,
    ETMTESSEICR 0xe004_11f0,
    ETMTRACEIDR 0xe004_1200,
    ETMLAR 0xe004_1fb0,
    TRCPRGCTLR 0xe004_1004,
    TRCSTATR 0xe004_100c,
    TRCCONFIGR 0xe004_1010,
    TRCEVENTCTL0R 0xe004_1020,
    TRCEVENTCTL1R 0xe004_1024,
    TRCSTALLCTLR 0xe004_102c,
    TRCTSCTLR 0xe004_1030,
    TRCTRACEIDR 0xe004_1040,
    TRCVICTLR 0xe004_1080,
    TRCVIPCSSCTLR 0xe004_108c,
    TRCPDCR 0xe004_1310,
}

#[cfg(feature = "usb")]
registers! {
    CPUID 0xe000_ed00,
    AIRCR 0xe000_ed0c,
    DFSR 0xe000_ed30,
    DHCSR 0xe000_edf0,
    DWT_CYCCNT 0xe000_1004,
    TPIU_DEVID 0xe004_0fc8,
    DWT_PCSR 0xe000_101c,
    ETMIDR 0xe004_11e4,
}

/// In DEMCR: powers the DWT and ITM.
pub(crate) const TRCENA: u32 = 1 << 24;
/// In ITM_TCR: the ITM is on.
pub(crate) const ITMENA: u32 = 1;
pub(crate) const TCR_TSENA: u32 = 1 << 1;
/// In DWT_CTRL: the cycle counter runs.
pub(crate) const CYCCNTENA: u32 = 1;
/// Written to a lock access register, it opens the unit.
pub(crate) const UNLOCK: u32 = 0xc5ac_ce55;

/// DWT_COMP, DWT_MASK and DWT_FUNCTION of one comparator.
pub(super) fn comparator_registers(number: u32) -> [Register; 3] {
    [DWT_COMP, DWT_MASK, DWT_FUNCTION]
        .map(|first| Register::new(first.name, first.address + 16 * number))
}
