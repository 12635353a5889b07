"""Equations (1) and (2) with graded states, on levels v = V - 0.5 and weights w = 0.5 - T."""

import numpy as np
from numpy.typing import NDArray

from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Activation, Bits, Codes, Recall, RecallOptions
from thresyn.model.array.recall import TOGETHER
from thresyn.model.array.speedups import Exact, adjust
from thresyn.model.array.tables import sigmoid_table


def scale(values: NDArray, factor: int, shift: int) -> NDArray[np.int64]:
    """values * factor / 2**shift, to the nearest whole number, with halves away from zero."""
    exact = np.multiply(values, factor / 2**shift, dtype=np.float64)
    return (exact + np.copysign(0.5, exact)).astype(np.int64)


def synapse(v: NDArray, w: NDArray, max_code: int, literal: bool) -> NDArray:
    """One term of equation (1), less its share of the centre.

    literal:   |V - T| - 0.5
    balanced:  (|V - T| - |V - (1 - T)|) / 2
    """
    return abs(v + w) - max_code if literal else (abs(v + w) - abs(v - w)) >> 1


def activate(sums: NDArray, levels: Codes, config: ArrayConfig, gain: int) -> Codes:
    """v = max_code tanh(k / 64), where k = round(gain sum / 2**(bits - 1)) and `gain` is a code.

    A gain of 0 is a hard threshold, at which a tie keeps v.
    """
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
    options: RecallOptions,
    free: Bits | None,
) -> Recall:
    """Update each probe until no neuron is unstable, for at most `options.limit` steps.

    Where neurons are `free`, they start at v = 0 and settle alone. Then, unless told to hold, all
    settle, in the steps that are left.
    """
    masks = [] if free is None else [np.broadcast_to(free, probes.shape)]
    if free is None or not options.hold:
        masks.append(np.ones(probes.shape, bool))
    # The narrowest type that holds a synapse's terms, since they are most of the work.
    columns = weights.T.astype(np.min_scalar_type(-2 * config.max_code - 1))
    states = (probes if free is None else np.where(free, 0, probes)).astype(columns.dtype)
    settled = np.zeros(len(probes), bool)
    for row, v in enumerate(states):
        left = options.limit
        for mask in masks:
            settled[row], left = settle(
                columns, v, mask[row], config, activation, options.order, left
            )
    return Recall(states.astype(np.int32), settled)


def settle(
    columns: NDArray,
    v: NDArray,
    free: Bits,
    config: ArrayConfig,
    sigma: Activation,
    order: str,
    limit: int,
) -> tuple[bool, int]:
    """v_i <- activate(sum over j != i of synapse(v_j, w_ij)), in place, in the same orders as bits.

    A free neuron is unstable when that would change its level. Returns whether none is, and the
    steps that are left.
    """

    def terms_from(j: NDArray) -> NDArray:
        terms = synapse(v[j, None], columns[j], config.max_code, sigma.literal)
        terms[np.arange(len(j)), j] = 0  # No neuron feeds itself.
        return terms

    terms = terms_from(np.arange(len(v)))
    sums = terms.sum(axis=0, dtype=np.int32)
    together, before, last = True, len(v) + 1, -1
    for steps_left in range(limit, -1, -1):
        targets = activate(sums, v, config, sigma.gain)
        (unstable,) = ((targets != v) & free).nonzero()
        if not unstable.size or not steps_left:
            break
        together = together and TOGETHER[order](unstable.size, before)
        before = unstable.size
        if not together:
            last = unstable[np.searchsorted(unstable, last, "right") % unstable.size]
            unstable = np.array([last])
        v[unstable] = targets[unstable]
        new = terms_from(unstable)
        sums += (new - terms[unstable]).sum(axis=0, dtype=np.int32)
        terms[unstable] = new
    return not unstable.size, steps_left


def hebb(weights: Exact, v: Codes, config: ArrayConfig, rate: int, literal: bool) -> None:
    """Equation (2), in place, with eta = rate / 2**bits.

    literal:   T_ij <- T_ij + eta (|V_i - V_j| - 0.5)
    balanced:  T_ij <- T_ij + eta (|V_i - V_j| - |V_i - (1 - V_j)|) / 2
    """

    def change(i: NDArray, j: NDArray) -> NDArray:
        # w = 0.5 - T, and a synapse with w = -v_j has T = V_j.
        return -scale(synapse(v[i], -v[j], config.max_code, literal), rate, config.threshold_bits)

    adjust(weights, change, config.max_code, kinds=np.unique(v, return_inverse=True)[1])
