"""CSV, TSV and Excel files as numbered rows of text."""

import csv
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from thresyn.common.errors import InputError
from thresyn.common.wording import listed, quoted
from thresyn.io.numbers import is_number
from thresyn.io.text import read_text, require_size

Row = tuple[int, list[str]]
"""Its number as a spreadsheet shows it, and its cells."""

WORKBOOKS = (".xlsx", ".xlsm", ".xls")
SEPARATORS = "\t;|, "
"""In order of preference: a file with semicolons may have commas in every row too."""
MAX_BYTES = 2**27
MAX_UNPACKED_BYTES = 2**28
MAX_ROWS = 2_000_000
MAX_COLUMNS = 4_100
MAX_CELLS = 50_000_000
MAX_SHEET_CELLS = 16_000_000
"""From A1 to the last row and column in use, since a sheet is loaded as one rectangle."""

_LINE = re.compile(".+\n?|\n")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\b[^>]*? r="([A-Z]+)(\d+)"[^>]*(?<!/)>')


@dataclass(frozen=True)
class Sheet:
    rows: Iterator[Row]
    """Only those with something in them."""
    separator: str | None


def read_sheet(path: Path, sheet: str | None, encoding: str | None) -> Sheet:
    if path.suffix.lower() in WORKBOOKS:
        return Sheet(_workbook_rows(path, sheet), None)
    if sheet is not None:
        raise InputError(f"--sheet is for workbooks, and {path} is not one.")
    advice = " CSV or as .xlsx, or name its encoding, as in --encoding cp1252 or --encoding utf-16"
    text = read_text(path, MAX_BYTES, encoding or "utf-8-sig", advice)
    head = text[: 2**16].split("\n")[:100]
    separator = max(SEPARATORS, key=lambda each: _numbers_in(head, each))
    widths = (text.count(separator, *line.span()) for line in islice(_LINE.finditer(text), 100))
    require_extent(path, lines := text.count("\n"), max(widths, default=0))
    if separator != " " and (cells := text.count(separator) + lines) > MAX_CELLS:
        raise InputError(f"{path} has {cells:,} cells, and the limit is {MAX_CELLS:,}.")
    return Sheet(_text_rows(path, text, separator), separator)


def require_extent(path: Path, rows: int, columns: int) -> None:
    for count, most, noun in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > most:
            raise InputError(f"{path} has more than {most:,} {noun}, which is the limit.")
    if rows * columns > 2 * MAX_CELLS:
        raise InputError(f"{path} has more than {MAX_CELLS:,} cells, which is the limit.")


def _numbers_in(lines: list[str], separator: str) -> int:
    """The right separator is the one that sets the most numbers free."""
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return sum(is_number(cell) for row in rows if len(row) > 1 for cell in row)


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
    require_size(path, path.stat().st_size, MAX_BYTES)
    try:
        if path.suffix.lower() != ".xls":
            _require_loadable(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            if name is not None and name not in book.sheet_names:
                known = listed([*map(quoted, book.sheet_names)])
                raise InputError(f"{path} has no sheet {name!r}. It has {known}.")
            yield from _sheet_rows(book, name or _sheet_with_numbers(path, book))
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} is damaged, has a password, or is not an Excel workbook: {error}."
        ) from None


def _sheet_with_numbers(path: Path, book: CalamineWorkbook) -> str:
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if len(names) > 1:
        names = [name for name in names if _has_numbers(islice(_sheet_rows(book, name), 50))]
    if not names:
        raise InputError(f"{path} has no sheet with a table of numbers.")
    if len(names) > 1:
        raise InputError(
            f"{path} has tables on sheets {listed([*map(quoted, names)])}. Choose with --sheet."
        )
    return names[0]


def _has_numbers(rows: Iterable[Row]) -> bool:
    return sum(any(map(is_number, cells)) for _, cells in rows) > 1


def _sheet_rows(book: CalamineWorkbook, name: str) -> Iterator[Row]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    if sheet.start is None:
        return
    margin = [""] * sheet.start[1]
    for number, values in enumerate(sheet.iter_rows(), 1):
        cells = [*map(_as_text, values)]
        if any(map(str.strip, cells)):
            yield number, margin + cells


def _as_text(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    text = repr(value).removesuffix(".0")
    return text + "0" * (text[-4:-3] == ".")  # Nobody takes the point in 1.2340 for thousands.


def _require_loadable(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        require_size(
            path, sum(x.file_size for x in archive.infolist()), MAX_UNPACKED_BYTES, "unpacks to"
        )
        for item in archive.infolist():
            if "worksheets/" not in item.filename:
                continue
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
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)
