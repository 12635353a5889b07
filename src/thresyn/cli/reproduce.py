"""Reproduce the results of the sources."""

from argparse import SUPPRESS, ArgumentParser, Namespace

from thresyn.cli import reproduce_backprop, reproduce_paper, reproduce_perceptron
from thresyn.cli.output import Outcome

SOURCES = {
    "paper": reproduce_paper,
    "perceptron": reproduce_perceptron,
    "backprop": reproduce_backprop,
}
"""Each module has `add_arguments(parser)` and `run(args)`, as a command's has."""


def add_arguments(parser: ArgumentParser) -> None:
    sources = parser.add_subparsers(dest="source", required=True)
    for name, module in SOURCES.items():
        source = sources.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(source)
        source.add_argument(
            "--json", action="store_true", default=SUPPRESS, help="print one JSON object"
        )


def run(args: Namespace) -> Outcome:
    return SOURCES[args.source].run(args)
