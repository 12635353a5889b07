"""The `thresyn` command. Only the chosen command's module is imported."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from thresyn.model.errors import ThresynError

COMMANDS = {
    "demo": "learn pictures and recall them from noise, in RTL",
    "store": "learn pictures, arrays or text grids",
    "recall": "recall stored patterns from noisy ones",
    "train": "train a classifier on a table",
    "predict": "classify the rows of a table",
    "reproduce": "reproduce the results of the sources",
    "sweep": "measure recall against load, noise, threshold bits, rule and order",
    "verify": "compare the RTL with the golden model under cocotb",
    "export": "write Verilog, a C header and a bench for your own design",
    "boards": "list the supported boards and their builds",
    "build": "build a bitstream for a board",
    "program": "load a bitstream into a board",
    "doctor": "check tools, ports and permissions",
    "hil": "test a board against the golden model",
    "virtual-board": "serve a simulated board on a pseudo-terminal",
}
"""Each has a module here with `add_arguments(parser)` and `run(args)`, which gives an Outcome."""


def parser_for(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="thresyn", description="Neural hardware that learns on an open FPGA."
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        if name == chosen:
            module = import_module(f"thresyn.cli.{name.replace('-', '_')}")
            command.description = module.__doc__
            module.add_arguments(command)
            command.add_argument("--json", action="store_true", help="print one JSON object")
            command.set_defaults(run=module.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        parser = parser_for(arguments[0] if arguments else None)
        args = parser.parse_args(arguments)
        if args.version:
            print("thresyn", import_module("importlib.metadata").version("thresyn"))
            return 0
        if args.command is None:
            parser.error("name a command; `thresyn --help` lists them")
        return import_module("thresyn.cli.output").run_and_print(args)
    except ThresynError as error:
        message = str(error)
    except BrokenPipeError:
        # The reader has gone. Without this, flushing at exit would fail once more.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
    except KeyboardInterrupt:
        print("thresyn: interrupted.", file=sys.stderr)
        return 130
    print(f"thresyn: error: {message}", file=sys.stderr)
    return 1
