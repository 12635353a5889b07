"""A network's scaling in whole numbers, for processors without floating point.

A measurement is its value times 10**decimals, in 32 bits. Every one of them gets the code that
Python gives its value.
"""

import math
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike, NDArray

LOWEST, HIGHEST = -(2**31), 2**31 - 1
MAX_DECIMALS = 9
SHIFT = 47
"""The fraction bits of a line. Codes have at most 16 bits, so that leaves one of 64 to spare."""
FINE_BITS = 32
"""The further ones of its gain, whose rounding would otherwise add up over 2**32 measurements."""

Wholes = NDArray[np.int64]


@dataclass(frozen=True, kw_only=True)
class Line:
    """code = (height >> SHIFT) - max_code, from `low` to `high`. Beyond, it is at its limit."""

    gain: int
    offset: int
    low: int
    high: int
    exceptions: dict[int, int] = field(default_factory=dict)
    """The code of each measurement that the line gets wrong. These lie at ties."""

    def heights(self, measurements: Wholes) -> Wholes:
        """offset + ((measurement - low) * gain >> FINE_BITS), in 64 bits at a time."""
        along = (measurements - self.low).astype(np.uint64)
        gain, fine_gain = divmod(self.gain, 2**FINE_BITS)
        return (along * gain + (along * fine_gain >> FINE_BITS) + self.offset).astype(np.int64)


@dataclass(frozen=True, kw_only=True)
class Feature:
    centre: float
    spread: float
    """Infinite for a feature that is ignored."""
    scale: int
    max_code: int
    decimals: int

    def codes(self, measurements: ArrayLike) -> Wholes:
        """What the estimators send for these."""
        values = np.asarray(measurements) / 10**self.decimals
        with np.errstate(over="ignore"):
            scaled = (values / self.spread - self.centre / self.spread) * self.scale
        return np.rint(np.clip(scaled, -self.max_code, self.max_code)).astype(np.int64)

    def line(self) -> Line:
        low = min(self._first_above(-self.max_code), HIGHEST)
        high = max(self._first_above(self.max_code - 1) - 1, LOWEST)
        first, last = self.codes([low, high]).tolist()
        line = Line(gain=0, offset=first + self.max_code << SHIFT, low=low, high=high)
        if low >= high or first == last:
            return line
        if last == first + 1:  # The true slope may be too gentle to place this one step.
            before_step = self._first_above(first) - low
            return replace(line, gain=2**FINE_BITS, offset=line.offset + 2**SHIFT - before_step)
        unit, slope = Fraction(1, 10**self.decimals), self.scale / Fraction(self.spread)
        start = (low * unit - Fraction(self.centre)) * slope + self.max_code + Fraction(1, 2)
        gain = round(slope * unit * 2 ** (SHIFT + FINE_BITS))
        line = replace(line, gain=gain, offset=max(0, round(start * 2**SHIFT)))
        return replace(line, exceptions=self._exceptions(line))

    def _first_above(self, code: int) -> int:
        """The first measurement whose code is higher, or one past the last. Codes never fall."""
        first, past = LOWEST, HIGHEST + 1
        while first < past:
            tried = np.unique(np.linspace(first, past - 1, 256).astype(np.int64))
            below = int(np.count_nonzero(self.codes(tried) <= code))
            first = int(tried[below - 1]) + 1 if below else first
            past = int(tried[below]) if below < len(tried) else past
        return first

    def _exceptions(self, line: Line) -> dict[int, int]:
        """Neither the line nor the true code ever falls. So wherever they differ, they also differ
        next to one of the line's steps or at one of its ends, and all the way there.
        """
        heights = np.arange(2 * self.max_code + 1) << SHIFT
        steps = line.low + (heights - line.offset) / (line.gain / 2**FINE_BITS)
        near = np.append(steps, [line.low, line.high]).clip(line.low, line.high).astype(np.int64)
        found: dict[int, int] = {}
        while len(near):
            beside = (near[:, None] + np.arange(-2, 3)).clip(line.low, line.high)
            suspects = np.setdiff1d(beside, np.array(list(found), np.int64))
            on_line = (line.heights(suspects) >> SHIFT) - self.max_code
            near = suspects[on_line != self.codes(suspects)]
            found |= zip(near.tolist(), self.codes(near).tolist(), strict=True)
        return dict(sorted(found.items()))

    @property
    def needed_decimals(self) -> int:
        """The fewest with which a measurement can reach every code."""
        codes_a_unit = self.scale / self.spread
        return min(math.ceil(math.log10(max(1, codes_a_unit))), MAX_DECIMALS)


@dataclass(frozen=True)
class Target:
    """prediction = whole + (sum * gain + fraction >> shift), times 10**decimals."""

    whole: int = 0
    fraction: int = 0
    gain: int = 0
    shift: int = 0

    @classmethod
    def of(cls, centre: float, step: float, decimals: int) -> Target:
        """For predictions of `centre + step * sum`."""
        start, slope = (Fraction(each) * 10**decimals for each in (centre, step))
        if abs(start) >= 2**61 or slope >= 2**30:
            return cls(whole=2**61)  # Every prediction is then reported as too large.
        shift = max(bits for bits in range(62) if round(slope * 2**bits) <= HIGHEST)
        whole, fraction = divmod(start + Fraction(1, 2), 1)
        return cls(whole, int(fraction * 2**shift), round(slope * 2**shift), shift)
