"""Rules that learn on the host: functions from rows of -1 and +1 to N x N weights."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from thresyn.common.errors import InputError
from thresyn.model.array.interface import Bits, Codes

Floats = NDArray[np.float64]
RuleFunction = Callable[[Floats], ArrayLike]

ROWS_TO_JUDGE_BY = 64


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
    except (TypeError, ValueError):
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


def as_codes(weights: Floats, max_code: int) -> Codes:
    """At the one scale that keeps the neurons' decisions best, even if it clips the largest.

    A neuron decides by the direction of its row of weights. The chance that rounding changes its
    decision on a random state is the angle that the row turns through, over pi.
    """
    rows = weights[weights.any(axis=1)]
    if not len(rows):
        return np.zeros(weights.shape, np.int32)
    rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), ROWS_TO_JUDGE_BY)).astype(int)]
    directions = rows / abs(rows).max(axis=1, keepdims=True)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)

    def rounded(values: Floats, top: float) -> Floats:
        return np.rint(values.clip(-top, top) / top * max_code)

    def mean_angle(top: float) -> float:
        codes = rounded(rows, top)
        cosines = (codes * directions).sum(axis=1) / np.linalg.norm(codes, axis=1).clip(1)
        return np.arccos(cosines.clip(max=1)).mean()

    # The candidates clip none, and then one, two, four and so on of these rows' weights.
    descending = np.sort(abs(rows[rows != 0]))[::-1]
    tops = abs(weights).max(), *descending[2 ** np.arange((len(descending) - 1).bit_length())]
    return rounded(weights, min(dict.fromkeys(tops), key=mean_angle)).astype(np.int32)
