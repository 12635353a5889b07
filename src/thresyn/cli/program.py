"""Load a bitstream into a board: into RAM where the board allows, and otherwise into flash.

Without a file, it builds the design that the options describe, or finds it in the cache.
"""

from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path

from thresyn.boards.catalog import board_named
from thresyn.boards.families import family_of
from thresyn.boards.program import program, programmer_command
from thresyn.boards.spec import Board
from thresyn.cli.build import add_build_options, build_from
from thresyn.cli.designs import chosen_design, describe
from thresyn.cli.output import Outcome
from thresyn.common.errors import DeviceError, InputError
from thresyn.devices.board import connect
from thresyn.devices.keeper import log
from thresyn.devices.link import InUseError, SilentError
from thresyn.devices.ports import candidate_ports


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("bitstream", nargs="?", type=Path, help="a file from `thresyn build`")
    add_build_options(parser)
    parser.add_argument("--flash", action="store_true", help="keep it when the power is off")
    parser.add_argument(
        "--on", default="auto", metavar="PORT", help="to back up what it holds (default: auto)"
    )


def run(args: Namespace) -> Outcome:
    if args.board is None:
        raise InputError("Name the board with --board. `thresyn boards` lists them.")
    board, bitstream = board_named(args.board), args.bitstream
    suffix = family_of(board.new_platform()).suffix
    if bitstream is not None:
        if not bitstream.is_file():
            raise InputError(f"There is no file {bitstream}.")
        if bitstream.suffix.lower() != suffix:
            raise InputError(f"{bitstream} is not a {suffix} file, which the {board.name} needs.")
        ignored = ("preset", "engine", "neurons", "lanes", "threshold_bits", "set", "platform")
        if any(
            getattr(args, name)
            for name in (*ignored, "clock", "baud", "uart_pins", "load", "address")
        ):
            raise InputError("Give a bitstream or the options to build one, not both.")
    programmer_command(board, flash=args.flash)  # A missing programmer shows before the build.
    what, test = bitstream, "thresyn hil"
    if bitstream is None:
        built = build_from(args, chosen_design(args, args.load))
        holding = f"holding {args.load}" if args.load else "blank"
        bitstream, what = built.bitstream, f"{describe(built.design.config)} ({holding})"
        if built.design.ethernet is not None:
            test += f" --on {built.design.ethernet.url}"
    _back_up(board, args.on)
    where = program(board, bitstream, flash=args.flash)
    text = f"Programmed the {board.name}'s {where} with {what}.\nTest it with: {test}"
    return Outcome(text, {"board": board.name, "bitstream": bitstream, "written": where})


def _back_up(board: Board, on: str) -> None:
    """Programming wipes a board. The programmer chooses which, so all of its kind are asked."""
    ports = [port.device for port in candidate_ports() if (port.vid, port.pid) == board.usb_id]
    for port in ports if on == "auto" else [on]:
        try:
            with closing(connect(port)) as device:
                device.take_over()
        except DeviceError as error:
            silent = isinstance(error, SilentError)  # It holds no thresyn bitstream.
            if isinstance(error, InUseError) or (on != "auto" and not silent):
                raise
            if not silent:
                log.warning("What the board holds is not backed up. %s", error)
