"""Prototypes: where a neuron's thresholds are a pattern, equation (1) sums its distance to it."""

from numpy.typing import NDArray

from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.graded import scale
from thresyn.model.array.interface import Codes


def nearest(prototypes: Codes, v: Codes) -> tuple[int, int]:
    """The neuron with the smallest sum_j |V_j - T_ij|, the first of equals, and that sum."""
    distances = abs(prototypes - v).sum(axis=1)
    winner = int(distances.argmin())
    return winner, int(distances[winner])


def teach(
    prototypes: Codes,
    labels: NDArray,
    count: int,
    v: Codes,
    label: int,
    rate: int,
    config: ArrayConfig,
) -> tuple[int, bool]:
    """Learn one sample in place. The first `count` rows are committed, and the rest are free.

    On a wrong answer a free neuron takes the sample. Otherwise the winner moves by
    (V - T) rate / 2**(bits - 1): towards the sample if it was right, and away if not.
    Returns the new count, and whether the answer was right.
    """
    winner = nearest(prototypes[:count], v)[0] if count else None
    right = winner is not None and labels[winner] == label
    if not right and count < len(prototypes):
        prototypes[count], labels[count] = v, label
        return count + 1, False
    change = scale(v - prototypes[winner], rate, config.threshold_bits - 1)
    moved = prototypes[winner] + (change if right else -change)
    prototypes[winner] = moved.clip(-config.limit, config.limit)
    return count, bool(right)
