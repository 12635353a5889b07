"""What each column of a table is for: a feature, the label, or neither."""

import re

import numpy as np
from numpy.typing import NDArray

from thresyn.common.errors import option
from thresyn.common.wording import quoted
from thresyn.io.tables import Column, Table
from thresyn.io.words import tidied
from thresyn.model.layers.config import MAX_NEURONS

MAX_CLASSES, FEW_WORDS, MANY_WORDS = MAX_NEURONS, 10, 64
NEARLY_ALL = 0.9
IDENTIFIES = NUMBERS_ROWS, NAMES_ROWS = "it numbers the rows", "it names the rows"

_SERIAL = re.compile(
    r"(?i:|#|n[or]\.?|idx|index|unnamed: \d+|id[\W_].*|(.*[\W_])?id|(row|sample|serial|specimen"
    r"|case|record|patient|subject)[\W_]*(id|n[or]\.?|number|#)?)|.*[a-z](ID|Id)"
)
_LABEL = re.compile(r"(?i)labels?|class|target|kind|species|category|outcome|diagnosis")
_TARGET = re.compile(r"(?i)target|label|response|outcome|y")
_WHOLE = r"\d+([.,]0)?"
_QUANTITY = r"[-+(<>~$€£¥ ]*\d[\d.,]*(?:\s?[^\d\s]{1,6}[23]?)?"  # A number with a unit or the like.


def why_left_out(table: Table, column: Column) -> str | None:
    """If `column` surely says nothing about a row's class, the reason."""
    if column.numeric and not (table.has_header and _SERIAL.fullmatch(column.title)):
        return None
    if (distinct := len(set(column.cells.tolist()))) == 1:
        return "it says the same in every row"
    names = column.mostly(_WHOLE) if column.numeric else not column.mostly(_QUANTITY)
    reason = NUMBERS_ROWS if column.numeric else NAMES_ROWS
    return reason if names and distinct >= NEARLY_ALL * len(table.rows) else None


def reason_to_drop(table: Table, column: Column, ordered: bool) -> str | None:
    """Why to leave a column out of training, if at all. A doubt is noted as a fault."""
    rising, ignore = steps(table, column), option("ignore", column.place)
    if reason := why_left_out(table, column) or (rising == {1} and not ordered and NUMBERS_ROWS):
        return reason
    if rising and ordered:
        advice = f"If it numbers the rows, pass {ignore}, or else {option('keep', column.place)}."
        table.fault(f"It runs in order, as does what is to be learned. {advice}", column)
    advice = f"Pass {ignore}, or to learn from its words, {option('words', column.place)}."
    if not column.numeric and column.mostly(_QUANTITY):
        table.fault(f"{quoted(column.some[0])} is not a number, nor are most. {advice}", column)
    elif not column.numeric and not 0 < len(_classes(column)) <= MANY_WORDS:
        table.fault(f"It has too many different words, or only one. {advice}", column)
    return None


def steps(table: Table, column: Column) -> set[float]:
    """From row to row, if `column` has whole numbers that only rise or only fall, as IDs do."""
    varied = len(set(column.some)) > len(column.some) / 4
    values = table.numbers(column) if varied and column.mostly(_WHOLE) else np.zeros(0)
    change = np.diff(values[np.isfinite(values)])
    steady = (change >= 0).all() or (change <= 0).all()
    return set(change) if steady and np.count_nonzero(change) > len(change) / 4 + 2 else set()


def is_ordered(labels: NDArray) -> bool:
    """Whether a row's place tells its class: they come in runs, or differ between quarters."""
    classes, codes = np.unique(labels, return_inverse=True)
    seen = np.array([np.bincount(x, minlength=len(classes)) for x in np.array_split(codes, 4)])
    chi_square, freedom = 4 * (seen.var(axis=0) / seen.mean(axis=0)).sum(), 3 * (len(classes) - 1)
    runs = 1 + np.count_nonzero(np.diff(codes))
    return bool(runs == len(classes) or chi_square > freedom + 4 * np.sqrt(2 * freedom))


def is_trending(targets: NDArray) -> bool:
    """Whether a row's place tells its number: those of neighbours are alike."""
    if len(known := targets[np.isfinite(targets)]) < 3 or not np.ptp(known):
        return False
    places = np.unique(known, return_inverse=True)[1]
    ranks = places - places.mean()
    return bool(ranks[1:] @ ranks[:-1] / (ranks @ ranks) > min(0.5, 3 / np.sqrt(len(ranks))))


def target_column(table: Table, offered: list[Column]) -> Column | None:
    """Of the numbers to predict: the last, unless it is not numbers or another is named as them."""
    useful = [x for x in offered if not why_left_out(table, x)] or table.columns
    last, rivals = useful[-1], [x for x in useful if _TARGET.fullmatch(x.title)]
    if last.numeric and rivals in ([], [last]):
        return last
    rivals = [x for x in rivals if x is not last]
    doubt = (
        f"The target could be here or in {rivals[0]}"
        if rivals
        else "It is the last, but not numbers"
    )
    table.fault(f"{doubt}. Name the column to predict with {option('label')}.", last)
    return None


def label_column(table: Table, offered: list[Column]) -> Column | None:
    """The last, unless another is as likely. If it cannot be the last, the only one it can be."""
    useful = [x for x in offered if _LABEL.fullmatch(x.title) or not why_left_out(table, x)]
    useful = useful or table.columns
    first, before, last = useful[0], useful[-2:][0], useful[-1]
    stems = [re.sub(r"\d+", "0", column.title) for column in (first, before, last)]
    rivals = [column for column in useful if _LABEL.fullmatch(column.title) and _classes(column)]
    if _LABEL.fullmatch(last.title) and not (rivals or last.numeric):
        return last
    if stems[0] != stems[1] == stems[2] or not (own := _classes(last)):  # As pixel62, pixel63.
        others = rivals or [column for column in useful[:-1] if _classes(column)]
        if len(others) == 1 and (rivals or not others[0].numeric):
            table.notes.append(f"The labels are in {others[0]}: the last does not hold classes.")
            return others[0]
        doubt = "It is the last, but does not look like classes"
    else:
        # Numbers may be a feature: after a first column of words, or beside numbers like them.
        alike = 2 * len(own & _classes(before)) > len(own) and _classes(first) != own
        if last.mostly(_QUANTITY) and last.key != "y" and (alike or not first.numeric):
            rivals += [first] * bool(_classes(first))
        rivals += offered[-1:] * (last.numeric and last not in offered[-1:] + rivals)
        if last in rivals or not rivals:
            return last
        doubt = f"The classes could be here or in {rivals[0]}"
    advice = f"Name the column of labels with {option('label')}"
    if last.numeric and not _classes(last):
        advice += f", or to predict its numbers, pass {option('regress', True)}"
    table.fault(f"{doubt}. {advice}.", last)
    return None


def _classes(column: Column) -> set[str]:
    """Those that it holds, or none if it has too many values to be labels, or only one."""
    labels, rows = set(tidied(column, literal=not column.numeric)) - {""}, len(column.cells)
    fractions = column.numeric and any(re.search(r"[.,]\d*[1-9]", label) for label in labels)
    most = min(FEW_WORDS, rows // 2) if fractions else max(FEW_WORDS, min(rows // 2, MAX_CLASSES))
    return labels if 1 < len(labels) <= most else set()
