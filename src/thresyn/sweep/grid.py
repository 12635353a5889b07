"""The points of a sweep: every combination of the values on its axes."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import islice, product
from typing import Any, Self

from thresyn.common.errors import InputError, require_choice, require_int
from thresyn.experiments.scales import percents_of
from thresyn.memory.host_rules import RuleFunction
from thresyn.memory.rules import RULES
from thresyn.model.array.commands import ORDERS
from thresyn.model.array.config import MAX_PATTERNS

BINARY_RULES = tuple(name for name, rule in RULES.items() if rule.on_bits)
USUAL_RULES = ("perceptron", "hebb")
BASELINE = "hopfield"
MAX_VALUES = 4097
"""On one axis: every number of flips in the largest memory."""

Numbers = int | Iterable[int] | None
Names = str | Iterable[str] | None
Rules = str | RuleFunction | Iterable[str | RuleFunction] | None


@dataclass(frozen=True)
class Grid:
    neurons: int
    patterns: list[int]
    flips: list[int]
    hidden: list[int]
    threshold_bits: list[int]
    rules: dict[str, str | RuleFunction]
    """By what the table calls them."""
    orders: list[str]

    @classmethod
    def of(
        cls,
        neurons: int,
        patterns: Numbers,
        flips: Numbers,
        hidden: Numbers,
        threshold_bits: Numbers,
        rules: Rules,
        orders: Names,
    ) -> Self:
        """Check each axis, and fill in those that are None."""

        percents = partial(percents_of, neurons)

        def numbers(
            name: str, given: Numbers, default: list[int], low: int, high: int
        ) -> list[int]:
            return sorted(_axis(name, given, default, partial(require_int, low=low, high=high)))

        usual_flips = percents(5, 10, 20, 30, 40) if hidden is None else [0]
        grid = cls(
            neurons,
            numbers("patterns", patterns, percents(5, 10, 15, 20, 30, 40, 50), 1, MAX_PATTERNS),
            numbers("flips", flips, usual_flips, 0, neurons),
            numbers("hidden", hidden, [0], 0, neurons - 1),
            numbers("threshold_bits", threshold_bits, [4, 5, 8], 2, 16),
            _labelled(_axis("rules", rules, USUAL_RULES, _require_rule)),
            _axis("orders", orders, ORDERS, partial(require_choice, choices=ORDERS)),
        )
        if grid.flips[-1] + grid.hidden[-1] > neurons:
            raise InputError(
                f"{neurons:,} neurons cannot have {grid.hidden[-1]:,} hidden and "
                f"{grid.flips[-1]:,} others flipped."
            )
        return grid

    @property
    def recalls(self) -> list[tuple[str, int, int]]:
        """The order, flips and hidden states of each way in which a network is recalled."""
        return list(product(self.orders, self.flips, self.hidden))

    @property
    def usual(self) -> dict[str, Any]:
        """Where a plot holds its other axes: near 10% noise, none hidden, 8 bits and `rounds`."""
        return {
            "flips": min(self.flips, key=lambda flips: abs(10 * flips - self.neurons)),
            "hidden": self.hidden[0],
            "threshold_bits": min(self.threshold_bits, key=lambda bits: abs(bits - 8)),
            "order": min(self.orders, key=ORDERS.index),
        }


def _require_rule(name: str, rule: Any) -> str | RuleFunction:
    return rule if callable(rule) else require_choice(name, rule, BINARY_RULES)


def _labelled(rules: list[str | RuleFunction]) -> dict[str, str | RuleFunction]:
    """No function can pass for a named rule, or for another function of the same name."""
    labelled, uses = {}, Counter[str]()
    for rule in rules:
        name = getattr(rule, "__name__", type(rule).__name__)
        label = rule if isinstance(rule, str) else f"function {name}"
        uses[label] += 1
        labelled[label if uses[label] == 1 else f"{label} ({uses[label]})"] = rule
    return labelled


def _axis(name: str, given: Any, default: Iterable[Any], check: Callable[[str, Any], Any]) -> list:
    given = default if given is None else given
    several = isinstance(given, Iterable) and not isinstance(given, str)
    values = list(islice(given, MAX_VALUES + 1)) if several else [given]
    if not 0 < len(values) <= MAX_VALUES:
        raise InputError(f"{name} must have from 1 to {MAX_VALUES:,} values.")
    checked = (check(name, value) for value in values)
    return list({id(each) if callable(each) else each: each for each in checked}.values())
