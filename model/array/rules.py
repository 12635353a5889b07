"""The learning rules, on weights w = 0.5 - T and patterns s = +-1. They work in place."""

import numpy as np
from numpy.typing import NDArray

from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Bits, Training, any_set
from thresyn.model.array.speedups import ZERO, Exact, adjust, unclipped_runs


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
    weights: Exact, patterns: Exact, config: ArrayConfig, margin: int, passes: int
) -> Training:
    """Present the patterns in turn until a pass has no error, for at most `passes`.

    e_i = 1 when s_i sum_j w_ij s_j <= margin
    """
    increments = np.array(
        [0, config.perceptron_increment, config.perceptron_double_increment], weights.dtype
    )
    for done in range(1, passes + 1):
        clean = True
        for s in patterns:
            e = s * weights.dot(s) <= margin
            if any_set(e):
                clean = False
                correct(weights, s, e, increments, config.max_code)
        if clean:
            return Training(converged=True, passes=done)
    return Training(converged=False, passes=passes)


def correct(weights: Exact, s: Exact, errors: Bits, increments: Exact, max_code: int) -> None:
    """w_ij <- clip(w_ij + increment (e_i + e_j) s_i s_j, -max_code, max_code)"""
    e = errors.astype(np.intp)

    def change(i: NDArray, j: NDArray) -> NDArray:
        return increments[e[i] + e[j]] * s[i] * s[j]

    adjust(weights, change, max_code, kinds=e + e + (s > ZERO), around=errors.nonzero()[0])
