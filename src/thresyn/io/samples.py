"""A table as samples, to learn from or to predict for. All its faults are reported at once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from thresyn.common.errors import InputError, option
from thresyn.common.wording import counted, listed, quoted
from thresyn.io import columns
from thresyn.io.numbers import MISSING
from thresyn.io.schema import Feature, Schema, holds_classes, matching_columns
from thresyn.io.tables import Column, Table
from thresyn.io.words import respelled, tidied

MOST_FAULTS = 12


@dataclass(frozen=True)
class Samples:
    features: NDArray[np.float64]  # With NaN where a gap is to be filled.
    schema: Schema
    labels: NDArray  # Texts, or for regression numbers. Those not known are empty, or NaN.
    kept: NDArray[np.bool_]  # For each row of the table, whether it is one of the samples.
    left_out: dict[str, str]  # The reason for each column.


@dataclass(frozen=True, kw_only=True)
class Choices:
    label: str | None = None  # Columns are given by name or number.
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()  # Features, though they may number the rows.
    words: Sequence[str] = ()  # In these each cell is a word, whatever it looks like.
    similar_labels: str | None = None  # Whether to "merge" or "keep" Leaf and leaf.
    drop_bad_rows: bool = False
    fill_missing: bool = False
    header: bool | None = None
    regress: bool = False  # The labels are numbers to predict.


def samples_to_learn(table: Table, choices: Choices) -> Samples:
    table = replace(table, faults={})
    ignored, kept = [*map(table.column, choices.ignore)], [*map(table.column, choices.keep)]
    literal = [*map(table.column, choices.words)]
    offered = [column for column in table.columns if column not in ignored]
    finder = columns.target_column if choices.regress else columns.label_column
    target = table.column(choices.label) if choices.label else finder(table, offered)
    words, features, left_out = dict[Column, NDArray](), {}, {}
    labels, ordered = np.zeros(len(table.rows)), False
    if target and choices.regress:
        labels = table.numbers(target)
        ordered = columns.is_trending(labels)
    elif target:
        labels = words[target] = _class_labels(table, target, target in literal, choices)
        ordered = columns.is_ordered(labels)
    for column in (x for x in offered if x is not target):
        if column not in kept + literal and (
            reason := columns.reason_to_drop(table, column, ordered)
        ):
            left_out[column.name] = reason
            continue
        if (namesake := table.find(column.name)[0]) in features:
            table.fault(f"It and {namesake} are both named {column.name!r}.", column)
        if column in literal or not column.numeric:
            words[column] = _words(table, column, column in literal, choices)
        known = tuple(sorted(set(words.get(column, ())) - {""}))
        features[column] = Feature(column.name, column.place, known)
    if not features:
        table.fault(f"It has no features. To use a column left out, pass {option('keep')}.")
    unusable = {target: ~np.isfinite(labels)} if target and choices.regress else {}
    values, good = _values(table, features, words, choices, unusable)
    assert target is not None
    schema = Schema([*features.values()], Feature(target.name, target.place), table.width)
    return Samples(values, schema, labels[good], good, left_out)


def samples_to_classify(
    table: Table, schema: Schema, classes: list[str], choices: Choices
) -> Samples:
    """The label in the result's schema is the column of true answers, if there is one.

    Without `classes`, those are numbers.
    """
    target = table.column(choices.label) if choices.label else None
    ignored = [target, *map(table.column, choices.ignore)]
    table = replace(table, columns=[x for x in table.columns if x not in ignored], faults={})
    features = dict(zip(matching_columns(table, schema, classes), schema.features, strict=True))
    words = {column: _as_known(column, x.words) for column, x in features.items() if x.words}
    others = [column for column in table.columns if column not in features]
    if classes:
        labelled = [x for x in others if holds_classes(x, classes)]
        labelled = [x for x in labelled if x.name == schema.label.name] or labelled
    else:
        labelled = [x for x in table.find(schema.label.name) if x in others and x.numeric]
    target = target or (labelled[0] if len(labelled) == 1 else None)
    if classes:
        labels = _as_known(target, classes) if target else np.full(len(table.rows), "", object)
    else:
        labels = table.numbers(target) if target else np.full(len(table.rows), np.nan)
    values, good = _values(table, features, words, choices, {})
    schema = replace(schema, label=Feature(target.name if target else ""))
    return Samples(values, schema, labels[good], good, {})


def _class_labels(table: Table, target: Column, literal: bool, choices: Choices) -> NDArray:
    labels = _words(table, target, literal, choices)
    if len(sizes := Counter(labels)) > columns.MAX_CLASSES:
        advice = f" To predict its numbers, pass {option('regress', True)}." * target.numeric
        raise InputError(
            f"{table.path}, {target} has more than {columns.MAX_CLASSES:,} classes.{advice}"
        )
    lone_first = sizes[labels[0]] == 1 and len(labels) > 4 * len(sizes)
    if lone_first and not table.has_header and choices.header is None:
        either = f"{option('header', True)} or {option('header', False)}"
        table.fault(f"Row {table.rows[0]} could be a header, or a class of one. Pass {either}.")
    return labels


def _words(table: Table, column: Column, literal: bool, choices: Choices) -> NDArray:
    usual = respelled(words := tidied(column, literal=literal))
    for at in np.flatnonzero(usual != words)[: not choices.similar_labels]:
        merge, keep = option("similar_labels", "merge"), option("similar_labels", "keep")
        both = f"{quoted(words[at])} is like {quoted(usual[at])}"
        table.fault(f"{both}. If they are one word, pass {merge}, and if two, {keep}.", column, at)
    return words if choices.similar_labels == "keep" else usual


def _as_known(column: Column, known: Sequence[str]) -> NDArray:
    literal = tidied(column, literal=True)
    return np.where(np.isin(literal, known), literal, respelled(tidied(column), known))


def _values(
    table: Table,
    features: dict[Column, Feature],
    words: dict[Column, NDArray],
    choices: Choices,
    bad_numbers: dict[Column, NDArray],
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The good rows' features, and which those are. `words` may have the labels too.

    If the labels are numbers, `bad_numbers` marks the cells that are not.
    """
    values, gaps = np.empty((len(table.rows), len(features))), 0
    wrong = {column: own == "" for column, own in words.items()} | bad_numbers
    for at, (column, feature) in enumerate(features.items()):
        if column in words:
            index = {word: number for number, word in enumerate(feature.words)}
            values[:, at], missing = [index.get(x, np.nan) for x in words[column]], wrong[column]
        else:
            values[:, at] = table.numbers(column)
            missing = np.isnan(values[:, at])
            missing[missing] = [cell.lower() in MISSING for cell in column.cells[missing]]
        wrong[column] = ~np.isfinite(values[:, at]) & ~(missing & choices.fill_missing)
        gaps += int(missing.sum())
    bad, advice = np.any([table.overlong, *wrong.values()], axis=0), ""
    if bad.any() and (bad.all() or not choices.drop_bad_rows):
        for row in np.flatnonzero(table.overlong)[:1]:
            table.fault("It has more cells than the table has columns.", at=row)
        for column in sorted((x for x in wrong if wrong[x].any()), key=lambda x: -wrong[x].sum()):
            cell = column.cells[row := wrong[column].argmax()]
            kind = "a known word" if column in words else "a number"
            fault = (
                f"{quoted(cell)} is not {'a label' if column in words.keys() - features else kind}"
            )
            if cell and column in words and not words[column][row]:
                fault += f", unless training is with {option('words', column.place)}"
            count = f"The column has {counted(wrong[column].sum(), 'bad cell')}."
            if wrong[column].mean() > 0.5 and column in features and len(wrong) > len(features):
                count += f" {option('ignore', column.place)} leaves it out."
            table.fault(f"{fault if cell else 'The cell is empty'}. {count}", column, row)
        advice, rows = "Correct the table", counted(int(bad.sum()), "row")
        if gaps and not choices.fill_missing:
            advice += f", or pass {option('fill_missing', True)} to fill {counted(gaps, 'gap')}"
        if 2 * bad.sum() <= len(bad):
            advice += f", or pass {option('drop_bad_rows', True)} to leave out {rows}"
    if faults := list(table.faults):
        more = [f"There are {len(faults):,} faults in all."] * (len(faults) > MOST_FAULTS)
        raise InputError("\n".join(faults[:MOST_FAULTS] + more + [f"{advice}."] * bool(advice)))
    if dropped := [*map(str, table.rows[bad])]:
        table.notes.append(f"Dropped {counted(len(dropped), 'bad row')}: {listed(dropped)}.")
        values = values[~bad]
    if filled := int(np.isnan(values).sum()):
        table.notes.append(f"Filled {counted(filled, 'gap')} with what was typical in training.")
    return values, ~bad
