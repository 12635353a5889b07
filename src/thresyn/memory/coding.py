"""Patterns as users write them: booleans, 0 and 1, -1 and +1, or grey levels, and their names."""

import functools
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from thresyn.common.errors import InputError, option
from thresyn.model.array.interface import Bits, Codes, any_set

Coding = Literal["boolean", "0/1", "+-1"]
CODINGS: tuple[Coding, ...] = ("boolean", "0/1", "+-1")


def as_rows(values: ArrayLike, size: int, noun: str) -> NDArray:
    """`values` as an array of real numbers, with `size` of them in its last dimension."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"The {noun}s are not all the same length.") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"A {noun} must hold numbers or booleans, not {array.dtype.name} values.")
    if array.ndim not in (1, 2) or array.shape[-1] != size:
        flatten = array.ndim > 1 and size in (np.prod(array.shape[-2:]), np.prod(array.shape[1:]))
        raise InputError(
            f"This memory takes one {noun} of shape ({size},) or "
            f"several of shape (count, {size}), not shape {array.shape}."
            + (f" Flatten pictures with .reshape(-1, {size})." if flatten else "")
        )
    if array is not values and np.ma.is_masked(values):
        raise InputError(f"A {noun} cannot have masked values.")
    return array


def refuse_value(array: NDArray, wrong: Bits, noun: str, allowed: str) -> InputError:
    """The error for the first value of `array` that is `wrong`."""
    row, neuron = np.argwhere(np.atleast_2d(wrong))[0]
    value = np.atleast_2d(array)[row, neuron]
    shown = "NaN" if value != value else f"{value:g}"
    return InputError(f"{noun.title()} {row} has {shown} at neuron {neuron}. {allowed}")


def read_bits(array: NDArray, noun: str, usual: Coding) -> tuple[Bits, Coding]:
    """The states in `array`, and their coding. Nothing but ones counts as the `usual` coding."""
    if array.dtype.kind == "b":
        return array, "boolean"
    ones = array == _number(1, array.dtype)
    low = array.item(ones.argmin()) if array.size else 1
    if low == 1:
        return ones, "+-1" if usual == "+-1" and array.dtype.kind != "u" else "0/1"
    # Each value must be 1 or `low`, and none can be both.
    if low in (0, -1) and not any_set(ones == (array == _number(low, array.dtype))):
        return ones, "+-1" if low else "0/1"
    wrong = ~ones & (array != 0) & (array != -1)
    if wrong.any():
        advice = f"Use booleans, 0 and 1, or -1 and +1. Grey needs {option('graded', True)}."
        raise refuse_value(array, wrong, noun, advice)
    raise InputError(
        f"The {noun}s mix codings: they hold both 0 and -1. Use 0 and 1, or -1 and +1."
    )


def write_bits(bits: Bits, coding: Coding, dtype: type | np.dtype = int) -> NDArray:
    if coding == "boolean":
        return bits
    values: NDArray = bits.astype(dtype)
    if coding == "+-1":
        values += values
        values -= _number(1, dtype)
    return values


@functools.cache
def _number(value: int, dtype: type | np.dtype) -> NDArray:
    """As an array, because converting a Python number takes as long as comparing a whole probe."""
    return np.array(value, dtype)


def unit_levels(array: NDArray, noun: str, max_code: int) -> Codes:
    """Values from 0 to 1 as the nearest codes from -max_code to max_code."""
    if (wrong := ~((array >= 0) & (array <= 1))).any():
        raise refuse_value(array, wrong, noun, "Values lie from 0 to 1.")
    return np.rint((array.astype(float) - 0.5) * (2 * max_code)).astype(np.int32)


def unit_values(levels: Codes, max_code: int) -> NDArray[np.float64]:
    """The inverse of `unit_levels`."""
    values = levels / (2 * max_code)
    values += 0.5
    return values


def read_levels(array: NDArray, noun: str, usual: Coding, max_code: int) -> tuple[Codes, Coding]:
    """Grey values from 0 to 1, or binary ones in any coding."""
    if not ((array == 0) | (abs(array) == 1)).all():
        return unit_levels(array, noun, max_code), "0/1"
    bits, coding = read_bits(array, noun, usual)
    return write_bits(bits, "+-1", np.int32) * max_code, coding


def write_states(states: NDArray, coding: Coding, max_code: int, dtype: type | np.dtype) -> NDArray:
    """Bits or levels, in `coding` and `dtype`. If any is grey, as floats over its range."""
    if states.dtype.kind == "b":
        return write_bits(states, coding, dtype)
    if (abs(states) == max_code).all():
        return write_bits(states > 0, coding, dtype)
    return states / max_code if coding == "+-1" else unit_values(states, max_code)


def as_unit(values: NDArray) -> NDArray:
    """From 0 to 1, whatever coding they are in."""
    return (values + 1) / 2 if (values < 0).any() else values


def read_patterns(
    values: ArrayLike, size: int, usual: Coding, max_code: int | None
) -> tuple[NDArray, Coding]:
    """Rows of levels up to `max_code`, or of bits if that is None."""
    rows = np.atleast_2d(as_rows(values, size, "pattern"))
    if not len(rows):
        raise InputError("There are no patterns to store.")
    if max_code is not None:
        return read_levels(rows, "pattern", usual, max_code)
    if (grey := (rows > 0) & (rows < 1)).any():
        advice = (
            f"This memory takes binary patterns. {option('rule', 'prototype')} keeps grey ones, "
            f"and so does the Hebbian rule with {option('graded', True)}."
        )
        raise refuse_value(rows, grey, "pattern", advice)
    return read_bits(rows, "pattern", usual)


def first_copies(held: NDArray, new: NDArray) -> list[int]:
    """For each of `new`, the first row that equals it, counting through `held` and then `new`."""
    firsts: dict[bytes, int] = {}
    rows = enumerate(np.concatenate([held.astype(new.dtype), new]))
    return [firsts.setdefault(row.tobytes(), index) for index, row in rows][len(held) :]


def read_names(names: Sequence[str] | None, slots: Sequence[int]) -> tuple[str, ...]:
    """The names of the patterns in `slots`."""
    if names is None:
        return tuple(f"pattern {slot}" for slot in slots)
    if isinstance(names, str) or not isinstance(names, Iterable):
        names = [names]
    given = tuple(map(str, names))
    if len(given) != len(slots):
        raise InputError(f"There are {len(slots)} patterns, but {len(given)} names.")
    return given
