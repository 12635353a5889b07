"""Patterns typed as text. A blank line ends a grid, and above one may be its title and sizes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from thresyn.common.errors import InputError
from thresyn.common.wording import quoted
from thresyn.io.arrays import NoPatternsError, as_levels
from thresyn.io.pictures import Pattern
from thresyn.io.text import read_text

MAX_BYTES, MAX_CELLS, MAX_LINES = 2**25, 2**20, 2**17

_SEPARATORS = re.compile(r'[\s,;"\[\]]+')
_GAP = re.compile(r"(^|[,;]) *[,;]")
_NUMBER = re.compile(r"\?|[-+]?[01](\.\d+)?([eE][-+]?\d+)?|\d\.\d+[eE]-\d+")
_SIZES = re.compile(r"\s*[1-9]\d{0,3}([ \t,;x\N{MULTIPLICATION SIGN}]+[1-9]\d{0,3}){1,2}\s*")


def read_grids(path: Path) -> Iterator[Pattern]:
    text = unicodedata.normalize("NFKC", read_text(path, MAX_BYTES))
    lines = text.replace("\N{MINUS SIGN}", "-").split("\n", MAX_LINES)
    if max(len(lines), widest := max(map(len, lines))) > MAX_LINES:
        raise InputError(f"{path} has more than {MAX_LINES:,} lines, or characters in a line.")
    # In a drawing on spaces, those at the ends of lines are paper only if all lines are as long.
    padded = all(len(line) in (0, widest) or len(set(_cells(line))) > 1 for line in lines)
    paper = " " * (widest or 1) if padded and "." not in text and "0" not in text else None
    lines = lines if paper else [line.rstrip() for line in lines]
    title, sizes, room, blocks = "", list[int](), MAX_CELLS, []
    for filled, group in groupby(enumerate(lines, 1), lambda x: x[1] == paper or _cells(x[1]) > ""):
        block = {n: line for n, line in group if filled and not line.startswith("```")}
        for number, line in list(block.items()):
            below = _cells(next(reversed(block.values()))) * (len(block) > 1)
            if _SIZES.fullmatch(line) and not re.fullmatch(f"[01]{{{len(below)}}}", _cells(line)):
                sizes = [*map(int, re.findall(r"\d+", line))]
            elif _is_title(line, below):
                title = line.strip("#:,; \t")
            else:
                blocks.append((title, sizes, block))
                title = ""
                break
            del block[number]
    if not blocks:
        raise NoPatternsError(f"{path} holds no grid of 0 and 1, -1 and +1, or a mark on dots.")
    widest = max(len(line) for _, _, block in blocks for line in block.values())
    dots = any("." in line for _, _, block in blocks for line in block.values())
    for title, sizes, block in blocks:
        source, marks = f"{path}: the grid at line {min(block)}", set("".join(block.values()))
        if not dots and len(block) > 1 and len(ink := marks - {*" ?"}) == 1 and ink - {*"01-"}:
            width = max([widest, *[*Counter(sizes) - Counter([len(block)])][-1:]])
            fitting = list(block.items())[: room // width + 1]
            block = {n: line.ljust(width).replace(" ", ".") for n, line in fitting}
        values = np.array(_rows(path, block, room, alone=len(blocks) == len(block) == 1))
        room, unknown = room - values.size, np.isnan(values)
        if sizes and Counter(values.shape) - Counter(sizes):
            raise InputError(f"{source} does not have the sizes that are given above it.")
        levels = np.where(unknown, 0.5, as_levels(np.where(unknown, 1, values), source))
        drawn = not re.search("[-01]", "".join(marks))
        yield Pattern(title, levels, unknown, drawn or len(blocks) > 1)


def _cells(line: str) -> str:
    return _SEPARATORS.sub("", line)


def _is_title(line: str, row: str) -> bool:
    """Mostly words. What could be a slip for a `row` like that below is not, and so is reported."""
    cells = _cells(line)
    if cells.endswith(":") or not any(map(str.isalpha, cells)) or _numbers(line):
        return cells.endswith(":") and any(map(str.isalnum, cells))
    if len(set(cells) - {*".?"}) == 1:  # One letter is a title, unless it is a row on spaces.
        return len(cells) == 1 and line[0] != " " and ("." in row or cells not in row)
    like_row = len(set(cells)) == 2 or set(cells) & set("01" if row.isdigit() else ".#")
    symbols = sum(cell in ".#01+-?" + row[:1] * (len(set(row)) <= 3) for cell in cells)
    return not (like_row and len(cells) == len(row)) and 2 * symbols <= len(cells)


def _numbers(line: str) -> list[float] | None:
    words = re.sub(r"(?<=1)(?=[-+])", " ", _SEPARATORS.sub(" ", line)).split()
    valid = words and all(map(_NUMBER.fullmatch, set(words)))
    return [float(word.replace("?", "nan")) for word in words] if valid else None


def _rows(path: Path, block: dict[int, str], room: int, *, alone: bool) -> list[list[float]]:
    """With NaN for ?. The mark is the character that is in the most rows."""
    used = Counter(cell for line in block.values() for cell in sorted(set(_cells(line)) - {*".?"}))
    mark = max(used, key=lambda cell: (used[cell], cell == "#"), default="#")
    dots = any("." in line for line in block.values())
    pair = next((pair for pair in ("01", "-+") if mark in pair and not dots), "." + mark)
    symbols = {pair[0]: 0.0, pair[1]: 1.0, "?": np.nan}
    numeric, rows = all(map(_numbers, block.values())), list[list[float]]()
    for number, line in block.items():
        row = [symbols[x] for x in _cells(line)] if set(_cells(line)) <= set(symbols) else None
        row = _numbers(line) if numeric or not row else row
        rule = alone and len(set(line)) == 1 and mark not in "#01"  # As ===== is, in a README.
        if not row or rule or _GAP.search(line.rstrip(",; \t")):
            raise (NoPatternsError if alone else InputError)(
                f"{path}, line {number}: {quoted(line.strip())} is not a row of 0 and 1, of -1 and "
                "+1, or of one mark on dots or spaces. If it is a title, end it with a colon."
            )
        if rows and len(row) != len(rows[0]):
            first = f"line {min(block)} has {len(rows[0]):,}"
            raise InputError(f"{path}, line {number} has {len(row):,} cells, but {first}.")
        rows.append(row)
        if len(rows) * len(row) > room:
            raise InputError(f"{path} has more than {MAX_CELLS:,} cells. Save it as .npy instead.")
    return rows
