"""Numbers as people write them: with a decimal point or comma, and with or without thousands."""

import math
import re
import unicodedata
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

MARKS = {"point": ".", "comma": ","}

TRUTH = {"true": "1", "false": "0", "yes": "1", "no": "0"}


class _Style:
    def __init__(self, mark: str, thousands: str) -> None:
        whole = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands} '\u2019]\d{{3}})+"
        self.form = re.compile(
            rf"[-+]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
        )
        self._as_python = str.maketrans(mark, ".", f"{thousands} '\u2019")

    def value(self, text: str) -> float:
        return float(text.translate(self._as_python)) if self.form.fullmatch(text) else math.nan


_POINT, _COMMA = _Style(".", ","), _Style(",", ".")


def readings(text: str) -> tuple[float, float]:
    """The value if the decimal mark is a point, and if it is a comma. NaN where there is none."""
    text = _normalised(text)
    return _POINT.value(text), _COMMA.value(text)


def is_number(text: str) -> bool:
    text = _normalised(text.strip())
    return bool(_POINT.form.fullmatch(text) or _COMMA.form.fullmatch(text))


def plain_values(cells: NDArray, mark: str) -> NDArray[np.float64] | None:
    """A whole column at once, with NaN for each cell that is not a number.

    None if a number needs more than digits, signs, an exponent and the decimal `mark`.
    """
    plain = np.strings.strip(cells, f"0123456789+-eE{mark}") == ""
    plain &= (cells != "") & (cells != "-")
    if any(map(is_number, set(cells[~plain].tolist()))):
        return None
    values = np.full(len(cells), np.nan)
    pointed = cells if mark == "." else np.strings.replace(cells, mark, ".")
    try:
        values[plain] = pointed[plain].astype(np.float64)
    except ValueError:
        return None
    return values


def marks_shown(texts: Iterable[str]) -> set[str]:
    """The decimal marks that some of `texts` need. 1,5 needs a comma, and 1,234 needs neither."""
    marks = set()
    for with_point, with_comma in map(readings, set(texts)):
        if math.isnan(with_point) != math.isnan(with_comma):
            marks.add("," if math.isnan(with_point) else ".")
    return marks


def _normalised(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    return TRUTH.get(text.lower(), text)
