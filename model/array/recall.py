"""Recall with binary states: equation (1), in three update orders.

    V_i = sigma( sum over j != i of |V_j - T_ij| ),  with sigma centred on (N - 1) / 2

Write v = V - 0.5 and w = 0.5 - T. For V = 0 or 1, |V_j - T_ij| = 0.5 + 2 v_j w_ij, so the sum less
its centre is twice sum_j w_ij v_j. A neuron is unstable when that has the opposite sign to its v;
a sum of exactly zero keeps the state.
"""

import functools
import itertools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from thresyn.model.array.interface import Bits, Recall, any_set
from thresyn.model.array.weights import Exact

STATES_AT_ONCE = 2**17
"""Probes are taken in groups of about this many states, which stay in the processor's cache."""

# As arrays, because converting a Python number takes as long as the arithmetic on a whole probe.
ZERO, HALF = np.array(0, np.float32), np.array(0.5, np.float32)


def recall(weights: Exact, probes: Bits, order: str, limit: int) -> Recall:
    """Update each probe until no neuron is unstable, for at most `limit` rounds and flips."""
    group = max(256, STATES_AT_ONCE // len(weights))
    if len(probes) > group:
        starts = range(0, len(probes), group)
        parts = [recall(weights, probes[at : at + group], order, limit) for at in starts]
        return Recall(np.vstack([p.states for p in parts]), np.hstack([p.settled for p in parts]))

    states, settled = probes.copy(), np.empty(len(probes), bool)
    if order == "sequential":
        flips_left = dict.fromkeys(range(len(probes)), limit)
    else:
        flips_left = _together(weights, states, settled, limit, while_falling=order == "rounds")
    if flips_left:
        _one_by_one(weights, states, settled, flips_left)
    return Recall(states, settled)


def _levels_and_sums(weights: Exact, states: Bits) -> tuple[Exact, Exact]:
    v = states.astype(weights.dtype)
    v -= HALF
    return v, v.dot(weights.T)


def _together(
    weights: Exact, states: Bits, settled: Bits, limit: int, *, while_falling: bool
) -> dict[int, int]:
    """Flip all unstable neurons at once: always, or only while their number strictly falls.

    Returns the rows in which it stopped falling, and the steps that each has left.
    """
    rows: slice | NDArray = slice(None)
    now, before, stuck = states, None, {}
    for steps_left in range(limit, -1, -1):
        v, sums = _levels_and_sums(weights, now)
        v *= sums
        unstable = v < ZERO
        if not any_set(unstable):
            states[rows], settled[rows] = now, True
            break
        # The first round is taken whatever its count, and most recalls need no second.
        if before is not None or not steps_left:
            count, rows = _count(unstable), np.arange(len(states))[rows]
            states[rows], settled[rows] = now, count == 0
            if not steps_left:
                break
            going = count > 0
            if while_falling and before is not None:
                falling = count < _count(before)
                stuck.update(dict.fromkeys(rows[going & ~falling].tolist(), steps_left))
                going &= falling
            rows, now, unstable = rows[going], now[going], unstable[going]
        now ^= unstable
        before = unstable
    return stuck


def _count(bits: Bits) -> NDArray:
    return bits.sum(axis=1, dtype=np.int16)


def _one_by_one(weights: Exact, states: Bits, settled: Bits, flips_left: dict[int, int]) -> None:
    """Visit the neurons of those rows in cyclic order from 0, and flip each that is unstable."""
    size, (rows, limits) = len(weights), np.array(list(flips_left.items())).T
    v, sums = _levels_and_sums(weights, states[rows])
    priorities, last = _priorities(size), np.full(len(rows), size - 1)
    starts, next_limit = np.arange(len(rows)) * size, limits.min()
    for flips in itertools.count():
        unstable = v * sums < ZERO
        last = (unstable.view(np.uint8) * priorities[last]).argmax(axis=1)
        moving = unstable.take(starts + last)
        # Settled rows do no harm, so they stay until there are enough to be worth a copy.
        if flips == next_limit or np.count_nonzero(moving) <= 0.75 * len(rows):
            states[rows], settled[rows] = v > ZERO, ~moving
            going = np.flatnonzero(moving & (flips < limits))
            if not going.size:
                return
            rows, limits, last, moving = rows[going], limits[going], last[going], moving[going]
            v, sums, starts, next_limit = v[going], sums[going], starts[: going.size], limits.min()
        old = v.take(places := starts + last)
        change = (old + old) * moving
        v.put(places, old - change)
        columns = weights.T.take(last, axis=0)
        columns *= change[:, None]
        sums -= columns


@functools.cache
def _priorities(size: int) -> NDArray[np.uint8]:
    """Row k holds 2 for the neurons after k, and 1 for those that must wait for the next cycle."""
    return sliding_window_view(np.repeat(np.array([1, 2], np.uint8), size), size)[size - 1 :: -1]
