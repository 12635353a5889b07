"""Where the model's speed comes from. Each helper gives what its first line says, only sooner.

The equations are in the other files, and can be checked without reading past those lines.
"""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from thresyn.model.array.interface import Bits, Counts

Change = Callable[[NDArray, NDArray], NDArray]
Exact = NDArray[np.floating]
"""Whole numbers, in floats wide enough to be exact, so that BLAS does the sums."""

ZERO, ONE = np.array(0, np.float32), np.array(1, np.float32)
"""As arrays, since converting a Python number takes as long as the arithmetic on a whole probe."""
CACHED_VALUES = 2**17
"""About this many values stay in the processor's cache while they are worked on."""
SCATTERED_COST = 6
"""Changing one neuron's row and column takes about as long as sweeping over this many columns."""


def exact_type(max_sum: int) -> type[np.floating]:
    return np.float32 if max_sum < 2**24 else np.float64


def spins(states: Bits, like: Exact) -> Exact:
    """The states as +-1."""
    s = states.astype(like.dtype)
    s += s
    s -= ONE
    return s


def count_set(bits: Bits) -> Any:
    """The number of set bits in each row."""
    return bits.tobytes().count(1) if bits.ndim == 1 else np.add.reduce(bits, 1, np.int16)


def parts(batch: Any) -> Iterable[Any]:
    """A named tuple of arrays, cut by rows into views that stay in the cache."""
    count, size = batch[0].shape
    rows = max(256, CACHED_VALUES // size)
    if count <= rows:
        return (batch,)
    starts = range(0, count, rows)
    return (type(batch)(*(a if a is None else a[at : at + rows] for a in batch)) for at in starts)


def every_row(array: NDArray) -> Any:
    """An index of all rows. It copies nothing, and turns a lone row's values into plain numbers."""
    return 0 if len(array) == 1 else slice(None)


def only(going: Any, rows: Any, *arrays: Any) -> tuple[Any, ...]:
    """The index `rows`, and the rows of each array, where `going` is set."""
    if going is np.True_ or 0 not in going.tobytes():
        return rows, *arrays
    (kept,) = going.reshape(-1).nonzero()
    if going is np.False_:
        return kept, *(np.asarray(array)[None][kept] for array in arrays)
    return kept if isinstance(rows, slice) else rows[kept], *(a.take(kept, 0) for a in arrays)


def next_in_cycle(bits: Bits, last: NDArray) -> Counts:
    """For each row, its first set bit after number `last`, going round from the end to bit 0."""
    return (bits.view(np.uint8) * _priorities(bits.shape[1])[last]).argmax(axis=1)


@functools.cache
def _priorities(size: int) -> NDArray[np.uint8]:
    """Row k holds 2 for the bits after k, and 1 for those that must wait for the next cycle."""
    return sliding_window_view(np.repeat(np.array([1, 2], np.uint8), size), size)[size - 1 :: -1]


def adjust(
    weights: Exact,
    change: Change,
    max_code: int,
    kinds: NDArray,
    around: NDArray | None = None,
) -> None:
    """w_ij <- clip(w_ij + change(i, j), -max_code, max_code) in place, for all i != j.

    The caller promises that the change is symmetric, that it is the same for neurons whose `kinds`
    are equal, and that it is zero unless i or j is among the neurons `around`.
    """
    size = len(weights)
    block = CACHED_VALUES // (2 * size)
    examples = np.zeros(kinds[kinds.argmax()] + 1, np.intp)
    examples[kinds] = np.arange(size)
    table = (
        change(examples[:, None], examples).astype(weights.dtype, copy=False).take(kinds, axis=1)
    )
    bound = weights.dtype.type(max_code)

    def changed(lines: Exact, neurons: NDArray | slice) -> Exact:
        lines += table.take(kinds[neurons], axis=0)
        return lines.clip(-bound, bound, out=lines)

    # Weights that fit in the cache are always quicker to sweep.
    if around is not None and len(around) * SCATTERED_COST + block < size:
        rows, columns = changed(weights[around], around), changed(weights.T[around], around)
        weights[around], weights.T[around] = rows, columns
        weights[around, around] = 0
    else:
        for start in range(0, size, block):
            changed(weights.T[start : start + block], slice(start, start + block))
        weights.flat[:: size + 1] = 0


def adjust_spaced(
    weights: Exact, change: Change, max_code: int, around: NDArray, spacing: int, t: int
) -> None:
    """As `adjust`, but only where (i + j + t) mod spacing = 0."""
    size, i = len(weights), around[:, None]
    j = (-t - i) % spacing + np.arange(0, size, spacing)
    j[:, -1] = np.where(j[:, -1] < size, j[:, -1], around)  # Those past the end join the diagonal.
    flat, places = np.reshape(weights.T, -1, copy=False), np.stack([i * size + j, j * size + i])
    flat[places] = (flat[places] + change(i, j)).clip(-max_code, max_code)
    weights[around, around] = 0


def unclipped_runs(
    patterns: Exact, weights: Exact, increment: int, max_code: int
) -> Iterator[Exact]:
    """The patterns in order, in runs so short that only a run's last could clip a weight."""
    while len(patterns):
        room = max_code - max(weights.max(), -weights.min())
        run, patterns = np.split(patterns, [max(1, int(room // increment))])
        yield run


def contenders(
    prototypes: Exact, probes: Exact, known: Bits | None, distances: Callable, max_code: int
) -> Iterator[Counts]:
    """For each probe, some neurons in rising order, among which are all of the nearest.

    No difference d is more than 2 max_code, so sum |d| >= sum d**2 / (2 max_code). Products give
    that bound for all neurons, and it rules out those that are further than the likeliest.
    """
    rows = 2 * CACHED_VALUES // len(prototypes)
    for start in range(0, len(probes), rows):
        v, mask = probes[start : start + rows], None
        if known is None:
            lengths = np.vecdot(prototypes, prototypes)
        else:
            mask = known[start : start + rows]
            v, lengths = v * mask, mask @ np.square(prototypes).T
        squares = np.multiply(v @ prototypes.T, -2, dtype=np.float64)
        squares += lengths
        squares += np.vecdot(v, v)[:, None]
        reach = distances(prototypes[squares.argmin(axis=1)], v, mask).astype(np.float64)
        yield from (row.nonzero()[0] for row in squares <= 2 * max_code * reach[:, None])
