"""Prototypes: where a neuron's thresholds are a pattern, equation (1) sums its distance to it."""

import numpy as np
from numpy.typing import NDArray

from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.graded import scale
from thresyn.model.array.interface import Counts
from thresyn.model.array.weights import Exact

PAIRS_AT_ONCE = 2**18


def distances(prototypes: Exact, v: Exact) -> Exact:
    """sum_j |V_j - T_ij| for each neuron i. The winner has the smallest, or the first of equals."""
    differences = prototypes - v
    return np.abs(differences, out=differences).dot(np.ones(v.shape[-1], v.dtype))


def nearest(prototypes: Exact, probes: Exact, limit: int) -> tuple[Counts, Counts]:
    """Each probe's winner, and its distance."""
    winners, group = np.empty(len(probes), np.int64), PAIRS_AT_ONCE // len(prototypes)
    for start in range(0, len(probes), group):
        ours = probes[start : start + group]
        for row, contends in enumerate(_contenders(prototypes, ours, limit), start):
            (neurons,) = contends.nonzero()
            winners[row] = neurons[distances(prototypes[neurons], probes[row]).argmin()]
    return winners, distances(prototypes[winners], probes).astype(np.int64)


def _contenders(prototypes: Exact, probes: Exact, limit: int) -> NDArray[np.bool_]:
    """For each probe, the neurons that could win.

    No difference d is more than 2 limit, so sum |d| >= sum d**2 / (2 limit), and one product gives
    that bound for all neurons. It rules out those that are further than the best by the bound.
    """
    squares = np.multiply(probes @ prototypes.T, -2, dtype=np.float64)
    squares += np.vecdot(prototypes, prototypes)
    squares += np.vecdot(probes, probes)[:, None]
    reach = distances(prototypes[squares.argmin(axis=1)], probes).astype(np.float64)
    return squares <= 2 * limit * reach[:, None]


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
