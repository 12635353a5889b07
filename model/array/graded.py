"""Equations (1) and (2) with graded states, on levels v = V - 0.5 and weights w = 0.5 - T."""

import numpy as np
from numpy.typing import NDArray

from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Codes, Grading, Recall
from thresyn.model.array.tables import ENTRIES, sigmoid_table


def scale(values: NDArray, factor: int, shift: int) -> NDArray[np.int64]:
    """values * factor / 2**shift, to the nearest whole number, with halves away from zero."""
    return np.sign(values) * (
        (np.abs(values).astype(np.int64) * factor + 2 ** (shift - 1)) >> shift
    )


def synapse(v: NDArray, w: NDArray, limit: int, literal: bool) -> NDArray:
    """One term of equation (1), less its share of the centre.

    literal:   |V - T| - 0.5
    balanced:  (|V - T| - |V - (1 - T)|) / 2
    """
    return abs(v + w) - limit if literal else (abs(v + w) - abs(v - w)) >> 1


def activate(sums: NDArray, levels: Codes, config: ArrayConfig, gain: int) -> Codes:
    """v = limit tanh(gain sum / limit). A gain of 0 is the hard threshold, where a tie keeps v."""
    if not gain:
        return np.where(sums == 0, levels, np.sign(sums) * config.limit).astype(np.int32)
    argument = scale(sums, gain, config.threshold_bits - 1)
    entries = sigmoid_table(config.limit)[np.minimum(abs(argument), ENTRIES - 1)]
    return np.where(argument < 0, -entries, entries)


def recall(
    weights: Codes, probes: Codes, config: ArrayConfig, grading: Grading, order: str, limit: int
) -> Recall:
    """A neuron is unstable when updating it would change its level. Orders are as for bits."""
    states, settled = probes.astype(np.int32), np.zeros(len(probes), bool)
    for row, levels in enumerate(states):
        settled[row] = _settle(weights, levels, config, grading, order, limit)
    return Recall(states, settled)


def _settle(
    weights: Codes, v: Codes, config: ArrayConfig, grading: Grading, order: str, limit: int
) -> bool:
    def inputs(columns: NDArray) -> NDArray:
        terms = synapse(v[columns], weights[:, columns], config.limit, grading.literal)
        terms[columns, np.arange(len(columns))] = 0  # No neuron feeds itself.
        return terms.sum(axis=1, dtype=np.int64)

    sums = inputs(np.arange(len(v)))
    together, before, last = order != "sequential", len(v) + 1, -1
    for steps_left in range(limit, -1, -1):
        targets = activate(sums, v, config, grading.gain)
        unstable = np.flatnonzero(targets != v)
        if not unstable.size or not steps_left:
            break
        together = together and (order == "synchronous" or unstable.size < before)
        before = unstable.size
        if not together:
            last = unstable[np.searchsorted(unstable, last, "right") % unstable.size]
            unstable = np.array([last])
        sums -= inputs(unstable)
        v[unstable] = targets[unstable]
        sums += inputs(unstable)
    return not unstable.size


def hebb(weights: NDArray, v: Codes, config: ArrayConfig, rate: int, literal: bool) -> None:
    """Equation (2), in place, with eta = rate / 2**bits.

    literal:   T_ij <- T_ij + eta (|V_i - V_j| - 0.5)
    balanced:  T_ij <- T_ij + eta (|V_i - V_j| - |V_i - (1 - V_j)|) / 2
    """
    difference = synapse(v[:, None], -v, config.limit, literal)
    weights -= scale(difference, rate, config.threshold_bits)
    np.clip(weights, -config.limit, config.limit, out=weights)
    np.fill_diagonal(weights, 0)
