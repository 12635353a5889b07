"""What the benchmarks run on, and the form of their results."""

import numpy as np
from numpy.typing import NDArray

from thresyn.model.array.trials import noise

Table = list[list[str]]
"""The headings, and then the rows."""


def workload(seed: int, size: int, held: int, count: int) -> tuple[NDArray, NDArray, NDArray]:
    """Random patterns, probes of them in random order with 10% flipped, and the right answers."""
    rng = np.random.default_rng(seed)
    patterns = rng.random((held, size)) < 0.5
    answers = rng.choice(patterns, count)
    return patterns, answers ^ noise(size, round(size / 10), seed, np.arange(count)), answers
