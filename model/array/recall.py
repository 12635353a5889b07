"""Recall with binary states: equation (1), in three update orders.

    V_i = sigma( sum over j != i of |V_j - T_ij| ),  with sigma centred on (N - 1) / 2

Write s = 2 V - 1 and w = 0.5 - T. For V = 0 or 1, |V_j - T_ij| = 0.5 + w_ij s_j, so the sum less
its centre is sum_j w_ij s_j. Neuron i is unstable when s_i times that is negative.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from thresyn.model.array.interface import Bits, Counts, Recall, RecallOptions, any_set
from thresyn.model.array.speedups import (
    ZERO,
    Exact,
    count_set,
    every_row,
    next_in_cycle,
    only,
    parts,
    spins,
)

TOGETHER: dict[str, Callable[[Any, Any], Any]] = {
    "rounds": lambda count, before: count < before,
    "sequential": lambda count, before: False,
    "synchronous": lambda count, before: True,
}
"""For each update order: whether `count` unstable neurons change together, when `before` did in
the last step. From the first time that they do not, they change one by one."""


class Batch(NamedTuple):
    """Recalls under way, a row each. They are updated in place."""

    states: Bits
    settled: Bits
    steps_left: Counts
    free: Bits | None = None
    """The neurons that may change. None is all of them."""


def recall(weights: Exact, probes: Bits, options: RecallOptions, free: Bits | None) -> Recall:
    """Update each probe until no neuron is unstable, for at most `options.limit` steps.

    Where neurons are `free`, their states are unknown. Then:
    1. Fill them in from the known states.
    2. Settle with only those neurons free.
    3. Unless told to hold, settle with all free, in the steps that are left.
    """
    states = probes.copy() if free is None else fill_in(weights, probes, free)
    batch = Batch(states, np.zeros(len(probes), bool), np.empty(len(probes), np.int64))
    batch.steps_left.fill(options.limit)
    if free is not None:
        settle(weights, batch._replace(free=np.broadcast_to(free, probes.shape)), options.order)
    if free is None or not options.hold:
        settle(weights, batch, options.order)
    return Recall(states, batch.settled)


def fill_in(weights: Exact, probes: Bits, free: Bits) -> Bits:
    """A free V_i is 1 where the sum over the known j of w_ij s_j is positive, and otherwise 0."""
    known = spins(probes, weights) * ~free
    return np.where(free, known.dot(weights.T) > 0, probes)


def settle(weights: Exact, batch: Batch, order: str) -> None:
    for part in parts(batch):
        together(weights, part, order)
        if 0 in part.settled.tobytes():
            one_by_one(weights, part)


def unstable_neurons(weights: Exact, batch: Batch, rows: Any) -> Bits:
    """The free neurons with s_i sum_j w_ij s_j < 0. So a sum of exactly zero keeps the state."""
    s = spins(batch.states[rows], weights)
    s *= s.dot(weights.T)
    return s < ZERO if batch.free is None else (s < ZERO) & batch.free[rows]


def together(weights: Exact, batch: Batch, order: str) -> None:
    """Each step flips all unstable neurons, for as long as the order says so."""
    states, settled, steps_left, _ = batch
    rows, before = every_row(states), len(weights) + 1
    while any_set(unstable := unstable_neurons(weights, batch, rows)):
        count = count_set(unstable)
        settled[rows] = count == 0
        going = (steps_left[rows] > 0) & ((count > 0) & TOGETHER[order](count, before))
        rows, unstable, before = only(going, rows, unstable, count)
        states[rows] ^= unstable
        steps_left[rows] -= 1
    settled[rows] = True


def one_by_one(weights: Exact, batch: Batch) -> None:
    """Each step flips the next unstable neuron, in cyclic order from neuron 0."""
    states, settled, steps_left, free = batch
    (rows,) = (~settled & (steps_left > 0)).nonzero()
    s, i = spins(states[rows], weights), np.full(len(rows), -1)
    sums = s.dot(weights.T)
    if free is not None:
        s *= free[rows]  # With a zero for its s, a held neuron is never unstable.
    while len(rows):
        unstable = s * sums < ZERO
        i = next_in_cycle(unstable, i)
        settled[rows] = stable = ~unstable[np.arange(len(rows)), i]
        rows, s, sums, i = only(~stable & (steps_left[rows] > 0), rows, s, sums, i)
        flipped = np.arange(len(rows)), i
        s[flipped] = s_i = -s[flipped]
        states[rows, i] = s_i > ZERO
        sums += weights.T[i] * (2 * s_i)[:, None]
        steps_left[rows] -= 1
