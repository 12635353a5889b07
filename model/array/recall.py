"""Recall with binary states: equation (1), in three update orders.

    V_i = sigma( sum over j != i of |V_j - T_ij| ),  with sigma centred on (N - 1) / 2

Write s = +-1 for V = 1 or 0, and w = 0.5 - T. Then |V_j - T_ij| = 0.5 + s_j w_ij, so the sum less
its centre is sum_j w_ij s_j. A neuron is unstable when that has the opposite sign to its state;
a sum of exactly zero keeps the state.

Weights and sums are whole numbers held in floats wide enough to be exact, for the sake of BLAS.
"""

import numpy as np
from numpy.typing import NDArray

from thresyn.model.array.interface import Bits, Recall

Exact = NDArray[np.floating]

STATES_AT_ONCE = 2**17
"""Probes are taken in groups of about this many states, which stay in the processor's cache."""


def exact_type(max_sum: int) -> type[np.floating]:
    return np.float32 if max_sum < 2**24 else np.float64


def spins(states: Bits, like: Exact) -> Exact:
    """The states as +-1."""
    signs = states.astype(like.dtype)
    signs += signs
    signs -= 1
    return signs


def recall(weights: Exact, probes: Bits, order: str, limit: int) -> Recall:
    """Update each probe until no neuron is unstable, for at most `limit` rounds and flips."""
    states, settled = probes.copy(), np.zeros(len(probes), bool)
    group = max(256, STATES_AT_ONCE // len(weights))
    for start in range(0, len(probes), group):
        rows = np.arange(start, min(start + group, len(probes)))
        if order == "sequential":
            _one_by_one(weights, states, settled, rows, limit)
        else:
            _together(weights, states, settled, rows, limit, while_falling=order == "rounds")
    return Recall(states, settled)


def _together(
    weights: Exact, states: Bits, settled: Bits, rows: NDArray, limit: int, *, while_falling: bool
) -> None:
    """Flip all unstable neurons at once: always, or only while their number strictly falls."""
    now, before = states[rows], None
    for steps_left in range(limit, -1, -1):
        s = spins(now, weights)
        s *= s @ weights.T
        unstable = s < 0
        count = np.bitwise_count(np.packbits(unstable, axis=1)).sum(axis=1)
        going = (count > 0) & (steps_left > 0)
        if while_falling and before is not None:
            going &= count < before
        if not going.all():
            states[rows], settled[rows] = now, count == 0
            if steps_left and (stuck := rows[(count > 0) & ~going]).size:
                _one_by_one(weights, states, settled, stuck, steps_left)
            if not going.any():
                return
            rows, now, unstable, count = rows[going], now[going], unstable[going], count[going]
        now ^= unstable
        before = count


def _one_by_one(weights: Exact, states: Bits, settled: Bits, rows: NDArray, limit: int) -> None:
    """Visit the neurons in cyclic order from neuron 0, and flip each that is unstable."""
    s = spins(states[rows], weights)
    sums = s @ weights.T
    neurons, last = np.arange(len(weights)), np.full(len(rows), -1)
    for flips_left in range(limit, -1, -1):
        unstable = s * sums < 0
        stable = ~unstable.any(axis=1)
        if not flips_left or stable.any():
            states[rows], settled[rows] = s > 0, stable
            if not flips_left or stable.all():
                return
            rows, s, sums, unstable, last = (x[~stable] for x in (rows, s, sums, unstable, last))
        ahead = unstable & (neurons > last[:, None])
        last = np.where(ahead.any(axis=1), ahead.argmax(axis=1), unstable.argmax(axis=1))
        flipped = np.arange(len(rows)), last
        s[flipped] *= -1
        sums += 2 * s[flipped][:, None] * weights.T[last]
