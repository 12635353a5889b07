"""Arrays of numbers as levels, and .npy files as arrays."""

from pathlib import Path
from tokenize import TokenError

import numpy as np
from numpy.typing import NDArray

from thresyn.common.errors import InputError
from thresyn.io.pictures import Levels

MAX_VALUES = 2**26


def read_array(path: Path) -> NDArray:
    """One, two or three dimensions of real numbers, not yet read from the disk."""
    try:
        array: NDArray = np.lib.format.open_memmap(path, "r")
    except (EOFError, SyntaxError, TokenError, ValueError) as error:
        raise InputError(f"{path} is damaged, or is not an array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{path} holds {array.dtype.name} values, not numbers or booleans.")
    if array.size > MAX_VALUES:
        raise InputError(f"{path} holds {array.size:,} values, and the limit is {MAX_VALUES:,}.")
    if array.ndim > 2 and array.shape[-1] == 1:
        array = array[..., 0]
    in_colour = array.ndim == 3 and array.shape[2] in (3, 4) and array.shape[1] > 8
    if not array.size or not 1 <= array.ndim <= 3 or in_colour:
        raise InputError(
            f"{path} has shape {array.shape}. Use (pixels,), (height, width), (count, pixels) or "
            "(count, height, width), and save colour pictures as PNG."
        )
    return array


def as_levels(array: NDArray, source: object) -> Levels:
    """From booleans, -1 and +1, numbers from 0 to 1, or bytes from 0 to 255."""
    values = array.astype(np.float32)
    if array.dtype == np.uint8 and array.max() > 127:
        values /= 255
    if (np.abs(values) == 1).all():
        return values.clip(0)
    if (wrong := ~((values >= 0) & (values <= 1))).any():
        place = np.unravel_index(wrong.argmax(), wrong.shape)
        if values[place] == -1 and (values == 0).any():
            raise InputError(f"{source} mixes 0 and -1. Use 0 and 1, or -1 and +1.")
        raise InputError(
            f"{source} has {values[place]:g} at index {list(map(int, place))}. Use booleans, "
            "-1 and +1, numbers from 0 to 1, or uint8 values from 0 to 255."
        )
    return values
