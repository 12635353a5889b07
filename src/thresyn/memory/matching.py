"""How a recall went: which stored pattern it ended in, and the states on the way."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from thresyn.memory.memory import Memory
from thresyn.memory.prototypes import PrototypeRecall
from thresyn.memory.tracing import hamming_distances
from thresyn.model.array.interface import Recall

PROBES_AT_ONCE = 1024
EVERY_STEP = 40
"""After this many steps, a long recall is looked at less and less often."""


@dataclass(frozen=True, kw_only=True)
class Match:
    settled: bool
    match: str | None = None
    """The stored pattern that the recall settled in, if it did in one."""
    inverse_of: str | None = None
    nearest: str | None = None
    distance: float = 0
    """The pixels of the result that are on the other side of 0.5 from the nearest pattern's.
    With prototypes the result is always a pattern, and this is the probe's distance from it."""


def stored_levels(memory: Memory) -> NDArray:
    """The patterns from 0 to 1, whatever coding they were given in."""
    patterns = memory.patterns
    return (patterns + 1) / 2 if (patterns < 0).any() else patterns


def matches(memory: Memory, result: Recall) -> list[Match]:
    """For the result of recalling a batch."""
    names, found = memory.names, []
    if not names:
        return [Match(settled=settled) for settled in result.settled.tolist()]
    if isinstance(result, PrototypeRecall):
        return [
            Match(settled=True, match=name, nearest=name, distance=distance)
            for name, distance in zip(result.label, result.distance.tolist(), strict=True)
        ]
    stored = stored_levels(memory) > 0.5
    for at in range(0, len(result.states), PROBES_AT_ONCE):
        batch = slice(at, at + PROBES_AT_ONCE)
        apart = hamming_distances(result.states[batch] > 0.5, stored)
        for distances, settled in zip(apart, result.settled[batch].tolist(), strict=True):
            near, far = distances.argmin(), distances.argmax()
            match = Match(
                settled=settled,
                match=names[near] if settled and not distances[near] else None,
                inverse_of=names[far] if distances[far] == memory.neurons else None,
                nearest=names[near],
                distance=int(distances[near]),
            )
            found.append(match)
    return found


def steps_of_recall(memory: Memory, probes: NDArray, order: str) -> dict[int, NDArray]:
    """The states after each number of steps, until all are final or the limit is near."""
    final, steps, limit = memory.recall(probes, order=order).states, {0: probes}, 0
    while not np.array_equal(steps[limit], final) and limit < 2**15:
        limit += 1 if limit < EVERY_STEP else limit // 2
        steps[limit] = memory.recall(probes, order=order, limit=limit).states
    return steps
