"""The USB plumbing: Linux's sysfs and usbfs, for one child process.

sysfs is a temporary tree, which umockdev's preload library shows to the child. nusb drives usbfs
with raw system calls, which no preload sees, so the child gives itself a seccomp filter that hands
those calls to this process. An eventfd stands in for the device: it is writable while a finished
transfer waits.
"""

import ctypes
import errno
import fcntl
import os
import select
import signal
import socket
import tempfile
import time
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from struct import pack, unpack

from child import ASK_HID_SIZE, DEVICE_FDS, OPEN, READ, become
from hidraw import Hidraw
from probe import HID_CLASS, Probe, Stalled, Unplugged
from scenario import Scenario
from sysfs import descriptors, write_attributes, write_sysfs

NODE = "/dev/bus/usb/009/002"
REPLUG_SECONDS = 0.3
SUBMIT_SECONDS = 0.001
STREAM_PACKET = 64
# A command that hangs must fail its test, not stall it.
LIMIT_SECONDS = 60

# Requests from linux/seccomp.h and linux/usbdevice_fs.h.
RECEIVE_CALL, ANSWER_CALL, ADD_FD = 0xC0502100, 0xC0182101, 0x40182103
SET_INTERFACE, SUBMIT, DISCARD, REAP, CLAIM, CLEAR_HALT = 4, 10, 11, 13, 15, 21
CONTROL_TRANSFER = 2


@dataclass
class Transfer:
    """An IN transfer that waits for data. `urb` and `buffer` are addresses in the child."""

    urb: int
    endpoint: int
    buffer: int
    length: int
    filled: int = 0


class Handle:
    """One opening of the device. It stays dead once the device has been unplugged."""

    def __init__(self, unread: bytes) -> None:
        self.unread = unread
        self.event: int = ctypes.CDLL(None).eventfd(0, os.O_NONBLOCK)
        self.is_writable = True
        self.is_dead = False
        self.waiting: list[Transfer] = []
        self.finished: deque[int] = deque()

    def update_event(self) -> None:
        if self.finished and not self.is_writable:
            os.read(self.event, 8)
        elif not self.finished and self.is_writable:
            # An eventfd at its highest count is not writable.
            os.write(self.event, pack("<Q", 2**64 - 2))
        self.is_writable = bool(self.finished)


