"""Random choices for the checks."""

import numpy as np
from numpy.random import Generator

from thresyn.model.array.interface import Bits


def one_of(rng: Generator, *choices: int | np.integer) -> int:
    return int(choices[rng.integers(len(choices))])


def random_bits(rng: Generator, count: int, size: int) -> Bits:
    return rng.random((count, size)) < 0.5


def masks(rng: Generator, size: int) -> Bits:
    """Four: nothing free, everything, a few neurons, and most."""
    return rng.random((4, size)) < np.array([[0], [1], [0.3], [0.7]])
