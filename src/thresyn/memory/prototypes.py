"""A memory that keeps one pattern in each neuron, and recalls the nearest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thresyn.model.array.interface import Codes, GradedDevice, Recall, RecallOptions


@dataclass(frozen=True, kw_only=True)
class PrototypeRecall(Recall):
    winner: Any
    """The index of the nearest pattern, and of equally near ones the first."""
    distance: Any
    """The sum of |V - T|. Between binary patterns it is the number of bits that differ."""
    label: Any
    """The winner's name."""

    def only(self, states: NDArray) -> "PrototypeRecall":
        return PrototypeRecall(
            **vars(super().only(states)),
            winner=self.winner.item(),
            distance=self.distance.item(),
            label=None if self.label is None else self.label.item(),
        )


@dataclass(frozen=True)
class Nearest:
    """Recall from the prototypes `patterns` that `device` holds."""

    device: GradedDevice
    patterns: Codes
    names: Sequence[str] = ()

    def hold(self, first: int) -> None:
        """Commit the patterns from `first` on."""
        count, inputs = self.patterns.shape
        self.device.hold_prototypes(inputs, first)
        self.device.write_prototypes(first, self.patterns[first:], np.arange(first, count))
        self.device.hold_prototypes(inputs, count)

    def recall(self, probes: Codes, options: RecallOptions | None = None) -> PrototypeRecall:
        """There are no steps to order or limit."""
        match = self.device.match(probes)
        labels = [self.names[winner] for winner in match.winner.tolist()] if self.names else None
        return PrototypeRecall(
            self.patterns[match.winner],
            np.ones(len(probes), bool),
            match.cycles,
            winner=match.winner,
            distance=match.distance / (2 * self.device.config.max_code),
            label=None if labels is None else np.array(labels, object),
        )
