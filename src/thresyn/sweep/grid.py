"""The points of a sweep: every combination of the values on its axes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, Self

from thresyn.common.errors import InputError, require_choice, require_int
from thresyn.experiments.scales import percents_of
from thresyn.memory.rules import RULES
from thresyn.model.array.commands import ORDERS
from thresyn.model.array.config import MAX_PATTERNS

BINARY_RULES = tuple(name for name, rule in RULES.items() if rule.on_bits)
BASELINE = "hopfield"
MAX_VALUES = 4097
"""On one axis: every number of flips in the largest memory."""

Numbers = int | Iterable[int] | None
Names = str | Iterable[str] | None


@dataclass(frozen=True)
class Grid:
    neurons: int
    patterns: list[int]
    flips: list[int]
    threshold_bits: list[int]
    rules: list[str]
    orders: list[str]

    @classmethod
    def of(
        cls,
        neurons: int,
        patterns: Numbers,
        flips: Numbers,
        threshold_bits: Numbers,
        rules: Names,
        orders: Names,
    ) -> Self:
        """Check each axis, and fill in those that are None."""

        percents = partial(percents_of, neurons)

        def numbers(
            name: str, given: Numbers, default: list[int], low: int, high: int
        ) -> list[int]:
            return sorted(_axis(name, given, default, partial(require_int, low=low, high=high)))

        def names(name: str, given: Names, choices: tuple[str, ...]) -> list[str]:
            return _axis(name, given, choices, partial(require_choice, choices=choices))

        return cls(
            neurons,
            numbers("patterns", patterns, percents(5, 10, 15, 20, 30, 40, 50), 1, MAX_PATTERNS),
            numbers("flips", flips, percents(5, 10, 20, 30, 40), 0, neurons),
            numbers("threshold_bits", threshold_bits, [4, 5, 8], 2, 16),
            names("rules", rules, BINARY_RULES),
            names("orders", orders, ORDERS),
        )

    @property
    def usual(self) -> dict[str, Any]:
        """Where a plot holds its other axes: near 10% noise, 8 bits and `rounds`."""
        return {
            "flips": min(self.flips, key=lambda flips: abs(10 * flips - self.neurons)),
            "threshold_bits": min(self.threshold_bits, key=lambda bits: abs(bits - 8)),
            "order": min(self.orders, key=ORDERS.index),
        }


def _axis(name: str, given: Any, default: Iterable[Any], check: Callable[[str, Any], Any]) -> list:
    given = default if given is None else given
    several = isinstance(given, Iterable) and not isinstance(given, str)
    values = list(islice(given, MAX_VALUES + 1)) if several else [given]
    if not 0 < len(values) <= MAX_VALUES:
        raise InputError(f"{name} must have from 1 to {MAX_VALUES:,} values.")
    return list(dict.fromkeys(check(name, value) for value in values))
