"""How a recall went: which stored pattern it ended in, and the states on the way."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from thresyn.memory import Memory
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
    distance: int = 0
    """The pixels in which the result differs from the nearest pattern."""


def matches(memory: Memory, result: Recall) -> list[Match]:
    """For the result of recalling a batch."""
    names, found = memory.names, []
    if not names:
        return [Match(settled=settled) for settled in result.settled.tolist()]
    stored = _signs(memory.patterns).T
    for at in range(0, len(result.states), PROBES_AT_ONCE):
        batch = slice(at, at + PROBES_AT_ONCE)
        apart = (memory.neurons - _signs(result.states[batch]) @ stored) / 2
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
    """The states after each number of steps, until all have settled or the limit is near."""
    final, steps, limit = memory.recall(probes, order=order).states, {0: probes}, 0
    while not np.array_equal(steps[limit], final) and limit < 2**15:
        limit += 1 if limit < EVERY_STEP else limit // 2
        steps[limit] = memory.recall(probes, order=order, limit=limit).states
    return steps


def _signs(states: NDArray) -> NDArray[np.float32]:
    return np.where(states > 0.5, np.float32(1), np.float32(-1))
