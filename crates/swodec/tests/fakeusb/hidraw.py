"""The way to a CMSIS-DAP v1 probe. A pseudo-terminal stands in for Linux's hidraw device."""

import os
import tty
from pathlib import Path

from cmsis_dap import ANSWER_ENDPOINT, PACKET_SIZE
from probe import Probe
from sysfs import SERIAL, write_attributes


class Hidraw:
    def __init__(self, probe: Probe, root: Path, usb_device: Path) -> None:
        self.probe = probe
        self.master, self.slave = os.openpty()
        tty.setraw(self.slave)
        node = Path(os.ttyname(self.slave)).relative_to("/dev")
        interface = usb_device / "9-1:1.0"
        hid = interface / "hid"
        identity = f"HID_ID=0003:{probe.vendor_id:08X}:{probe.product_id:08X}"
        write_attributes(hid, uevent=f"{identity}\nHID_NAME={probe.product}\nHID_UNIQ={SERIAL}")
        write_attributes(hid / "hidraw0", uevent=f"DEVNAME={node}")
        (root / "sys/bus/hid").mkdir()
        (hid / "subsystem").symlink_to(os.path.relpath(root / "sys/bus/hid", hid))
        for folder, kind in (usb_device, "usb_device"), (interface, "usb_interface"):
            (folder / "uevent").write_text(f"DEVTYPE={kind}\n")
            (folder / "subsystem").symlink_to(os.path.relpath(root / "sys/bus/usb", folder))
        listed = root / "sys/class/hidraw"
        listed.mkdir(parents=True)
        (listed / "hidraw0").symlink_to(os.path.relpath(hid / "hidraw0", listed))

    def answer(self) -> None:
        report = b""
        while len(report) <= PACKET_SIZE:
            report += os.read(self.master, 1 + PACKET_SIZE - len(report))
        assert report[0] == 0, "a report begins with its number"
        self.probe.bulk_out(report[1:])
        answer = self.probe.answers[ANSWER_ENDPOINT].popleft()
        os.write(self.master, answer.ljust(PACKET_SIZE, b"\0"))
