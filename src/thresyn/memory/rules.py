"""The learning rules, on any device, with their settings and schedules."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from thresyn.common.errors import InputError, require_choice, require_int
from thresyn.common.progress import Update, unwatched
from thresyn.devices.array import as_graded
from thresyn.memory import schedule
from thresyn.memory.host_rules import SUPPLIED, RuleFunction, learned_weights
from thresyn.memory.rounding import as_codes
from thresyn.model.array.commands import MAX_STEPS
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import ArrayDevice, Codes, Training

CUSTOM = "custom"
"""What devices call every rule that learns on the host, and what users' own functions go by."""
SETTINGS = ("passes", "margin", "step", "relax_every")

Learned = tuple[Training, int | None]
"""The training, and its last margin if the rule has one."""


@dataclass(frozen=True)
class LearningOptions:
    """A rule and its settings. None is the default."""

    chosen: str | RuleFunction
    passes: int | None = None
    margin: int | None = None
    step: int | None = None
    relax_every: int | None = None
    literal: bool = False
    """On graded patterns, use the paper's own form of the Hebbian rule."""
    seed: int = 0
    weights: Codes | None = field(default=None, compare=False)
    """Those that the device has already, if learning is to carry on from what they have reached."""

    @property
    def name(self) -> str:
        return CUSTOM if callable(self.chosen) else self.chosen

    @property
    def rule(self) -> Rule:
        if callable(self.chosen):
            return ON_HOST
        return RULES[require_choice("rule", self.chosen, tuple(RULES))]

    @property
    def settings(self) -> dict[str, int]:
        """Those that were given."""
        return {name: int(value) for name in SETTINGS if (value := getattr(self, name)) is not None}

    @property
    def trains_further(self) -> bool:
        """Whether there is work to do even if no pattern is new."""
        return callable(self.chosen) or (self.rule.converges and bool(self.settings))

    def with_settings(self, settings: dict[str, int]) -> Self:
        every: dict[str, Any] = dict.fromkeys(SETTINGS) | settings
        return replace(self, **every)

    def check(self, config: ArrayConfig, size: int) -> None:
        # The bound on the margin is the same on every build.
        for setting, low, high in (
            ("passes", 1, MAX_STEPS),
            ("margin", 0, math.isqrt(config.max_code**2 * size)),
            ("step", 1, config.max_code),
            ("relax_every", 1, MAX_STEPS),
        ):
            if (value := getattr(self, setting)) is not None:
                if setting not in self.rule.settings:
                    raise InputError(f"{setting} does not apply to the {self.name} rule.")
                require_int(setting, value, low, high)


@dataclass(frozen=True, kw_only=True)
class Rule:
    learn: Callable[[ArrayDevice, NDArray, int, LearningOptions, Update], Learned]
    """Hands a device the patterns from a slot on, and teaches it."""
    on_bits: str | None = None
    """The command set's name for the rule on binary patterns, if it keeps them as bits."""
    on_levels: str | None = None
    """Its name for the rule on grey patterns, if it takes them."""
    settings: tuple[str, ...] = ()
    converges: bool = False
    """It trains on all the patterns until they hold, so `strict` refuses those that do not."""

    def held_as(self, patterns: NDArray) -> str:
        name = self.on_bits if patterns.dtype == bool else self.on_levels
        assert name is not None
        return name


def learn(
    device: ArrayDevice,
    patterns: NDArray,
    first: int,
    options: LearningOptions,
    update: Update = unwatched,
) -> Learned:
    """Teach `patterns` to a device that has learned those before slot `first`."""
    return options.rule.learn(device, patterns, first, options, update)


def rule_named(held_as: str) -> str | None:
    """The users' name for the rule that a device reports. None if it is blank."""
    names = (name for name, rule in RULES.items() if held_as in (rule.on_bits, rule.on_levels))
    return CUSTOM if held_as == CUSTOM else next(names, None)


def hebb_step(config: ArrayConfig) -> int:
    """The Hebbian rule's default step, in codes."""
    return 2 ** max(0, config.threshold_bits - 4)


