"""What `Memory.recall` gives back."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from thresyn.memory.endings import Endings, endings
from thresyn.memory.kinds import MemoryKind, PrototypeRecall
from thresyn.memory.probes import Probes
from thresyn.model.array.interface import Recall


@dataclass(frozen=True)
class Result(Recall):
    """Plain values for one probe, and arrays for a batch. Endings are worked out when asked for."""

    _source: Any = field(default=None, repr=False, compare=False)
    """The device's own result, and the patterns and names at the time. None of them ever change."""

    @cached_property
    def endings(self) -> Endings:
        """Always as for a batch."""
        return endings(*self._source[:2])

    @property
    def ending(self) -> Any:
        """As in `Endings`."""
        return self.endings.ending if np.ndim(self.settled) else self.endings.ending.item()

    @property
    def pattern(self) -> Any:
        """The stored pattern that it ended in, or in the inverse of. Else None; in a batch, -1."""
        if np.ndim(self.settled):
            return self.endings.pattern
        return None if (slot := self.endings.pattern.item()) < 0 else slot

    @cached_property
    def name(self) -> Any:
        """That pattern's name, or None."""
        names = np.array([*self._source[2], None], object)[self.endings.pattern]
        return names if np.ndim(self.settled) else names.item()


@dataclass(frozen=True, kw_only=True)
class PrototypeResult(Result, PrototypeRecall):
    @property
    def label(self) -> Any:
        """The winner's name."""
        return self.name


def result_of(recall: Recall, probes: Probes, memory: MemoryKind, names: tuple[str, ...]) -> Result:
    """A device's `recall`, in the form that the probes were given in."""
    states = probes.as_given(recall.states, memory.device.config.max_code)
    states, single = states.reshape(probes.given.shape), probes.given.single
    settled, cycles, source = recall.settled, recall.cycles, (recall, memory.patterns, names)
    if single:
        settled, cycles = settled.item(), None if cycles is None else cycles.item()
    if not isinstance(recall, PrototypeRecall):
        return Result(states, settled, cycles, source)
    winner, distance = (x.item() if single else x.copy() for x in (recall.winner, recall.distance))
    return PrototypeResult(states, settled, cycles, source, winner=winner, distance=distance)
