"""Equations (1) and (2) with graded states, on levels v = V - 0.5 and weights w = 0.5 - T."""

import numpy as np
from numpy.typing import NDArray

from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Activation, Codes, Recall
from thresyn.model.array.tables import sigmoid_table
from thresyn.model.array.weights import Exact, adjust


def scale(values: NDArray, factor: int, shift: int) -> NDArray[np.int64]:
    """values * factor / 2**shift, to the nearest whole number, with halves away from zero."""
    exact = np.multiply(values, factor / 2**shift, dtype=np.float64)
    return (exact + np.copysign(0.5, exact)).astype(np.int64)


def synapse(v: NDArray, w: NDArray, limit: int, literal: bool) -> NDArray:
    """One term of equation (1), less its share of the centre.

    literal:   |V - T| - 0.5
    balanced:  (|V - T| - |V - (1 - T)|) / 2
    """
    return abs(v + w) - limit if literal else (abs(v + w) - abs(v - w)) >> 1


def activate(sums: NDArray, levels: Codes, config: ArrayConfig, gain: int) -> Codes:
    """v = limit tanh(gain sum / limit). A gain of 0 is the hard threshold, where a tie keeps v."""
    if not gain:
        return np.where(sums == 0, levels, np.sign(sums) * config.max_code).astype(np.int32)
    argument = scale(sums, gain, config.threshold_bits - 1)
    entries = sigmoid_table(config.max_code).take(abs(argument), mode="clip")
    return np.where(argument < 0, -entries, entries)


def recall(
    weights: Exact,
    probes: Codes,
    config: ArrayConfig,
    activation: Activation,
    order: str,
    limit: int,
) -> Recall:
    """A neuron is unstable when updating it would change its level. Orders are as for bits."""
    # The narrowest type that holds a synapse's terms, since they are most of the work.
    columns = weights.T.astype(np.min_scalar_type(-2 * config.max_code - 1))
    states, settled = probes.astype(columns.dtype), np.zeros(len(probes), bool)
    for row, levels in enumerate(states):
        settled[row] = _settle(columns, levels, config, activation, order, limit)
    return Recall(states.astype(np.int32), settled)


def _settle(
    columns: NDArray,
    v: NDArray,
    config: ArrayConfig,
    activation: Activation,
    order: str,
    limit: int,
) -> bool:
    def terms_from(inputs: NDArray) -> NDArray:
        terms = synapse(v[inputs, None], columns[inputs], config.max_code, activation.literal)
        terms[np.arange(len(inputs)), inputs] = 0  # No neuron feeds itself.
        return terms

    terms = terms_from(np.arange(len(v)))
    sums = terms.sum(axis=0, dtype=np.int32)
    together, before, last = order != "sequential", len(v) + 1, -1
    for steps_left in range(limit, -1, -1):
        targets = activate(sums, v, config, activation.gain)
        unstable = (targets != v).nonzero()[0]
        if not unstable.size or not steps_left:
            break
        together = together and (order == "synchronous" or unstable.size < before)
        before = unstable.size
        if not together:
            last = unstable[np.searchsorted(unstable, last, "right") % unstable.size]
            unstable = np.array([last])
        v[unstable] = targets[unstable]
        new = terms_from(unstable)
        sums += (new - terms[unstable]).sum(axis=0, dtype=np.int32)
        terms[unstable] = new
    return not unstable.size


def hebb(weights: Exact, v: Codes, config: ArrayConfig, rate: int, literal: bool) -> None:
    """Equation (2), in place, with eta = rate / 2**bits.

    literal:   T_ij <- T_ij + eta (|V_i - V_j| - 0.5)
    balanced:  T_ij <- T_ij + eta (|V_i - V_j| - |V_i - (1 - V_j)|) / 2
    """
    levels, kinds = np.unique(v, return_inverse=True)
    difference = synapse(levels[:, None], -levels, config.max_code, literal)
    table = -scale(difference, rate, config.threshold_bits).astype(weights.dtype)
    adjust(weights, table, kinds, config.max_code)
