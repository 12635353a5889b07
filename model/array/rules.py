"""The learning rules, on weights w = 0.5 - T and patterns s = +-1. They work in place."""

import numpy as np

from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Training
from thresyn.model.array.recall import Exact


def hebb(weights: Exact, patterns: Exact, config: ArrayConfig, step: int) -> None:
    """Equation (2), for each pattern in turn.

    T_ij <- clip(T_ij + eta (|V_i - V_j| - 0.5), 0, 1)
    w_ij <- clip(w_ij + step s_i s_j, -limit, limit)
    """
    while len(patterns):
        # Patterns that cannot reach the limit between them are added in one product.
        room = config.limit - max(weights.max(), -weights.min())
        s, patterns = np.split(patterns, [max(1, int(room // step))])
        weights += np.dot(step * s.T, s).T
        np.clip(weights, -config.limit, config.limit, out=weights)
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
    step, double, limit = config.perceptron_step, config.perceptron_double_step, config.limit
    for done in range(1, passes + 1):
        clean = True
        for s in patterns:
            error = s * (weights @ s) <= margin
            erring = np.flatnonzero(error)
            if erring.size:
                clean = False
                # Only the rows and the columns of erring neurons change.
                change = np.outer(s[erring], np.where(error, double * s, step * s))
                rows, columns = weights[erring] + change, weights.T[erring] + change
                weights[erring] = rows.clip(-limit, limit, out=rows)
                weights.T[erring] = columns.clip(-limit, limit, out=columns)
                weights[erring, erring] = 0
        if clean:
            return Training(converged=True, passes=done)
    return Training(converged=False, passes=passes)
