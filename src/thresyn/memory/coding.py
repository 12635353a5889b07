"""Patterns as users write them: booleans, 0 and 1, -1 and +1, bytes or greys, and their names."""

import functools
import itertools
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from thresyn.common.errors import InputError, option
from thresyn.common.ink import ink_in
from thresyn.model.array.interface import Bits, Codes, any_set

Coding = Literal["boolean", "0/1", "+-1", "bytes"]
BYTE = np.dtype(np.uint8)


def refuse_value(array: NDArray, wrong: Bits, noun: str, allowed: str) -> InputError:
    """The error for the first value of `array` that is `wrong`."""
    row, neuron = np.argwhere(np.atleast_2d(wrong))[0]
    value = np.atleast_2d(array)[row, neuron]
    shown = "NaN" if value != value else f"{value:g}"
    return InputError(f"{noun.title()} {row} has {shown} at neuron {neuron}. {allowed}")


def are_bytes(array: NDArray, noun: str, usual: Coding) -> bool:
    """Whether `array` is uint8 on a scale of 0 to 255, and not of 0 to 1."""
    if array.dtype != BYTE or (peak := array.max(initial=0)) == 1:
        return False
    if 1 < peak < 128 and usual != "bytes":
        raise InputError(
            f"The {noun}s are bytes that reach only {peak}, so their scale is in doubt. Scale them "
            "to 255, or give booleans or numbers from 0 to 1."
        )
    return peak > 0 or usual == "bytes"


def read_bits(array: NDArray, noun: str, usual: Coding) -> tuple[Bits, Coding]:
    """The states in `array`, and their coding. Nothing but ones counts as the `usual` coding."""
    if array.dtype.kind == "b":
        return array, "boolean"
    if are_bytes(array, noun, usual):
        return ink_in(array / np.float32(255)), "bytes"
    ones = array == _number(1, array.dtype)
    low = array.item(ones.argmin()) if array.size else 1
    if low == 1:
        return ones, "+-1" if usual == "+-1" and array.dtype.kind != "u" else "0/1"
    # Each value must be 1 or `low`, and none can be both.
    if low in (0, -1) and not any_set(ones == (array == _number(low, array.dtype))):
        return ones, "+-1" if low else "0/1"
    wrong = ~ones & (array != 0) & (array != -1)
    if wrong.any():
        advice = (
            "Use booleans, 0 and 1, -1 and +1, or uint8 from 0 to 255. "
            f"Grey needs {option('graded', True)}."
        )
        raise refuse_value(array, wrong, noun, advice)
    raise InputError(
        f"The {noun}s mix codings: they hold both 0 and -1. Use 0 and 1, or -1 and +1."
    )


def write_bits(bits: Bits, coding: Coding, dtype: type | np.dtype = int) -> NDArray:
    if coding == "boolean":
        return bits.copy()
    if coding == "bytes":
        return bits * np.uint8(255)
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
    """Grey values from 0 to 1 or as bytes, or binary ones in any coding."""
    if are_bytes(array, noun, usual):
        return unit_levels(np.arange(256) / 255, noun, max_code)[array], "bytes"
    if not ((array == 0) | (abs(array) == 1)).all():
        return unit_levels(array, noun, max_code), "0/1"
    bits, coding = read_bits(array, noun, usual)
    return write_bits(bits, "+-1", np.int32) * max_code, coding


def write_states(states: NDArray, coding: Coding, max_code: int, dtype: type | np.dtype) -> NDArray:
    """Bits or levels, in `coding` and `dtype`. Grey is floats over its range, or else bytes."""
    if states.dtype.kind == "b":
        return write_bits(states, coding, dtype)
    if coding == "bytes":
        return np.rint(unit_values(states, max_code) * 255).astype(BYTE)
    if (abs(states) == max_code).all():
        return write_bits(states > 0, coding, dtype)
    return states / max_code if coding == "+-1" else unit_values(states, max_code)


def as_unit(values: NDArray) -> NDArray:
    """From 0 to 1, whatever coding they are in."""
    if values.dtype == BYTE and values.max(initial=0) > 1:
        return values / 255
    return (values + 1) / 2 if (values < 0).any() else values


def read_patterns(rows: NDArray, usual: Coding, max_code: int | None) -> tuple[NDArray, Coding]:
    """Rows of levels up to `max_code`, or of bits if that is None."""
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
    # Only rows with the sum of a new one need be looked at closely.
    suspects = np.flatnonzero(np.isin(held.sum(axis=1), new.sum(axis=1))).tolist()
    firsts = {held[index].astype(new.dtype).tobytes(): index for index in reversed(suspects)}
    return [firsts.setdefault(row.tobytes(), index) for index, row in enumerate(new, len(held))]


def read_names(names: Sequence[str], count: int) -> tuple[str, ...]:
    if isinstance(names, str) or not isinstance(names, Iterable):
        names = [names]
    given = tuple(map(str, names))
    if len(given) != count:
        raise InputError(f"There are {count} patterns, but {len(given)} names.")
    return given


def unused_names(held: Sequence[str], count: int) -> tuple[str, ...]:
    """For patterns without names: after their slots, unless `held` has those already."""
    numbered, taken = (f"pattern {slot}" for slot in itertools.count(len(held))), set(held)
    return tuple(itertools.islice((name for name in numbered if name not in taken), count))
