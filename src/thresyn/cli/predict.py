"""Classify the rows of a table. Its columns are matched to the network's features by name."""

from argparse import ArgumentParser, Namespace
from itertools import chain
from pathlib import Path

import numpy as np

import thresyn
from thresyn.cli.options import add_device_options, chosen_device
from thresyn.cli.output import Outcome, table
from thresyn.cli.table_reports import write_csv
from thresyn.cli.tables import (
    add_table_options,
    chosen_choices,
    chosen_table,
    confusion_text,
    print_notes,
)
from thresyn.common.errors import require_choice
from thresyn.common.files import check_writable
from thresyn.common.wording import counted, printable, quoted
from thresyn.estimators.encoding import encoded
from thresyn.estimators.evaluation import Score, class_names, classify
from thresyn.estimators.network_file import saved_schema
from thresyn.io.columns import MAX_CLASSES
from thresyn.io.samples import samples_to_classify
from thresyn.io.tables import Table


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("network", type=Path, metavar="NET", help="from `thresyn train`")
    add_table_options(parser, "of true classes, to score against")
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
    classifier = thresyn.load_classifier(args.network, **chosen_device(args))
    predicted = classify(classifier, encoded(schema, samples.features))
    rows = source.rows[samples.kept]

    if args.output:
        every = np.full(len(source.rows), "", object)
        every[samples.kept] = predicted
        _write(args.output, source, every.tolist())
        text = [f"Classified {counted(len(rows), 'row')} into {args.output}."]
    else:
        lines = zip(np.flatnonzero(samples.kept) + 1, map(printable, predicted), strict=True)
        text = [table([("sample", "predicted"), *lines])]
    data = {
        "rows": len(rows),
        "predictions": predicted,
        "row_numbers": rows,
        "dropped_rows": source.rows[~samples.kept],
        "notes": source.notes,
        "accuracy": None,
    }
    known = samples.labels != ""
    if 0 < len(set(samples.labels[known])) <= MAX_CLASSES:
        score = Score.of(samples.labels[known], predicted[known], classes)
        text.append(
            f"Accuracy against {quoted(samples.schema.label.name)}: {score.accuracy:.1%} on "
            f"{counted(score.rows, 'row')}.\n{confusion_text(score)}"
        )
        data |= {"accuracy": score.accuracy, "class_names": score.classes}
        data["confusion"] = score.confusion
    return Outcome("\n\n".join(text), data)


def _write(path: Path, source: Table, predicted: list[str]) -> None:
    """Every row of the table, so that the two line up. A dropped row has no prediction."""
    names, title = [column.name for column in source.columns], "predicted"
    while title in names:
        title += " again"
    separator = "\t" if path.suffix.lower() == ".tsv" else ";" if source.separator == ";" else ","
    rows = zip(*(column.cells for column in source.columns), predicted, strict=True)
    write_csv(path, chain([[*names, title]], rows), separator)
