"""The learning rules, on weights w = 0.5 - T and patterns s = +-1. They work in place."""

import numpy as np

from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Training
from thresyn.model.array.weights import Exact, adjust


def hebb(weights: Exact, patterns: Exact, config: ArrayConfig, step: int) -> None:
    """Equation (2), for each pattern in turn.

    T_ij <- clip(T_ij + eta (|V_i - V_j| - 0.5), 0, 1)
    w_ij <- clip(w_ij + step s_i s_j, -limit, limit)
    """
    while len(patterns):
        # Patterns that cannot reach the limit between them are added in one product.
        room = config.max_code - max(weights.max(), -weights.min())
        s, patterns = np.split(patterns, [max(1, int(room // step))])
        weights += np.dot(step * s.T, s).T
        np.clip(weights, -config.max_code, config.max_code, out=weights)
        np.fill_diagonal(weights, 0)


def relax(weights: Exact) -> None:
    """Draw every T one code back towards 0.5."""
    weights -= np.sign(weights)


def perceptron(
    weights: Exact, patterns: Exact, config: ArrayConfig, margin: int, passes: int
) -> Training:
    """Present the patterns in turn until a pass has no error, for at most `passes`.

    e_i  = 1 when s_i sum_j w_ij s_j <= margin
    w_ij <- clip(w_ij + step (e_i + e_j) s_i s_j, -limit, limit)
    """
    # A neuron is of one of four kinds, by its s and its e.
    s, e = np.array([[-1, 1, -1, 1], [0, 0, 1, 1]])
    steps = np.array([0, config.perceptron_increment, config.perceptron_double_increment])
    table = (steps[e[:, None] + e] * s[:, None] * s).astype(weights.dtype)
    for done in range(1, passes + 1):
        clean = True
        for s in patterns:
            e = s * weights.dot(s) <= margin
            (erring,) = e.nonzero()
            if erring.size:
                clean, kinds = False, (s > 0).astype(np.intp)
                kinds[erring] += 2
                adjust(weights, table, kinds, config.max_code, only=erring)
        if clean:
            return Training(converged=True, passes=done)
    return Training(converged=False, passes=passes)
