"""The shapes that users' arrays come in: one row or picture, or a batch of them."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from thresyn.common.errors import InputError, require_int

Shape = tuple[int, ...]


@dataclass(slots=True)  # One is made for each recall, and this is the quickest kind to make.
class Layout:
    rows: NDArray
    """A row for each pattern or probe."""
    shape: Shape
    """As it was given."""
    single: bool
    """It was one, and not a batch."""
    picture: Shape | None
    """The height and width, if those are known."""


def read_layout(values: ArrayLike, size: int, noun: str, picture: Shape | None = None) -> Layout:
    """Real numbers, `size` to a row or a picture. Pictures must have the shape of `picture`.

    Two dimensions are a batch if the rows are `size` long, and otherwise can only be one picture.
    """
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"The {noun}s are not all the same length.") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"A {noun} must hold numbers or booleans, not {array.dtype.name} values.")
    if array is not values and np.ma.is_masked(values):
        raise InputError(f"A {noun} cannot have masked values.")
    given = array.shape
    if given == (size,):
        return Layout(array[None], given, True, picture)
    if given[1:] == (size,):
        return Layout(array, given, False, picture)

    # Some libraries give grey pictures a last axis, for their one channel.
    shape = given[:-1] if given[-1:] == (1,) and given[1:] != picture else given
    if len(shape) in (1, 2) and shape[-1] == size:
        return Layout(array.reshape(-1, size), given, len(shape) == 1, picture)
    if len(shape) in (2, 3) and shape[-2] * shape[-1] == size and picture in (None, shape[-2:]):
        return Layout(array.reshape(-1, size), given, len(shape) == 2, shape[-2:])
    sides = "height, width" if picture is None else f"{picture[0]}, {picture[1]}"
    raise InputError(
        f"This memory takes a {noun} of {size:,} values, in shape ({size},) or ({sides}), or "
        f"several in shape (count, {size}) or (count, {sides}), not shape {given}."
    )


def picture_shape(shape: Any, size: int) -> tuple[int, int] | None:
    """`shape` as a height and width in plain integers, which must make `size` pixels."""
    if shape is None:
        return None
    with suppress(TypeError, ValueError):
        height, width = (require_int("shape", n, 1, size) for n in shape)
        if height * width == size:
            return height, width
    raise InputError(f"shape must be (height, width), with {size} pixels in all, not {shape!r}.")
