"""Brings features of any unit into the range of a fixed-point format."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

TAIL = 0.01
"""The share of values at each end that cannot widen a feature's spread."""


@dataclass(frozen=True)
class Scaling:
    """Maps each feature's mean to 0, and two standard deviations to 1."""

    centre: Floats
    spread: Floats
    """Infinite for a feature that never varied, which is then ignored."""

    @classmethod
    def of(cls, features: Floats) -> "Scaling":
        centre, spread = np.array([_centre_and_spread(column) for column in features.T]).T
        return cls(centre, spread)

    def apply(self, features: Floats) -> Floats:
        # An overflow is far out of range, where the format's limit takes its place.
        with np.errstate(over="ignore"):
            return features / self.spread - self.centre / self.spread


def _centre_and_spread(values: Floats) -> tuple[float, float]:
    # Left in, one wild reading would squeeze all the others into a single code.
    low = np.quantile(values, TAIL, method="higher")
    high = np.quantile(values, 1 - TAIL, method="lower")
    if low < high:
        values = values.clip(low, high)
    elif values.min() == values.max():
        return 0.0, np.inf
    unit = np.abs(values).max()  # Keeps the squares from overflowing.
    return (values / unit).mean() * unit, (values / unit).std() * unit * 2
