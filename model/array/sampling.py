"""Recall at a temperature: the heat bath, whose states are distributed as exp(-E / temperature).

With h_i = sum_j (0.5 - T_ij) s_j and u uniform in (0, 1), a visit to neuron i sets s_i = +1 when

    h_i > (temperature / 2) ln(u / (1 - u))

That noise is as likely to be negative as positive, so it is the same to flip s_i when s_i h_i is at
most the noise. In codes, the noise is then a margin, as in the perceptron rule.
"""

import numpy as np
from numpy.typing import NDArray

from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Bits, Counts, Recall
from thresyn.model.array.speedups import Exact, spins
from thresyn.model.array.tables import LOGISTIC_ENTRIES, logistic_table
from thresyn.model.array.trials import first_state, xorshift


def temperature_code(temperature: float, config: ArrayConfig) -> int:
    """A temperature as a device takes it, which must be at most MAX_TEMPERATURE."""
    return round(temperature * 1024 * config.max_code / 2 ** (config.threshold_bits - 1))


def margins(temperature: int, threshold_bits: int) -> NDArray[np.int64]:
    """The noise, in codes and rounded down, for each value of a draw's low 11 bits."""
    # The temperature has 10 fraction bits and the table 12, and 1 is 2**(bits - 1) codes.
    magnitudes = temperature * logistic_table().astype(np.int64) >> 23 - threshold_bits
    return np.concatenate([magnitudes, -magnitudes - 1])


def sample(
    weights: Exact,
    probes: Bits,
    free: Bits,
    config: ArrayConfig,
    temperature: int,
    sweeps: int,
    seeds: Counts,
) -> Recall:
    """Each visit takes a draw, and flips a free neuron if s_i sum_j w_ij s_j <= its margin."""
    s, free = spins(probes, weights), np.broadcast_to(free, probes.shape)
    noise, x = margins(temperature, config.threshold_bits), first_state(seeds, 0)
    rows = np.ascontiguousarray(weights)
    for _ in range(sweeps):
        for i, row in enumerate(rows):
            x = xorshift(x)
            flips = free[:, i] & (s[:, i] * s.dot(row) <= noise[x % (2 * LOGISTIC_ENTRIES)])
            s[flips, i] *= -1
    unstable = free & (s * s.dot(weights.T) < 0)
    return Recall(s > 0, ~unstable.any(axis=1))
