"""A Cortex-M chip as a debugger sees it: debug port, access ports and memory (ADIv5 and ADIv6)."""

from collections import Counter

from core import C_HALT, Core
from designs import ID_REGISTERS, M4, M33, ROM_TABLE, ST_DBGMCU_CR, Design
from scenario import Scenario

CPUID = 0xE000ED00
AIRCR = 0xE000ED0C
DFSR = 0xE000ED30
DHCSR = 0xE000EDF0
DEMCR = 0xE000EDFC
ITM = 0xE0000000
ITM_TER = 0xE0000E00
ITM_TCR = 0xE0000E80
DWT = 0xE0001000
DWT_CTRL = 0xE0001000
DWT_CYCCNT = 0xE0001004
DWT_PCSR = 0xE000101C
DWT_COMP0 = 0xE0001020
DWT_FUNCTION0 = 0xE0001028
TPIU = 0xE0040000
TPIU_SPPR = 0xE00400F0
TPIU_DEVID = 0xE0040FC8
ETM = ETMCR = 0xE0041000
ETMSR = 0xE0041010
ETMIDR = 0xE00411E4
TRCPRGCTLR, TRCSTATR = 0xE0041004, 0xE004100C
H5_DBGMCU_CR = 0x44024004
H7_DBGMCU_CR = 0x5C001004
KINETIS_SCGC5 = 0x40048038
KINETIS_PORTA = 0x40049000
RAM = range(0x20000000, 0x20010000)

TRCENA = 1 << 24
VC_CORERESET = 1
VCATCH = 1 << 3
RESET_REQUEST = 0x05FA0004
# With --slow-reset, so many accesses fault after a reset, or a request for one.
ACCESSES_IN_RESET = 25
# The rate that firmware gives the pin, if it sets trace up itself.
FIRMWARE_BAUD = 2_000_000
UART_CODING = 2
H5_TRACE_CLOCK = 1 << 5
KINETIS_PORTA_CLOCK = 1 << 9
ETM_PROGRAMMING, ETM_PORT, ETM_HAS_STOPPED = 1 << 10, 1 << 11, 1 << 1
# ETMSR shows that the ETM has stopped at this read.
READS_UNTIL_STOPPED = 3
# What a word of a sleeping chip's RAM reads as, before it reads right.
SLEEPY_READS = (0, 0x6B6E756A, 0, 0)
# A unit's lock: where it is opened, where it is read, its key, and what is read.
LOCK_ACCESS, LOCK_STATUS, KEY, LOCKED, UNLOCKED = 0xFB0, 0xFB4, 0xC5ACCE55, 3, 1
# What DWT_PCSR reads as, in turn.
PC_SAMPLES = (0x08000100, 0x08000100, 0x08000100, 0x08000200)

# The kernel's pointer, its tasks' control blocks, and where in those the names are.
TASK_POINTER = 0x20000000
TASKS = {0x20000100: b"sensor", 0x20000200: b"radio"}
TASK_NAME = 52
# Each task has a priority, and a stack whose first words are unused.
TASK_PRIORITY, TASK_STACK, UNUSED_WORDS, STACK_FILL = 44, 48, 100, 0xA5A5A5A5
# With --stated-mhz, SystemCoreClock is here.
CLOCK_VARIABLE = 0x20000000
WATCH_WRITTEN_VALUE = 0x0D

POWER_REQUESTS = 0x50000000
STICKY_ERROR = 1 << 5
CLEAR_STICKY_ERROR = 1 << 2


class Fault(Exception):
    """The chip answers FAULT."""


