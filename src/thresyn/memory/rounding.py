"""Weights at any scale, as the codes that keep the neurons' decisions best.

Two things are chosen by trial. Clipping the largest weights leaves more codes for the rest.
Dither keeps the sum of many small equal weights, as a picture's background has, where rounding
each to the nearest code would move them all the same way.
"""

from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from thresyn.memory.host_rules import Floats
from thresyn.model.array.interface import Bits, Codes

NEURONS_TRIED = PROBES_TRIED = 64
NOISE = 0.25
GOLDEN = (5**0.5 - 1) / 2


def as_codes(weights: Floats, patterns: Bits, max_code: int) -> Codes:
    """Symmetric weights stay symmetric, and zeros stay zeros."""
    size, neurons = len(weights), np.flatnonzero(weights.any(axis=1))
    if not len(neurons):
        return np.zeros(weights.shape, np.int32)
    rng = np.random.default_rng(0)
    neurons = rng.permutation(neurons)[:NEURONS_TRIED]
    flipped = rng.random((PROBES_TRIED, size)) < NOISE
    probes = np.where(patterns[rng.integers(len(patterns), size=PROBES_TRIED)] ^ flipped, 1.0, -1.0)
    # It depends on i + j alone, and any run of it along a row is spread evenly over one code.
    dither = sliding_window_view(0.999 * (np.arange(2 * size - 1) * GOLDEN % 1 - 0.5), size)

    def rounded(rows: NDArray | slice, top: float, dithered: bool) -> Floats:
        scaled = weights[rows].clip(-top, top) / top * max_code
        return np.rint(scaled + dither[rows] if dithered else scaled)

    def directions(rows: Floats) -> Floats:
        sums = rows @ probes.T
        return sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-9)

    tried = weights[neurons]
    exact = directions(tried / abs(tried).max(axis=1, keepdims=True))

    def harm(choice: tuple[float, bool]) -> float:
        """A neuron decides by the signs of its sums, so their angle matters and not their size."""
        cosines = (directions(rounded(neurons, *choice)) * exact).sum(axis=1)
        return np.arccos(cosines.clip(-1, 1)).mean().round(6)

    # Clip none, and then one, two, four and so on of the weights that are tried.
    descending = np.sort(abs(tried[tried != 0]))[::-1]
    tops = abs(weights).max(), *descending[2 ** np.arange((len(descending) - 1).bit_length())]
    best = min(product(dict.fromkeys(tops), (False, True)), key=harm)
    return rounded(slice(None), *best).astype(np.int32)
