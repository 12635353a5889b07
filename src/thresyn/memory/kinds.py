"""The three kinds of memory. Each is a device with the patterns that it holds.

A kind reads users' values as bits or levels, recalls them, and writes the states back.
"""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thresyn.common.errors import InputError, require_choice
from thresyn.devices.array import as_graded
from thresyn.memory import coding
from thresyn.memory.coding import Coding
from thresyn.memory.notes import Notes
from thresyn.memory.rules import Rule
from thresyn.memory.sigmoid import Sigmoid
from thresyn.model.array.commands import MAX_STEPS, ORDERS
from thresyn.model.array.interface import ArrayDevice, Bits, Codes, Recall, RecallOptions, Tally
from thresyn.model.array.trials import tally

Slots = NDArray[np.intp] | slice
ALL = slice(None)


def recall_options(size: int, order: str = "rounds", limit: int | None = None) -> RecallOptions:
    """The user's choices, checked, for a memory of `size` neurons."""
    if limit is None:
        return _default_options(size, require_choice("order", order, ORDERS))
    return RecallOptions(order, limit)


@functools.cache  # Making them anew would slow the recall of a single probe.
def _default_options(size: int, order: str) -> RecallOptions:
    """Symmetric thresholds settle well within this limit, unless they oscillate."""
    return RecallOptions(order, 200 if order == "synchronous" else min(MAX_STEPS, 200 + 16 * size))


@dataclass(frozen=True, kw_only=True)
class PrototypeRecall(Recall):
    winner: Any
    """The index of the nearest pattern, and of equally near ones the first."""
    distance: Any
    """The sum of |V - T|. Between binary patterns it is the number of bits that differ."""


@dataclass(frozen=True)
class MemoryKind:
    """What the three share. Each overrides what it does in its own way."""

    device: ArrayDevice
    patterns: NDArray
    held_as: str = "none"
    """The rule, as the command set names it."""

    def keeps_grey(self, rule: Rule) -> bool:
        """Whether new patterns are kept as levels, or else as bits."""
        return rule.on_bits is None

    def read_probes(self, rows: NDArray, usual: Coding) -> tuple[NDArray, Coding]:
        return coding.read_levels(rows, "probe", usual, self.device.config.max_code)

    def recall(self, probes: NDArray, options: RecallOptions, free: Bits | None = None) -> Recall:
        raise NotImplementedError

    def trials(
        self,
        flips: int,
        count: int,
        seed: int,
        options: RecallOptions,
        slots: Slots = ALL,
        hidden: int = 0,
    ) -> Tally:
        """On chip if the build can, and else with the same probes. Grey is made black and white."""
        on_chip = self.patterns.dtype == bool and self.device.config.trials
        if on_chip and not (flips and hidden):
            chosen, hide = np.arange(len(self.patterns))[slots], hidden > 0
            return self.device.trials(
                flips or hidden, count, seed, options, hide=hide, slots=chosen
            )
        patterns = self.patterns[slots] > 0
        return tally(self.device.recall, patterns, flips, count, seed, options, hidden or None)

    def count_stable(self, first: int = 0) -> int:
        """The patterns that recall leaves as they are, now that those from `first` on are new."""
        return int(self.trials(0, 1, 0, RecallOptions("rounds", 0)).recalled.sum())

    def read_thresholds(self) -> Codes:
        """T - 0.5, in codes."""
        return -self.device.read_weights()


class BinaryMemory(MemoryKind):
    """Every neuron is connected to every other, and is on or off."""

    def read_probes(self, rows: NDArray, usual: Coding) -> tuple[NDArray, Coding]:
        return coding.read_bits(rows, "probe", usual)

    def recall(self, probes: NDArray, options: RecallOptions, free: Bits | None = None) -> Recall:
        return self.device.recall(probes, options, free)


@dataclass(frozen=True, kw_only=True)
class GradedMemory(MemoryKind):
    """The same connections, with states from 0 to 1."""

    sigmoid: Sigmoid

    def keeps_grey(self, rule: Rule) -> bool:
        return rule.on_levels is not None and self.held_as != rule.on_bits

    def recall(self, probes: NDArray, options: RecallOptions, free: Bits | None = None) -> Recall:
        activation = self.sigmoid.in_codes(self.device.config)
        return as_graded(self.device).graded_recall(probes, activation, options, free)


class PrototypeMemory(MemoryKind):
    """Each neuron keeps one pattern, and the nearest comes back whole."""

    def recall(self, probes: NDArray, options: RecallOptions, free: Bits | None = None) -> Recall:
        """There are no steps to order or limit."""
        if not len(self.patterns):
            raise InputError("The memory holds no prototypes to match.")
        match = as_graded(self.device).match(probes, free)
        states = self.patterns[match.winner]
        return PrototypeRecall(
            np.where(free, states, probes) if free is not None and options.hold else states,
            np.ones(len(probes), bool),
            match.cycles,
            winner=match.winner,
            distance=match.distance / (2 * self.device.config.max_code),
        )

    def trials(
        self,
        flips: int,
        count: int,
        seed: int,
        options: RecallOptions,
        slots: Slots = ALL,
        hidden: int = 0,
    ) -> Tally:
        return tally(self.recall, self.patterns[slots], flips, count, seed, options, hidden or None)

    def count_stable(self, first: int = 0) -> int:
        """A new prototype cannot be nearer to an earlier one than that is to itself."""
        new = self.trials(0, 1, 0, RecallOptions("rounds", 0), slice(first, None))
        return first + int(new.recalled.sum())

    def read_thresholds(self) -> Codes:
        return as_graded(self.device).read_prototypes().levels


def kind_for(device: ArrayDevice, patterns: NDArray, held_as: str, notes: Notes) -> MemoryKind:
    if held_as == "prototype":
        return PrototypeMemory(device, patterns, held_as)
    if notes.sigmoid is not None:
        return GradedMemory(device, patterns, held_as, sigmoid=notes.sigmoid)
    return BinaryMemory(device, patterns, held_as)
