"""Classify the rows of a table, or predict their numbers. Columns are matched by name."""

import math
from argparse import ArgumentParser, Namespace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thresyn.cli.options import add_device_options, chosen_device
from thresyn.cli.output import Outcome, table
from thresyn.cli.table_reports import write_csv
from thresyn.cli.tables import (
    add_table_options,
    chosen_choices,
    chosen_table,
    confusion_text,
    print_notes,
    regression_data,
    regression_text,
)
from thresyn.common.errors import require_choice
from thresyn.common.files import check_writable
from thresyn.common.wording import counted, printable, quoted
from thresyn.estimators.encoding import encoded
from thresyn.estimators.evaluation import RegressionScore, Score, class_names, classify, predictions
from thresyn.estimators.network_file import saved_schema
from thresyn.io.columns import MAX_CLASSES
from thresyn.io.samples import Samples, samples_to_classify
from thresyn.io.tables import Table


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("network", type=Path, metavar="NET", help="from `thresyn train`")
    add_table_options(parser, "of true answers, to score against")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="CSV", help="the table, with the predictions added"
    )
    add_device_options(parser, "model")


def run(args: Namespace) -> Outcome:
    if args.output:
        check_writable(args.output, inputs=[args.network, args.table])
        require_choice("The suffix of -o", args.output.suffix.lower(), (".csv", ".tsv"))
    schema, saved_classes = saved_schema(args.network)
    classes = class_names(saved_classes)
    words = {*classes, *(word for feature in schema.features for word in feature.words)}
    source = chosen_table(args, [feature.name for feature in schema.features], words)
    samples = samples_to_classify(source, schema, classes, chosen_choices(args))
    print_notes(source.notes)
    from thresyn.estimators.loading import load_network  # Only now: a bad table is refused sooner.

    estimator, inputs = (
        load_network(args.network, **chosen_device(args)),
        encoded(schema, samples.features),
    )
    if classes:
        predicted = shown = classify(estimator, inputs)
        verdict, results = _class_results(samples, predicted, classes)
    else:
        predicted = predictions(estimator, inputs)
        step = estimator.target_scaling_.units.item() / estimator.formats_.weight.one
        shown = _written(predicted, step, source.decimal_mark if args.output else ".")
        verdict, results = _number_results(samples, predicted)
    rows = source.rows[samples.kept]

    if args.output:
        every = np.full(len(source.rows), "", object)
        every[samples.kept] = shown
        _write(args.output, source, every.tolist())
        done = "Classified" if classes else "Predicted"
        text = f"{done} {counted(len(rows), 'row')} into {args.output}."
    else:
        lines = zip(np.flatnonzero(samples.kept) + 1, map(printable, shown), strict=True)
        text = table([("sample", "predicted"), *lines])
    data = {
        "rows": len(rows),
        "predictions": predicted,
        "row_numbers": rows,
        "dropped_rows": source.rows[~samples.kept],
        "notes": source.notes,
    }
    return Outcome("\n\n".join(filter(None, [text, verdict])), data | results)


def _class_results(
    samples: Samples, predicted: NDArray, classes: list[str]
) -> tuple[str, dict[str, Any]]:
    known = samples.labels != ""
    if not 0 < len(set(samples.labels[known])) <= MAX_CLASSES:
        return "", {"accuracy": None}
    score = Score.of(samples.labels[known], predicted[known], classes)
    text = (
        f"Accuracy against {quoted(samples.schema.label.name)}: {score.accuracy:.1%} on "
        f"{counted(score.rows, 'row')}.\n{confusion_text(score)}"
    )
    return text, {
        "accuracy": score.accuracy,
        "class_names": score.classes,
        "confusion": score.confusion,
    }


def _number_results(samples: Samples, predicted: NDArray) -> tuple[str, dict[str, Any]]:
    if not (known := np.isfinite(samples.labels)).any():
        return "", regression_data(None)
    score = RegressionScore(samples.labels[known], predicted[known])
    text = f"Fit to {quoted(samples.schema.label.name)}: {regression_text(score, 'row')}"
    return text, regression_data(score)


def _written(numbers: NDArray, step: float, mark: str) -> NDArray:
    """With the digits that tell apart numbers a `step` apart."""
    decimals = -math.floor(math.log10(step)) if step else 300
    texts = [repr(round(number, decimals)).replace(".", mark) for number in numbers.tolist()]
    return np.array(texts, object)


def _write(path: Path, source: Table, predicted: list[str]) -> None:
    """Every row of the table, so that the two line up. A dropped row has no prediction."""
    names, title = [column.name for column in source.columns], "predicted"
    while title in names:
        title += " again"
    separator = "\t" if path.suffix.lower() == ".tsv" else ";" if source.separator == ";" else ","
    rows = zip(*(column.cells for column in source.columns), predicted, strict=True)
    write_csv(path, chain([[*names, title]], rows), separator)