def _perceptron(
    device: ArrayDevice, patterns: NDArray, first: int, options: LearningOptions, update: Update
) -> Learned:
    _fill_slots(device, patterns, first, options.rule)
    count, size = patterns.shape
    return schedule.train(
        device,
        size,
        count,
        seed=options.seed,
        margin=options.margin,
        passes=options.passes,
        earlier=_reached(options.weights, patterns[:first]),
        easy=schedule.is_easy(patterns, device.config.max_code),
        update=update,
    )


def _reached(weights: Codes | None, patterns: NDArray) -> schedule.Earlier | None:
    """The largest margin that `weights` give all of `patterns`, if they hold them.

    It is read off the weights, so it is right after loading, attaching or assigning too.
    """
    if weights is None or not len(patterns):
        return None
    s = np.where(patterns, 1.0, -1.0)
    margin = int((s * (s @ weights.T)).min()) - 1
    return schedule.Earlier(len(patterns), margin) if margin >= 0 else None


def _hebb(
    device: ArrayDevice, patterns: NDArray, first: int, options: LearningOptions, update: Update
) -> Learned:
    """Only the new patterns are presented. Earlier ones count towards `relax_every`."""
    _fill_slots(device, patterns, first, options.rule)
    step = options.step or hebb_step(device.config)
    passes, period = options.passes or 1, options.relax_every

    def present(first: int, passes: int) -> Training:
        if patterns.dtype == bool:
            return device.hebb(first, step, passes)
        rate = round(step * 2**device.config.threshold_bits / device.config.max_code)
        return as_graded(device).graded_hebb(first, rate, passes, options.literal)

    if period is None:
        return present(first, passes), None
    runs, shown, count = [], first, len(patterns)
    for _ in range(passes):
        start = first
        while start < count:
            stop = min(count, start + period - shown % period)
            device.hold(stop, options.rule.held_as(patterns))
            runs.append(present(start, 1))
            shown, start = shown + stop - start, stop
            if shown % period == 0:
                device.relax()
    return total(runs, passes), None


def _prototype(
    device: ArrayDevice, patterns: NDArray, first: int, options: LearningOptions, update: Update
) -> Learned:
    """Each new pattern becomes the thresholds of a neuron of its own."""
    graded, (count, inputs) = as_graded(device), patterns.shape
    graded.hold_prototypes(inputs, first)
    graded.write_prototypes(first, patterns[first:], np.arange(first, count))
    graded.hold_prototypes(inputs, count)
    return Training(converged=False, passes=1), None


def _on_host(
    device: ArrayDevice, patterns: NDArray, first: int, options: LearningOptions, update: Update
) -> Learned:
    """A function works out all the weights, from all the patterns."""
    function = options.chosen if callable(options.chosen) else SUPPLIED[options.chosen]
    codes = as_codes(learned_weights(function, patterns), patterns, device.config.max_code)
    _fill_slots(device, patterns, first, options.rule)
    device.write_weights(codes)
    return Training(converged=False, passes=1), None


ON_HOST = Rule(learn=_on_host, on_bits=CUSTOM)
RULES = {
    "perceptron": Rule(
        learn=_perceptron, on_bits="perceptron", settings=("passes", "margin"), converges=True
    ),
    "hebb": Rule(
        learn=_hebb,
        on_bits="hebb",
        on_levels="graded hebb",
        settings=("passes", "step", "relax_every"),
    ),
    "prototype": Rule(learn=_prototype, on_levels="prototype"),
    **dict.fromkeys(SUPPLIED, ON_HOST),
}
"""By the names that users give. The API, the command line and sweeps all read this table."""


def _fill_slots(device: ArrayDevice, patterns: NDArray, first: int, rule: Rule) -> None:
    write = device.write_patterns if patterns.dtype == bool else as_graded(device).write_levels
    write(first, patterns[first:])
    device.hold(len(patterns), rule.held_as(patterns))


def total(runs: list[Training], passes: int) -> Training:
    cycles = None if runs[0].cycles is None else sum(run.cycles or 0 for run in runs)
    return Training(runs[-1].converged, passes, cycles)
