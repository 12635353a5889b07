"""Check tools, ports, permissions and the network, and say how to mend each."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict, replace

from thresyn.boards.catalog import board_named
from thresyn.cli.designs import add_address_option, chosen_ethernet
from thresyn.cli.flags import with_flags
from thresyn.cli.output import Outcome, table
from thresyn.common.errors import InputError
from thresyn.devices.doctor import examine, udev_rules


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--board", help="require what this board needs")
    parser.add_argument("--preset", help="and what this build of it needs")
    add_address_option(parser)
    parser.add_argument("--udev", action="store_true", help="only print udev rules for the boards")


def run(args: Namespace) -> Outcome:
    if args.udev:
        return Outcome(udev_rules(), {"udev": udev_rules()})
    board = None if args.board is None else board_named(args.board)
    if board is None and args.preset is not None:
        raise InputError("--preset needs --board.")
    ethernet = chosen_ethernet(board.preset(args.preset) if board else None, args.address)
    findings = [replace(each, detail=with_flags(each.detail)) for each in examine(board, ethernet)]
    problems = sum(finding.status == "problem" for finding in findings)
    text = table([(finding.status, finding.subject, finding.detail) for finding in findings])
    data = {"problems": problems, "findings": [asdict(finding) for finding in findings]}
    return Outcome(text, data, ok=not problems)
