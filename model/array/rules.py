"""The learning rules, on weights w = 0.5 - T and patterns s = +-1. They work in place."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from thresyn.model.array.commands import FINE_XORSHIFT
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Bits, Training, any_set
from thresyn.model.array.speedups import ZERO, Exact, adjust, adjust_spaced, unclipped_runs


def hebb(weights: Exact, patterns: Exact, config: ArrayConfig, increment: int) -> None:
    """Equation (2), for each pattern in turn.

    T_ij <- clip(T_ij + eta (|V_i - V_j| - 0.5), 0, 1)
    w_ij <- clip(w_ij + increment s_i s_j, -max_code, max_code)
    """
    for s in unclipped_runs(patterns, weights, increment, config.max_code):
        weights += np.dot(increment * s.T, s).T
        np.clip(weights, -config.max_code, config.max_code, out=weights)
        np.fill_diagonal(weights, 0)


def relax(weights: Exact) -> None:
    """Draw every T one code back towards 0.5."""
    weights -= np.sign(weights)


def perceptron(
    weights: Exact,
    patterns: Exact,
    config: ArrayConfig,
    margin: int,
    passes: int,
    spacing: int,
    seed: int,
) -> Training:
    """Present the patterns in turn until a pass has no error, for at most `passes`.

    e_i = 1 when s_i sum_j w_ij s_j <= margin
    """
    by_errors = [0, config.perceptron_increment, config.perceptron_double_increment]
    increments, draws = np.array(by_errors, weights.dtype), fine_draws(seed)
    for done in range(1, passes + 1):
        clean = True
        for s in patterns:
            e = s * weights.dot(s) <= margin
            if any_set(e):
                clean = False
                correct(weights, s, e, increments, config.max_code, spacing, next(draws))
        if clean:
            return Training(converged=True, passes=done)
    return Training(converged=False, passes=passes)


def correct(
    weights: Exact, s: Exact, errors: Bits, increments: Exact, max_code: int, spacing: int, t: int
) -> None:
    """w_ij <- clip(w_ij + increment (e_i + e_j) s_i s_j), where (i + j + t) mod spacing = 0."""
    e, (erring,) = errors.astype(np.intp), errors.nonzero()

    def change(i: NDArray, j: NDArray) -> NDArray:
        return increments[e[i] + e[j]] * s[i] * s[j]

    if spacing == 1:
        adjust(weights, change, max_code, kinds=e + e + (s > ZERO), around=erring)
    else:
        adjust_spaced(weights, change, max_code, erring, spacing, t)


def fine_draws(seed: int) -> Iterator[int]:
    """The t of each update: a 16-bit xorshift that starts at the seed, with its top bit set."""
    x = seed | 0x8000
    while True:
        x ^= x << FINE_XORSHIFT[0] & 0xFFFF
        x ^= x >> FINE_XORSHIFT[1]
        x ^= x << FINE_XORSHIFT[2] & 0xFFFF
        yield x
