"""Fixed-point number formats."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from thresyn.common.errors import InputError, require_int

Codes = NDArray[np.int64]


@dataclass(frozen=True)
class Format:
    """Signed codes of `bits` bits, up to `max_code` either way. 2**fraction stands for 1."""

    bits: int
    fraction: int

    def __post_init__(self) -> None:
        bits = require_int("A format's bits", self.bits, 3, 52)
        fraction = require_int(f"The fraction bits of {bits} bits", self.fraction, 1, bits - 2)
        object.__setattr__(self, "bits", bits)
        object.__setattr__(self, "fraction", fraction)

    @property
    def one(self) -> int:
        return 1 << self.fraction

    @property
    def max_code(self) -> int:
        return (1 << self.bits - 1) - 1

    def encode(self, numbers: ArrayLike) -> Codes:
        """The nearest codes. Ties go to the even one, and numbers out of range to max_code."""
        largest = self.max_code / self.one
        return np.rint(np.clip(numbers, -largest, largest) * self.one).astype(np.int64)

    def decode(self, codes: ArrayLike) -> NDArray[np.float64]:
        return np.asarray(codes, np.float64) / self.one

    def __str__(self) -> str:
        return f"{self.bits} bits with {self.fraction} fraction bits"


@dataclass(frozen=True, kw_only=True)
class Formats:
    """With the network and the samples, these decide every result."""

    weight: Format = Format(16, 11)
    value: Format = Format(8, 5)
    """Inputs and hidden outputs."""
    delta: Format = Format(16, 14)
    """Deltas, and what they are made from: errors, slopes and the learning rate."""
    table_bits: int = 8
    """The sigmoid's tables have 2**table_bits entries."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "table_bits", require_int("table_bits", self.table_bits, 5, 12))
        weight, value, delta = self.weight.fraction, self.value.fraction, self.delta.fraction
        if not max(value, self.table_fraction) <= weight < value + delta:
            raise InputError(
                f"Weights need from {max(value, self.table_fraction)} to {value + delta - 1} "
                f"fraction bits to suit the other formats, not {weight}."
            )

    @property
    def table_fraction(self) -> int:
        """Fraction bits of a sum that choose its table entry. Tables span sums from -8 to 8."""
        return self.table_bits - 4

    @property
    def change_shift(self) -> int:
        """Bits to round off delta * value, to make it a change of weight."""
        return self.delta.fraction + self.value.fraction - self.weight.fraction

    @property
    def finest_rate(self) -> int:
        """The smallest rate at which the perceptron's updates need no rounding.

        From zero weights the rate only scales them, so this one leaves them the most room.
        """
        return 1 << self.change_shift

    def __str__(self) -> str:
        return (
            f"weights of {self.weight}, values of {self.value}, deltas of {self.delta} "
            f"and tables of {2**self.table_bits} entries"
        )

    def as_fields(self) -> dict[str, int]:
        """The flat form that configurations and files use."""
        fields = {"table_bits": self.table_bits}
        for name in ("weight", "value", "delta"):
            number = getattr(self, name)
            fields |= {f"{name}_bits": number.bits, f"{name}_fraction": number.fraction}
        return fields

    @classmethod
    def from_fields(cls, fields: dict[str, int]) -> Formats:
        numbers = {
            name: Format(fields[f"{name}_bits"], fields[f"{name}_fraction"])
            for name in ("weight", "value", "delta")
        }
        return cls(table_bits=fields["table_bits"], **numbers)


DEFAULT_FORMATS = Formats()
