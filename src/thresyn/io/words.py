"""A column of words: the labels, or a feature such as a colour."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from thresyn.io.numbers import MISSING
from thresyn.io.tables import Column

GAPS = {"", "-", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A"}  # Not Na or Null.


def tidied(column: Column, *, literal: bool = False) -> NDArray:
    """Without differences that nobody can see or mean. Unless `literal`, NA and the like are ""."""
    tidy = {}
    for cell in set(cells := column.cells.tolist()):
        word = " ".join(unicodedata.normalize("NFC", re.sub("[\0\u200b\ufeff]", "", cell)).split())
        tidy[cell] = re.sub(r"^\+?(-?\d+)([.,](0{1,2}|0{4,}|0+e\+00))?$", r"\1", word)
    gaps = {x for x in tidy.values() if x.lower() in MISSING} if column.numeric else GAPS
    if not column.numeric and len({*map(len, tidy.values())} - {0}) == 1:
        gaps = {"?"}  # Where all are as long, as + and - or EU and NA are, the others are words.
    return np.array([tidy[x] if literal or tidy[x] not in gaps else "" for x in cells], object)


def respelled(words: NDArray, known: Iterable[str] = ()) -> NDArray:
    """Leaf, leaf and leaf. all as `known` has them, or else in their commonest spelling."""
    known, usual = list(known), dict[str, str]()
    for word in [*known, *dict(Counter(words).most_common())]:
        usual.setdefault(_likeness(word), word)
    spelling = {word: word if word in known else usual[_likeness(word)] for word in set(words)}
    return np.array([spelling[word] for word in words], object)


def _likeness(word: str) -> str:
    plain = unicodedata.normalize("NFKC", word)
    return plain if len(plain) == 1 else plain.casefold().rstrip(".")  # A and a are two words.
