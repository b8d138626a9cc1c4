#!/usr/bin/env python3
"""Measure whole-process speed as a multiple of md5sum's, and peak memory.

usage: benches/speed.py DIR [WORD]

DIR holds the streams of `cargo run --release --example write_workloads DIR`. WORD picks jobs by name.
Build first with `cargo build --release --bins --examples`. Needs md5sum and GNU time.
"""

import os
import statistics
import subprocess
import sys
from pathlib import Path

RUNS = 9
RELEASE = Path(__file__).resolve().parent.parent / "target" / "release"
SWODEC = str(RELEASE / "swodec")
JOBS: list[tuple[str, list[str], dict[str, float]]] = [
    ("count", [str(RELEASE / "examples" / "count")], {"pc": 2.0, "text": 1.1, "rtos": 0.8, "mixed": 0.5}),
    ("listing", [SWODEC], {"pc": 0.70, "text": 0.18, "rtos": 0.33, "mixed": 0.22}),
    ("--filter pc,exc", [SWODEC, "--filter", "pc,exc"], {"pc": 0.70, "rtos": 0.45}),
    ("--dump-inst", [SWODEC, "--dump-inst"], {"text": 0.60}),
    ("--filter of", [SWODEC, "--filter", "of"], {"rtos-tpiu": 0.45}),
    ("text", [SWODEC, "text"], {"text": 0.60}),
    ("profile", [SWODEC, "profile"], {"pc": 1.0}),
    ("exceptions", [SWODEC, "exceptions"], {"rtos": 0.40}),
    ("exceptions --from --to", [SWODEC, "exceptions", "--from", "1000", "--to", "1000000000000"], {"rtos": 0.40}),
    ("events", [SWODEC, "events"], {"rtos": 0.15}),
    ("threads", [SWODEC, "threads"], {"rtos": 0.40}),
    ("doctor", [SWODEC, "doctor"], {"rtos": 0.40}),
]


def cpu_seconds(command: list[str]) -> float:
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return float(usage.ru_utime + usage.ru_stime)


def peak_mebibytes(command: list[str]) -> float:
    # A child of this script would start with the interpreter's own peak.
    timed = subprocess.run(["time", "-f", "%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return int(timed.stderr.split()[-1]) / 1024


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    print(f"{'job':22} {'stream':10} target measured   MB/s    MiB")
    for name, command, targets in JOBS:
        if len(sys.argv) == 3 and sys.argv[2] not in name:
            continue
        for stream, target in targets.items():
            path = Path(sys.argv[1]) / f"{stream}.bin"
            job = [*command, str(path)]
            pairs = [(cpu_seconds(["md5sum", str(path)]), cpu_seconds(job)) for _ in range(RUNS)]
            md5, ours = (statistics.median(times) for times in zip(*pairs))
            speed = path.stat().st_size / ours / 1e6
            verdict = "" if md5 / ours >= target else "  MISSED"
            print(f"{name:22} {stream:10} {target:6.2f} {md5 / ours:8.2f} {speed:6.0f} {peak_mebibytes(job):6.1f}{verdict}")


if __name__ == "__main__":
    main()
