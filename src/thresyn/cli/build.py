"""Build a bitstream for a board, with the engine reachable over its UART, or Ethernet too."""

import re
import shlex
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict, replace
from pathlib import Path

from thresyn.boards.build import Build, build
from thresyn.boards.catalog import board_named
from thresyn.boards.design import plan_design
from thresyn.boards.families import family_of
from thresyn.boards.spec import Board
from thresyn.cli.designs import (
    Choice,
    add_address_option,
    add_config_options,
    add_load_option,
    chosen_design,
    chosen_ethernet,
    describe,
)
from thresyn.cli.output import Outcome, table
from thresyn.common.errors import InputError, require_int
from thresyn.common.files import check_writable, write_atomically
from thresyn.model.ethernet import EthernetConfig


def add_arguments(parser: ArgumentParser) -> None:
    add_build_options(parser)
    parser.add_argument("-o", "--output", type=Path, help="default: build/BOARD, with its suffix")


def add_build_options(parser: ArgumentParser) -> None:
    add_config_options(parser)
    parser.add_argument("--platform", metavar="MODULE:CLASS", help="your own Amaranth platform")
    parser.add_argument(
        "--clock", type=float, metavar="MHZ", help="default: the preset's, if it meets timing"
    )
    parser.add_argument("--baud", type=int)
    parser.add_argument("--uart-pins", metavar="RX,TX", help="package pins, as the FPGA sees them")
    add_address_option(parser)
    add_load_option(parser)
    parser.add_argument("--seed", type=int, help="the first placement seed to try")


def build_from(args: Namespace, choice: Choice) -> Build:
    if args.board is None and args.platform is None:
        raise InputError("Name a board with --board (see `thresyn boards`), or pass --platform.")
    board = Board(name="custom", platform=None) if args.board is None else board_named(args.board)
    if args.platform is not None:
        sys.path.append(str(Path.cwd()))  # The module may be a file beside the user.
        board = replace(board, platform=args.platform)
    if args.uart_pins is not None and not re.fullmatch(r"\w+,\w+", args.uart_pins, re.ASCII):
        raise InputError(f"--uart-pins takes two pin names, as in 6,9, not {args.uart_pins!r}.")
    preset = choice.preset
    clock = args.clock if args.clock is not None or preset is None else preset.clock_mhz
    seed = args.seed if args.seed is not None else 1 if preset is None else preset.seed
    require_int("--seed", seed, 0, 2**30)
    design = plan_design(
        board,
        choice.config,
        clock,
        baud=args.baud,
        uart_pins=args.uart_pins and tuple(args.uart_pins.split(",")),
        contents=choice.contents,
        ethernet=chosen_ethernet(preset, args.address),
    )
    return build(design, seed=seed, may_slow=args.clock is None)


def _reach(ethernet: EthernetConfig) -> str:
    if ethernet.ip.is_link_local:
        return f"{ethernet.url} (link-local: only this cable or switch can reach it)"
    return f"{ethernet.url} (not link-local: routers may forward to it, and it has no password)"


def run(args: Namespace) -> Outcome:
    if args.output is not None:
        check_writable(args.output, inputs=[args.load] if args.load else [])
    choice = chosen_design(args, args.load)
    result = build_from(args, choice)
    design, output = result.design, args.output
    if output is None:
        name = "-".join(filter(None, (design.board.name, choice.variant)))
        output = Path("build", name + result.bitstream.suffix)
        output.parent.mkdir(exist_ok=True)
    with write_atomically(output) as file:
        file.write(result.bitstream.read_bytes())

    untimed = family_of(design.board.new_platform()).untimed
    rows = [
        ("Design", describe(design.config)),
        ("Clock", f"{design.clock_mhz:g} MHz"),
        ("Fmax", f"{result.fmax_mhz:.1f} MHz"),
        *(
            (
                f"{each.name[0].upper()}{each.name[1:]} clock",
                f"{each.clock_mhz:g} MHz, Fmax {each.fmax_mhz:.1f} MHz",
            )
            for each in result.domains[1:]
        ),
        *([("Not timed", untimed)] if untimed else []),
        ("UART", f"{'up to ' if design.uart.top_baud else ''}{design.uart.fastest:,} baud"),
        *([("Ethernet", _reach(design.ethernet))] if design.ethernet else []),
        *(
            (name[0].upper() + name[1:], "{:,} of {:,}".format(*n))
            for name, n in result.resources.items()
        ),
        ("Build ID", f"{result.build_id:08x}"),
        ("Bitstream", output),
    ]
    data = {
        "board": design.board.name,
        "bitstream": output.resolve(),
        "config": asdict(design.config),
        "clock_mhz": design.clock_mhz,
        "fmax_mhz": result.fmax_mhz,
        "untimed": untimed or None,
        "baud": design.uart.fastest,
        "address": design.ethernet and design.ethernet.url,
        "domains": [asdict(each) for each in result.domains],
        "resources": result.resources,
        "seed": result.seed,
        "build_id": f"{result.build_id:08x}",
        "logs": result.bitstream.parent,
    }
    command = shlex.join(["thresyn", "program", "--board", design.board.name, str(output)])
    return Outcome(table(rows) + (f"\n\nLoad it with: {command}" if args.board else ""), data)
