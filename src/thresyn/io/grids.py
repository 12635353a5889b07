"""Patterns typed as text. A blank line ends a grid, and a line of words above one is its title."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from thresyn.common.errors import InputError
from thresyn.common.wording import quoted
from thresyn.io.arrays import as_levels
from thresyn.io.pictures import Levels
from thresyn.io.text import read_text

SUFFIXES = frozenset({".txt", ".csv", ".tsv", ".dat", ".grid", ".pat"})
MAX_BYTES = 2**25
MAX_CELLS = 2**20
MAX_LINES = MAX_LINE_LENGTH = 2**17

SYMBOLS = {".": 0, "#": 1, "0": 0, "1": 1, "-": -1, "+": 1, "?": 0.5}
_SEPARATORS = re.compile(r'[\s,;"\[\]]+')
_GAP = re.compile(r"(^|[,;]) *[,;]")
_NUMBER = re.compile(r"[-+]?[01](\.\d+)?([eE][-+]?\d+)?|\d\.\d+[eE]-\d+")
_SIGNED = re.compile(r"[-+]?1")


class NoGridError(InputError):
    """A text file with nothing in it that looks like a grid."""


@dataclass(frozen=True)
class Grid:
    title: str
    line: int
    levels: Levels
    drawn: bool
    """In . and #, so that it is surely a picture, and not one pattern to a row."""


def read_grids(path: Path) -> list[Grid]:
    text = unicodedata.normalize("NFKC", read_text(path, MAX_BYTES))
    lines = text.replace("\N{MINUS SIGN}", "-").split("\n", MAX_LINES)
    if len(lines) > MAX_LINES or max(map(len, lines)) > MAX_LINE_LENGTH:
        raise _too_large(path, f"{MAX_LINES:,} lines, or characters in a line")
    grids: list[Grid] = []
    title, room = "", MAX_CELLS
    for blank, group in groupby(enumerate(lines, 1), lambda item: _is_blank(item[1])):
        block = [] if blank else [(n, line) for n, line in group if not line.startswith("```")]
        while block and _is_title(block[0][1]):
            title = block.pop(0)[1].strip("#:,; \t")
        if block:
            grids.append(_grid(path, title, block, room))
            title, room = "", room - grids[-1].levels.size
    if not grids:
        raise NoGridError(f"{path} holds no grid of 0 and 1, -1 and +1, or . and #.")
    return grids


def _too_large(path: Path, limit: str) -> InputError:
    return InputError(f"{path} has more than {limit}. Save it as a picture or as .npy instead.")


def _is_blank(line: str) -> bool:
    return not line or _SEPARATORS.fullmatch(line) is not None


def _is_title(line: str) -> bool:
    """Mostly words. A row with a slip in it is not, and so is reported rather than passed over."""
    letters = _SEPARATORS.sub("", line)
    symbols = sum(letter in SYMBOLS for letter in letters)
    if _row(line) is not None or all(letter in SYMBOLS for letter in letters[:3]):
        return False
    return 2 * symbols <= len(letters) and any(map(str.isalpha, letters))


def _row(line: str) -> list[float] | None:
    if _GAP.search(line.rstrip(",; \t")):
        return None
    words = _SEPARATORS.sub(" ", line).split()
    if len(words) > 1 and all(word == "?" or _NUMBER.fullmatch(word) for word in set(words)):
        return [0.5 if word == "?" else float(word) for word in words]
    letters = "".join(words)
    if "1" in letters and not _SIGNED.sub("", letters):
        return [float(word) for word in _SIGNED.findall(letters)]
    if any(set(letters) <= set(alphabet) for alphabet in (".#?", "01?", "-+?")):
        return [SYMBOLS[letter] for letter in letters]
    return None


def _grid(path: Path, title: str, block: list[tuple[int, str]], room: int) -> Grid:
    rows: list[list[float]] = []
    for number, line in block:
        if (row := _row(line)) is None:
            raise (NoGridError if room == MAX_CELLS and len(block) == 1 else InputError)(
                f"{path}, line {number}: {quoted(line.strip())} is not a row of 0 and 1, of -1 "
                "and +1, or of . and #."
            )
        if rows and len(row) != len(rows[0]):
            raise InputError(
                f"{path}, line {number} has {len(row):,} cells, but line {block[0][0]} has "
                f"{len(rows[0]):,}."
            )
        rows.append(row)
        if len(rows) * len(row) > room:
            raise _too_large(path, f"{MAX_CELLS:,} cells")
    levels = as_levels(np.array(rows), f"The grid at line {block[0][0]} of {path}")
    return Grid(title, block[0][0], levels, drawn=any("#" in line for _, line in block))
