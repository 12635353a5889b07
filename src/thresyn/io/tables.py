"""Finds the table in a sheet: its header, its columns and its rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.dtypes import StringDType
from numpy.typing import NDArray

from thresyn.common import progress
from thresyn.common.errors import InputError
from thresyn.common.files import FilePath
from thresyn.common.wording import counted, listed, quoted
from thresyn.io.header import find_header, fitted_titles, is_numeric, title_key
from thresyn.io.numbers import MARKS, marks_shown, plain_values, readings
from thresyn.io.sheets import Row, read_sheet, require_extent

HEAD_ROWS = 100
"""The rows from which the layout is judged."""
CELLS_AT_ONCE = 2**16
_SUMMARY = re.compile(r"(grand )?totals?:?|sum|mean|average", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Column:
    place: int
    """From 1."""
    title: str
    """Empty if the header gives none."""
    cells: NDArray
    numeric: bool
    """Most of what it holds is numbers."""

    @property
    def name(self) -> str:
        return self.title or f"column {self.place}"

    def __str__(self) -> str:
        return f"column {self.place}" + (self.title and f" ({quoted(self.title)})")


@dataclass(frozen=True, kw_only=True)
class Table:
    path: Path
    columns: list[Column]
    rows: NDArray[np.int64]
    """The number of each, as a spreadsheet shows it."""
    has_header: bool
    overlong: NDArray[np.bool_]
    """The rows with cells beyond the last column."""
    separator: str | None
    marks: set[str]
    """The decimal marks that its first rows show."""
    decimal: str | None
    notes: list[str] = field(default_factory=list)

    def find(self, name: str) -> list[Column]:
        """The columns of that name, or failing that of a name that is only written differently."""
        exact = [column for column in self.columns if column.name == name]
        key = title_key(name)
        return exact or [column for column in self.columns if key and title_key(column.name) == key]

    def column(self, name: str) -> Column:
        """By name, or by number from 1."""
        found = self.find(name) or [each for each in self.columns if str(each.place) == name]
        if len(found) > 1:
            raise InputError(f"{self.path}: {found[0]} and {found[1]} are both named {name!r}.")
        if not found:
            known = listed([quoted(column.name) for column in self.columns], 20)
            raise InputError(f"{self.path} has no column {name!r}. It has {known}.")
        return found[0]

    def numbers(self, column: Column) -> NDArray[np.float64]:
        """NaN for each cell that is not a number."""
        cells, usual = column.cells, self.decimal or self._usual_mark()
        sure = self.decimal or len(self.marks) < 2
        if sure and (values := plain_values(cells, usual)) is not None:
            return values
        with_point, with_comma = np.fromiter(map(readings, cells), (np.float64, 2), len(cells)).T
        if self.decimal:
            return with_point if self.decimal == "." else with_comma
        no_point, no_comma = np.isnan(with_point), np.isnan(with_comma)
        shown = {".": (no_comma & ~no_point).any(), ",": (no_point & ~no_comma).any()}
        marks = [mark for mark in shown if shown[mark]]
        for at in np.flatnonzero(~no_point & ~no_comma & (with_point != with_comma))[:1]:
            # With nothing else to go by, the separator tells which mark to expect.
            expected = self.marks or (usual in cells[at] and {usual})
            if len(marks := marks or list(expected or ())) != 1:
                raise InputError(
                    f"{self.path}, row {self.rows[at]}, {column}: {quoted(cells[at])} could be "
                    f"{with_point[at]:g} or {with_comma[at]:g}. Pass --decimal point or "
                    "--decimal comma."
                )
        use_comma = ~no_comma if marks == [","] else no_point
        with_point[use_comma] = with_comma[use_comma]
        return with_point

    def _usual_mark(self) -> str:
        return "," if "," in self.marks or (self.separator == ";" and not self.marks) else "."


def read_table(
    path: FilePath,
    *,
    header: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    expected: Sequence[str] = (),
) -> Table:
    """A CSV, TSV or Excel table. `header` and `decimal` are found from the file unless given.

    A row with all the `expected` titles is the header, even if those are numbers.
    """
    path = Path(path)
    with progress.task("Reading") as update:
        source = read_sheet(path, sheet, encoding)
        head = [(n, [*map(str.strip, cells)]) for n, cells in islice(source.rows, HEAD_ROWS)]
        if not head:
            raise InputError(f"{path} is empty.")
        titles, start = find_header([cells for _, cells in head], header, expected)
        if start == len(head):
            raise InputError(f"{path} has no rows of data.")
        titles = fitted_titles(path, titles, head[start:])
        rows, cells, overlong = _gather(path, chain(head[start:], source.rows), len(titles), update)

    notes, has_header = [], any(titles)
    if start > has_header:
        notes.append(f"Passed over {counted(start - has_header, 'row')} above the table.")
    if len(rows) > 1 and any(_is_summary(column) for column in cells):
        notes.append(f"Left out row {rows[-1]}, which sums up the others.")
        rows, overlong, cells = rows[:-1], overlong[:-1], [column[:-1] for column in cells]
    columns = [
        Column(place, title, column, is_numeric(sample(column).tolist()))
        for place, (title, column) in enumerate(zip(titles, cells, strict=True), 1)
        if title or (column != "").any()
    ]
    numbers = (column.cells[:HEAD_ROWS] for column in columns if column.numeric)
    return Table(
        path=path,
        columns=columns,
        rows=rows,
        has_header=has_header,
        overlong=overlong,
        separator=source.separator,
        marks=marks_shown(chain.from_iterable(numbers)),
        decimal=decimal and MARKS[decimal],
        notes=notes,
    )


def sample(cells: NDArray) -> NDArray:
    """About `HEAD_ROWS` of the cells that hold something, from top to bottom."""
    filled = np.flatnonzero(cells != "")
    return cells[filled[:: 1 + len(filled) // HEAD_ROWS]]


def _is_summary(column: NDArray) -> bool:
    return bool(_SUMMARY.fullmatch(column[-1])) and (column == column[-1]).sum() == 1


def _gather(
    path: Path, rows: Iterator[Row], width: int, update: progress.Update
) -> tuple[NDArray[np.int64], list[NDArray], NDArray[np.bool_]]:
    """The rows' numbers, the cells of each column, and which rows have more cells than that."""
    numbers, overlong, blocks, padding = [], [], [], [""] * width
    while block := list(islice(rows, 1 + CELLS_AT_ONCE // width)):
        numbers += [number for number, _ in block]
        require_extent(path, len(numbers), width)
        overlong += [any(map(str.strip, cells[width:])) for _, cells in block]
        even = [cells if len(cells) == width else (cells + padding)[:width] for _, cells in block]
        blocks.append(np.strings.strip(np.array(even, StringDType())))
        update(f"row {numbers[-1]:,}")
    columns = [np.concatenate([block[:, at] for block in blocks]) for at in range(width)]
    return np.array(numbers), columns, np.array(overlong)
