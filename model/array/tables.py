"""The tables that the model and the gateware share."""

import functools

import numpy as np

from thresyn.model.array.interface import Codes

ENTRIES = 256
PER_UNIT = 64
"""Entries for each unit of tanh's argument. The last stands for everything from there up."""
LOGISTIC_ENTRIES = 1024
LOGISTIC_ONE = 4096


@functools.cache
def sigmoid_table(max_code: int) -> Codes:
    table = np.rint(max_code * np.tanh(np.arange(ENTRIES) / PER_UNIT)).astype(np.int32)
    table[-1] = max_code
    return table


@functools.cache
def logistic_table() -> Codes:
    """ln(u / (1 - u)), for u at the middles of equal parts of (0.5, 1). The rest is its mirror."""
    u = 0.5 + (np.arange(LOGISTIC_ENTRIES) + 0.5) / (2 * LOGISTIC_ENTRIES)
    return np.rint(LOGISTIC_ONE * np.log(u / (1 - u))).astype(np.int32)
