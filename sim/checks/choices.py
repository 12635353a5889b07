"""Random choices for the checks."""

import numpy as np


def one_of(rng: np.random.Generator, *choices: int | np.integer) -> int:
    return int(choices[rng.integers(len(choices))])
