"""The golden model of the array, as a device."""

from dataclasses import replace

import numpy as np

from thresyn.common.errors import require_choice
from thresyn.model.array import rules
from thresyn.model.array.commands import RULES
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import (
    ArrayDevice,
    Bits,
    Codes,
    Counts,
    Recall,
    RecallOptions,
    Status,
    Tally,
    Training,
)
from thresyn.model.array.recall import recall
from thresyn.model.array.sampling import sample
from thresyn.model.array.speedups import exact_type, spins
from thresyn.model.array.trials import tally
from thresyn.model.commands import Command


class ArrayModel(ArrayDevice):
    def __init__(self, config: ArrayConfig) -> None:
        self.config = config
        self.clear(config.max_size)

    def status(self) -> Status:
        return Status(len(self._weights), self._count, self._rule)

    def clear(self, size: int) -> None:
        # Column by column, as the gateware keeps them: a flip reads one column.
        self._weights = np.zeros((size, size), exact_type(self.config.max_sum), order="F")
        self._slots = np.zeros((self.config.patterns, size), bool)
        self.hold(0, "none")

    def write_weights(self, weights: Codes) -> None:
        self._weights[:] = weights
        np.fill_diagonal(self._weights, 0)

    def read_weights(self) -> Codes:
        return self._weights.astype(np.int32)

    def write_patterns(self, first: int, patterns: Bits) -> None:
        self._slots[first : first + len(patterns)] = patterns

    def hold(self, count: int, rule: str) -> None:
        require_choice("rule", rule, RULES)
        self._count, self._rule = count, rule

    def read_patterns(self) -> Bits:
        return self._slots[: self._count].copy()

    def recall(self, probes: Bits, options: RecallOptions, free: Bits | None = None) -> Recall:
        return recall(self._weights, probes, options, free)

    def sample(
        self, probes: Bits, free: Bits, temperature: int, sweeps: int, seeds: Counts
    ) -> Recall:
        return sample(self._weights, probes, free, self.config, temperature, sweeps, seeds)

    def learn(self, rule: Command, **fields: int) -> Training:
        patterns = spins(self.read_patterns(), self._weights)
        return rules.BY_COMMAND[rule](self._weights, patterns, self.config, **fields)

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
        flipped, hidden = (0, flips) if hide else (flips, None)
        options = replace(options, hold=False)
        patterns = self.read_patterns()[slice(None) if slots is None else slots]
        return tally(self.recall, patterns, flipped, count, seed, options, hidden)
