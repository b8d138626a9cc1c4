"""The chip's end of the SWD wire: protocol switches, line resets, TARGETSEL and packets.

Bits are strings of 0 and 1, in the order in which they are sent.
"""

import re

from chip import Chip, Fault

OK, FAULT, NO_ANSWER = 1, 4, 7


def to_bits(value: int, count: int) -> str:
    return f"{value:0{count}b}"[::-1][:count]


def from_bits(bits: str) -> int:
    return int(bits[::-1], 2)


LINE_RESET = "1" * 50
JTAG_TO_SWD = LINE_RESET + to_bits(0xE79E, 16)
SELECTION_ALERT = to_bits(0x19BC0EA2_E3DDAFE9_86852D95_6209F392, 128)
DORMANT_TO_SWD = SELECTION_ALERT + "0000" + to_bits(0x1A, 8)
# Straight after a line reset: the request, five cycles with no answer, the value, and its parity.
TARGETSEL = re.compile(r"1{50}00+10011001.{5}(.{32})(.)$")


class Wire:
    def __init__(self, chip: Chip) -> None:
        self.chip = chip
        self.recent = ""
        self.is_selected = False
        self.awaits_dpidr = True

    def sequence(self, bits: str) -> None:
        """Takes bits that are no part of a packet with an answer."""
        for bit in bits:
            self.recent = self.recent[-len(DORMANT_TO_SWD) :] + bit
            self.recognise()

    def recognise(self) -> None:
        chip = self.chip
        if chip.protocol != "swd":
            if self.recent.endswith(JTAG_TO_SWD if chip.protocol == "jtag" else DORMANT_TO_SWD):
                chip.protocol = "swd"
        elif self.recent.endswith(LINE_RESET + "00"):
            self.is_selected = not chip.design.is_multidrop
            self.awaits_dpidr = True
            chip.select &= ~0xF
        elif found := TARGETSEL.search(self.recent):
            has_parity = found[1].count("1") % 2 == int(found[2])
            self.is_selected = has_parity and from_bits(found[1]) == chip.design.target_id

    def packet(self, is_access_port: bool, register: int, value: int | None) -> tuple[int, int]:
        """Writes `value`, or reads if it is None. Returns the acknowledgement and the data."""
        self.recent = ""
        reads_dpidr = not is_access_port and register == 0 and value is None
        if not self.is_selected or (self.awaits_dpidr and not reads_dpidr):
            return NO_ANSWER, 0
        self.awaits_dpidr = False
        if is_access_port:
            try:
                return OK, self.chip.access_selected_port(register, value)
            except Fault:
                return FAULT, 0
        if value is None:
            return OK, self.chip.read_debug_port(register)
        self.chip.write_debug_port(register, value)
        return OK, 0
