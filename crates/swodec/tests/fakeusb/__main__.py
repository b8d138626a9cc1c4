"""Runs a command with one pretend USB probe plugged in, wired to a pretend chip.

    python3 crates/swodec/tests/fakeusb dap -- swodec text --probe auto --trace auto

The command is unchanged and uses its real USB drivers. No other process sees the probe. The chip
prints "hello 1" to "hello 5" on stimulus port 0, and "PASS at boot" after a reset. The exit status is
the command's.

It needs x86-64 Linux 5.9 or later, and umockdev. The models follow the drivers' source and the
protocols' descriptions. Of real firmware's quirks they show only those that a flag names.
"""

import argparse
import json
import sys
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

from black_magic import BlackMagic, OldBlackMagic
from chip import Chip
from cmsis_dap import CmsisDap, HidCmsisDap, StreamingCmsisDap
from designs import DESIGNS
from jlink import JLink
from orbtrace import Orbtrace
from probe import Probe
from scenario import Scenario
from stlink import StLinkV2, StLinkV3
from usbfs import Bus

MODELS: dict[str, Callable[[Chip, Scenario], Probe]] = {
    "dap": CmsisDap,
    "dap-hid": HidCmsisDap,
    "dap-stream": StreamingCmsisDap,
    "stlink-v2": StLinkV2,
    "stlink-v3": StLinkV3,
    "jlink": JLink,
    "bmp": BlackMagic,
    "bmp-v1": OldBlackMagic,
    "orbtrace": Orbtrace,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="fakeusb", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("--chip", choices=DESIGNS, default="stm32f4")
    parser.add_argument("--state", type=Path, help="write the end state here, as JSON")
    for field in fields(Scenario):
        flag = "--" + field.name.replace("_", "-")
        if field.default is False:
            parser.add_argument(flag, action="store_true", help=field.metadata["help"])
        else:
            parser.add_argument(flag, type=int, metavar="N", help=field.metadata["help"])
    parser.add_argument("command", nargs="+", help="what to run, after --")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    chosen = {field.name: getattr(arguments, field.name) for field in fields(Scenario)}
    scenario = Scenario(**chosen)
    chip = Chip(DESIGNS[arguments.chip], scenario)
    probe = MODELS[arguments.model](chip, scenario)
    bus = Bus(probe, scenario)
    status = bus.run(arguments.command)
    if arguments.state:
        state = bus.state() | probe.state() | chip.state()
        arguments.state.write_text(json.dumps(state, indent=1))
    return status


sys.exit(main())