class Memory:
    """The core's bus. Words that were never written read as zero."""

    def __init__(self, design: Design, scenario: Scenario) -> None:
        self.design = design
        self.scenario = scenario
        self.core = Core(design, scenario)
        comparators = 4 if scenario.comparators is None else scenario.comparators
        # The firmware counts cycles, and has a bit of its own in DEMCR.
        self.words = design.identity() | {
            CPUID: design.cpuid,
            DEMCR: 1,
            DWT_CTRL: comparators << 28 | (not scenario.counter_off),
            ITM_TCR: 0x10008,
            ITM + LOCK_STATUS: LOCKED,
            DWT + LOCK_STATUS: UNLOCKED,
            TPIU_DEVID: 0xCA1,
        }
        if scenario.firmware_traces:
            self.words |= {DEMCR: TRCENA | 1, ITM_TCR: 0x10009, ITM_TER: 1}
            self.words |= dict([design.pin_switch] if design.pin_switch else [])
            self.take_pin()
        if scenario.stated_mhz:
            self.words[CLOCK_VARIABLE] = 1_000_000 * scenario.stated_mhz
        if scenario.divides_by_16:
            self.words[ITM_TCR] |= 0x202
        self.has_etm_v4 = design.cpuid == M33 and not scenario.no_etm
        if self.has_etm_v4:
            self.words[ETMIDR] = 0x4100F421
        if design.cpuid == M4 and not scenario.no_etm:
            self.words[ETMIDR] = 0x4114F250
            self.words[ETMCR] = ETM_PORT if scenario.etm_left_on else ETM_PROGRAMMING | 1
        if scenario.kernel:
            self.words[TASK_POINTER] = scenario.first_task or 0
            for task, name in TASKS.items():
                stack = 0x20001000 + 4 * (task & 0xFFF)
                self.words[task + TASK_PRIORITY] = len(name)
                self.words[task + TASK_STACK] = stack
                self.words.update({stack + 4 * at: STACK_FILL for at in range(UNUSED_WORDS)})
                for at in range(0, len(name), 4):
                    self.words[task + TASK_NAME + at] = int.from_bytes(name[at : at + 4], "little")
        self.at_start = dict(self.words)
        self.writes: list[tuple[int, int]] = []
        self.samples = 0
        self.reads: Counter[int] = Counter()
        self.is_locked_up = False
        self.accesses_to_fail = 0
        self.is_booting = False
        # What the firmware has printed round a reset, each with the pin's rate at that moment.
        self.printed: list[tuple[bytes, float]] = []

    def trace_hz(self) -> int:
        return self.design.trace_hz or self.core.hertz

    def pin_baud(self) -> float:
        return self.trace_hz() / (self.words.get(self.design.divider, 0) + 1)

    def take_pin(self) -> None:
        """The firmware gives the pin its own rate."""
        self.words[self.design.divider] = round(self.trace_hz() / FIRMWARE_BAUD) - 1
        self.words[TPIU_SPPR] = UART_CODING

    def count(self) -> None:
        is_counting = self.has(DEMCR, TRCENA) and self.has(DWT_CTRL, 1)
        self.core.count(is_counting, self.has(ST_DBGMCU_CR, 1) or self.has(H7_DBGMCU_CR, 1))

    def change_clock(self, hertz: int) -> None:
        self.count()
        self.core.hertz = hertz
        if self.scenario.stated_mhz:
            self.words[CLOCK_VARIABLE] = hertz

    def print(self, text: bytes) -> None:
        """What is printed while trace is off is lost."""
        if self.sends_text():
            self.printed.append((text, self.pin_baud()))

    def reset(self) -> None:
        self.core.reset(self.has(DEMCR, VC_CORERESET))
        if self.design.pin_switch and self.design.reset_undoes_pin:
            self.words.pop(self.design.pin_switch[0], None)
        self.accesses_to_fail = ACCESSES_IN_RESET * self.scenario.slow_reset
        self.is_booting = True
        self.boot_if_running()

    def boot_if_running(self) -> None:
        if self.is_booting and not self.core.is_halted:
            self.is_booting = False
            if self.scenario.firmware_traces:
                self.take_pin()
            self.print(b"PASS at boot\n")

    def has(self, address: int, bits: int) -> bool:
        return self.words.get(address, 0) & bits == bits

    def is_tpiu_clocked(self) -> bool:
        return not self.design.has_gated_tpiu or self.has(H5_DBGMCU_CR, H5_TRACE_CLOCK)

    def is_etm_running(self) -> bool:
        return self.has(ETMCR, ETM_PORT) and not self.has(ETMCR, ETM_PROGRAMMING)

    def has_etm_stopped(self) -> bool:
        if self.has_etm_v4:
            return not self.has(TRCPRGCTLR, 1)
        return self.has(ETMCR, ETM_PROGRAMMING) and self.reads[ETMSR] >= READS_UNTIL_STOPPED

    def sends_text(self) -> bool:
        is_enabled = self.has(DEMCR, TRCENA) and self.has(ITM_TCR, 1) and self.has(ITM_TER, 1)
        has_pin = self.design.pin_switch is None or self.has(*self.design.pin_switch)
        is_enabled &= has_pin and not self.core.is_halted
        # The cycle counter is the last thing that a set-up switches on.
        return is_enabled and self.has(DWT_CTRL, 1) and self.is_tpiu_clocked()

    def task_switch(self, turn: int) -> bytes:
        """The packet for a write of the kernel's pointer, if comparator 0 watches it."""
        watch = (self.words.get(DWT_COMP0), self.words.get(DWT_FUNCTION0))
        if not self.scenario.kernel or watch != (TASK_POINTER, WATCH_WRITTEN_VALUE):
            return b""
        return b"\x8f" + list(TASKS)[turn % len(TASKS)].to_bytes(4, "little")

    def check_access(self, address: int) -> None:
        self.is_locked_up |= address in ID_REGISTERS and address not in self.design.ids
        self.accesses_to_fail -= 1
        if self.is_locked_up or self.accesses_to_fail >= 0:
            raise Fault
        if address & ~0xFFF == TPIU and not self.is_tpiu_clocked():
            raise Fault
        is_gated_pin = self.design.has_gated_pins and address & ~0xFFF == KINETIS_PORTA
        if is_gated_pin and not self.has(KINETIS_SCGC5, KINETIS_PORTA_CLOCK):
            raise Fault

    def read(self, address: int) -> int:
        self.check_access(address)
        self.reads[address] += 1
        if address == DHCSR:
            return self.core.status()
        if address == DFSR:
            return VCATCH * self.core.was_caught
        if address == TRCSTATR:
            return int(self.has_etm_v4 and self.has_etm_stopped())
        if address == ETMSR and not self.has_etm_v4:
            return ETM_HAS_STOPPED * self.has_etm_stopped()
        if self.scenario.sleeps and address in RAM and self.reads[address] <= len(SLEEPY_READS):
            return SLEEPY_READS[self.reads[address] - 1]
        if address & ~0xFFF == DWT and not self.has(DEMCR, TRCENA):
            return 0
        if address == DWT_CYCCNT:
            self.count()
            return int(self.core.cycles) & 0xFFFFFFFF
        return self.sample() if address == DWT_PCSR else self.words.get(address, 0)

    def sample(self) -> int:
        if self.scenario.no_pcsr:
            return 0
        if self.core.is_halted:
            return 0xFFFFFFFF
        self.samples += 1
        return PC_SAMPLES[self.samples % len(PC_SAMPLES)]

    def write(self, address: int, value: int) -> None:
        self.writes.append((address, value))
        count = len(self.writes)
        fails_from = self.scenario.fail_from_write
        if count == self.scenario.fail_write or (fails_from is not None and count >= fails_from):
            raise Fault
        self.check_access(address)
        self.count()
        unit = address & ~0xFFF
        if address == DHCSR:
            if value & C_HALT:
                self.print(b"PASS of the run before\n")
            self.core.control(value)
            self.boot_if_running()
        elif address == DFSR:
            self.core.was_caught &= not value & VCATCH
        elif address == AIRCR:
            self.accesses_to_fail = ACCESSES_IN_RESET * self.scenario.slow_reset
            if value == RESET_REQUEST and not self.scenario.no_reset:
                self.reset()
                # Connecting again to a chip that has been away can clear the flag.
                self.core.was_reset = not self.scenario.slow_reset
        elif unit in (ITM, DWT) and address == unit + LOCK_ACCESS:
            self.words[unit + LOCK_STATUS] = UNLOCKED if value == KEY else LOCKED
        elif self.has(unit + LOCK_STATUS, LOCKED):
            return
        elif address != TRCPRGCTLR and ETM < address < ETM + LOCK_ACCESS and not self.has_etm_stopped():
            return
        elif address == DWT_CYCCNT:
            self.core.cycles = value
        elif address == DWT_CTRL:
            read_only = 0xFF000000
            self.words[address] = self.words[address] & read_only | value & ~read_only
        else:
            self.words[address] = value

    def changes(self) -> dict[int, int]:
        words = self.words.items()
        return {address: word for address, word in words if word != self.at_start.get(address, 0)}


