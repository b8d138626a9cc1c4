#!/usr/bin/env python3
"""Measure whole-process speed as a multiple of md5sum's, and peak memory.

usage: benches/speed.py DIR [WORD]

It builds what it measures. DIR holds the streams, and gets them if it lacks them. WORD picks jobs
by name. Needs md5sum and GNU time.
"""

import os
import statistics
import subprocess
import sys
from pathlib import Path

RUNS = 9
ROOT = Path(__file__).resolve().parent.parent
RELEASE = ROOT / "target" / "release"
PLAIN = ROOT / "target" / "plain"
SWODEC = str(RELEASE / "swodec")
# A job on this stream is measured by the instruction. The target is 100 million a second, where
# md5sum takes 600 million bytes.
ETM_INSTRUCTIONS = 100_000_000
ETM_TARGET = 100 / 600
NEVER_MET = "SysTick.total > 1000000"


def plain(name: str) -> list[str]:
    return [str(PLAIN / "release" / "examples" / name)]


JOBS: list[tuple[str, list[str], dict[str, float]]] = [
    ("for", plain("for_loop"), {"pc": 3.0, "text": 2.2, "rtos": 1.25, "mixed": 0.72}),
    ("visit", plain("visit"), {"pc": 2.5, "text": 2.0, "rtos": 0.9, "mixed": 0.55}),
    ("fold", plain("fold"), {"pc": 2.5, "text": 2.0, "rtos": 0.9, "mixed": 0.55}),
    ("count", [str(RELEASE / "examples" / "count")], {"pc": 2.0, "text": 1.1, "rtos": 0.8, "mixed": 0.5}),
    ("listing", [SWODEC], {"pc": 1.0, "text": 0.40, "rtos": 0.55, "mixed": 0.35}),
    ("--format json", [SWODEC, "--format", "json"], {"pc": 0.38, "text": 0.16, "rtos": 0.25, "mixed": 0.18}),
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
    ("timeline", [SWODEC, "timeline", "-o", os.devnull], {"rtos": 0.12}),
    ("record --trigger", [SWODEC, "record", "-o", os.devnull, "--trigger", NEVER_MET], {"rtos": 0.30}),
    ("report", [SWODEC, "report", "-o", os.devnull], {"rtos": 0.10}),
    ("instructions", [SWODEC, "instructions", "--elf", str(ROOT / "testdata" / "demo.elf")], {"etm": ETM_TARGET, "etm4": ETM_TARGET}),
]


def prepare(folder: Path) -> None:
    def run(*command: object) -> None:
        subprocess.run([str(word) for word in command], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)

    build = ["cargo", "build", "--quiet", "--release", "--examples"]
    run(*build, "--bins")
    run(*build, "--manifest-path", "benches/plain/Cargo.toml", "--target-dir", PLAIN)
    if not (folder / "pc.bin").exists():
        run(RELEASE / "examples" / "write_workloads", folder)
    if not (folder / "etm.bin").exists():
        run(RELEASE / "examples" / "demo_etm", folder / "etm.bin", ETM_INSTRUCTIONS)
    if not (folder / "etm4.bin").exists():
        run(RELEASE / "examples" / "demo_etm", "--v4", folder / "etm4.bin", ETM_INSTRUCTIONS)


def cpu_seconds(command: list[str]) -> float:
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0 and NEVER_MET not in command:
        sys.exit(f"failed: {' '.join(command)}")
    return float(usage.ru_utime + usage.ru_stime)


def peak_mebibytes(command: list[str]) -> float:
    # A child of this script would start with the interpreter's own peak.
    timed = subprocess.run(["time", "-f", "%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return int(timed.stderr.split()[-1]) / 1024


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    folder = Path(sys.argv[1]).resolve()
    prepare(folder)
    print(f"{'job':22} {'stream':10} target measured    M/s    MiB")
    for name, command, targets in JOBS:
        if len(sys.argv) == 3 and sys.argv[2] not in name:
            continue
        for stream, target in targets.items():
            path = folder / f"{stream}.bin"
            job = [*command, str(path)]
            pairs = [(cpu_seconds(["md5sum", str(path)]), cpu_seconds(job)) for _ in range(RUNS)]
            md5, ours = (statistics.median(times) for times in zip(*pairs))
            size = path.stat().st_size
            speed = (ETM_INSTRUCTIONS if stream.startswith("etm") else size) / ours
            ratio = speed / (size / md5)
            verdict = "" if ratio >= target else "  MISSED"
            figures = f"{target:6.2f} {ratio:8.2f} {speed / 1e6:6.0f} {peak_mebibytes(job):6.1f}"
            print(f"{name:22} {stream:10} {figures}{verdict}")


if __name__ == "__main__":
    main()
