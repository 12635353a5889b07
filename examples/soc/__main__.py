"""Simulates the system, or builds it for a ULX3S. Run it as `python -m examples.soc`."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from examples.soc import simulation, ulx3s
from examples.soc.engines import export_engines
from examples.soc.system import CLOCK_HZ
from thresyn.cli.output import Outcome, run_and_print, table
from thresyn.common.errors import InputError, ThresynError

KEYS = "rcs"


def simulate(args: Namespace) -> Outcome:
    if unknown := set(args.keys) - set(KEYS):
        raise InputError(f"The firmware has no key {min(unknown)!r}. It has: {', '.join(KEYS)}.")
    export_engines(args.output)
    printed = ""
    for text in simulation.console(args.output, args.keys):
        print(text, end="", flush=True)
        printed += text
    return Outcome("", {}, ok="Error" not in printed)


def build(args: Namespace) -> Outcome:
    export_engines(args.output)
    bitstream, fmax, used = ulx3s.build(args.output, args.board, args.seed)
    rows = [
        ("Bitstream", bitstream),
        ("Clock", f"{CLOCK_HZ / 1e6:g} MHz, with an Fmax of {fmax:.1f}"),
        *((name[0].upper() + name[1:], count) for name, count in used.items()),
        ("To load it", f"openFPGALoader -b ulx3s {shlex.quote(str(bitstream))}"),
        ("Console", f"the board's serial port, at {ulx3s.BAUD:,} baud"),
    ]
    return Outcome(table(rows), {})


def main() -> int:
    parser = ArgumentParser(prog="python -m examples.soc", description=__doc__)
    commands = parser.add_subparsers(required=True, dest="command")
    simulating = commands.add_parser("simulate", help="run the firmware, and show its console")
    simulating.add_argument("--keys", default="", help=f"to press at the prompts: any of {KEYS}")
    building = commands.add_parser("build", help="write a bitstream")
    building.add_argument("--board", choices=list(ulx3s.BOARDS), default="ulx3s-85f")
    building.add_argument("--seed", type=int, default=1, help="for the placement")
    for command, run in ((simulating, simulate), (building, build)):
        command.add_argument("-o", "--output", type=Path, default=Path("build/soc"), metavar="DIR")
        command.set_defaults(run=run, json=False)
    try:
        return run_and_print(parser.parse_args())
    except (ThresynError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
