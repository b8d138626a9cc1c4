"""A J-Link. The host builds each SWD packet, and the probe only clocks the bits."""

from struct import iter_unpack, pack, unpack_from

from probe import Interface, Probe
from swd import OK, Wire, from_bits, to_bits

VERSION, SET_SPEED, STATE, GET_SPEEDS, SELECT_INTERFACE = 0x01, 0x05, 0x07, 0xC0, 0xC7
CLOCK_BITS, FREE_MEMORY, RELEASE_RESET, RELEASE_TRST = 0xCF, 0xD4, 0xDD, 0xDF
CAPABILITIES, SWO = 0xE8, 0xEB
# These follow SWO.
START, STOP, READ, SWO_SPEEDS = 0x64, 0x65, 0x66, 0x6E
BAUD, READ_SIZE, BUFFER_SIZE = 2, 3, 4

# It tells its speeds and its free memory, and can select SWD.
BASIC_CAPABILITIES = 1 | 1 << 9 | 1 << 11 | 1 << 17
HAS_SWO = 1 << 23
FREE_BYTES = 32768
BASE_HZ = 48_000_000
ANSWER_ENDPOINT = 0x81
REQUEST_BITS, PACKET_BITS = 8, 46


class JLink(Probe):
    vendor_id, product_id, product = 0x1366, 0x0101, "J-Link"
    interfaces = (Interface(0, (0xFF, 0xFF, 0xFF), "BULK interface", (ANSWER_ENDPOINT, 0x02)),)

    def power_up(self) -> None:
        super().power_up()
        self.wire = Wire(self.chip)

    def bulk_out(self, data: bytes) -> None:
        self.answers[ANSWER_ENDPOINT].extend(part for part in self.obey(data[0], data[1:]) if part)

    def obey(self, command: int, body: bytes) -> list[bytes]:
        """Returns the answer, as the transfers in which it is sent."""
        if command == CLOCK_BITS:
            return [self.clock_bits(body)]
        if command == SWO:
            return self.swo(body[0], body[1:])
        if command == SET_SPEED:
            self.settings["swd_hz"] = 1000 * unpack_from("<H", body)[0]
            return []
        swo = 0 if self.scenario.no_swo else HAS_SWO
        answers: dict[int, list[bytes]] = {
            CAPABILITIES: [pack("<I", BASIC_CAPABILITIES | swo)],
            SELECT_INTERFACE: [pack("<I", 0b11)],
            VERSION: [pack("<H", 7), b"pretend"],
            STATE: [pack("<H6x", 3300)],
            GET_SPEEDS: [pack("<IH", BASE_HZ, 4)],
            FREE_MEMORY: [pack("<I", FREE_BYTES)],
            RELEASE_RESET: [],
            RELEASE_TRST: [],
        }
        return answers[command]

    def swo(self, command: int, body: bytes) -> list[bytes]:
        # Each parameter is its length, its name and a word. A zero ends the list.
        parameters = {name: word for name, word in iter_unpack("<xBI", body[:-1])}
        if command == SWO_SPEEDS:
            return [pack("<7I", 28, 0, BASE_HZ, 8, 65535, 0, 0)]
        if command == READ:
            self.settings["read_size"] = parameters[READ_SIZE]
            data = self.receive_swo()
            return [pack("<II", self.take_overrun(), len(data)), data]
        if command == START:
            assert parameters[BUFFER_SIZE] <= FREE_BYTES, "the buffer does not fit"
            self.settings |= {"baud": parameters[BAUD], "buffer": parameters[BUFFER_SIZE]}
        self.is_capturing = False
        if {START: True, STOP: False}[command]:
            self.start_capture()
        return [bytes(4)]

    def clock_bits(self, body: bytes) -> bytes:
        count = unpack_from("<H", body, 1)[0]
        size = (count + 7) // 8
        driven = to_bits(int.from_bytes(body[3 : 3 + size], "little"), count)
        sent = to_bits(int.from_bytes(body[3 + size :], "little"), count)
        seen = ""
        # The host lets go of the line only after a packet's request.
        while (turnaround := driven.find("0", len(seen))) >= 0:
            start = turnaround - REQUEST_BITS
            between = sent[len(seen) : start]
            self.wire.sequence(between)
            seen += between + self.packet(sent[start : start + PACKET_BITS])
        rest = sent[len(seen) :]
        self.wire.sequence(rest)
        return from_bits(seen + rest).to_bytes(size, "little") + b"\0"

    def packet(self, sent: str) -> str:
        is_access_port = sent[1] == "1"
        value = None if sent[2] == "1" else from_bits(sent[13:45])
        earlier_read = self.chip.last_read
        acknowledgement, word = self.wire.packet(is_access_port, 4 * from_bits(sent[3:5]), value)
        if is_access_port and acknowledgement == OK:
            # A read of an access port is posted: it gives the result of the read before.
            word = earlier_read
        # A J-Link samples half a cycle early, so the turnaround does not show.
        answer = to_bits(acknowledgement, 3) + to_bits(word, 32) + str(word.bit_count() % 2)
        return (sent[:REQUEST_BITS] + answer).ljust(PACKET_BITS, "1")
