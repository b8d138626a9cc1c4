"""What goes wrong in a run, and when. Each field is also a flag."""

from dataclasses import dataclass, field


def switch(meaning: str) -> bool:
    return field(default=False, metadata={"help": meaning})


def number(meaning: str) -> int | None:
    return field(default=None, metadata={"help": meaning})


@dataclass(frozen=True)
class Scenario:
    """Events are placed by counts, not by time, so that a run can be repeated."""

    busy: bool = switch("another program has claimed the probe")
    forbidden: bool = switch("this user may not open the probe")
    no_tty: bool = switch("there is no /sys/class/tty, as in some containers")
    unplug_after: int | None = number("unplug the probe after N lines or N PC samples")
    replug: bool = switch("plug it in again")
    interrupt_after: int | None = number("send the command SIGINT after N lines or N PC samples")

    no_swo: bool = switch("the probe has no SWO input (CMSIS-DAP, J-Link, Black Magic)")
    offered_baud: int | None = number("the only rate that the probe has (CMSIS-DAP)")
    framing_error_at: int | None = number("line N has a framing error (polled CMSIS-DAP)")
    overrun_at: int | None = number("the probe's buffer overruns, and loses line N")
    overfills: bool = switch("the firmware sends all that is asked, fit or not (polled CMSIS-DAP)")
    left_running: bool = switch("another program has left a capture running (ST-Link)")

    lines: int | None = number("the chip prints N lines, not five")
    slow_lines: bool = switch("lines are 150 ms apart, or come just as a transfer is cancelled")
    full_rate: bool = switch("the pin is never idle, and a submit takes 1 ms (streaming CMSIS-DAP)")
    wall_clock: bool = switch("with that, time passes also while the command is busy")

    firmware_traces: bool = switch("the firmware has set trace up itself")
    divides_by_16: bool = switch("that firmware has set a timestamp prescaler of 16")
    kernel: bool = switch("two FreeRTOS tasks take turns, through a pointer at 0x20000000")
    first_task: int | None = number("the pointer holds N before the first switch")
    fail_write: int | None = number("the Nth write to the chip's memory faults")
    fail_from_write: int | None = number("every write from the Nth on faults")
    comparators: int | None = number("the DWT has N comparators, not four")
    no_etm: bool = switch("the chip has no ETM")
    etm_left_on: bool = switch("another program has left the ETM running")
    sleeps: bool = switch("the first reads of RAM give zeros or junk, as on a sleeping STM32")
    halted: bool = switch("the core is halted")
    no_pcsr: bool = switch("the core has no DWT_PCSR")

    mhz: int | None = number("the core runs at N MHz, not 72")
    stated_mhz: int | None = number("SystemCoreClock, at 0x20000000, says N MHz")
    counter_off: bool = switch("the firmware has not switched the cycle counter on")
    naps: bool = switch("the core mostly sleeps, and its cycle counter then stands still")
    later_mhz: int | None = number("after its second line, the firmware changes the clock to N MHz")
    resets_itself: bool = switch("after its second line, the chip is reset")
    takes_pin: bool = switch("after its second line, the firmware gives the pin its own rate")
    slow_reset: bool = switch("the chip does not answer for a while after a reset, or a request for one")
    no_catch: bool = switch("the core does not wait after a reset")
    no_reset: bool = switch("the chip ignores a request for a reset")
    stamps: bool = switch("a timestamp says that each line comes 1 ms after the last")
    anonymous: bool = switch("the chip has no ROM table")
    noise: bool = switch("noise on the wire takes the place of the third line")
