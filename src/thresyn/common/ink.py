"""Grey pictures as black and white."""

import numpy as np
from numpy.typing import NDArray

FLAT = 0.015
"""Shades from 0 to 1 that differ by less than this are one shade."""


def ink_in(shades: NDArray[np.float32]) -> NDArray[np.bool_]:
    """In each row, what is darker than halfway between its darkest and lightest. 1 is darkest."""
    low, high = shades.min(axis=1), shades.max(axis=1)
    halfway = np.where(high - low < FLAT, 0.5, (low + high) / 2)
    return shades > halfway[:, None]
