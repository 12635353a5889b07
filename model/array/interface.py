"""What an array can do, wherever it runs. Arguments are taken to be valid.

States and patterns are boolean, one row each. `weights[i, j]` is 0.5 - T_ij, in codes, and a
level is V - 0.5 in the same codes. A mask `free` is set where a probe's state is unknown. It has a
row for each probe, or one for all.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thresyn.common.errors import require_choice, require_int
from thresyn.model.array import commands as c
from thresyn.model.array.commands import MAX_STEPS, ORDERS
from thresyn.model.array.config import ArrayConfig
from thresyn.model.commands import Command

Bits = NDArray[np.bool_]
Codes = NDArray[np.int32]
Counts = NDArray[np.int64]


def any_set(bits: Bits) -> bool:
    """`bits.any()`, without the cost of starting a reduction, which outweighs one probe's work."""
    return 1 in bits.tobytes()


@dataclass(frozen=True)
class Status:
    size: int
    count: int
    rule: str


@dataclass(frozen=True)
class Contents:
    """All that an array holds.

    Patterns are levels under the "graded hebb" rule. Under "prototype" they are the prototypes'
    levels, and the weights are their negatives, one row for each committed neuron.
    """

    threshold_bits: int
    weights: Codes = field(metadata={"axes": ("neuron", "input")})
    patterns: NDArray = field(metadata={"axes": ("pattern", "neuron")})
    rule: str
    labels: Counts = field(default_factory=lambda: np.empty(0, np.int64))


@dataclass(frozen=True)
class RecallOptions:
    """How a recall runs. Checked here, once, so that no device meets an order it does not know."""

    order: str
    limit: int
    """The most steps: rounds, or single flips."""
    hold: bool = False
    """Where a recall has a mask of free neurons, the others never change."""

    def __post_init__(self) -> None:
        require_choice("order", self.order, ORDERS)
        object.__setattr__(self, "limit", require_int("limit", self.limit, 0, MAX_STEPS))

    @property
    def fields(self) -> dict[str, Any]:
        """As a command's header has them."""
        return {"order": ORDERS.index(self.order), "limit": self.limit, "hold": self.hold}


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


@dataclass(frozen=True)
class Activation:
    gain: int
    """A sum times this, over 2**(bits - 1), is its place in the sigmoid's table. 0 is a step."""
    literal: bool = False


@dataclass(frozen=True)
class Prototypes:
    levels: Codes = field(metadata={"axes": ("neuron", "input")})
    labels: Counts = field(metadata={"axes": ("neuron",)})

    def as_contents(self, threshold_bits: int) -> Contents:
        return Contents(threshold_bits, -self.levels, self.levels, "prototype", self.labels)


@dataclass(frozen=True)
class Match:
    winner: Counts
    distance: Counts
    """In codes."""
    label: Counts
    cycles: Counts | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Teaching:
    mistakes: int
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
    def recall(self, probes: Bits, options: RecallOptions, free: Bits | None = None) -> Recall:
        """With `free`, complete the probes. What they have in those places does not matter."""

    @abstractmethod
    def sample(
        self, probes: Bits, free: Bits, temperature: int, sweeps: int, seeds: Counts
    ) -> Recall:
        """Update the free neurons at a temperature, in codes. Needs `config.temperature`.

        Each probe has a seed of 32 bits. Seeds should be well mixed, since near ones start alike.
        """

    @abstractmethod
    def learn(self, rule: Command, **fields: int) -> Training:
        """Run a learning command on the held patterns."""

    def perceptron(self, margin: int, passes: int, spacing: int = 1, seed: int = 0) -> Training:
        """Train on the held patterns until a pass is clean, for at most `passes`.

        Each update touches one synapse in `spacing`, a power of two up to `config.max_spacing`.
        The `seed`, of 16 bits, says which.
        """
        if spacing == 1:
            return self.learn(c.PERCEPTRON, margin=margin, passes=passes)
        fine = {"log_spacing": spacing.bit_length() - 1, "seed": seed}
        return self.learn(c.FINE_PERCEPTRON, margin=margin, passes=passes, **fine)

    def hebb(self, first: int, increment: int, passes: int) -> Training:
        """Present the held patterns from slot `first` on, `passes` times."""
        return self.learn(c.HEBB, first=first, step=increment, passes=passes)

    def relax(self) -> None:
        self.learn(c.RELAX)

    @abstractmethod
    def trials(
        self,
        flips: int,
        count: int,
        seed: int,
        options: RecallOptions,
        *,
        hide: bool = False,
        slots: Counts | None = None,
    ) -> Tally:
        """Recall `count` corruptions of each held pattern, or of those in `slots`.

        Needs `config.trials`. With `hide`, the `flips` states are unknown instead of flipped.
        Nothing is ever held.
        """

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


class GradedDevice(ArrayDevice):
    """A build with `config.graded`. Prototypes take the place of the weights, until `clear`."""

    @abstractmethod
    def write_levels(self, first: int, patterns: Codes) -> None:
        """Fill the slots for graded patterns from `first` on. `hold` counts these too."""

    @abstractmethod
    def read_levels(self) -> Codes: ...

    @abstractmethod
    def graded_recall(
        self,
        probes: Codes,
        activation: Activation,
        options: RecallOptions,
        free: Bits | None = None,
    ) -> Recall:
        """With `free`, those neurons start at V = 0.5, and settle before the others may change."""

    @abstractmethod
    def graded_hebb(self, first: int, rate: int, passes: int, literal: bool) -> Training:
        """As `hebb`, on levels. An increment of n is a rate of n 2**bits / max_code."""

    @abstractmethod
    def hold_prototypes(self, inputs: int, count: int) -> None:
        """Make the first `count` neurons prototypes, of `inputs` levels each."""

    @abstractmethod
    def write_prototypes(self, first: int, levels: Codes, labels: NDArray) -> None: ...

    @abstractmethod
    def read_prototypes(self) -> Prototypes: ...

    @abstractmethod
    def match(self, probes: Codes, free: Bits | None = None) -> Match:
        """Needs at least one prototype. Inputs that are `free` count in no distance."""

    @abstractmethod
    def teach(self, samples: Codes, labels: NDArray, rate: int, capacity: int) -> Teaching:
        """Learn each sample in turn, committing at most `capacity` neurons.

        The winner moves rate / 2**(bits - 1) of the way, which must be at most half.
        """

    def snapshot(self) -> Contents:
        bits, rule = self.config.threshold_bits, self.status().rule
        if rule == "prototype":
            return self.read_prototypes().as_contents(bits)
        if rule == "graded hebb":
            return Contents(bits, self.read_weights(), self.read_levels(), rule)
        return super().snapshot()

    def restore(self, contents: Contents) -> None:
        count, inputs = contents.patterns.shape
        if contents.rule == "prototype":
            self.hold_prototypes(inputs, 0)
            self.write_prototypes(0, contents.patterns, contents.labels)
            self.hold_prototypes(inputs, count)
        elif contents.rule == "graded hebb":
            super().restore(replace(contents, patterns=np.empty((0, inputs), bool)))
            self.write_levels(0, contents.patterns)
            self.hold(count, contents.rule)
        else:
            super().restore(contents)
