"""Grey pictures as black and white."""

import numpy as np
from numpy.typing import NDArray

FLAT = 0.015
"""Shades from 0 to 1 that differ by less than this are one shade."""


def extremes(shades: NDArray[np.float32], known: NDArray[np.bool_] | bool) -> tuple[NDArray, ...]:
    """The least and the greatest of each row's known shades, as columns."""
    low = shades.min(axis=1, keepdims=True, where=known, initial=1)
    return low, shades.max(axis=1, keepdims=True, where=known, initial=-1)


def ink_in(
    shades: NDArray[np.float32], known: NDArray[np.bool_] | bool = True
) -> NDArray[np.bool_]:
    """In each row, what is darker than halfway between its darkest and lightest. 1 is darkest."""
    low, high = extremes(shades, known)
    halfway = np.where(high - low < FLAT, 0.5, (low + high) / 2)
    return known & (shades > halfway)