class Bus:
    def __init__(self, probe: Probe, scenario: Scenario) -> None:
        self.probe = probe
        self.scenario = scenario
        self.handles: list[Handle] = []
        self.unplugged_at: float | None = None
        self.has_interrupted = False
        self.transfers = 0
        self.alternate = 0
        self.pin_time = time.monotonic()

    def state(self) -> dict[str, object]:
        return {"transfers": self.transfers, "alternate": self.alternate}

    def run(self, command: list[str]) -> int:
        """Returns the command's exit status."""
        with tempfile.TemporaryDirectory(prefix="fakeusb") as folder:
            root = Path(folder)
            self.plugged = root / "sys/bus/usb/devices/9-1"
            self.unplugged = root / "unplugged"
            write_sysfs(self.plugged, self.probe)
            node = root / NODE.lstrip("/")
            write_attributes(node.parent, **{node.name: ""})
            if not self.scenario.no_tty:
                (root / "sys/class/tty").mkdir(parents=True)
            is_hid = self.probe.interfaces[0].kind[0] == HID_CLASS
            self.hidraw = Hidraw(self.probe, root, self.plugged) if is_hid else None
            ours, theirs = socket.socketpair()
            self.child = os.fork()
            if self.child == 0:
                become(command, root, theirs)
            theirs.close()
            try:
                self.listener = socket.recv_fds(ours, 1, 1)[1][0]
                return self.serve()
            except BaseException:
                os.kill(self.child, signal.SIGKILL)
                raise

    def serve(self) -> int:
        deadline = time.monotonic() + LIMIT_SECONDS
        poller = select.poll()
        poller.register(self.listener, select.POLLIN)
        if self.hidraw:
            poller.register(self.hidraw.master, select.POLLIN)
        while time.monotonic() < deadline:
            ended, status = os.waitpid(self.child, os.WNOHANG)
            if ended:
                return os.waitstatus_to_exitcode(status)
            try:
                ready = [number for number, events in poller.poll(5) if events & select.POLLIN]
                if self.listener in ready:
                    self.answer_call()
                elif ready and self.hidraw:
                    self.hidraw.answer()
                else:
                    self.idle()
                self.follow_scenario()
            except OSError as error:
                # The caller has ended, or a signal has cut its call short.
                if error.errno not in (errno.ENOENT, errno.EIO, errno.ESRCH):
                    raise
        raise TimeoutError(f"the command still runs after {LIMIT_SECONDS} s")

    def idle(self) -> None:
        """Trace arrives while the command waits for it."""
        for handle in self.handles:
            if handle.waiting and not handle.finished:
                self.pass_time(SUBMIT_SECONDS)
            self.let_trace_arrive(handle)

    def let_trace_arrive(self, handle: Handle) -> None:
        self.probe.is_host_waiting = True
        self.complete_transfers(handle)
        self.probe.is_host_waiting = False

    def pass_time(self, seconds: float) -> None:
        """The pin's time is counted, so that a busy machine cannot change a test's result."""
        if self.scenario.wall_clock:
            now = time.monotonic()
            seconds, self.pin_time = now - self.pin_time, now
        if self.scenario.full_rate:
            self.probe.pass_time(seconds)

    def follow_scenario(self) -> None:
        if self.scenario.replug and self.unplugged_at is not None:
            if time.monotonic() > self.unplugged_at + REPLUG_SECONDS:
                self.unplugged_at = None
                self.unplugged.rename(self.plugged)
        due = self.scenario.interrupt_after
        progress = max(self.probe.chip.memory.samples, self.probe.line)
        if due is not None and progress >= due and not self.has_interrupted:
            self.has_interrupted = True
            os.kill(self.child, signal.SIGINT)

    def answer_call(self) -> None:
        request = bytearray(80)
        fcntl.ioctl(self.listener, RECEIVE_CALL, request)
        ticket, call, first, second, third = unpack("<Q8xi12x3Q24x", request)
        result = None
        if call == OPEN:
            result = self.open(ticket, first)
        elif second & 0xFFFFFFFF == ASK_HID_SIZE:
            result = 0
        elif 0 <= first - DEVICE_FDS.start < len(self.handles):
            handle = self.handles[first - DEVICE_FDS.start]
            if call == READ:
                result = self.read(handle, second, third)
            else:
                result = self.ioctl(handle, second & 0xFF, third)
            self.complete_transfers(handle)
        if result is None:
            let_the_kernel_run_it = 1
            answer = pack("<QqiI", ticket, 0, 0, let_the_kernel_run_it)
        else:
            answer = pack("<QqiI", ticket, max(result, 0), min(result, 0), 0)
        fcntl.ioctl(self.listener, ANSWER_CALL, answer)

    def open(self, ticket: int, path: int) -> int | None:
        # Only by now has the child become the command, with the memory that it will keep.
        if not self.handles:
            self.memory = open(f"/proc/{self.child}/mem", "r+b", buffering=0)
        if self.peek(path, len(NODE)) != NODE.encode():
            return None
        if self.unplugged_at is not None:
            return -errno.ENOENT
        if self.scenario.forbidden:
            return -errno.EACCES
        number = DEVICE_FDS[len(self.handles)]
        handle = Handle(descriptors(self.probe))
        self.handles.append(handle)
        at_this_number = 1
        addition = pack("<Q4I", ticket, at_this_number, handle.event, number, os.O_CLOEXEC)
        fcntl.ioctl(self.listener, ADD_FD, addition)
        return number

    def read(self, handle: Handle, buffer: int, length: int) -> int:
        data = handle.unread[:length]
        handle.unread = handle.unread[length:]
        self.poke(buffer, data)
        return len(data)

    def ioctl(self, handle: Handle, request: int, argument: int) -> int:
        if request == REAP and handle.finished:
            self.poke(argument, pack("<Q", handle.finished.popleft()))
            return 0
        if handle.is_dead:
            return -errno.ENODEV
        if request == REAP:
            return -errno.EAGAIN
        if request == CLAIM and self.scenario.busy:
            return -errno.EBUSY
        if request == SET_INTERFACE:
            self.alternate = unpack("<4xI", self.peek(argument, 8))[0]
        if request == CLEAR_HALT:
            self.probe.clear_halt()
        if request == DISCARD:
            return self.discard(handle, argument)
        if request == SUBMIT:
            try:
                self.submit(handle, argument)
            except Unplugged:
                self.unplug()
                return -errno.ENODEV
        return 0

    def discard(self, handle: Handle, urb: int) -> int:
        # A slow line arrives at the worst moment.
        self.probe.next_line_at = 0
        self.let_trace_arrive(handle)
        for transfer in handle.waiting:
            if transfer.urb == urb:
                self.end(handle, transfer, -errno.ENOENT)
                return 0
        return -errno.EINVAL

    def submit(self, handle: Handle, urb: int) -> None:
        if self.scenario.wall_clock:
            time.sleep(SUBMIT_SECONDS)
        self.pass_time(SUBMIT_SECONDS)
        kind, endpoint, buffer, length = unpack("<BB14xQi", self.peek(urb, 28))
        self.transfers += 1
        if kind == CONTROL_TRANSFER:
            data = self.peek(buffer, length)
            self.probe.control_out(data[:8], data[8:])
            self.finish(handle, urb, 0, length - 8)
        elif endpoint & 0x80:
            handle.waiting.append(Transfer(urb, endpoint, buffer, length))
        else:
            self.probe.unplug_if_due(self.probe.chip.memory.samples)
            self.probe.bulk_out(self.peek(buffer, length))
            self.finish(handle, urb, 0, length)

    def fill(self, handle: Handle, transfer: Transfer) -> bool:
        """Returns whether the transfer has ended."""
        try:
            data = self.probe.bulk_in(transfer.endpoint, transfer.length - transfer.filled)
        except Stalled:
            self.end(handle, transfer, -errno.EPIPE)
            return True
        if data is None:
            return False
        self.poke(transfer.buffer + transfer.filled, data)
        transfer.filled += len(data)
        is_open = transfer.filled < transfer.length and len(data) % STREAM_PACKET == 0
        if is_open and transfer.endpoint == self.probe.stream_endpoint:
            return False
        self.end(handle, transfer, 0)
        return True

    def end(self, handle: Handle, transfer: Transfer, status: int) -> None:
        handle.waiting.remove(transfer)
        self.finish(handle, transfer.urb, status, transfer.filled)

    def complete_transfers(self, handle: Handle) -> None:
        # An endpoint's transfers are filled in order.
        held_up: set[int] = set()
        try:
            for transfer in list(handle.waiting):
                if transfer.endpoint not in held_up and not self.fill(handle, transfer):
                    held_up.add(transfer.endpoint)
        except Unplugged:
            self.unplug()
        handle.update_event()

    def unplug(self) -> None:
        self.unplugged_at = time.monotonic()
        self.plugged.rename(self.unplugged)
        self.probe.power_up()
        for handle in self.handles:
            handle.is_dead = True
            while handle.waiting:
                self.end(handle, handle.waiting[0], -errno.ESHUTDOWN)

    def finish(self, handle: Handle, urb: int, status: int, length: int) -> None:
        self.poke(urb + 4, pack("<i", status))
        self.poke(urb + 28, pack("<i", length))
        handle.finished.append(urb)

    def peek(self, address: int, length: int) -> bytes:
        data = os.pread(self.memory.fileno(), length, address)
        if length and not data:
            raise OSError(errno.ESRCH, "the command has ended")
        return data

    def poke(self, address: int, data: bytes) -> None:
        os.pwrite(self.memory.fileno(), data, address)
