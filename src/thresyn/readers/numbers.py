"""Numbers as people write them: with a decimal point or comma, and with or without thousands."""

import math
import re
import unicodedata
from collections.abc import Iterable

MARKS = {"point": ".", "comma": ","}

TRUTH = {"true": "1", "false": "0", "yes": "1", "no": "0"}


def _style(mark: str, thousands: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands} '\u2019]\d{{3}})+"
    return re.compile(rf"[-+]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?")


_STYLES = {
    mark: (_style(mark, other), str.maketrans(mark, ".", f"{other} '\u2019"))
    for mark, other in (".,", ",.")
}


def readings(text: str) -> tuple[float, float]:
    """The value if the decimal mark is a point, and if it is a comma. NaN where there is none."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    text = TRUTH.get(text.lower(), text)
    with_point, with_comma = (
        float(text.translate(plain)) if style.fullmatch(text) else math.nan
        for style, plain in _STYLES.values()
    )
    return with_point, with_comma


def is_number(text: str) -> bool:
    return not all(map(math.isnan, readings(text.strip())))


def marks_shown(texts: Iterable[str]) -> set[str]:
    """The decimal marks that some of `texts` need. 1,5 needs a comma, and 1,234 needs neither."""
    marks = set()
    for with_point, with_comma in map(readings, set(texts)):
        if math.isnan(with_point) != math.isnan(with_comma):
            marks.add("," if math.isnan(with_point) else ".")
    return marks
