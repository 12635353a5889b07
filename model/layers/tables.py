"""The sigmoid and what follows from it, as the tables that model and gateware both look up.

Entry k serves the sums whose floor, at `table_fraction` bits, is k less half the table's length.
It holds the function at the middle of that range. The end entries serve all sums beyond them.
"""

import numpy as np
from numpy.typing import NDArray

from thresyn.model.layers.formats import Codes, Formats

THRESHOLD_GAIN = 2
"""A sum of threshold synapses is multiplied by this."""


def activations(formats: Formats) -> Codes:
    """h = 2 sigma(s) - 1: the sigmoid, centred on zero."""
    return formats.value.encode(2 * _sigmoid(formats) - 1)


def slopes(formats: Formats) -> Codes:
    """dh/ds = 2 sigma(s) (1 - sigma(s))."""
    y = _sigmoid(formats)
    return formats.delta.encode(2 * y * (1 - y))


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
