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
    return np.subtract(states, ~states, dtype=like.dtype)


def recall(weights: Exact, probes: Bits, order: str, limit: int) -> Recall:
    """Update each probe until no neuron is unstable, for at most `limit` rounds and flips."""
    states, settled = probes.copy(), np.empty(len(probes), bool)
    group = max(256, STATES_AT_ONCE // len(weights))
    for start in range(0, len(probes), group):
        ours = states[start : start + group], settled[start : start + group]
        if order == "sequential":
            _one_by_one(weights, *ours, np.arange(len(ours[0])), limit)
        else:
            _together(weights, *ours, limit, while_falling=order == "rounds")
    return Recall(states, settled)


def _together(
    weights: Exact, states: Bits, settled: Bits, limit: int, *, while_falling: bool
) -> None:
    """Flip all unstable neurons at once: always, or only while their number strictly falls."""
    rows: slice | NDArray = slice(None)
    now: Bits = states
    before: Bits | None = None
    for steps_left in range(limit, -1, -1):
        s = spins(now, weights)
        s *= np.dot(s, weights.T)
        unstable = s < 0
        if not np.count_nonzero(unstable):
            states[rows], settled[rows] = now, True
            return
        # The first round is taken whatever its count, and most recalls need no second.
        if before is not None or not steps_left:
            count, rows = _count(unstable), np.arange(len(states))[rows]
            states[rows], settled[rows] = now, count == 0
            if not steps_left:
                return
            going = count > 0
            if while_falling and before is not None:
                going &= count < _count(before)
            if (stuck := rows[(count > 0) & ~going]).size:
                _one_by_one(weights, states, settled, stuck, steps_left)
            rows, now, unstable = rows[going], now[going], unstable[going]
        now ^= unstable
        before = unstable


def _count(bits: NDArray) -> NDArray:
    return np.bitwise_count(np.packbits(bits, axis=1)).sum(axis=1)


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
            rows, last, unstable = rows[~stable], last[~stable], unstable[~stable]
            s, sums = s[~stable], sums[~stable]
        ahead = unstable & (neurons > last[:, None])
        last = np.where(ahead.any(axis=1), ahead.argmax(axis=1), unstable.argmax(axis=1))
        flipped = np.arange(len(rows)), last
        s[flipped] *= -1
        sums += 2 * s[flipped][:, None] * weights.T[last]
