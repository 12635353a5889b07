"""Users' probes as a device takes them, and its states as users get them back."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from thresyn.common.errors import InputError
from thresyn.common.wording import counted
from thresyn.memory.coding import Coding, write_states
from thresyn.memory.kinds import MemoryKind
from thresyn.memory.layout import Layout, read_layout
from thresyn.memory.notes import Notes
from thresyn.model.array.interface import Bits, RecallOptions


@dataclass(slots=True)
class Probes:
    states: NDArray
    """A row of bits or levels for each."""
    options: RecallOptions
    free: Bits | None
    """Set where a state is unknown."""
    given: Layout
    coding: Coding

    def as_given(self, states: NDArray, max_code: int) -> NDArray:
        """Rows of `states`, in the probes' coding."""
        return write_states(states, self.coding, max_code, self.given.rows.dtype)


def read_probes(
    memory: MemoryKind,
    notes: Notes,
    values: ArrayLike,
    known: ArrayLike | None,
    hold: bool,
    options: RecallOptions,
) -> Probes:
    given = read_layout(values, memory.patterns.shape[1], "probe", notes.shape)
    rows, free = given.rows, None
    if known is not None:
        mask = _read_mask(known, given)
        rows, free, options = _without_unknown(rows, mask), ~mask, replace(options, hold=bool(hold))
    elif hold:
        raise InputError("hold keeps the known states, so it needs a mask of which those are.")
    states, coding = memory.read_probes(rows, notes.coding)
    return Probes(states, options, free, given, coding)


def _read_mask(known: ArrayLike, probes: Layout) -> Bits:
    count, size = probes.rows.shape
    mask = read_layout(known, size, "mask", probes.picture).rows
    if len(mask) not in (1, count):
        raise InputError(
            f"There are {len(mask):,} masks for {counted(count, 'probe')}. "
            "Give one mask for all, or one for each."
        )
    if mask.dtype != bool and not ((mask == 0) | (mask == 1)).all():
        raise InputError("A mask must hold booleans, or 0 and 1, with True where a state is known.")
    if not (any_known := mask.any(axis=1)).all():
        raise InputError(
            f"Nothing is known of probe {any_known.argmin()}, so there is nothing to recall from."
        )
    return mask.astype(bool, copy=False)


def _without_unknown(rows: NDArray, known: Bits) -> NDArray:
    """Each unknown value becomes a known one of its probe, which keeps the coding and the range."""
    if rows.dtype == bool:
        return rows
    first = rows[np.arange(len(rows)), known.argmax(axis=1), None]
    return np.where(known, rows, np.where(first == first, first, 1))  # A known NaN is not spread.
