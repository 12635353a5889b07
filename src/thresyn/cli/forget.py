"""Take patterns out of a saved memory. The others are learned again without them."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from thresyn.cli.options import add_device_options, add_seed_option, chosen_device
from thresyn.cli.output import Outcome
from thresyn.cli.patterns import add_strict_option
from thresyn.common.files import locked
from thresyn.common.wording import counted, listed, printable
from thresyn.memory.file import read_memory
from thresyn.memory.forgetting import all_but
from thresyn.memory.memory import Memory
from thresyn.memory.rules import RULES


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("memory", type=Path, metavar="MEMORY", help="from `thresyn store`")
    parser.add_argument("names", nargs="+", metavar="NAME", help="as `store` and `recall` show it")
    parser.add_argument("--rule", choices=RULES, help="learn them with this rule's defaults")
    add_strict_option(parser)
    add_device_options(parser, "model")
    add_seed_option(parser)


def run(args: Namespace) -> Outcome:
    names = list(dict.fromkeys(args.names))
    with locked(args.memory):
        all_but(names, read_memory(args.memory).notes.names)  # Before a board is loaded for them.
        with Memory.load(args.memory, **chosen_device(args)) as memory:
            report = memory.forget(names, args.rule, strict=not args.no_strict, seed=args.seed)
            memory.save(args.memory)
    left = len(memory.names)
    text = f"Forgot {listed(names)}. {args.memory} holds {counted(left, 'pattern')}."
    data = {"forgotten": names, "patterns": left, "names": memory.names, "memory": args.memory}
    return Outcome((f"{report}\n" if report else "") + printable(text), data)
