"""A table as samples, to learn from or to classify."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from thresyn.common.errors import InputError
from thresyn.common.wording import counted, listed, quoted
from thresyn.io import columns
from thresyn.io.labels import likeness, read_labels, tidied
from thresyn.io.tables import Column, Table


@dataclass(frozen=True, kw_only=True)
class Samples:
    features: NDArray[np.float64]
    names: list[str]
    """Of the features."""
    labels: NDArray
    """One text a sample, which is empty where its class is not known."""
    label: str | None
    """The name of their column."""
    kept: NDArray[np.bool_]
    """For each row of the table, whether it is one of the samples."""
    left_out: dict[str, str]
    """The reason for each column."""


def samples_to_learn(
    table: Table,
    *,
    label: str | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    drop_bad_rows: bool = False,
    similar_labels: str | None = None,
    trust_first_row: bool = False,
) -> Samples:
    """Columns are given by name or number. `keep` names features that look like row numbers."""
    ignored, kept = [*map(table.column, ignore)], [*map(table.column, keep)]
    offered = [column for column in table.columns if column not in ignored]
    if len(offered) < 2:
        raise InputError(f"{table.path} needs at least a column of numbers and one of labels.")
    target = columns.label_column(table, offered) if label is None else table.column(label)
    reasons = {x: columns.why_left_out(table, x) for x in offered if x not in (target, *kept)}
    left_out = {column: reason for column, reason in reasons.items() if reason}
    features = [column for column in offered if column is not target and column not in left_out]
    if not features:
        raise InputError(
            f"{table.path} has no features besides its labels. "
            + "".join(f"In {x}, {why}; --keep {x.place} uses it. " for x, why in left_out.items())
        )
    for column in features:
        table.column(column.name)  # `predict` could not tell two of one name apart.
        if not column.numeric:
            at = np.argmax(column.cells != "")
            raise InputError(
                f"{table.path}, row {table.rows[at]}, {column}: {quoted(column.cells[at])} is not "
                f"a number, nor is most of that column. Leave it out with --ignore {column.place}, "
                f"or if it holds the classes, pass --label {column.place}."
            )
    labels = read_labels(table, target, similar_labels)
    values, good = _values(table, features, drop_bad_rows, (target, labels == ""))
    sizes = Counter(labels[good])
    if len(sizes) > columns.MAX_CLASSES:
        raise InputError(
            f"{table.path}, {target} has {len(sizes):,} different labels, and the limit is "
            f"{columns.MAX_CLASSES:,}. Name the column of classes with --label."
        )
    lone_first = sizes[labels[0]] == 1 and len(labels) > 4 * len(sizes)
    if lone_first and not (table.has_header or trust_first_row):
        raise InputError(
            f"{table.path}: row {table.rows[0]} could be a header or a sample, since no other row "
            f"has the label {quoted(labels[0])}. Pass --header or --no-header."
        )
    return Samples(
        features=values,
        names=[column.name for column in features],
        labels=labels[good],
        label=target.name,
        kept=good,
        left_out={column.name: reason for column, reason in left_out.items()},
    )


def samples_to_classify(
    table: Table,
    names: Sequence[str],
    count: int,
    classes: Sequence[str],
    *,
    label: str | None = None,
    ignore: Sequence[str] = (),
    drop_bad_rows: bool = False,
) -> Samples:
    """For a network of `count` features, whose `names` may be unknown, and of `classes`."""
    target, ignored = None if label is None else table.column(label), [*map(table.column, ignore)]
    table = replace(table, columns=[column for column in table.columns if column not in ignored])
    features = columns.matching_columns(table, names, count, classes, target)
    values, good = _values(table, features, drop_bad_rows)
    others = [column for column in table.columns if column not in features]
    labelled = [column for column in others if columns.holds_classes(column, classes)]
    if target is None and len(labelled) == 1:
        target = labelled[0]
    labels = np.full(len(good), "", object) if target is None else tidied(target)
    spelling = {likeness(name): name for name in classes}
    known = {x: x if x in classes else spelling.get(likeness(x), x) for x in set(labels)}
    return Samples(
        features=values,
        names=[column.name for column in features],
        labels=np.array([known[each] for each in labels[good]], object),
        label=None if target is None else target.name,
        kept=good,
        left_out={},
    )


def _values(
    table: Table,
    features: list[Column],
    drop: bool,
    *needed: tuple[Column, NDArray[np.bool_]],
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The features of the good rows, and which those are. `needed` marks other bad cells."""
    values = np.empty((len(table.rows), len(features)))
    for at, column in enumerate(features):
        values[:, at] = table.numbers(column)
    faults = [*zip(features, ~np.isfinite(values.T), strict=True), *needed]
    bad = table.overlong | np.any([wrong for _, wrong in faults], axis=0)
    if not bad.any():
        return values, ~bad
    at, count = int(bad.argmax()), int(bad.sum())
    if drop and not bad.all():
        rows = listed([*map(str, table.rows[bad].tolist())])
        table.notes.append(f"Dropped {counted(count, 'bad row')}: {rows}.")
        return values[~bad], ~bad
    fault = " has more cells than the table has columns"
    if not table.overlong[at]:
        column = next(column for column, wrong in faults if wrong[at])
        kind, cell = "a number" if column in features else "a label", column.cells[at]
        fault = f", {column}: " + (f"{quoted(cell)} is not {kind}" if cell else "the cell is empty")
    advice = f"Correct it, or pass --drop-bad-rows to leave out {counted(count, 'such row')}."
    if bad.all():
        advice = "Every row has such a fault, so --drop-bad-rows would leave none."
    elif at == 0 and not table.has_header:
        advice += " If it is the header, pass --header."
    raise InputError(f"{table.path}, row {table.rows[at]}{fault}. {advice}")
