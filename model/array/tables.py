"""The sigmoid of graded states, as a table that the model and the gateware share."""

import functools

import numpy as np

from thresyn.model.array.interface import Codes

ENTRIES = 256
PER_UNIT = 64
"""Entries for each unit of tanh's argument. The last stands for everything from there up."""


@functools.cache
def sigmoid_table(max_code: int) -> Codes:
    table = np.rint(max_code * np.tanh(np.arange(ENTRIES) / PER_UNIT)).astype(np.int32)
    table[-1] = max_code
    return table
