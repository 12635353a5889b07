"""Serve a simulated board on this computer, and print its port on the first line.

It is the whole top level, with its bit-level UART on a pseudo-terminal, or with an `ethernet`
build's frames on a loopback UDP port. Stop it with Ctrl-C.
"""

import json
import os
import re
import signal
from argparse import ArgumentParser, Namespace
from functools import partial
from typing import NoReturn

from thresyn.cli.designs import add_config_options, add_load_option, chosen_design, describe
from thresyn.common.errors import InputError
from thresyn.model.array.config import ArrayConfig
from thresyn.sim.faults import StuckBit
from thresyn.sim.virtual import CompiledTop, serve, virtual_link
from thresyn.sim.wire import Wire


def add_arguments(parser: ArgumentParser) -> None:
    add_config_options(parser)
    add_load_option(parser)
    parser.add_argument(
        "--stuck-bit", metavar="NEURON,INPUT,BIT", help="plant a fault, for `thresyn hil` to find"
    )


def run(args: Namespace) -> NoReturn:
    args.board = args.board or "icebreaker"
    choice = chosen_design(args, args.load)
    config, fault = choice.config, None
    if args.stuck_bit is not None:
        if not re.fullmatch(r"\d+,\d+,\d+", args.stuck_bit, re.ASCII):
            raise InputError(
                f"--stuck-bit takes three numbers, as in 3,5,0, not {args.stuck_bit!r}."
            )
        if not isinstance(config, ArrayConfig):
            raise InputError("Only the array has threshold bits to stick.")
        fault = StuckBit(config, *map(int, args.stuck_bit.split(",")))
    if ethernet := choice.preset and choice.preset.ethernet:
        # LiteX is slow to import.
        from thresyn.sim.ethernet.virtual import compile_board, serve_udp

        serving = partial(serve_udp, compile_board(config, ethernet, choice.contents, fault))
    elif hasattr(os, "openpty"):
        link, uart = virtual_link(config)
        top = CompiledTop(config, link, uart, choice.contents, fault)
        serving = partial(serve, Wire(top, uart.divisor))
    else:
        raise InputError(
            "A virtual UART needs a pseudo-terminal, which Windows lacks. Use --on sim, an "
            "`ethernet` preset, or WSL."
        )

    def announce(port: str) -> None:
        text = f"{port}\nA simulated board ({describe(config)}). Try: thresyn hil --on {port}"
        print(json.dumps({"port": port}) if args.json else text, flush=True)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        serving(announce)
    except KeyboardInterrupt:
        raise SystemExit(0) from None
