"""A Black Magic Probe on which GDB has already attached and enabled SWO."""

from probe import Interface, Probe, Stalled

GDB_SERIAL = Interface(1, (0x0A, 0, 0), "Black Magic GDB Server", (0x01, 0x81))


class BlackMagic(Probe):
    vendor_id, product_id, product = 0x1D50, 0x6018, "Black Magic Probe"
    swo_endpoint = 0x83

    def power_up(self) -> None:
        super().power_up()
        trace = Interface(5, (0xFF, 0xFF, 0xFF), "Black Magic Trace Capture", (self.swo_endpoint,))
        self.interfaces = (GDB_SERIAL,) if self.scenario.no_swo else (GDB_SERIAL, trace)
        self.chip.protocol = "swd"
        self.is_capturing = True

    def bulk_in(self, endpoint: int, length: int) -> bytes | None:
        if endpoint != self.swo_endpoint:
            return None
        self.settings["read_size"] = length
        return self.receive_swo() or None


class OldBlackMagic(BlackMagic):
    """Firmware v1.10, which stalls the endpoint when it has to drop bytes."""

    swo_endpoint = 0x85
    is_halted = False

    def bulk_in(self, endpoint: int, length: int) -> bytes | None:
        if self.line + 1 == self.scenario.overrun_at:
            self.line += 1
            self.is_halted = True
        if self.is_halted:
            raise Stalled
        return super().bulk_in(endpoint, length)

    def clear_halt(self) -> None:
        self.is_halted = False
