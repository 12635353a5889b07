"""Serve a simulated board on a pseudo-terminal, and print its port on the first line.

It is the whole top level, with its bit-level UART. Stop it with Ctrl-C.
"""

import json
import os
import re
import signal
from argparse import ArgumentParser, Namespace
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
    if not hasattr(os, "openpty"):
        raise InputError(
            "The virtual board needs a pseudo-terminal, which Windows lacks. Use --on sim, or run "
            "it under WSL."
        )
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
    link, uart = virtual_link(config)
    top = CompiledTop(config, link, uart, choice.contents, fault)

    def announce(port: str) -> None:
        text = f"{port}\nA simulated board ({describe(config)}). Try: thresyn hil --on {port}"
        print(json.dumps({"port": port}) if args.json else text, flush=True)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        serve(Wire(top, uart.divisor), announce)
    except KeyboardInterrupt:
        raise SystemExit(0) from None
