"""What a network knows of the table that it learned from, and finding that in another table."""

from collections import Counter
from dataclasses import dataclass

from thresyn.common.errors import InputError, option
from thresyn.common.wording import listed, quoted
from thresyn.io.columns import NEARLY_ALL, steps, why_left_out
from thresyn.io.tables import Column, Table
from thresyn.io.words import respelled, tidied


@dataclass(frozen=True)
class Feature:
    name: str
    place: int = 0  # Of its column, from 1. Here and in `Schema`, 0 is not known.
    words: tuple[str, ...] = ()  # In a column of words, a value is an index into these.
    fill: float = 0.0  # The value for a gap.


@dataclass(frozen=True)
class Schema:
    features: list[Feature]
    label: Feature = Feature("")
    width: int = 0


def matching_columns(table: Table, schema: Schema, classes: list[str]) -> list[Column]:
    """The column for each feature: by name if both sides have names, and otherwise by place."""
    names = [feature.name for feature in schema.features]
    if table.has_header and any(x.name not in ("", f"column {x.place}") for x in schema.features):
        uses = Counter(column for name in names for column in table.find(name))
        own = {x: [c for c in table.find(x) if c.name == x or uses[c] == 1] for x in names}
        if absent := listed([quoted(name) for name in names if not own[name]]):
            raise InputError(f"{table.path} lacks {absent}, which the network takes. {table}")
        return [*map(table.column, names)]
    layouts = {tuple(x) for x in _layouts(table, schema, classes) if len(x) == len(names)}
    if len(layouts) != 1:
        raise InputError(
            f"{table.path} has {len(table.columns):,} columns, and the network takes "
            f"{len(names):,}. With no names to match, leave out the others with {option('ignore')}."
        )
    places = listed([str(column.place) for column in next(iter(layouts))], 20)
    table.notes.append(f"With no names to match, the features are from columns {places}.")
    return list(layouts.pop())


def holds_classes(column: Column, classes: list[str]) -> bool:
    labels, known = [x for x in respelled(tidied(column), classes) if x], set(classes)
    return sum(label in known for label in labels) >= max(1, NEARLY_ALL * len(labels))


def _layouts(table: Table, schema: Schema, classes: list[str]) -> list[list[Column]]:
    """The features alone; as in training, with or without the labels; or with labels at one end."""
    if len(table.columns) == len(schema.features):
        return [table.columns]
    useful = [x for x in table.columns if not why_left_out(table, x) and steps(table, x) != {1}]
    at = {column.place: column for column in (table.columns if schema.width else useful)}
    label = schema.label.place
    gone = label if schema.width == table.width + 1 else table.width + 1
    trained = [at[n] for x in schema.features if (n := x.place - (x.place > gone)) in at]
    if schema.width == table.width and (label not in at or holds_classes(at[label], classes)):
        return [trained]
    if schema.width == table.width and not classes and {*trained, at[label]} <= {*useful}:
        return [trained]  # Numbers cannot be recognised as classes can, but nothing has moved.
    layouts = [useful, trained] if schema.width == table.width + 1 else [useful]
    labels = [column for column in useful if holds_classes(column, classes)]
    if not schema.width and set(labels) - set(trained):
        layouts.append(trained)
    if labels and labels[0] is useful[0] and set(labels[0].cells) - set(useful[-1].cells):
        layouts.append(useful[1:])
    return [*layouts, useful[:-1]] if labels and labels[-1] is useful[-1] else layouts
