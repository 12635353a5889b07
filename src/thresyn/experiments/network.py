"""One network of an experiment: its random patterns, on a device."""

import numpy as np
from numpy.typing import NDArray

from thresyn.memory.kinds import BinaryMemory, recall_options
from thresyn.memory.rules import LearningOptions, learn
from thresyn.model.array.config import MAX_PATTERNS, ArrayConfig
from thresyn.model.array.device import ArrayModel
from thresyn.model.array.interface import ArrayDevice, Bits, Recall, Tally

PATTERNS, PROBES, NOISE = range(3)
"""A network's streams of random numbers."""


class RandomNetwork:
    """A blank network. Its patterns and probes depend only on `size`, `seed` and `number`.

    So every device, rule and threshold width meets the same ones, and a point's result does not
    depend on which other points are measured.
    """

    def __init__(self, device: ArrayDevice, size: int, seed: int, number: int) -> None:
        self.device, self.size, self._key = device, size, (seed, size, number)
        self._noise_seed = int(self._generator(NOISE).integers(2**32))
        self.cycles = 0
        """Spent on learning and recall. The model counts none."""
        self.forget()

    def forget(self) -> None:
        self.device.clear(self.size)
        self.patterns: Bits = np.empty((0, self.size), bool)

    def teach(self, count: int, options: LearningOptions) -> bool:
        """Add patterns until the network holds `count`. Returns whether training converged."""
        first, self.patterns = len(self.patterns), self.random_states(count, PATTERNS)
        run, _ = learn(self.device, self.patterns, first, options)
        self.cycles += run.cycles or 0
        return run.converged

    def recall(self, probes: Bits, order: str, limit: int | None = None) -> Recall:
        if not len(probes):
            return Recall(probes, np.empty(0, bool))
        result = self.device.recall(probes, recall_options(self.size, order, limit))
        self.cycles += 0 if result.cycles is None else int(result.cycles.sum())
        return result

    def trials(self, flips: int, probes: int, order: str, hidden: int = 0) -> tuple[Tally, int]:
        """Recall at least `probes` spoiled patterns, as many of each. Returns their number too."""
        count, memory = -(-probes // len(self.patterns)), BinaryMemory(self.device, self.patterns)
        options = recall_options(self.size, order)
        tally = memory.trials(flips, count, self._noise_seed, options, hidden=hidden)
        self.cycles += tally.cycles or 0
        return tally, count * len(self.patterns)

    def random_states(self, count: int, stream: int = PROBES) -> Bits:
        """More states begin with the same ones as fewer."""
        return self._generator(stream).random((count, self.size)) < 0.5

    def random_neurons(self, count: int) -> NDArray[np.int64]:
        return self._generator(NOISE).integers(self.size, size=count)

    def _generator(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([*self._key, stream])


class Hopfield(RandomNetwork):
    """The baseline, on the host: w_ij = sum over the patterns of s_i s_j, in floating point.

    Nothing is rounded or clipped. The usual factor of 1 / N changes no sum's sign, and without it
    a tie is exact.
    """

    def __init__(self, size: int, seed: int, number: int) -> None:
        # The widest thresholds make the model choose floats that hold every sum.
        config = ArrayConfig(neurons=size, threshold_bits=16, patterns=MAX_PATTERNS)
        super().__init__(ArrayModel(config), size, seed, number)

    def teach(self, count: int, options: LearningOptions) -> bool:
        self.patterns = self.random_states(count, PATTERNS)
        signs: NDArray = np.where(self.patterns, 1.0, -1.0)
        self.device.write_weights(signs.T @ signs)
        return False
