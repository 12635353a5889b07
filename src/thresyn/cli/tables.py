"""What `train` and `predict` share: the options for reading a table, and showing a score."""

import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Container, Sequence
from dataclasses import fields
from pathlib import Path

from thresyn.cli.output import table
from thresyn.common.wording import counted, printable
from thresyn.estimators.evaluation import RegressionScore, Score
from thresyn.io.numbers import MARKS
from thresyn.io.samples import Choices
from thresyn.io.tables import Table, read_table

MOST_CLASSES_SHOWN = 40


def add_table_options(parser: ArgumentParser, label_help: str) -> None:
    parser.add_argument("table", type=Path, metavar="TABLE", help="a CSV, TSV or Excel file")
    parser.add_argument(
        "--label", metavar="COLUMN", help=f"by name or number from 1 ({label_help})"
    )
    parser.add_argument(
        "--ignore", action="append", default=[], metavar="COLUMN", help="may be repeated"
    )
    parser.add_argument(
        "--drop-bad-rows", action="store_true", help="leave out rows with empty or faulty cells"
    )
    parser.add_argument(
        "--fill-missing", action="store_true", help="with the median, or the commonest word"
    )
    parser.add_argument(
        "--header", action=BooleanOptionalAction, help="whether a row names the columns"
    )
    parser.add_argument("--decimal", choices=list(MARKS), help="the decimal mark")
    parser.add_argument("--sheet", help="in a workbook with several tables")
    parser.add_argument("--encoding", help="of a text file (default: utf-8)")


def chosen_table(
    args: Namespace, expected: Sequence[str] = (), words: Container[str] = ()
) -> Table:
    return read_table(
        args.table,
        header=args.header,
        decimal=args.decimal,
        sheet=args.sheet,
        encoding=args.encoding,
        expected=expected,
        words=words,
    )


def chosen_choices(args: Namespace) -> Choices:
    return Choices(**{x.name: getattr(args, x.name) for x in fields(Choices) if x.name in args})


def print_notes(notes: Sequence[str]) -> None:
    """On standard error: how a file was laid out is no part of the result."""
    for note in notes:
        print(f"thresyn: note: {note}", file=sys.stderr)


def regression_text(score: RegressionScore, rows: str) -> str:
    fit = "" if score.r_squared is None else f"R squared {score.r_squared:.3f}, "
    return (
        f"{fit}mean absolute error {score.mean_absolute_error:.4g} on {counted(score.rows, rows)}."
    )


def regression_data(score: RegressionScore | None) -> dict[str, float | None]:
    return {name: getattr(score, name, None) for name in ("r_squared", "mean_absolute_error")}


def confusion_text(score: Score) -> str:
    if len(score.classes) > MOST_CLASSES_SHOWN:
        return "The confusion matrix is too large to print. It is in the output of --json."
    names = [printable(name) for name in score.classes]
    rows = [[name, *counts] for name, counts in zip(names, score.confusion.tolist(), strict=True)]
    title = "Confusion matrix (rows are the true classes, columns the predicted):"
    return f"{title}\n{table([['', *names], *rows])}"
