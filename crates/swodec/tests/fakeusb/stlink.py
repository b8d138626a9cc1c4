"""ST-Link V2 and V3. Their firmware speaks SWD itself, with neither multi-drop nor ADIv6."""

from struct import pack, unpack_from

from chip import AccessPort, Fault
from probe import Interface, Probe

VERSION, DEBUG, MODE, VOLTAGE, VERSION_V3 = 0xF1, 0xF2, 0xF5, 0xF7, 0xFB
# These follow DEBUG.
READ_MEMORY, WRITE_MEMORY, LEAVE, ENTER, LAST_STATUS = 0x07, 0x08, 0x21, 0x30, 0x3E
START_SWO, STOP_SWO, COUNT_SWO, SET_DIVIDER = 0x40, 0x41, 0x42, 0x43
READ_REGISTER, WRITE_REGISTER, OPEN_PORT, SET_SPEED, GET_SPEEDS = 0x45, 0x46, 0x4B, 0x61, 0x62

OK, NO_TARGET, PORT_FAULT = 0x80, 0x09, 0x11
IDLE_MODE, DEBUG_MODE = 1, 2
ANSWER_ENDPOINT = 0x81
V2_KHZ_BY_DIVIDER = {0: 4600, 1: 1800, 2: 1200, 3: 950}
V3_KHZ = (24000, 8000, 3300, 1000, 200, 50, 5)


class StLinkV2(Probe):
    vendor_id, product_id, product = 0x0483, 0x3748, "STM32 STLink"
    interfaces = (Interface(0, (0xFF, 0xFF, 0xFF), "ST-Link Debug", (0x81, 0x02, 0x83)),)
    swo_endpoint = 0x83
    hardware = 2

    def power_up(self) -> None:
        super().power_up()
        self.mode = IDLE_MODE
        self.status = OK
        self.is_capturing = self.scenario.left_running
        # The access port and address of a write whose data is still to come.
        self.pending_write: tuple[int, int] | None = None

    def bulk_out(self, data: bytes) -> None:
        if self.pending_write:
            port, address = self.pending_write
            self.pending_write = None
            self.access_memory(port, address, unpack_from("<I", data)[0])
        elif answer := self.obey(data):
            self.answers[ANSWER_ENDPOINT].append(answer)

    def obey(self, data: bytes) -> bytes:
        if data[0] == DEBUG:
            return self.debug(data[1], data[2:])
        return {
            VERSION: pack(">H4x", self.hardware << 12 | 43 << 6),
            VERSION_V3: bytes([3, 0, 15]) + bytes(9),
            MODE: bytes([self.mode, 0]),
            VOLTAGE: pack("<II", 1500, 2062),
        }[data[0]]

    def debug(self, command: int, body: bytes) -> bytes:
        if command == READ_MEMORY:
            address, length, port = unpack_from("<IHB", body)
            addresses = range(address, address + length, 4)
            return b"".join(pack("<I", self.access_memory(port, at, None)) for at in addresses)
        if command == WRITE_MEMORY:
            address, length, port = unpack_from("<IHB", body)
            assert length == 4, "longer writes are not modelled"
            self.pending_write = (port, address)
            return b""
        if command == LAST_STATUS:
            return pack("<B11x", self.status)
        if command == READ_REGISTER:
            port, register = unpack_from("<HH", body)
            word = self.access_register(port, register, None)
            return pack("<II", self.status, word)
        if command == WRITE_REGISTER:
            self.access_register(*unpack_from("<HHI", body))
            return pack("<H", self.status)
        if command == COUNT_SWO:
            data = self.receive_swo()
            if data:
                self.answers[self.swo_endpoint].append(data)
            return pack("<H", len(data))
        if command == GET_SPEEDS:
            return pack("<10I12x", OK, 1000, len(V3_KHZ), *V3_KHZ)
        if command == SET_SPEED:
            self.settings["swd_hz"] = 1000 * unpack_from("<I", body, 2)[0]
            return pack("<I4x", OK)
        if command == LEAVE:
            self.mode = IDLE_MODE
            return b""
        return pack("<H", self.change_setting(command, body))

    def change_setting(self, command: int, body: bytes) -> int:
        if command == ENTER:
            if self.chip.design.starts_dormant:
                return NO_TARGET
            self.mode = DEBUG_MODE
            self.chip.protocol = "swd"
        elif command == START_SWO:
            # What real firmware does with a second start is not known. This one keeps its rate.
            if not self.is_capturing:
                self.settings["buffer"], self.settings["baud"] = unpack_from("<HI", body)
            self.start_capture()
        elif command == STOP_SWO:
            self.is_capturing = False
        elif command == SET_DIVIDER:
            self.settings["swd_hz"] = 1000 * V2_KHZ_BY_DIVIDER[body[0]]
        elif command != OPEN_PORT:
            raise ValueError(f"unknown ST-Link command {command:#x}")
        return OK

    def access_register(self, port: int, register: int, value: int | None) -> int:
        self.status = OK
        try:
            return self.chip.access_by_number(port, register, value)
        except Fault:
            self.status = PORT_FAULT
            return 0

    def access_memory(self, port: int, address: int, value: int | None) -> int:
        word_sized_and_incrementing = 0x23000052
        self.access_register(port, AccessPort.CSW, word_sized_and_incrementing)
        self.access_register(port, AccessPort.TAR, address)
        return self.access_register(port, AccessPort.DRW, value)


class StLinkV3(StLinkV2):
    product_id, product = 0x374E, "STLINK-V3"
    interfaces = (Interface(0, (0xFF, 0xFF, 0xFF), "ST-Link Debug", (0x81, 0x01, 0x82), 512),)
    swo_endpoint = 0x82
    hardware = 3
