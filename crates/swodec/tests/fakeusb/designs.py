"""The kinds of chip, with what their ID registers hold."""

from dataclasses import dataclass, field

M0_PLUS, M4, M7, M33 = 0x410CC601, 0x410FC241, 0x411FC271, 0x410FD214
AHB3, AHB5, APB = 0x24770011, 0x34770008, 0x54770002
ARM, ST, NORDIC, MICROCHIP, FREESCALE = 0x43B, 0x020, 0x244, 0x01F, 0x00E

ROM_TABLE = 0xE00FF000
ST_IDCODE, NRF52_PART, SAM_DID = 0xE0042000, 0x10000100, 0x41002118
# A chip locks up if it is asked for one of these that it does not have.
ID_REGISTERS = (ST_IDCODE, NRF52_PART, SAM_DID, 0x00FF020C, 0x00FFC31C)
ST_DBGMCU_CR, NRF52_TRACECONFIG = 0xE0042004, 0x4000055C


@dataclass(frozen=True)
class Design:
    """What sets one kind of chip apart."""

    cpuid: int
    dpidr: int
    # The IDR of each access port, by its number (ADIv5) or its address (ADIv6).
    ports: dict[int, int]
    core_port: int = 0
    target_id: int = 0
    starts_dormant: bool = False
    # It shares the wire with other debug ports, so it answers only after its TARGETSEL.
    is_multidrop: bool = False
    has_gated_tpiu: bool = False
    has_gated_pins: bool = False
    # The designer and the part in its ROM table, and its vendor's ID register.
    maker: tuple[int, int] = (ARM, 0x4C4)
    ids: dict[int, int] = field(default_factory=dict)
    # The vendor's register, and the bits in it, that give the pin to SWO.
    pin_switch: tuple[int, int] | None = None
    reset_undoes_pin: bool = False
    # These two replace the scenario's clock.
    core_hz: int | None = None
    trace_hz: int | None = None
    # The register of the pin's divider.
    divider: int = 0xE0040010

    def identity(self) -> dict[int, int]:
        designer, part = self.maker
        return self.ids | {
            ROM_TABLE + 0xFE0: part & 0xFF,
            ROM_TABLE + 0xFE4: (designer & 0xF) << 4 | part >> 8,
            ROM_TABLE + 0xFE8: 8 | designer >> 4 & 7,
            ROM_TABLE + 0xFD0: designer >> 8,
        }

    @property
    def is_adiv6(self) -> bool:
        return self.dpidr >> 12 & 0xF == 3


DESIGNS = {
    # The ROM table of an F407 has the F2's part.
    "stm32f4": Design(
        M4,
        0x2BA01477,
        {0: AHB3},
        maker=(ST, 0x411),
        ids={ST_IDCODE: 0x10076413},
        pin_switch=(ST_DBGMCU_CR, 1 << 5),
    ),
    "stm32h7": Design(
        M7, 0x6BA02477, {0: AHB3}, maker=(ST, 0x450), trace_hz=200_000_000, divider=0x5C003010
    ),
    "nrf52840": Design(
        M4,
        0x2BA01477,
        {0: AHB3},
        maker=(NORDIC, 0x008),
        ids={NRF52_PART: 0x52840},
        pin_switch=(NRF52_TRACECONFIG, 1 << 16),
        reset_undoes_pin=True,
        core_hz=64_000_000,
        trace_hz=32_000_000,
    ),
    "samd51": Design(M4, 0x2BA01477, {0: AHB3}, maker=(MICROCHIP, 0xCD0), ids={SAM_DID: 0x60060305}),
    "kinetis": Design(M4, 0x2BA01477, {0: AHB3}, has_gated_pins=True, maker=(FREESCALE, 0)),
    "plain": Design(M4, 0x2BA01477, {0: AHB3}),
    "stm32g0": Design(M0_PLUS, 0x0BC11477, {0: AHB3}, maker=(ST, 0x460)),
    "stm32wba": Design(M33, 0x0BE12477, {0: APB, 1: AHB5}, core_port=1, maker=(ST, 0x492)),
    "stm32h5": Design(
        M33, 0x6BA02477, {0: APB, 1: AHB5}, core_port=1, has_gated_tpiu=True, maker=(ST, 0x484)
    ),
    "rp2040": Design(
        M0_PLUS, 0x0BC12477, {0: AHB3}, target_id=0x01002927, starts_dormant=True, is_multidrop=True
    ),
    "rp2350": Design(
        M33, 0x4C013477, {0x2000: AHB5}, 0x2000, target_id=0x00040927, starts_dormant=True
    ),
    # No real part: its core can be found only through the ROM table.
    "adiv6": Design(M33, 0x4C013477, {0x3000: APB, 0x5000: AHB5}, 0x5000, target_id=0x00010477),
}