class AccessPort:
    """A MEM-AP. With no memory behind it, each access faults."""

    CSW, TAR, DRW, BASE, IDR = 0x00, 0x04, 0x0C, 0xF8, 0xFC

    def __init__(self, idr: int, memory: Memory | None) -> None:
        self.registers = {self.CSW: 0x03000040, self.TAR: 0, self.IDR: idr}
        if memory and not memory.scenario.anonymous:
            self.registers[self.BASE] = ROM_TABLE | 3
        self.memory = memory

    def access(self, register: int, value: int | None) -> int:
        """Writes `value`, or reads if it is None. So do the other `access` methods."""
        if register == self.DRW:
            return self.access_data(value)
        if value is not None and register in (self.CSW, self.TAR):
            self.registers[register] = value
        return self.registers.get(register, 0)

    def access_data(self, value: int | None) -> int:
        is_word_sized = self.registers[self.CSW] & 7 == 2
        if self.memory is None or not is_word_sized:
            raise Fault
        address = self.registers[self.TAR]
        if self.registers[self.CSW] & 0x30 == 0x10:
            self.registers[self.TAR] += 4
        if value is None:
            return self.memory.read(address)
        self.memory.write(address, value)
        return 0


def coresight_identity(architecture: int) -> dict[int, int]:
    """The DEVARCH, PIDR and CIDR registers of a component by Arm."""
    peripheral = {0xFD0: 0x04, 0xFE0: 0xE3, 0xFE4: 0xB9, 0xFE8: 0x0B}
    component = {0xFF0: 0x0D, 0xFF4: 0x90, 0xFF8: 0x05, 0xFFC: 0xB1}
    return {0xFBC: 0x47700000 | architecture} | peripheral | component


