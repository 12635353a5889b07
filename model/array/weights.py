"""Weights as the model holds them: whole numbers, in floats wide enough to be exact, for BLAS."""

import numpy as np
from numpy.typing import NDArray

from thresyn.model.array.interface import Bits

Exact = NDArray[np.floating]

WEIGHTS_AT_ONCE = 2**16
"""A block of this many stays in the processor's cache while it is changed and clipped."""
SCATTERED_COST = 32
"""Changing one neuron's row and column takes about as long as sweeping over this many columns."""


def exact_type(max_sum: int) -> type[np.floating]:
    return np.float32 if max_sum < 2**24 else np.float64


def spins(states: Bits, like: Exact) -> Exact:
    """The states as +-1."""
    return np.subtract(states, ~states, dtype=like.dtype)


def adjust(
    weights: Exact, table: Exact, kinds: NDArray, limit: int, only: NDArray | None = None
) -> None:
    """w_ij <- clip(w_ij + table[kind_i, kind_j], -limit, limit) in place, for all i != j.

    The table is symmetric. `only` promises that a synapse changes only if it joins such a neuron.
    """
    changes, size = table.take(kinds, axis=1), len(weights)
    block = WEIGHTS_AT_ONCE // size
    # Weights that fit in one block are always quicker to sweep.
    if only is not None and len(only) * SCATTERED_COST + block < size:
        change = changes[kinds[only]]
        rows, columns = weights[only] + change, weights.T[only] + change
        weights[only], weights.T[only] = rows.clip(-limit, limit), columns.clip(-limit, limit)
    else:
        for start in range(0, size, block):
            columns = weights.T[start : start + block]
            columns += changes.take(kinds[start : start + block], axis=0)
            columns.clip(-limit, limit, out=columns)
    weights.flat[:: size + 1] = 0
