"""The points of each figure. They are set for the paper's 100 neurons, and scale with the size."""

import math
from dataclasses import dataclass

from thresyn.experiments.scales import percents_of
from thresyn.memory.rules import LearningOptions

MIN_NEURONS, MAX_NEURONS = 16, 512
RANDOM_PROBES = 200
"""For each network and load of figure 2."""
STATES_SHOWN = 30
"""In figure 2, or twice the learned states if that is more."""
NOISY_PROBES = 10
"""At least, for each network, load and distance of figures 3 and 4."""
RELAX_EVERY = 2


@dataclass(frozen=True)
class Plan:
    """A load is a number of patterns taught."""

    neurons: int
    threshold_bits: int
    order: str
    step: int | None

    @property
    def rule(self) -> LearningOptions:
        return LearningOptions("hebb", step=self.step)

    @property
    def relaxing_rule(self) -> LearningOptions:
        return LearningOptions("hebb", step=self.step, relax_every=RELAX_EVERY)

    @property
    def sizes(self) -> list[int]:
        return self._percents(25, 50, 100, 150, 200)

    @property
    def loads(self) -> list[int]:
        peak = loads_past_peak(self.neurons)
        return peak + [load for load in self._percents(20, 25, 30, 40, 50) if load > peak[-1]]

    @property
    def overload(self) -> int:
        """The paper goes up to N / 3."""
        return self.neurons // 3

    @property
    def light_load(self) -> int:
        return self._percents(5)[0]

    @property
    def full_load(self) -> int:
        return self._percents(10)[0]

    @property
    def basin_loads(self) -> list[int]:
        return self._percents(2, 5, 8, 10, 12, 15, 18)

    @property
    def distances(self) -> list[int]:
        return [0, *self._percents(*range(5, 55, 5))]

    def _percents(self, *percents: int) -> list[int]:
        return percents_of(self.neurons, *percents)


def loads_past_peak(size: int) -> list[int]:
    """A Hebbian network holds the most patterns when it is shown about 0.65 N / ln N."""
    scale = size / math.log(size)
    stride = max(1, round(0.09 * scale))
    return list(range(stride, int(0.8 * scale) + stride + 2, stride))
