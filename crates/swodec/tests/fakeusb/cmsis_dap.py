"""A CMSIS-DAP probe, whose SWO is polled or has an endpoint of its own."""

from struct import pack, unpack_from

from probe import HID_CLASS, Interface, Probe
from swd import OK, Wire, to_bits

INFO, HOST_STATUS, CONNECT, DISCONNECT, TRANSFER_CONFIGURE, TRANSFER, TRANSFER_BLOCK = range(7)
SWJ_CLOCK, SWJ_SEQUENCE, SWD_CONFIGURE = 0x11, 0x12, 0x13
SWO_TRANSPORT, SWO_MODE, SWO_BAUDRATE, SWO_CONTROL, SWO_STATUS, SWO_DATA = range(0x17, 0x1D)

HAS_SWD_AND_JTAG, HAS_SWO_UART, HAS_SWO_STREAM = 0x03, 0x04, 0x40
STREAM_ERROR, BUFFER_OVERRUN = 0x40, 0x80
ACCESS_PORT, READ, REGISTER = 0x1, 0x2, 0xC
ANSWER_ENDPOINT, SWO_ENDPOINT = 0x81, 0x82
PACKET_SIZE = 64
BUFFER_SIZE = 4096
DATA_HEADER = 4
BITS_PER_BYTE = 10
DONE = b"\0"


class CmsisDap(Probe):
    vendor_id, product_id, product = 0xC251, 0xF00A, "Pretend CMSIS-DAP"
    interfaces = (Interface(0, (0xFF, 0, 0), "CMSIS-DAP v2", (0x01, ANSWER_ENDPOINT)),)
    swo_capabilities = HAS_SWO_UART

    def power_up(self) -> None:
        super().power_up()
        self.wire = Wire(self.chip)
        self.buffer = b""
        self.baud = 0

    def bulk_out(self, data: bytes) -> None:
        answer = data[:1] + self.obey(data[0], data[1:])
        assert len(answer) <= PACKET_SIZE, "the host asked for more than a packet holds"
        self.answers[ANSWER_ENDPOINT].append(answer)

    def obey(self, command: int, body: bytes) -> bytes:
        if command == INFO:
            return self.info(body[0])
        if command == CONNECT:
            return b"\1"
        if command == TRANSFER:
            return self.transfer(body)
        if command == TRANSFER_BLOCK:
            return self.read_block(body)
        if command == SWO_DATA:
            return self.swo_data(unpack_from("<H", body)[0])
        if command == SWO_STATUS:
            return pack("<BI", self.status(), len(self.buffer))
        if command == SWO_BAUDRATE:
            self.baud = self.scenario.offered_baud or unpack_from("<I", body)[0]
            self.settings["baud"] = self.baud
            return pack("<I", self.baud)
        if command == SWJ_CLOCK:
            self.settings["swd_hz"] = unpack_from("<I", body)[0]
        elif command == SWJ_SEQUENCE:
            self.wire.sequence(to_bits(int.from_bytes(body[1:], "little"), body[0] or 256))
        elif command == SWO_TRANSPORT:
            self.settings["streaming"] = body[0] == 2
        elif command == SWO_CONTROL and body[0] == 1:
            self.start_capture()
        elif command == SWO_CONTROL:
            self.is_capturing = False
        elif command not in (HOST_STATUS, DISCONNECT, TRANSFER_CONFIGURE, SWD_CONFIGURE, SWO_MODE):
            raise ValueError(f"unknown CMSIS-DAP command {command:#x}")
        return DONE

    def info(self, subject: int) -> bytes:
        swo = 0 if self.scenario.no_swo else self.swo_capabilities
        facts = {
            0xF0: bytes([HAS_SWD_AND_JTAG | swo]),
            0xFD: pack("<I", BUFFER_SIZE),
            0xFE: b"\1",  # Packets in flight.
            0xFF: pack("<H", PACKET_SIZE),
        }
        fact = facts.get(subject, b"")
        return bytes([len(fact)]) + fact

    def transfer(self, body: bytes) -> bytes:
        position, done, acknowledgement, words = 2, 0, OK, b""
        while done < body[1]:
            request = body[position]
            value = None if request & READ else unpack_from("<I", body, position + 1)[0]
            position += 1 if value is None else 5
            acknowledgement, word = self.packet(request, value)
            if acknowledgement != OK:
                break
            done += 1
            if value is None:
                words += pack("<I", word)
        return bytes([done, acknowledgement]) + words

    def read_block(self, body: bytes) -> bytes:
        count, request = unpack_from("<HB", body, 1)
        assert request & READ, "block writes are not modelled"
        acknowledgement, words = OK, b""
        for _ in range(count):
            acknowledgement, word = self.packet(request, None)
            if acknowledgement != OK:
                break
            words += pack("<I", word)
        return pack("<HB", len(words) // 4, acknowledgement) + words

    def packet(self, request: int, value: int | None) -> tuple[int, int]:
        return self.wire.packet(bool(request & ACCESS_PORT), request & REGISTER, value)

    def status(self) -> int:
        return int(self.is_capturing) | BUFFER_OVERRUN * self.take_overrun()

    def take(self, count: int) -> bytes:
        data, self.buffer = self.buffer[:count], self.buffer[count:]
        return data

    def swo_data(self, asked: int) -> bytes:
        self.buffer += self.receive_swo()
        # Only a burst fills a packet.
        while self.scenario.overfills and (line := self.receive_swo()):
            self.buffer += line
        data = self.take(asked if self.scenario.overfills else min(asked, PACKET_SIZE - DATA_HEADER))
        is_broken = bool(data) and self.line == self.scenario.framing_error_at
        return pack("<BH", self.status() | STREAM_ERROR * is_broken, len(data)) + data


class HidCmsisDap(CmsisDap):
    """Version 1, which takes its commands as HID reports."""

    interfaces = (Interface(0, (HID_CLASS, 0, 0), "CMSIS-DAP", (0x01, ANSWER_ENDPOINT)),)


class StreamingCmsisDap(CmsisDap):
    interfaces = (Interface(0, (0xFF, 0, 0), "CMSIS-DAP v2", (1, ANSWER_ENDPOINT, SWO_ENDPOINT)),)
    swo_capabilities = HAS_SWO_UART | HAS_SWO_STREAM
    stream_endpoint = SWO_ENDPOINT
    # What the pin has had the time to send, and has not sent yet.
    bytes_due = 0.0

    def pass_time(self, seconds: float) -> None:
        self.bytes_due += seconds * self.baud / BITS_PER_BYTE
        while self.bytes_due > 0 and (line := self.receive_swo()):
            self.bytes_due -= len(line)
            if len(self.buffer) + len(line) > BUFFER_SIZE:
                self.has_overrun = True
            else:
                self.buffer += line
        self.bytes_due = min(self.bytes_due, 0)

    def bulk_in(self, endpoint: int, length: int) -> bytes | None:
        if endpoint == SWO_ENDPOINT and self.scenario.full_rate:
            # A short packet is sent only once the pin is idle.
            is_idle = self.line == self.last_line or not self.is_capturing
            ready = len(self.buffer) - (0 if is_idle else len(self.buffer) % PACKET_SIZE)
            return self.take(min(ready, length)) or None
        if endpoint == SWO_ENDPOINT:
            # Lines keep out of the way of commands, so that a run can be repeated.
            is_quiet = self.is_host_waiting and not self.answers[ANSWER_ENDPOINT]
            return (self.receive_swo() or None) if is_quiet else None
        return super().bulk_in(endpoint, length)
