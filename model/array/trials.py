"""Recall trials: stored patterns corrupted by an exact number of bits, recalled and tallied."""

import functools
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from thresyn.model.array.commands import TRIAL_STRIDE, XORSHIFT
from thresyn.model.array.interface import Bits, Recall, RecallOptions, Tally

BITS_AT_ONCE = 2**22
DRAWS_AT_ONCE = 16


class Recalls(Protocol):
    def recall(self, probes: NDArray, options: RecallOptions) -> Recall: ...


def noise(size: int, flips: int, seed: int, trials: NDArray) -> Bits:
    """For each trial number, a mask with exactly `flips` of `size` bits set.

    Trial t starts a 32-bit xorshift generator at seed + (t + 1) * stride, with the top bit set so
    that it is never zero. The low bits of each draw name a neuron, which is passed over if it is
    out of range or already taken.
    """
    x = (seed + (trials.astype(np.uint64) + 1) * TRIAL_STRIDE).astype(np.uint32) | np.uint32(2**31)
    span = 2 ** (size - 1).bit_length()
    taken = np.zeros((len(trials), span), bool)
    taken[:, size:] = True
    wanted, starts = np.full(len(trials), flips, np.int16), np.arange(len(trials)) * span
    flat = taken.ravel()
    while wanted.any():
        draws = _draws_after(x)
        x = draws[:, -1]
        for drawn in np.add(starts, draws.T & span - 1, order="C"):
            new = np.logical_and(~flat[drawn], wanted)
            flat[drawn[new]] = True
            wanted -= new
    return taken[:, :size]


def _draws_after(x: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """A row of draws for each state. Xorshift is linear, so each byte adds a share of its own."""
    shares = (table.take(x >> 8 * byte & 255, axis=0) for byte, table in enumerate(_byte_draws()))
    return functools.reduce(np.bitwise_xor, shares)


@functools.cache
def _byte_draws() -> NDArray[np.uint32]:
    """The draws that follow each state of which only one byte is set."""
    x: NDArray = np.array([np.arange(256) << 8 * byte for byte in range(4)], np.uint32)
    draws = []
    for _ in range(DRAWS_AT_ONCE):
        x = x ^ x << XORSHIFT[0]
        x = x ^ x >> XORSHIFT[1]
        x = x ^ x << XORSHIFT[2]
        draws.append(x)
    return np.stack(draws, axis=-1)


def tally(
    device: Recalls, patterns: NDArray, flips: int, count: int, seed: int, options: RecallOptions
) -> Tally:
    """Run `count` trials of each pattern as recalls on `device`, numbered pattern by pattern."""
    held, size = patterns.shape
    recalled, unsettled = np.zeros((2, held), np.int64)
    cycles, group = None, BITS_AT_ONCE // size
    for start in range(0, held * count, group):
        trials = np.arange(start, min(start + group, held * count))
        slots = trials // count
        clean, flipped = patterns[slots], noise(size, flips, seed, trials)
        probes = clean ^ flipped if clean.dtype == bool else np.where(flipped, -clean, clean)
        result = device.recall(probes, options)
        exact = result.settled & (result.states == clean).all(axis=1)
        recalled += np.bincount(slots[exact], minlength=held)
        unsettled += np.bincount(slots[~result.settled], minlength=held)
        if result.cycles is not None:
            cycles = (cycles or 0) + int(result.cycles.sum())
    return Tally(recalled, unsettled, cycles)
