"""A CMSIS-DAP v2 probe, whose SWO is polled or has an endpoint of its own."""

from struct import pack, unpack_from

from probe import Interface, Probe
from swd import OK, Wire, to_bits

INFO, HOST_STATUS, CONNECT, DISCONNECT, TRANSFER_CONFIGURE, TRANSFER, TRANSFER_BLOCK = range(7)
SWJ_CLOCK, SWJ_SEQUENCE, SWD_CONFIGURE = 0x11, 0x12, 0x13
SWO_TRANSPORT, SWO_MODE, SWO_BAUDRATE, SWO_CONTROL, SWO_DATA = 0x17, 0x18, 0x19, 0x1A, 0x1C

HAS_SWD_AND_JTAG, HAS_SWO_UART, HAS_SWO_STREAM = 0x03, 0x04, 0x40
STREAM_ERROR, BUFFER_OVERRUN = 0x40, 0x80
ACCESS_PORT, READ, REGISTER = 0x1, 0x2, 0xC
ANSWER_ENDPOINT, SWO_ENDPOINT = 0x81, 0x82
PACKET_SIZE = 64
DONE = b"\0"


class CmsisDap(Probe):
    vendor_id, product_id, product = 0xC251, 0xF00A, "Pretend CMSIS-DAP"
    interfaces = (Interface(0, (0xFF, 0, 0), "CMSIS-DAP v2", (0x01, ANSWER_ENDPOINT)),)
    swo_capabilities = HAS_SWO_UART

    def power_up(self) -> None:
        super().power_up()
        self.wire = Wire(self.chip)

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
            return self.swo_data()
        if command == SWO_BAUDRATE:
            baud = self.scenario.offered_baud or unpack_from("<I", body)[0]
            self.settings["baud"] = baud
            return pack("<I", baud)
        if command == SWJ_CLOCK:
            self.settings["swd_hz"] = unpack_from("<I", body)[0]
        elif command == SWJ_SEQUENCE:
            self.wire.sequence(to_bits(int.from_bytes(body[1:], "little"), body[0] or 256))
        elif command == SWO_TRANSPORT:
            self.settings["streaming"] = body[0] == 2
        elif command == SWO_CONTROL:
            self.is_capturing = body[0] == 1
        elif command not in (HOST_STATUS, DISCONNECT, TRANSFER_CONFIGURE, SWD_CONFIGURE, SWO_MODE):
            raise ValueError(f"unknown CMSIS-DAP command {command:#x}")
        return DONE

    def info(self, subject: int) -> bytes:
        swo = 0 if self.scenario.no_swo else self.swo_capabilities
        facts = {
            0xF0: bytes([HAS_SWD_AND_JTAG | swo]),
            0xFD: pack("<I", 4096),  # The SWO buffer.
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

    def swo_data(self) -> bytes:
        data = self.receive_swo()
        status = int(self.is_capturing)
        if data and self.line == self.scenario.framing_error_at:
            status |= STREAM_ERROR
        if self.take_overrun():
            status |= BUFFER_OVERRUN
        return pack("<BH", status, len(data)) + data


class StreamingCmsisDap(CmsisDap):
    interfaces = (Interface(0, (0xFF, 0, 0), "CMSIS-DAP v2", (1, ANSWER_ENDPOINT, SWO_ENDPOINT)),)
    swo_capabilities = HAS_SWO_UART | HAS_SWO_STREAM

    def bulk_in(self, endpoint: int, length: int) -> bytes | None:
        if endpoint == SWO_ENDPOINT:
            return self.receive_swo() or None
        return super().bulk_in(endpoint, length)
