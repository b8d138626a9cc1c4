"""How Linux describes a USB device: its descriptors, and its folder in sysfs."""

from pathlib import Path
from struct import pack

from probe import Probe

SERIAL = "0123456789ABCDEF01234567"


def descriptors(probe: Probe) -> bytes:
    """The device and configuration descriptors, as usbfs gives them."""
    body = b""
    for face in probe.interfaces:
        body += bytes([9, 4, face.number, face.alternate, len(face.endpoints), *face.kind, 0])
        for endpoint in face.endpoints:
            body += pack("<4BHB", 7, 5, endpoint, 2, face.packet_size, 0)
    ids = (probe.vendor_id, probe.product_id)
    device = pack("<BBH4B3H4B", 18, 1, 0x200, 0, 0, 0, 64, *ids, 0x300, 0, 0, 0, 1)
    count = len({face.number for face in probe.interfaces})
    return device + pack("<BBH5B", 9, 2, 9 + len(body), count, 1, 0, 0x80, 50) + body


def write_attributes(folder: Path, **attributes: object) -> None:
    folder.mkdir(parents=True)
    for name, value in attributes.items():
        (folder / name).write_text(f"{value}\n")


def write_sysfs(folder: Path, probe: Probe) -> None:
    write_attributes(
        folder, busnum=9, devnum=2, devpath=1, speed=12, version="2.00", bConfigurationValue=1,
        idVendor=f"{probe.vendor_id:04x}", idProduct=f"{probe.product_id:04x}", bcdDevice="0300",
        bDeviceClass=0, bDeviceSubClass=0, bDeviceProtocol=0, product=probe.product, serial=SERIAL,
    )
    for face in probe.interfaces:
        if face.alternate == 0:
            kind, subclass, protocol = (f"{number:02x}" for number in face.kind)
            write_attributes(
                folder / f"9-1:1.{face.number}", bInterfaceNumber=f"{face.number:02x}",
                bInterfaceClass=kind, bInterfaceSubClass=subclass, bInterfaceProtocol=protocol,
                interface=face.name,
            )
