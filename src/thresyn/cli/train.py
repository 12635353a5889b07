"""Train a network on a table, score it on rows that it has not seen, and save it."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from thresyn.cli.options import add_device_options, add_seed_option, chosen_device, share
from thresyn.cli.output import Outcome, table
from thresyn.cli.table_reports import Curve, write_page
from thresyn.cli.tables import (
    add_table_options,
    chosen_choices,
    chosen_table,
    confusion_text,
    print_notes,
    regression_data,
    regression_text,
)
from thresyn.common.errors import InputError, require_choice
from thresyn.common.files import archive_kind, check_writable, holds_anything
from thresyn.common.wording import counted, listed, printable, quoted
from thresyn.estimators.evaluation import RegressionScore, Score, held_out, train_and_score
from thresyn.estimators.network_file import KIND, METHODS, REGRESSION
from thresyn.io.columns import IDENTIFIES
from thresyn.io.samples import samples_to_learn
from thresyn.model.layers.commands import ACTIVATIONS, SYNAPSES

if TYPE_CHECKING:
    from thresyn.estimators.loading import Estimator

PARAMETERS = {
    "hidden": ("hidden_layer_sizes",),
    "activation": ("activation",),
    "passes": ("passes", "max_passes"),
    "synapse": ("synapse",),
    "prototypes": ("prototypes",),
}
"""For each option, the parameters that it sets in the estimators that have one."""
CURVE_LINES, BAR = 10, 40


def add_arguments(parser: ArgumentParser) -> None:
    add_table_options(parser, "default: the last")
    parser.add_argument(
        "--keep", action="append", default=[], metavar="COLUMN", help="though it counts up"
    )
    parser.add_argument(
        "--words", action="append", default=[], metavar="COLUMN", help="take each cell as a word"
    )
    parser.add_argument("--similar-labels", choices=("merge", "keep"), help="such as Leaf and leaf")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="NET")
    parser.add_argument(
        "--replace", action="store_true", help="even if NET is another kind of file"
    )
    parser.add_argument("--report", type=Path, metavar="HTML", help="write the results as a page")
    parser.add_argument(
        "--method", choices=list(METHODS), default="backprop", help="default: backprop"
    )
    parser.add_argument("--regress", action="store_true", help="predict a number, not a class")
    parser.add_argument("--activation", choices=ACTIVATIONS, help="for backprop (default: relu)")
    parser.add_argument("--hidden", type=_sizes, metavar="N,N", help="neurons in each hidden layer")
    parser.add_argument("--passes", type=int, metavar="N", help="over the training rows")
    parser.add_argument("--prototypes", type=int, metavar="N", help="the most to keep")
    parser.add_argument("--synapse", choices=SYNAPSES, help="for backprop (default: multiply)")
    parser.add_argument(
        "--hold-out", type=share, default=0.2, metavar="SHARE", help="to score on (default: 0.2)"
    )
    add_device_options(parser, "model")
    add_seed_option(parser)


def run(args: Namespace) -> Outcome:
    _check_outputs(args)
    if args.hold_out == 1:
        raise InputError("--hold-out must leave some rows to learn from.")
    if args.regress and args.method != "backprop":
        raise InputError(f"--regress learns by backprop, and not by --method {args.method}.")
    source = chosen_table(args)
    samples = samples_to_learn(source, chosen_choices(args))
    label = samples.schema.label.name
    reasons = {f"Left out {quoted(x)}: {why}.": why for x, why in sorted(samples.left_out.items())}
    notes = source.notes + [line for line, why in reasons.items() if why not in IDENTIFIES]
    print_notes(notes)
    groups = np.zeros(len(samples.labels)) if args.regress else samples.labels
    estimator, held = _estimator(args), held_out(groups, args.hold_out, args.seed)
    score = train_and_score(estimator, samples, held)
    estimator.save(args.output)

    (rows, features), curve = samples.features.shape, estimator.learning_curve_
    cycles = estimator.cycles_
    words = {feature.name: feature.words for feature in samples.schema.features if feature.words}
    aim, verdict, results = _results(
        score, quoted(label), "held-out row" if held.any() else "training row"
    )
    lines = [
        f"{counted(rows, 'row')}, {counted(features, 'feature')} and {aim}.",
        *(line for line, why in reasons.items() if why in IDENTIFIES),
        *(f"{quoted(x)} has the words {printable(listed([*own]))}." for x, own in words.items()),
        f"Trained by {args.method} on {counted(int((~held).sum()), 'row')}, in "
        f"{counted(curve[-1][0], 'pass')}{f' and {cycles:,} cycles' if cycles else ''}.",
        verdict + (not held.any()) * " None was held out, so expect less on new rows.",
    ]
    ending = f"The network is in {args.output}."
    if args.report:
        write_page(args.report, f"{args.table.name}, by {args.method}", lines + notes, score, curve)
        ending += f" The report is in {args.report}."
    if isinstance(score, Score):
        details = [confusion_text(score), _curve_text(curve, "classified rightly")]
    else:
        details = [_curve_text(curve, "within a quarter of a standard deviation")]
    text = ["\n".join(lines), *details, printable(ending)]
    data = {
        "rows": rows,
        "features": features,
        **results,
        "held_out": int(held.sum()),
        "method": args.method,
        "label": label,
        "feature_names": [feature.name for feature in samples.schema.features],
        "words": words,
        "left_out": samples.left_out,
        "dropped_rows": source.rows[~samples.kept],
        "notes": source.notes,
        "learning_curve": curve,
        "cycles": cycles,
        "network": args.output,
    }
    return Outcome("\n\n".join(text), data)


def _results(
    score: Score | RegressionScore, label: str, rows: str
) -> tuple[str, str, dict[str, Any]]:
    """What was to be learned, how well it was, and both as data."""
    if isinstance(score, RegressionScore):
        return f"the target {label}", f"Fit: {regression_text(score, rows)}", regression_data(score)
    data = {
        "classes": len(score.classes),
        "accuracy": score.accuracy,
        "class_names": score.classes,
        "confusion": score.confusion,
    }
    aim = f"{counted(len(score.classes), 'class')}, labelled by {label}"
    return aim, f"Accuracy: {score.accuracy:.1%} on {counted(score.rows, rows)}.", data


def _check_outputs(args: Namespace) -> None:
    check_writable(args.output, inputs=[args.table])
    if args.report:
        require_choice("The suffix of --report", args.report.suffix.lower(), (".html", ".htm"))
        check_writable(args.report, inputs=[args.table])
        if args.report.resolve() == args.output.resolve():
            raise InputError("-o and --report must name different files.")
    if args.replace or not holds_anything(args.output):
        return
    with suppress(InputError):
        if archive_kind(args.output) == KIND:
            return
    raise InputError(f"{args.output} exists and is not a network. To overwrite it, pass --replace.")


def _estimator(args: Namespace) -> Estimator:
    """Only now is scikit-learn imported, so that a bad table is refused without that wait."""
    from thresyn.estimators.loading import KINDS

    kind = KINDS[REGRESSION if args.regress else args.method]
    estimator = kind(random_state=args.seed, **chosen_device(args))
    for option, names in PARAMETERS.items():
        if (value := getattr(args, option)) is not None:
            if not (own := [name for name in names if name in estimator.get_params()]):
                chosen = "--regress" if args.regress else f"--method {args.method}"
                raise InputError(f"--{option} does not apply to {chosen}.")
            estimator.set_params(**{own[0]: value})
    return estimator


def _curve_text(curve: Curve, meaning: str) -> str:
    shown = np.unique(np.linspace(0, len(curve) - 1, CURVE_LINES).round().astype(int))
    rows = [
        (f"pass {passes:,}", f"{right:6.1%}", "#" * round(BAR * right))
        for passes, right in (curve[at] for at in shown)
    ]
    return f"Learning curve (training rows {meaning}):\n{table(rows)}"


def _sizes(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\d+(,\d+)*", text):
        raise ArgumentTypeError(f"must be numbers of neurons, as in 32 or 32,16, not {text!r}")
    return tuple(map(int, text.split(",")))
