"""Trials: stored patterns with exact numbers of states flipped or hidden, recalled and tallied."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from thresyn.model.array.commands import TRIAL_STRIDE, XORSHIFT
from thresyn.model.array.interface import Bits, Recall, RecallOptions, Tally

BITS_AT_ONCE = 2**22
SHIFTS = [np.array(shift, np.uint32) for shift in XORSHIFT]


def xorshift(x: NDArray) -> NDArray:
    x = x ^ x << SHIFTS[0]
    x = x ^ x >> SHIFTS[1]
    return x ^ x << SHIFTS[2]


def first_state(seed: int | NDArray, trials: int | NDArray) -> NDArray[np.uint32]:
    """seed + (trial + 1) stride, with the top bit set so that it is never zero."""
    x = np.asarray(seed, np.uint64) + (np.asarray(trials, np.uint64) + 1) * TRIAL_STRIDE
    return x.astype(np.uint32) | np.uint32(2**31)


def noise(size: int, flips: int, seed: int, trials: NDArray) -> Bits:
    """For each trial number, a mask with exactly `flips` of `size` bits set.

    The low bits of each draw name a neuron, which is passed over if it is out of range or already
    taken.
    """
    x, span = first_state(seed, trials), 2 ** (size - 1).bit_length()
    taken = np.zeros((len(trials), span), bool)
    taken[:, size:] = True
    wanted, low_bits = np.full(len(trials), flips, np.int16), np.array(span - 1, np.uint32)
    flat, row_starts = taken.ravel(), np.arange(len(trials)) * span
    while np.count_nonzero(wanted):
        x = xorshift(x)
        neurons = row_starts + (x & low_bits)
        new = np.logical_and(~flat[neurons], wanted)
        flat[neurons[new]] = True
        wanted -= new
    return taken[:, :size]


def tally(
    recall: Callable[[NDArray, RecallOptions, Bits | None], Recall],
    patterns: NDArray,
    flips: int,
    count: int,
    seed: int,
    options: RecallOptions,
    hidden: int | None = None,
) -> Tally:
    """Run `count` trials of each pattern through `recall`, numbered pattern by pattern.

    The first `hidden` neurons that a trial's noise names are unknown, and the next `flips` are
    flipped. Together they must not outnumber the neurons.
    """
    held, size = patterns.shape
    recalled, unsettled = np.zeros((2, held), np.int64)
    cycles, group = None, BITS_AT_ONCE // size
    for start in range(0, held * count, group):
        trials = np.arange(start, min(start + group, held * count))
        slots = trials // count
        clean, flipped = patterns[slots], noise(size, (hidden or 0) + flips, seed, trials)
        free = None if hidden is None else noise(size, hidden, seed, trials)
        probes = clean ^ flipped if clean.dtype == bool else np.where(flipped, -clean, clean)
        result = recall(probes, options, free)
        exact = result.settled & (result.states == clean).all(axis=1)
        recalled += np.bincount(slots[exact], minlength=held)
        unsettled += np.bincount(slots[~result.settled], minlength=held)
        if result.cycles is not None:
            cycles = (cycles or 0) + int(result.cycles.sum())
    return Tally(recalled, unsettled, cycles)
