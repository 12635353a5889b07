"""Measure the recall of random patterns at every combination of the values given.

Lists are written 5,10,20 or 5 10 20, and 5:50:5 is from 5 to 50 in steps of 5. A floating-point
Hopfield network on the host is measured beside them.
"""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from thresyn.cli.experiments import add_experiment_options, check_output, rig_options, workers
from thresyn.cli.output import Outcome, paragraphs, table
from thresyn.experiments.records import claim_folder, device_name
from thresyn.model.array.commands import ORDERS
from thresyn.sweep.grid import BINARY_RULES, USUAL_RULES
from thresyn.sweep.plots import PLOTS
from thresyn.sweep.running import FILES, TABLE, Sweep, sweep

FOLDER = "thresyn-sweep"
AXES = {
    "patterns": ("--patterns", "patterns stored (default: from 5%% to 50%% of the neurons)"),
    "flips": ("--flips", "bits of noise (default: from 5%% to 40%% of the neurons)"),
    "hidden": ("--hidden", "bits that are unknown (default: 0). With it, --flips defaults to 0"),
    "threshold_bits": ("--bits", "of each threshold (default: 4,5,8, or the build's)"),
    "rules": ("--rules", f"of {', '.join(BINARY_RULES)} (default: {','.join(USUAL_RULES)})"),
    "orders": ("--orders", f"(default: {','.join(ORDERS)})"),
}


def add_arguments(parser: ArgumentParser) -> None:
    for axis, (option, text) in AXES.items():
        kind = _names if axis in ("rules", "orders") else _numbers
        parser.add_argument(
            option, dest=axis, type=kind, nargs="+", action="extend", metavar="LIST", help=text
        )
    parser.add_argument(
        "--probes", type=int, default=50, help="at least, for each network (default: %(default)s)"
    )
    add_experiment_options(parser, FOLDER, networks=5)


def run(args: Namespace) -> Outcome:
    check_output(args, FOLDER, FILES)
    axes: dict[str, Any] = {
        axis: chain.from_iterable(lists) for axis in AXES if (lists := getattr(args, axis))
    }
    with workers(args):
        result = sweep(probes=args.probes, **axes, **rig_options(args))
    folder = args.output or claim_folder(FOLDER)
    result.save(folder)
    usual = result.grid.usual
    hidden = f" and {usual['hidden']} hidden" if usual["hidden"] else ""
    text = paragraphs(
        f"Exact recall in {args.neurons:,} neurons on {device_name(result.facts)}, with "
        f"{usual['flips']} flipped{hidden} bits, {usual['threshold_bits']}-bit thresholds and the "
        f"order {usual['order']}:",
        _summary(result),
        *result.facts["left_out"],
        f"All {len(result.rows):,} points, with the plots beside them, are in\n{folder / TABLE}",
    )
    return Outcome(text, result.facts | {"rows": result.rows, "folder": folder})


def _summary(result: Sweep) -> str:
    rows = PLOTS["patterns"].rows(result.rows, result.grid)
    cells = {(r["patterns"], r["rule"]): f"{r['recall']:.3f} ± {r['error']:.3f}" for r in rows}
    rules = list(dict.fromkeys(rule for _, rule in cells))
    lines = [(n, *(cells.get((n, rule), "") for rule in rules)) for n in result.grid.patterns]
    return table([("patterns", *rules), *lines])


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _numbers(text: str) -> Iterator[int]:
    return chain.from_iterable([_span(item) for item in _names(text)])


def _span(text: str) -> Iterable[int]:
    if match := re.fullmatch(r"(\d+)(?::(\d+)(?::(\d+))?)?", text):
        first, last, step = int(match[1]), int(match[2] or match[1]), int(match[3] or 1)
        if first <= last and step:
            return range(first, last + 1, step)
    raise ArgumentTypeError(f"{text!r} is neither a whole number nor a rising FIRST:LAST:STEP")