class Chip:
    """The debug port, and all that is behind it."""

    def __init__(self, design: Design, scenario: Scenario) -> None:
        self.design = design
        self.memory = Memory(design, scenario)
        self.ports = {
            place: AccessPort(idr, self.memory if place == design.core_port else None)
            for place, idr in design.ports.items()
        }
        self.protocol = "dormant" if design.starts_dormant else "jtag"
        self.select = 0
        self.control = 0
        self.has_sticky_error = False
        self.last_read = 0

    def sends_text(self) -> bool:
        # The SWO pin is JTAG's TDO until the port has been switched.
        return self.protocol == "swd" and self.memory.sends_text()

    def read_debug_port(self, register: int) -> int:
        bank = self.select & 0xF
        if register == 0 and self.design.is_adiv6 and bank != 0:
            # BASEPTR0 says that there is a ROM table at address 0.
            return int(bank == 2)
        if register == 0:
            return self.design.dpidr
        if register == 4 and bank == 0:
            acknowledged = (self.control & POWER_REQUESTS) << 1
            return self.control | acknowledged | STICKY_ERROR * self.has_sticky_error
        if register == 4:
            return self.design.target_id if bank == 2 else 0
        return self.last_read

    def write_debug_port(self, register: int, value: int) -> None:
        if register == 0 and value & CLEAR_STICKY_ERROR:
            self.has_sticky_error = False
        elif register == 4 and self.select & 0xF == 0:
            self.control = value & (POWER_REQUESTS | 0xF01)
        elif register == 8:
            self.select = value

    def access_selected_port(self, register: int, value: int | None) -> int:
        try:
            if self.has_sticky_error or not self.control & POWER_REQUESTS:
                raise Fault
            if self.design.is_adiv6:
                result = self.access_by_address(self.select & ~0xF | register, value)
            else:
                number, bank = self.select >> 24, self.select & 0xF0
                result = self.access_by_number(number, bank | register, value)
        except Fault:
            self.has_sticky_error = True
            raise
        if value is None:
            self.last_read = result
        return result

    def access_by_number(self, number: int, register: int, value: int | None) -> int:
        return self.ports[number].access(register, value) if number in self.ports else 0

    def access_by_address(self, address: int, value: int | None) -> int:
        base, offset = address & ~0xFFF, address & 0xFFF
        if base == 0:
            entries = {4 * index: port | 3 for index, port in enumerate(self.ports)}
            return (entries | coresight_identity(0x0AF7)).get(offset, 0)
        if base not in self.ports:
            raise Fault
        if offset >> 8 == 0xD:
            return self.ports[base].access(offset & 0xFF, value)
        return coresight_identity(0x0A17).get(offset, 0)

    def state(self) -> dict[str, object]:
        changes = self.memory.changes().items()
        return {
            "protocol": self.protocol,
            "resets": self.memory.core.resets,
            "halted": self.memory.core.is_halted,
            "can_halt": self.memory.core.can_halt,
            "pin_baud": round(self.memory.pin_baud()),
            "samples": self.memory.samples,
            "writes": [f"{address:08x}={value:x}" for address, value in self.memory.writes],
            "changed": {f"{address:08x}": f"{value:x}" for address, value in changes},
        }
