"""What an array can do, wherever it runs. Arguments are taken to be valid.

States and patterns are boolean, one row each. `weights[i, j]` is 0.5 - T_ij, in codes.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thresyn.model.array.config import ArrayConfig

Bits = NDArray[np.bool_]
Codes = NDArray[np.int32]
Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Status:
    size: int
    count: int
    rule: str


@dataclass(frozen=True)
class Contents:
    """All that an array holds."""

    threshold_bits: int
    weights: Codes = field(metadata={"axes": ("neuron", "input")})
    patterns: Bits = field(metadata={"axes": ("pattern", "neuron")})
    rule: str


@dataclass(frozen=True)
class Recall:
    states: NDArray
    settled: Any
    """For each probe, False if the step limit ended its recall."""
    cycles: Any = field(default=None, compare=False)
    """Counted by the core, from first command word to last result word. None on the model."""


@dataclass(frozen=True)
class Training:
    converged: bool
    passes: int
    cycles: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Tally:
    """How the trials of each pattern ended. The rest settled in some other state."""

    recalled: Counts
    """Settled in the pattern, exactly."""
    unsettled: Counts
    cycles: int | None = field(default=None, compare=False)


class ArrayDevice(ABC):
    config: ArrayConfig

    @abstractmethod
    def status(self) -> Status: ...

    @abstractmethod
    def clear(self, size: int) -> None:
        """Set the size in use, and forget everything."""

    @abstractmethod
    def write_weights(self, weights: Codes) -> None: ...

    @abstractmethod
    def read_weights(self) -> Codes: ...

    @abstractmethod
    def write_patterns(self, first: int, patterns: Bits) -> None:
        """Fill the slots from `first` on."""

    @abstractmethod
    def hold(self, count: int, rule: str) -> None:
        """Make the first `count` slots the memory's patterns."""

    @abstractmethod
    def read_patterns(self) -> Bits: ...

    @abstractmethod
    def recall(self, probes: Bits, order: str, limit: int) -> Recall: ...

    @abstractmethod
    def perceptron(self, margin: int, passes: int) -> Training:
        """Train on the held patterns until a pass is clean, for at most `passes`."""

    @abstractmethod
    def hebb(self, first: int, step: int, passes: int) -> Training:
        """Present the held patterns from slot `first` on, `passes` times."""

    @abstractmethod
    def relax(self) -> None: ...

    @abstractmethod
    def trials(self, flips: int, count: int, seed: int, order: str, limit: int) -> Tally:
        """Recall `count` corruptions of each held pattern. Needs `config.trials`."""

    def close(self) -> None:  # noqa: B027 (the model has nothing to release)
        """Release the simulator or the port."""

    def snapshot(self) -> Contents:
        rule = self.status().rule
        return Contents(self.config.threshold_bits, self.read_weights(), self.read_patterns(), rule)

    def restore(self, contents: Contents) -> None:
        self.clear(len(contents.weights))
        if contents.weights.any():
            self.write_weights(contents.weights)
        self.write_patterns(0, contents.patterns)
        self.hold(len(contents.patterns), contents.rule)
