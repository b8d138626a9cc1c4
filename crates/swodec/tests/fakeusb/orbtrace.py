"""An ORBTrace Mini, beside a debugger that has already attached. It sends OFLOW frames."""

from struct import unpack, unpack_from

from probe import Interface, Probe

VENDOR_REQUEST_TO_INTERFACE = 0x41
SET_MODE, SET_BAUD = 1, 2
# Without and with TPIU frames. Only UART needs to be told the rate.
MANCHESTER_MODES, UART_MODES = (0x10, 0x11), (0x12, 0x13)
TRACE_INTERFACE = 1
OFLOW_ENDPOINT = 0x82
ITM_TAG = b"\1"


def oflow_frame(payload: bytes) -> bytes:
    """For payloads under 253 bytes, whose COBS code needs no long run."""
    body = ITM_TAG + payload
    body += bytes([-sum(body) & 0xFF])
    return b"".join(bytes([len(run) + 1]) + run for run in body.split(b"\0")) + b"\0"


class Orbtrace(Probe):
    vendor_id, product_id, product = 0x1209, 0x3443, "Orbtrace"
    interfaces = (
        Interface(TRACE_INTERFACE, (0xFF, 0x54, 0x01), "Trace", (0x81,), 512),
        Interface(TRACE_INTERFACE, (0xFF, 0x54, 0x10), "Trace", (OFLOW_ENDPOINT,), 512, 1),
        Interface(2, (0xFF, 0, 0), "CMSIS-DAP v2", (0x03, 0x83), 512),
    )

    def power_up(self) -> None:
        super().power_up()
        self.chip.protocol = "swd"

    def control_out(self, setup: bytes, data: bytes) -> None:
        kind, request, value, interface = unpack_from("<BBHH", setup)
        assert (kind, interface) == (VENDOR_REQUEST_TO_INTERFACE, TRACE_INTERFACE)
        if request == SET_MODE:
            self.settings["mode"] = value
            self.is_capturing = value in MANCHESTER_MODES
        elif request == SET_BAUD:
            self.settings["baud"] = unpack("<I", data)[0]
            self.is_capturing = self.settings.get("mode") in UART_MODES
        else:
            raise ValueError(f"unknown ORBTrace request {request}")

    def bulk_in(self, endpoint: int, length: int) -> bytes | None:
        # An overrun loses bytes before they are framed, so each checksum is still right.
        payload = self.receive_swo() if endpoint == OFLOW_ENDPOINT else b""
        return oflow_frame(payload) if payload else None
