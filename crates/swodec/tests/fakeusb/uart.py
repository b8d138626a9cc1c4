"""What a UART receiver makes of bytes that are sent at another rate."""

TOLERANCE = 0.03


def receive(data: bytes, sent_baud: float, own_baud: float) -> bytes:
    if abs(sent_baud / own_baud - 1) <= TOLERANCE:
        return data
    wire = [bit for byte in data for bit in (0, *(byte >> place & 1 for place in range(8)), 1)]
    # Times are counted in the sender's bits.
    bit_time = sent_baud / own_baud

    def level(time: float) -> int:
        return wire[int(time)] if time < len(wire) else 1

    received = bytearray()
    busy_until = 0.0
    for start, bit in enumerate(wire):
        if start >= busy_until and bit == 0 and (start == 0 or wire[start - 1] == 1):
            received.append(sum(level(start + (1.5 + n) * bit_time) << n for n in range(8)))
            busy_until = start + 9.5 * bit_time
    return bytes(received)
