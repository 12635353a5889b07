"""Test a board's RAM, learning rules and recall against the golden model.

What the board holds is put back afterwards, and is on disk meanwhile.
"""

from argparse import ArgumentParser, Namespace
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from thresyn.cli.designs import describe
from thresyn.cli.options import add_device_options, add_seed_option
from thresyn.cli.output import Outcome, table
from thresyn.cli.restore import read_held
from thresyn.common.errors import InputError
from thresyn.common.files import check_writable, write_atomically
from thresyn.devices import hil
from thresyn.devices.backup import record_for
from thresyn.devices.board import build_id_of, connect
from thresyn.devices.opening import board_config, open_device
from thresyn.hdl.engines import ENGINES


def add_arguments(parser: ArgumentParser) -> None:
    add_device_options(parser, "auto")
    add_seed_option(parser)
    parser.add_argument("--engine", choices=list(ENGINES), help="with --board or --on sim")
    parser.add_argument("--junit", type=Path, default=Path("thresyn-hil.xml"), metavar="FILE")
    parser.add_argument("--backup", type=Path, metavar="FILE", help="where to save the contents")
    parser.add_argument("--restore", type=Path, metavar="FILE", help="only put a backup back")


def run(args: Namespace) -> Outcome:
    if args.on == "model":
        raise InputError("The model cannot be tested against itself. Use sim, auto or a port.")
    backup = args.restore or args.backup
    if backup and args.junit.resolve() == backup.resolve():
        raise InputError(f"{backup} cannot be both the backup and the JUnit report.")
    check_writable(args.junit)
    expected = board_config(args.board, args.preset, args.engine)
    if args.on == "sim":
        device = open_device("sim", expected or ENGINES[args.engine or "array"].example)
    else:
        device = connect(args.on, expected=expected)
    with closing(device):
        if args.restore:
            held, formats = read_held(backup)
            results = [hil.restore(device, held, formats)]
            record_for(args.on, held, backup)
        else:
            results, backup = hil.run_suite(device, backup, args.seed)
    with write_atomically(args.junit) as file:
        file.write(hil.junit_xml(describe(device.config), results))

    failed = sum(result.failure is not None for result in results)
    rows = [
        (
            "FAIL" if each.failure else "ok",
            each.name,
            each.failure or f"{each.values:,} values agree",
        )
        for each in results
    ]
    build_id = build_id_of(device)
    built = f", build ID {build_id}" if build_id else ""
    text = (
        f"{args.on}{built} ({describe(device.config)})\n{table(rows)}\n"
        f"{len(results) - failed} passed, {failed} failed\n"
        f"The report is in {args.junit}"
        + (f", and what the board held is in {backup}." if backup else ".")
    )
    data = {
        "config": asdict(device.config),
        "build_id": build_id,
        "mismatches": failed,
        "checks": [asdict(result) for result in results],
        "junit": args.junit,
        "backup": backup,
    }
    return Outcome(text, data, ok=not failed)
