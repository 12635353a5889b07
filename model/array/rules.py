"""The learning rules, on weights w = 0.5 - T and patterns s = +-1. They work in place."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from thresyn.model.array import commands as c
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Bits, Training, any_set
from thresyn.model.array.speedups import ZERO, Exact, adjust, adjust_spaced, unclipped_runs
from thresyn.model.commands import Command


def hebb(
    weights: Exact, patterns: Exact, config: ArrayConfig, first: int, step: int, passes: int
) -> Training:
    """Equation (2), for each pattern from the `first` in turn, with an increment of `step`.

    T_ij <- clip(T_ij + eta (|V_i - V_j| - 0.5), 0, 1)
    w_ij <- clip(w_ij + increment s_i s_j, -max_code, max_code)
    """
    for _ in range(passes):
        for s in unclipped_runs(patterns[first:], weights, step, config.max_code):
            weights += np.dot(step * s.T, s).T
            np.clip(weights, -config.max_code, config.max_code, out=weights)
            np.fill_diagonal(weights, 0)
    return Training(converged=False, passes=passes)


def relax(weights: Exact, patterns: Exact, config: ArrayConfig) -> Training:
    """Draw every T one code back towards 0.5."""
    weights -= np.sign(weights)
    return Training(converged=False, passes=0)


def perceptron(
    weights: Exact,
    patterns: Exact,
    config: ArrayConfig,
    margin: int,
    passes: int,
    log_spacing: int = 0,
    seed: int = 0,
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
                correct(weights, s, e, increments, config.max_code, 2**log_spacing, next(draws))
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
        x ^= x << c.FINE_XORSHIFT[0] & 0xFFFF
        x ^= x >> c.FINE_XORSHIFT[1]
        x ^= x << c.FINE_XORSHIFT[2] & 0xFFFF
        yield x


BY_COMMAND: dict[Command, Callable[..., Training]] = {
    c.PERCEPTRON: perceptron,
    c.FINE_PERCEPTRON: perceptron,
    c.HEBB: hebb,
    c.RELAX: relax,
}
"""Each takes the weights, the held patterns, the build, and its command's fields."""
