"""How recalls ended."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from thresyn.memory.coding import as_unit
from thresyn.memory.kinds import PrototypeRecall
from thresyn.model.array.interface import Bits, Counts, Recall

PROBES_AT_ONCE = 1024


@dataclass(frozen=True)
class Endings:
    """One value for each probe. A slot of -1 is no pattern."""

    ending: NDArray[np.str_]
    """One of "stored", "inverse" and "extraneous", or "unsettled" if the limit ended it."""
    pattern: Counts
    """The slot of the pattern that it settled in, or in the inverse of."""
    nearest: Counts
    distance: NDArray
    """The neurons in which the result differs from the nearest pattern. With prototypes the result
    is always a pattern, and this is the probe's distance from it."""


def endings(result: Recall, patterns: NDArray) -> Endings:
    """For a batch, in any coding. A grey value counts as on if it is above the middle."""
    count = len(result.states)
    if isinstance(result, PrototypeRecall):
        return Endings(np.full(count, "stored"), result.winner, result.winner, result.distance)
    states, stored = as_unit(result.states) > 0.5, as_unit(patterns) > 0.5
    nearest, farthest = np.full((2, count), -1)
    least, most = np.zeros((2, count), np.int64)
    for at in range(0, count if len(stored) else 0, PROBES_AT_ONCE):
        batch = slice(at, at + PROBES_AT_ONCE)
        apart = hamming_distances(states[batch], stored)
        nearest[batch], least[batch] = apart.argmin(axis=1), apart.min(axis=1)
        farthest[batch], most[batch] = apart.argmax(axis=1), apart.max(axis=1)
    # The first case that holds wins, as where a pattern and its inverse were both stored.
    cases = [~result.settled, (nearest >= 0) & (least == 0), most == states.shape[1]]
    ending = np.select(cases, ["unsettled", "stored", "inverse"], "extraneous")
    return Endings(ending, np.select(cases, [-1, nearest, farthest], -1), nearest, least)


def hamming_distances(states: Bits, patterns: Bits) -> Counts:
    """One row for each state, and one column for each pattern."""
    overlaps = np.where(states, 1.0, -1.0) @ np.where(patterns, 1.0, -1.0).T
    return (states.shape[1] - overlaps.astype(np.int64)) // 2
