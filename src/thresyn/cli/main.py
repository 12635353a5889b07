"""The `thresyn` command. Only the chosen command's module is imported."""

import argparse
import os
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module

from thresyn.cli.flags import with_flags
from thresyn.common.errors import ThresynError

COMMANDS = {
    "demo": "learn pictures, recall them from noise and complete them, in RTL",
    "play": "draw, spoil and recall pictures, and teach a perceptron, on a page in your browser",
    "store": "learn pictures, arrays or text grids",
    "recall": "recall stored patterns from noisy or partly hidden ones",
    "forget": "take patterns out of a saved memory",
    "train": "train a classifier on a table",
    "predict": "classify the rows of a table",
    "reproduce": "reproduce the results of the sources",
    "sweep": "measure recall against load, noise, hiding, threshold bits, rule and order",
    "verify": "compare the RTL with the golden model under cocotb",
    "export": "write Verilog, a C header and a bench for your own design",
    "boards": "list the supported boards and their builds",
    "build": "build a bitstream for a board",
    "program": "load a bitstream into a board",
    "doctor": "check tools, ports and permissions",
    "hil": "test a board against the golden model",
    "restore": "put back what a board held before it was overwritten",
    "virtual-board": "serve a simulated board on a pseudo-terminal",
}
"""Each has a module here with `add_arguments(parser)` and `run(args)`, which gives an Outcome."""
GROUPS = {
    "reproduce": {
        "paper": "the figures of Hartstein and Koch's paper, and a test of each of its claims",
        "perceptron": "the perceptron rule step by step, on the worked example or your own table",
        "backprop": "the book's nine weight updates, beside those of the update unit",
    }
}
"""Commands that have commands of their own instead, in modules named GROUP_COMMAND."""


def _parser_for(arguments: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="thresyn", description="Neural hardware that learns on an open FPGA."
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    parser.set_defaults(json=False, run=None)
    _add_commands(parser, COMMANDS, [word for word in arguments if not word.startswith("-")])
    return parser


def _add_commands(
    parser: argparse.ArgumentParser, commands: Mapping[str, str], words: list[str], group: str = ""
) -> None:
    """List `commands`, and fill in the one that `words` begin with."""
    choices = parser.add_subparsers(metavar="COMMAND", required=bool(group))
    for name, summary in commands.items():
        command = choices.add_parser(name, help=summary)
        if name not in words[:1]:
            continue
        if name in GROUPS:
            command.description = summary
            _add_commands(command, GROUPS[name], words[1:], f"{name}_")
        else:
            module = import_module(f"thresyn.cli.{group}{name.replace('-', '_')}")
            command.description = module.__doc__
            module.add_arguments(command)
            command.set_defaults(run=module.run)
        # With a default of its own, a command would undo a --json given to its group.
        command.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help="print one JSON object"
        )


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    args = argparse.Namespace()
    try:
        parser = _parser_for(arguments)
        args = parser.parse_args(arguments)
        if args.version:
            print("thresyn", import_module("importlib.metadata").version("thresyn"))
            return 0
        if args.run is None:
            parser.error("name a command; `thresyn --help` lists them")
        return import_module("thresyn.cli.output").run_and_print(args)
    except ThresynError as error:
        message = with_flags(str(error), vars(args))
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
