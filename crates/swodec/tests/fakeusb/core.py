"""The chip's processor: its clock, its sleep, its halting and its reset (Armv7-M, C1.6)."""

import time

from designs import Design
from scenario import Scenario

DEBUG_KEY = 0xA05F
C_DEBUGEN, C_HALT = 1, 1 << 1
S_HALT, S_SLEEP, S_RESET_ST = 1 << 17, 1 << 18, 1 << 25
USUAL_MHZ = 72
# A core that naps is awake at one look in so many, and for as much of its time.
NAP_RATIO = 4


class Core:
    def __init__(self, design: Design, scenario: Scenario) -> None:
        self.scenario = scenario
        self.hertz = design.core_hz or 1_000_000 * (scenario.mhz or USUAL_MHZ)
        self.is_halted = scenario.halted
        self.can_halt = scenario.halted
        self.was_reset = True
        self.was_caught = True
        self.resets = 0
        self.looks = 0
        self.cycles = 0.0
        self.counted_at = time.monotonic()

    def count(self, is_counting: bool, stays_awake: bool) -> None:
        """Brings the cycle counter up to now. Call it before anything changes its pace."""
        now = time.monotonic()
        if is_counting and not self.is_halted:
            share = 1 / NAP_RATIO if self.scenario.naps and not stays_awake else 1
            self.cycles += (now - self.counted_at) * self.hertz * share
        self.counted_at = now

    def status(self) -> int:
        """Reads DHCSR."""
        self.looks += 1
        is_asleep = self.scenario.naps and not self.is_halted and self.looks % NAP_RATIO != 0
        was_reset, self.was_reset = self.was_reset, False
        return S_HALT * self.is_halted | S_SLEEP * is_asleep | S_RESET_ST * was_reset | self.can_halt

    def control(self, value: int) -> None:
        """Writes DHCSR."""
        if value >> 16 == DEBUG_KEY:
            self.can_halt = bool(value & C_DEBUGEN)
            self.is_halted = self.can_halt and bool(value & C_HALT)

    def reset(self, catches: bool) -> None:
        self.resets += 1
        self.was_reset = True
        self.is_halted = self.can_halt and catches and not self.scenario.no_catch
        self.was_caught |= self.is_halted
