"""Tells a table's header from the titles above it and the data below it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Sequence
from itertools import zip_longest
from pathlib import Path

from thresyn.common.errors import InputError
from thresyn.common.wording import counted
from thresyn.io.numbers import MISSING, TRUTH, is_number, is_numeric
from thresyn.io.sheets import Row


def title_key(name: str) -> str:
    """Without letter case or the kind of gap between words. Signs count: CD4+ is not CD4-."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"(?<!\d)[\s_]+|[\s_]+(?!\d)|(?<=[^\W\d])[-.](?=[^\W\d])", "", plain)


def find_header(
    head: list[list[str]], wanted: bool | None, expected: Sequence[str], words: Container[str]
) -> tuple[list[str], int]:
    """The columns' titles, if they have any, and the index of the first row of data."""
    columns = list(zip_longest(*head[len(head) // 2 :], fillvalue=""))
    used = sum(any(column) for column in columns)
    numeric = [at for at, column in enumerate(columns) if is_numeric(column)]
    filled = [sum(map(bool, row)) for row in head]
    known, neutral = {*map(title_key, expected)} - {""}, {*MISSING, *TRUTH}

    def is_data(row: list[str]) -> bool:
        if known and known <= {*map(title_key, row)}:
            return False
        if not numeric:  # A title is not one of its column's words.
            pairs = zip(row, zip_longest(*head), strict=False)
            return 2 * sum(x in words or column.count(x) > 1 for x, column in pairs) > len(row)
        cells = [row[at] for at in numeric if at < len(row) and row[at].lower() not in neutral]
        counting = len(cells) > 3 and cells[:-1] == [*map(str, range(len(cells) - 1))]
        return not counting and 2 * sum(map(is_number, cells)) >= len(cells)

    tabular = [at for at, count in enumerate(filled) if count >= max(min(2, used), used / 2)]
    tabular = [at for at in tabular if not re.match("#.*[:=]", head[at][0])] or [0]
    first = next((at for at in tabular if is_data(head[at])), tabular[-1] + 1)
    above = [at for at in tabular if at < first]
    if wanted is not False and (above or wanted):
        at = max(above or [first], key=filled.__getitem__) if numeric else tabular[0]
        return [re.sub(r"^#\s+", "", head[at][0]), *head[at][1:]], at + 1
    # A sparse row with a number where numbers belong is a faulty row, and no title.
    faulty = (at for at, row in enumerate(head) if is_number(row[0]) and is_data(row))
    return [], min(tabular[0], next(faulty, len(head)))


def fitted_titles(path: Path, titles: list[str], rows: list[Row]) -> list[str]:
    """One title, which may be empty, for each column."""
    if not rows:
        raise InputError(f"{path} has no rows of data.")
    lengths = Counter(max(n for n, cell in enumerate(cells, 1) if cell) for _, cells in rows)
    width = max(lengths, key=lambda length: (lengths[length], length))
    if titles and len(titles) < width:
        first = [cells[0] for _, cells in rows]
        names = len(set(first)) == len(first) and not is_numeric(first)
        if len(titles) + 1 < width or not (names or first == [*map(str, range(1, len(rows) + 1))]):
            raise InputError(
                f"{path}: the header has {counted(len(titles), 'cell')}, but the rows from "
                f"{rows[0][0]} on have {width}. Numbers with decimal commas need quotes around "
                "them, or semicolons between them."
            )
        titles = ["", *titles]  # R gives no title to its column of row names.
    named = max((n for n, title in enumerate(titles, 1) if title), default=0)
    return (titles + [""] * width)[: max(width, named)]
