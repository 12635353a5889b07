"""The activations and the errors, as tables.

In the sigmoid's, which the gateware looks up too, entry k serves the sums whose floor, at
`table_fraction` bits, is k less half the table's length. It holds the function at the middle of
that range. The end entries serve all sums beyond them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from thresyn.model.layers.formats import Codes, Formats

THRESHOLD_GAIN = 2
"""A sum of threshold synapses is multiplied by this."""


class HiddenTables(NamedTuple):
    """The sum s has the entry floor(s * 2**fraction) + zero_entry."""

    activations: Codes
    slopes: Codes
    fraction: int
    zero_entry: int


def sigmoid(formats: Formats) -> HiddenTables:
    """h = 2 sigma(s) - 1: the sigmoid, centred on zero. dh/ds = 2 sigma(s) (1 - sigma(s))."""
    y = _sigmoid(formats)
    activations, slopes = formats.value.encode(2 * y - 1), formats.delta.encode(2 * y * (1 - y))
    return HiddenTables(activations, slopes, formats.table_fraction, len(y) // 2)


def relu(formats: Formats) -> HiddenTables:
    """h = s rounded down, and clipped to 0 and the largest value. dh/ds = 1, or 0 if clipped."""
    sums = np.arange(-1, formats.value.max_code + 2)
    activations = sums.clip(0, formats.value.max_code)
    slopes = np.where(activations == sums, formats.delta.one, 0)
    return HiddenTables(activations, slopes, formats.value.fraction, 1)


HIDDEN = {"sigmoid": sigmoid, "relu": relu}


def errors(formats: Formats, loss: str) -> Codes:
    """-dE/ds of an output whose target is 1. For a target of 0, reverse the table and negate it."""
    y = _sigmoid(formats)
    by_loss = {
        "perceptron": 1.0 - (y > 0.5),
        "squared": (1 - y) * y * (1 - y),
        "cross-entropy": 1 - y,
    }
    return formats.delta.encode(by_loss[loss])


def _sigmoid(formats: Formats) -> NDArray[np.float64]:
    half = 2 ** (formats.table_bits - 1)
    return 1 / (1 + np.exp(-(np.arange(-half, half) + 0.5) / 2**formats.table_fraction))
