"""Numbers as people write them: with a decimal point or comma, and with or without thousands."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

MARKS = {"point": ".", "comma": ","}
TRUTH = {"true": "1", "false": "0", "yes": "1", "no": "0"}
MISSING = {"", "-", "?", "na", "n/a", "nan", "null", "none", "#n/a", "#div/0!", "#value!", "#ref!"}

_FORM = r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:[T '\u2019]\d{3})+)(?:[M]\d*)?|[M]\d+)(?:[eE][-+]?\d+)?"
"""With M for the decimal mark, and T for that of thousands."""
_POINT, _COMMA = (re.compile(_FORM.translate(str.maketrans("MT", x))) for x in (".,", ",."))
_FROM_POINT, _FROM_COMMA = str.maketrans("", "", ", '\u2019"), str.maketrans(",", ".", ". '\u2019")


def readings(text: str) -> tuple[float, float]:
    """The value if the decimal mark is a point, and if it is a comma. NaN where there is none."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    text = TRUTH.get(text.lower(), text)
    point = float(text.translate(_FROM_POINT)) if _POINT.fullmatch(text) else math.nan
    return point, float(text.translate(_FROM_COMMA)) if _COMMA.fullmatch(text) else math.nan


@lru_cache(2**12)
def is_number(text: str) -> bool:
    return not all(map(math.isnan, readings(text.strip())))


def plain_values(cells: NDArray, mark: str) -> NDArray[np.float64] | None:
    """A whole column at once, with NaN for what is no number. None if a number is not plain."""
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


def is_numeric(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in MISSING]
    return bool(filled) and 2 * sum(map(is_number, filled)) >= len(filled)
