"""Averages over networks, with their standard errors."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Estimate(NamedTuple):
    value: Any
    error: Any
    """One standard error."""


def estimate(samples: ArrayLike, statistic: Callable[[NDArray], Any] = np.asarray) -> Estimate:
    """A statistic of the mean of `samples`, which have one row for each network.

    The error is the jackknife's, which for the mean itself is the usual standard error.
    """
    rows = np.asarray(samples, float)
    count, total = len(rows), rows.sum(axis=0)
    without_one = np.array([statistic((total - row) / (count - 1)) for row in rows])
    return Estimate(statistic(total / count), np.sqrt(count - 1) * without_one.std(axis=0))
