"""Finds the table in a sheet: its header, its columns and its rows."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from thresyn.common import progress
from thresyn.common.errors import InputError, option
from thresyn.common.wording import counted, listed, quoted
from thresyn.io.header import find_header, fitted_titles, title_key
from thresyn.io.numbers import MARKS, is_numeric, plain_values, readings
from thresyn.io.sheets import Row, read_sheet, require_extent

HEAD_ROWS = 100  # The layout is judged from so many rows, and a column from so many of its cells.
CELLS_AT_ONCE = 2**16
_SUMMARY = re.compile(r"(grand )?totals?:?|sum|mean|average", re.IGNORECASE)


class Column:
    """`place` counts from 1, and `title` is empty if the header gives none."""

    def __init__(self, place: int, title: str, cells: NDArray) -> None:
        self.place, self.title, self.cells = place, title, cells
        self.name = title or f"column {place}"
        filled = np.flatnonzero(cells != "")
        self.some: list[str] = cells[filled[:: 1 + len(filled) // HEAD_ROWS]].tolist()
        self.key, self.numeric = title_key(self.name), is_numeric(self.some)

    def mostly(self, form: str) -> bool:
        return 2 * sum(bool(re.fullmatch(form, cell)) for cell in self.some) > len(self.some)

    def __str__(self) -> str:
        return f"column {self.place}" + (self.title and f" ({quoted(self.title)})")


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[Column]
    rows: NDArray[np.int64]  # The number of each, as a spreadsheet shows it.
    overlong: NDArray[np.bool_]  # The rows with cells beyond the last column.
    has_header: bool
    width: int
    separator: str
    marks: set[str]  # The decimal marks that its numbers show: 1,5 a comma, and 1,234 neither.
    decimal: str | None
    notes: list[str]
    faults: dict[str, None] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"It has {listed([quoted(column.name) for column in self.columns], 20)}."

    @property
    def decimal_mark(self) -> str:
        return self.decimal or min(self.marks, default="," if self.separator == ";" else ".")

    def fault(self, text: str, column: Column | None = None, at: int | np.intp = -1) -> None:
        place = [self.path, at >= 0 and f"row {self.rows[at]}", column]
        self.faults[f"{', '.join(str(part) for part in place if part)}: {text}"] = None

    def find(self, name: str) -> list[Column]:
        """The columns of that name, or failing that of a name that is only written differently."""
        exact, key = [column for column in self.columns if column.name == name], title_key(name)
        return exact or [column for column in self.columns if column.key == key]

    def column(self, name: str) -> Column:
        """By name, or by number from 1."""
        found = self.find(name) or [each for each in self.columns if str(each.place) == name]
        if len(found) > 1:
            raise InputError(f"{self.path}: {found[0]} and {found[1]} are both named {name!r}.")
        if not found:
            raise InputError(f"{self.path} has no column {name!r}. {self}")
        return found[0]

    def numbers(self, column: Column) -> NDArray[np.float64]:
        """NaN for each cell that is not a number."""
        cells, sure = column.cells, self.decimal or len(self.marks) < 2
        mark = self.decimal_mark
        if sure and (plain := plain_values(cells, mark)) is not None:
            return plain
        point, comma = np.fromiter(map(readings, cells), (np.float64, 2), len(cells)).T
        values, others = (point, comma) if mark == "." else (comma, point)
        contrary = np.isnan(values) & ~np.isnan(others) & (not self.decimal)
        for at in np.flatnonzero(np.abs(point - comma) > 0)[: not self.decimal]:
            if not sure or contrary.any() or not (self.marks or mark in cells[at]):
                doubt = f"{quoted(cells[at])} could be {point[at]:g} or {comma[at]:g}"
                self.fault(f"{doubt}. Pass {option('decimal', 'point')} or comma.", column, at)
        values[contrary] = others[contrary]
        return values


def read_table(
    path: Path,
    *,
    header: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    expected: Sequence[str] = (),
    words: Container[str] = (),
) -> Table:
    """A row of the `expected` titles is the header, even if they are numbers. `words` are data."""
    with progress.task("Reading") as update:
        source, separator = read_sheet(path, sheet, encoding)
        head = [(n, [*map(str.strip, cells)]) for n, cells in islice(source, HEAD_ROWS)]
        if not head:
            raise InputError(f"{path} is empty.")
        titles, start = find_header([cells for _, cells in head], header, expected, words)
        titles = fitted_titles(path, titles, head[start:])
        rows, cells, long = _gather(path, chain(head[start:], source), len(titles), update)
    notes, named, width = [], any(titles), len(titles)
    if start > named:
        notes.append(f"Passed over {counted(start - named, 'row')} above the table.")
    sums = [x for x in cells if _SUMMARY.fullmatch(x[-1]) and x[-1] not in words]
    if len(rows) > 1 and any((column == column[-1]).sum() == 1 for column in sums):
        notes.append(f"Left out row {rows[-1]}, which sums up the others.")
        rows, long, cells = rows[:-1], long[:-1], [column[:-1] for column in cells]
    columns = [
        x
        for x in map(Column, range(1, width + 1), titles, cells, strict=False)
        if x.title or x.some
    ]
    numbers = {cell for x in columns if x.numeric for cell in (*x.some, *x.cells[:HEAD_ROWS])}
    failed = np.isnan([*map(readings, numbers)]).tolist()
    marks = {".,"[no_point] for no_point, no_comma in failed if no_point != no_comma}
    mark = decimal and MARKS[decimal]
    return Table(path, columns, rows, long, named, width, separator, marks, mark, notes)


def _gather(
    path: Path, rows: Iterator[Row], width: int, update: progress.Update
) -> tuple[NDArray[np.int64], list[NDArray], NDArray[np.bool_]]:
    """The rows' numbers, the cells of each column, and which rows have more cells than that."""
    numbers, overlong, blocks, padding = [], [], [], [""] * width
    while block := list(islice(rows, 1 + CELLS_AT_ONCE // width)):
        numbers += [number for number, _ in block]
        require_extent(path, len(numbers), width, len(numbers) * width)
        overlong += [any(map(str.strip, cells[width:])) for _, cells in block]
        even = [cells if len(cells) == width else (cells + padding)[:width] for _, cells in block]
        blocks.append(np.strings.strip(np.array(even, np.dtypes.StringDType())))
        update(f"row {numbers[-1]:,}")
    columns = [np.concatenate([block[:, at] for block in blocks]) for at in range(width)]
    return np.array(numbers), columns, np.array(overlong)
