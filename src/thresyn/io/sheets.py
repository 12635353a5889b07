"""CSV, TSV and Excel files as numbered rows of text."""

import csv
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from thresyn.common.errors import InputError, option
from thresyn.common.wording import listed, quoted
from thresyn.io.numbers import is_number
from thresyn.io.text import is_binary, read_text, require_size

Row = tuple[int, list[str]]  # Its number as a spreadsheet shows it, and its cells.

WORKBOOKS = (".xlsx", ".xlsm", ".xls")
SEPARATORS = "\t;|, "  # In order of preference: a file with semicolons may have commas too.
MAX_BYTES, MAX_UNPACKED_BYTES = 2**27, 2**28
MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 2_000_000, 4_100, 50_000_000
MAX_SHEET_CELLS = 16_000_000  # From A1 to the last in use, since a sheet loads as one rectangle.

_LINE = re.compile(".+\n?|\n")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\b[^>]*? r="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def read_sheet(path: Path, sheet: str | None, encoding: str | None) -> tuple[Iterator[Row], str]:
    """The rows that have something in them, and the separator if it is text."""
    require_size(path, path.stat().st_size, MAX_BYTES)
    if path.suffix.lower() in WORKBOOKS:
        return _workbook_rows(path, sheet), ""
    if sheet is not None:
        raise InputError(f"{option('sheet')} is for workbooks, and {path} is not one.")
    if not encoding and is_binary(path):
        raise InputError(f"{path} is an unsupported kind of file. Save it as CSV or as .xlsx.")
    advice = f", or name its encoding, as in {option('encoding', 'cp1252')} or utf-16"
    text = read_text(path, MAX_BYTES, encoding or "utf-8-sig", advice)
    if re.search(r"(?im)^[ \t]*@(relation|attribute)\s", head := text[: 2**16]):
        raise InputError(f"{path} is an ARFF table, which is unsupported. Save it as CSV.")
    separator = max(SEPARATORS, key=lambda each: _fit(head.split("\n")[:100], each))
    widths = (text.count(separator, *line.span()) for line in islice(_LINE.finditer(text), 100))
    cells = text.count(separator) * (separator != " ") + (lines := text.count("\n"))
    require_extent(path, lines, max(widths, default=0), cells)
    return _text_rows(path, text, separator), separator


def require_extent(path: Path, rows: int, columns: int, cells: int) -> None:
    limits = {"rows": MAX_ROWS, "columns": MAX_COLUMNS, "cells": MAX_CELLS}
    for count, (noun, most) in zip((rows, columns, cells), limits.items(), strict=True):
        if count > most:
            raise InputError(f"{path} has more than {most:,} {noun}, which is the limit.")


def _fit(lines: list[str], separator: str) -> tuple[bool, int]:
    """The right one splits most lines, sets the most numbers free, and leaves no other in cells."""
    rows = [x for x in csv.reader(lines, delimiter=separator, skipinitialspace=True) if len(x) > 1]
    score = sum(is_number(x) or -bool(re.search("[\t;|,]", x)) for row in rows for x in row)
    return 2 * len(rows) >= sum(map(bool, lines)), score


def _text_rows(path: Path, text: str, separator: str) -> Iterator[Row]:
    lines = (line[0] for line in _LINE.finditer(text))
    rows, number = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 0
    try:
        for number, cells in enumerate(rows, 1):
            if any(map(str.strip, cells)):
                yield number, cells
    except csv.Error as error:
        raise InputError(f"{path}, row {number + 1}: {error}. Is a quote left open?") from None


def _workbook_rows(path: Path, name: str | None) -> Iterator[Row]:
    try:
        if path.suffix.lower() != ".xls":
            _require_loadable(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            names = [x.name for x in book.sheets_metadata if (x.typ, x.visible) == shown]
            names = [name] if name else [x for x in names if len(names) == 1 or _has_table(book, x)]
            if len(names) != 1 or names[0] not in book.sheet_names:
                known = listed([*map(quoted, book.sheet_names)])
                raise InputError(f"{path} has the sheets {known}. Choose with {option('sheet')}.")
            yield from _sheet_rows(book, names[0])
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is damaged, locked, or not a workbook: {error}.") from None


def _has_table(book: CalamineWorkbook, name: str) -> bool:
    return sum(sum(map(bool, cells)) > 1 for _, cells in islice(_sheet_rows(book, name), 50)) > 1


def _sheet_rows(book: CalamineWorkbook, name: str) -> Iterator[Row]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    margin = [""] * (sheet.start or (0, 0))[1]
    for number, values in enumerate(sheet.iter_rows() if sheet.start else (), 1):
        if any(map(str.strip, cells := [*map(_as_text, values)])):
            yield number, margin + cells


def _as_text(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    text = repr(value).removesuffix(".0")
    return text + "0" * (text[-4:-3] == ".")  # Nobody takes the point in 1.2340 for thousands.


def _require_loadable(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(item.file_size for item in archive.filelist)
        require_size(path, unpacked, MAX_UNPACKED_BYTES, "unpacks to")
        for item in (name for name in archive.namelist() if "worksheets/" in name):
            rows = columns = 0
            with archive.open(item) as part:
                while chunk := part.read(2**20):
                    if places := _FILLED_CELL.findall(chunk + part.readline(2**12)):
                        rows = max(rows, int(places[-1][1]))
                        columns = max(columns, *map(_column_number, dict(places)))
                    if rows * columns > MAX_SHEET_CELLS:
                        raise InputError(
                            f"{path} has a sheet that reaches row {rows:,} and column {columns:,}, "
                            f"and the limit is {MAX_SHEET_CELLS:,} cells. Delete any stray cells."
                        )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**at for at, letter in enumerate(reversed(letters)))
