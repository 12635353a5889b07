"""What each column of a table is for: a feature, the label, or neither."""

import re
from collections.abc import Sequence

import numpy as np

from thresyn.common.errors import InputError
from thresyn.common.wording import listed, quoted
from thresyn.io.header import MISSING
from thresyn.io.labels import likeness, tidied
from thresyn.io.numbers import readings
from thresyn.io.tables import Column, Table, sample
from thresyn.model.layers.config import MAX_NEURONS

MAX_CLASSES = MAX_NEURONS
FEW_CLASSES = 10
NEARLY_ALL = 0.9
IDENTIFIES = NUMBERS_ROWS, NAMES_ROWS = "it numbers the rows", "it names the rows"

_SERIAL = re.compile(
    r"(?i:|#|n[or]\.?|num|number|idx|index|row|serial|sample|specimen|unnamed: \d+|id[\W_].*"
    r"|(.*[\W_])?id|(row|sample|serial|specimen|case|record|item)[\W_]*(id|n[or]\.?|number|#))"
    r"|.*[a-z](ID|Id)"
)
_QUANTITY = re.compile(r"[-+(<>~$€£¥ ]*\d[\d.,]*(?:\s?[^\d\s]{1,6}[23]?)?")
"""A number with a unit or the like: a measurement that cannot be read, and no row's name."""


def why_left_out(table: Table, column: Column) -> str | None:
    """If `column` says nothing about a row's class, the reason."""
    count, filled = len(table.rows), column.cells != ""
    if column.numeric:
        return NUMBERS_ROWS if _numbers_rows(table, column) else None
    if not filled.any():
        return "it is empty"
    some = sample(column.cells).tolist()
    if 2 * sum(bool(_QUANTITY.fullmatch(cell)) for cell in some) > len(some):
        return None
    distinct = len(set(column.cells[filled].tolist()))
    if 2 * filled.sum() < count or all(cell.lower() in MISSING for cell in some):
        return "it has text in only a few rows"
    if distinct == 1:
        return "it says the same in every row"
    return NAMES_ROWS if distinct >= NEARLY_ALL * filled.sum() else None


def _numbers_rows(table: Table, column: Column) -> bool:
    if not all(re.fullmatch(r"\d+([.,]0)?", cell) for cell in sample(column.cells)):
        return False
    values = table.numbers(column)
    values = values[np.isfinite(values)]
    count, distinct = len(values), len(np.unique(values))
    if table.has_header and _SERIAL.fullmatch(column.title):
        return distinct >= NEARLY_ALL * count
    # Without such a name, it must count: in order, or as the first column in any order.
    in_order = bool((np.diff(values) > 0).all()) or column is table.columns[0]
    return distinct == count > 4 and in_order and bool(np.ptp(values) < count + count // 4)


def label_column(table: Table, columns: Sequence[Column]) -> Column:
    """The last column. If that cannot hold classes, the one column of text that can."""
    last = columns[-1]
    if (objection := _objection(table, last)) is None:
        return last
    others = [each for each in columns[:-1] if not each.numeric and not _objection(table, each)]
    if len(others) != 1:
        raise InputError(
            f"{table.path}: the last column, {quoted(last.name)}, does not look like classes: "
            f"{objection}. Name the column of labels with --label."
        )
    table.notes.append(f"The labels are not in the last column, {quoted(last.name)}: {objection}.")
    return others[0]


def _objection(table: Table, column: Column) -> str | None:
    if reason := why_left_out(table, column):
        return reason
    labels = set(tidied(column)) - {""}
    fractions = column.numeric and any(readings(x)[0] % 1 and readings(x)[1] % 1 for x in labels)
    most = FEW_CLASSES if fractions else max(FEW_CLASSES, min(len(table.rows) // 2, MAX_CLASSES))
    if len(labels) > most or (fractions and 2 * len(labels) > len(table.rows)):
        return f"it has {len(labels):,} different values in {len(table.rows):,} rows"
    return None


def matching_columns(
    table: Table, names: Sequence[str], count: int, classes: Sequence[str], label: Column | None
) -> list[Column]:
    """The columns for a network's `count` features: by name if both sides have names."""
    named = bool(names) and not all(re.fullmatch(r"column \d+", name) for name in names)
    if named and table.has_header:
        if absent := [quoted(name) for name in names if not table.find(name)]:
            known = listed([quoted(column.name) for column in table.columns], 20)
            raise InputError(
                f"{table.path} lacks {listed(absent)}, which the network was trained on. "
                f"It has {known}."
            )
        return [table.column(name) for name in names]
    numeric = [column for column in table.columns if column.numeric and column is not label]
    useful = [column for column in numeric if not why_left_out(table, column)]
    places = [] if named else [x for x in numeric if f"column {x.place}" in names]
    unlabelled = useful[:-1] if useful and holds_classes(useful[-1], classes) else []
    rest = [column for column in useful if column not in places]
    for chosen in (
        useful,
        numeric,
        places * all(holds_classes(x, classes) for x in rest),
        unlabelled,
    ):
        if len(chosen) == count:
            table.notes.append(
                f"With no names to match, the features were taken in order from columns "
                f"{listed([str(column.place) for column in chosen], 20)}."
            )
            return chosen
    raise InputError(
        f"{table.path} has {len(useful):,} columns of numbers, and the network takes {count:,}. "
        "With no names to match them by, leave out any others with --ignore."
    )


def holds_classes(column: Column, classes: Sequence[str]) -> bool:
    known, labels = {likeness(name) for name in classes}, [x for x in tidied(column) if x]
    seen = {label: likeness(label) in known for label in set(labels)}
    return bool(labels) and sum(map(seen.__getitem__, labels)) >= NEARLY_ALL * len(labels)
