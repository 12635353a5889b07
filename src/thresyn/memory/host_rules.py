"""Rules that learn on the host: functions from rows of -1 and +1 to N x N weights."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from thresyn.common.errors import InputError
from thresyn.model.array.interface import Bits

Floats = NDArray[np.float64]
RuleFunction = Callable[[Floats], ArrayLike]


def pseudo_inverse(s: Floats) -> Floats:
    """w = S+ S, which projects a state onto the span of the patterns."""
    # Without the rounding, errors would be all that is left where the patterns span everything.
    return (np.linalg.pinv(s, 1e-10) @ s).round(10)


def storkey(s: Floats) -> Floats:
    """For each pattern in turn, w_ij += (s_i s_j - s_i h_ji - h_ij s_j) / N.

    h_ij is neuron i's sum without input j. With h for the whole sums and a = (s / 2 - h) / N, that
    is w <- (1 + 2 / N) w + a s' + s a', off the diagonal. So only each pattern's a need be kept.
    """
    size, a, diagonal = s.shape[1], np.zeros_like(s), np.zeros(s.shape[1])
    growth = 1 + 2 / size
    for n, pattern in enumerate(s):
        h = (s[:n] @ pattern) @ a[:n] + (a[:n] @ pattern) @ s[:n] - diagonal * pattern
        a[:n] *= growth
        a[n] = (pattern / 2 - h) / size
        diagonal = growth * diagonal + 2 * a[n] * pattern
    half = a.T @ s
    return half + half.T


SUPPLIED: dict[str, RuleFunction] = {"pseudo-inverse": pseudo_inverse, "storkey": storkey}


def learned_weights(function: RuleFunction, patterns: Bits) -> Floats:
    """What `function` makes of `patterns`, checked, with a diagonal of zeros."""
    signs, size = np.where(patterns, 1.0, -1.0), patterns.shape[1]
    rule, argument = f"The rule {getattr(function, '__name__', 'given')}", signs.copy()
    try:
        returned = function(argument)
    except Exception as error:
        raise InputError(f"{rule} raised {type(error).__name__}: {error}") from error
    if not np.array_equal(argument, signs):
        raise InputError(f"{rule} changed the patterns that it was given. Let it work on a copy.")
    wanted = f"{rule} must return real weights of shape ({size}, {size})"
    try:
        weights = np.asarray(returned).astype(np.float64, casting="same_kind")
    except TypeError, ValueError:
        found = getattr(returned, "dtype", type(returned).__name__)
        raise InputError(f"{wanted}, not {found}.") from None
    if weights.shape != (size, size):
        raise InputError(f"{wanted}, not shape {weights.shape}.")
    if not (finite := np.isfinite(weights)).all():
        i, j = np.argwhere(~finite)[0]
        value = "NaN" if np.isnan(weights[i, j]) else "infinity"
        raise InputError(f"{rule} returned {value} as weight [{i}, {j}].")
    np.fill_diagonal(weights, 0)
    if not weights.any() and function not in SUPPLIED.values():
        raise InputError(f"{rule} returned only zeros off the diagonal, which hold nothing.")
    return weights
