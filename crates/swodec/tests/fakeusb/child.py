"""Starts the command, with its calls to usbfs handed over to the parent."""

import ctypes
import os
import socket
from pathlib import Path
from struct import pack
from typing import NoReturn

# System calls of x86-64.
READ, OPEN, IOCTL, SECCOMP = 0, 2, 16, 317
# The child gets the device under numbers that it would never reach itself.
DEVICE_FDS = range(700, 1000)
# HIDIOCGRDESCSIZE, by which a program knows a hidraw device.
ASK_HID_SIZE = 0x80044801


def hand_over_own_calls() -> int:
    """From now on `open`, and `read` and `ioctl` on the device, wait for the returned listener."""
    load, if_equal, if_at_least, finish = 0x20, 0x15, 0x35, 0x06
    call_number, first_argument, second_argument = 0, 16, 24
    hand_over, allow = 0x7FC00000, 0x7FFF0000
    # An operation, how many to skip if it is true and if it is false, and its operand.
    program = [
        (load, 0, 0, call_number),
        (if_equal, 6, 0, OPEN),
        (if_equal, 3, 0, READ),
        (if_equal, 0, 5, IOCTL),
        (load, 0, 0, second_argument),
        (if_equal, 2, 0, ASK_HID_SIZE),
        (load, 0, 0, first_argument),
        (if_at_least, 0, 1, DEVICE_FDS.start),
        (finish, 0, 0, hand_over),
        (finish, 0, 0, allow),
    ]
    code = ctypes.create_string_buffer(b"".join(pack("<HBBI", *step) for step in program))
    no_new_privileges, set_filter, new_listener = 38, 1, 8
    libc = ctypes.CDLL(None, use_errno=True)
    libc.prctl(no_new_privileges, 1, 0, 0, 0)
    header = pack("<H6xQ", len(program), ctypes.addressof(code))
    listener: int = libc.syscall(SECCOMP, set_filter, new_listener, header)
    if listener < 0:
        raise OSError(ctypes.get_errno(), "cannot install the seccomp filter")
    return listener


def become(command: list[str], root: Path, parent: socket.socket) -> NoReturn:
    """Runs in the child."""
    try:
        socket.send_fds(parent, [b"."], [hand_over_own_calls()])
        mocked = {"UMOCKDEV_DIR": str(root), "LD_PRELOAD": "libumockdev-preload.so.0"}
        os.execvpe(command[0], command, os.environ | mocked)
    except OSError as error:
        os.write(2, f"fakeusb: cannot run {command[0]}: {error}\n".encode())
    os._exit(127)
