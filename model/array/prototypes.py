"""Prototypes: where a neuron's thresholds are a pattern, equation (1) sums its distance to it."""

import numpy as np
from numpy.typing import NDArray

from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.graded import scale
from thresyn.model.array.interface import Bits, Counts
from thresyn.model.array.speedups import Exact, contenders


def distances(prototypes: Exact, v: Exact, known: Bits | None = None) -> Exact:
    """sum over the known j of |V_j - T_ij|, for each neuron i."""
    differences = prototypes - v
    np.abs(differences, out=differences)
    if known is not None:
        differences *= known
    return differences.dot(np.ones(v.shape[-1], v.dtype))


def nearest(
    prototypes: Exact, probes: Exact, known: Bits | None, max_code: int
) -> tuple[Counts, Counts]:
    """Each probe's winner and its distance: the smallest, and of equal ones the first."""
    winners = np.empty(len(probes), np.int64)
    for row, neurons in enumerate(contenders(prototypes, probes, known, distances, max_code)):
        mask = None if known is None else known[row]
        winners[row] = neurons[distances(prototypes[neurons], probes[row], mask).argmin()]
    return winners, distances(prototypes[winners], probes, known).astype(np.int64)


def teach(
    prototypes: Exact,
    labels: NDArray,
    count: int,
    v: Exact,
    label: int,
    rate: int,
    config: ArrayConfig,
) -> tuple[int, bool]:
    """Learn one sample in place. The first `count` rows are committed, and the rest are free.

    On a wrong answer a free neuron takes the sample. Otherwise the winner moves by
    (V - T) rate / 2**(bits - 1): towards the sample if it was right, and away if not.
    Returns the new count, and whether the answer was right.
    """
    winner = distances(prototypes[:count], v).argmin() if count else None
    right = winner is not None and labels[winner] == label
    if not right and count < len(prototypes):
        prototypes[count], labels[count] = v, label
        return count + 1, False
    change = scale(v - prototypes[winner], rate, config.threshold_bits - 1)
    moved = prototypes[winner] + (change if right else -change)
    prototypes[winner] = moved.clip(-config.max_code, config.max_code)
    return count, bool(right)
