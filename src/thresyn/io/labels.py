"""A column of labels as classes."""

import re
import unicodedata
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from thresyn.common.errors import InputError
from thresyn.common.wording import quoted
from thresyn.io.header import MISSING
from thresyn.io.tables import Column, Table

SIMILAR = ("merge", "keep")


def tidied(column: Column) -> NDArray:
    """The labels, without differences that nobody can see or mean. A missing one is empty."""
    cells = column.cells.tolist()
    tidy = {
        cell: re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", " ".join(_visible(cell).split()))
        for cell in set(cells)
    }
    # Among labels as short as they are, such as + and -, or EU and NA, these are labels too.
    short = not column.numeric and all(len(label) <= 2 for label in tidy.values())
    missing = {"", "?"} if short else MISSING
    tidy = {cell: "" if label.lower() in missing else label for cell, label in tidy.items()}
    return np.array([tidy[cell] for cell in cells], object)


def likeness(label: str) -> str:
    """What labels share if they may be one class typed in two ways. A and a are two classes."""
    plain = unicodedata.normalize("NFKC", label)
    return plain if len(plain) == 1 else plain.casefold().rstrip(".")


def read_labels(table: Table, column: Column, similar: str | None) -> NDArray:
    """`similar` says whether to "merge" or "keep" labels such as Leaf and leaf."""
    labels, usual, merged = tidied(column), dict[str, str](), {}
    for label, _ in Counter(labels).most_common():
        merged[label] = twin = usual.setdefault(likeness(label), label)
        if twin != label and similar is None:
            one, other = (table.rows[np.argmax(labels == each)] for each in (label, twin))
            raise InputError(
                f"{table.path}, {column}: row {one} has {quoted(label)}, and row {other} has "
                f"{quoted(twin)}. If they are one class, pass --similar-labels merge. If they "
                "are two, pass --similar-labels keep."
            )
    return np.array([merged[x] for x in labels], object) if similar == "merge" else labels


def _visible(text: str) -> str:
    return unicodedata.normalize("NFC", re.sub("[\0\u200b\ufeff]", "", text))
