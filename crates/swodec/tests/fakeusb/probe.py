"""What every model of probe has: USB descriptors, answers that wait, and an SWO receiver."""

import time
from collections import defaultdict, deque
from dataclasses import dataclass

import uart
from chip import Chip
from scenario import Scenario

HID_CLASS = 3
LINES = 5
SLOW_LINE_SECONDS = 0.15
# The scenario upsets the chip after this line.
UPSET_LINE = 2
# Headers that no packet has.
NOISE = b"\x04" * 400


def on_port_0(text: bytes) -> bytes:
    return b"".join(bytes([1, letter]) for letter in text)


def timestamp(cycles: int) -> bytes:
    """A real chip counts one cycle too few."""
    ticks = cycles - 1
    return bytes([0xC0, ticks & 0x7F | 0x80, ticks >> 7 & 0x7F | 0x80, ticks >> 14])


@dataclass(frozen=True)
class Interface:
    """One alternate setting of a USB interface. All its endpoints are bulk."""

    number: int
    # Class, subclass and protocol.
    kind: tuple[int, int, int]
    name: str
    endpoints: tuple[int, ...]
    packet_size: int = 64
    alternate: int = 0


class Unplugged(Exception):
    """The scenario pulls the cable now."""


class Stalled(Exception):
    """The endpoint has halted."""


class Probe:
    vendor_id: int
    product_id: int
    product: str
    interfaces: tuple[Interface, ...]
    # On this endpoint a transfer ends only when it is full, or at a short packet.
    stream_endpoint: int | None = None

    def __init__(self, chip: Chip, scenario: Scenario) -> None:
        self.chip = chip
        self.scenario = scenario
        self.first_hertz = chip.memory.core.hertz
        self.line = 0
        self.last_line = scenario.lines or LINES
        self.next_line_at = 0.0
        self.is_host_waiting = False
        self.was_unplugged = False
        # What the host has chosen, for the end state.
        self.settings: dict[str, object] = {}
        self.power_up()

    def power_up(self) -> None:
        """Forgets what a probe forgets when it is unplugged."""
        self.answers: defaultdict[int, deque[bytes]] = defaultdict(deque)
        self.is_capturing = False
        self.has_overrun = False

    def bulk_out(self, data: bytes) -> None:
        raise ValueError(f"the {self.product} takes no commands")

    def bulk_in(self, endpoint: int, length: int) -> bytes | None:
        """The next transfer of at most `length` bytes, or None to keep the host waiting."""
        waiting = self.answers[endpoint]
        if not waiting:
            return None
        answer = waiting.popleft()
        if len(answer) > length:
            waiting.appendleft(answer[length:])
        return answer[:length]

    def control_out(self, setup: bytes, data: bytes) -> None:
        raise ValueError(f"the {self.product} takes no control requests")

    def clear_halt(self) -> None:
        raise ValueError(f"the {self.product} never stalls")

    def pass_time(self, seconds: float) -> None:
        """Only a pin at full rate depends on it."""

    def start_capture(self) -> None:
        self.is_capturing = True
        self.settings["captured_old_etm"] = self.chip.memory.is_etm_running()

    def unplug_if_due(self, progress: int) -> None:
        due = self.scenario.unplug_after
        if due is not None and progress >= due and not self.was_unplugged:
            self.was_unplugged = True
            # The board takes its power from the probe, and so starts again at its first clock.
            if self.scenario.later_mhz:
                self.chip.memory.change_clock(self.first_hertz)
            raise Unplugged

    def hear(self, packets: bytes, sent_baud: float) -> bytes:
        """A probe that the host gives no rate has the right one, and so has a pin at full rate."""
        own_baud = None if self.scenario.full_rate else self.settings.get("baud")
        return uart.receive(packets, sent_baud, own_baud) if isinstance(own_baud, int) else packets

    def upset_chip(self) -> None:
        memory = self.chip.memory
        if self.scenario.later_mhz:
            memory.change_clock(1_000_000 * self.scenario.later_mhz)
        if self.scenario.resets_itself:
            memory.reset()
        if self.scenario.takes_pin:
            memory.take_pin()

    def receive_swo(self) -> bytes:
        """The chip's next line as ITM packets, or nothing."""
        self.unplug_if_due(self.line)
        memory = self.chip.memory
        printed, memory.printed = memory.printed, []
        if printed and self.is_capturing:
            return b"".join(self.hear(on_port_0(text), baud) for text, baud in printed)
        if not self.is_capturing or not self.chip.sends_text() or self.line == self.last_line:
            return b""
        if self.scenario.slow_lines:
            if time.monotonic() < self.next_line_at:
                return b""
            self.next_line_at = time.monotonic() + SLOW_LINE_SECONDS
        self.line += 1
        if self.line == self.scenario.overrun_at:
            self.has_overrun = True
            self.line += 1
        packets = memory.task_switch(self.line) + on_port_0(b"hello %d\n" % self.line)
        if self.scenario.stamps:
            packets += timestamp(memory.core.hertz // 1000)
        heard = self.hear(packets, memory.pin_baud())
        if self.scenario.noise and self.line == UPSET_LINE + 1:
            heard = NOISE
        if self.line == UPSET_LINE:
            self.upset_chip()
        return heard

    def take_overrun(self) -> bool:
        """Whether the buffer has overrun since the last call."""
        has_overrun = self.has_overrun
        self.has_overrun = False
        return has_overrun

    def state(self) -> dict[str, object]:
        return {"capturing": self.is_capturing} | self.settings
