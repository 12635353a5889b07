"""Running the learning rules and trials on any device, with their defaults and schedules."""

import math
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from thresyn.common import progress
from thresyn.common.errors import InputError, require_choice, require_int
from thresyn.memory.prototypes import Nearest
from thresyn.model.array.commands import MAX_STEPS, ORDERS
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import ArrayDevice, RecallOptions, Tally, Training
from thresyn.model.array.trials import tally

PASSES_A_MARGIN = 100


def default_limit(size: int, order: str) -> int:
    """Symmetric thresholds settle well within this, unless synchronous updates oscillate."""
    return 200 if order == "synchronous" else min(MAX_STEPS, 200 + 16 * size)


def hebb_step(config: ArrayConfig) -> int:
    """The Hebbian rule's default step, in codes."""
    return 2 ** max(0, config.threshold_bits - 4)


def step_limit(size: int, order: str, limit: int | None) -> int:
    """A user's `limit`, or the default for their `order`. Both are checked."""
    require_choice("order", order, ORDERS)
    if limit is None:
        return default_limit(size, order)
    return require_int("limit", limit, 0, MAX_STEPS)


def device_rule(rule: str, patterns: NDArray) -> str:
    return "graded hebb" if rule == "hebb" and patterns.dtype != bool else rule


def run_trials(
    device: Any, patterns: NDArray, flips: int, count: int, seed: int, options: RecallOptions
) -> Tally:
    """On chip where the build has the trial engine. Elsewhere the same probes are sent to it.

    Graded patterns are tried as black and white, unless they are prototypes.
    """
    if patterns.dtype == bool and device.config.trials:
        return device.trials(flips, count, seed, options)
    if patterns.dtype != bool and device.status().rule == "prototype":
        return tally(Nearest(device, patterns), patterns, flips, count, seed, options)
    return tally(device, patterns > 0, flips, count, seed, options)


@dataclass(frozen=True)
class Options:
    """The settings of a rule. None is the default."""

    rule: str
    passes: int | None = None
    margin: int | None = None
    step: int | None = None
    relax_every: int | None = None
    literal: bool = False
    """On graded patterns, use the paper's own form of the Hebbian rule."""

    def check(self, config: ArrayConfig, size: int) -> None:
        # The bound on the margin is the same on every build.
        for name, rules, low, high in (
            ("passes", ("perceptron", "hebb"), 1, MAX_STEPS),
            ("margin", ("perceptron",), 0, math.isqrt(config.max_code**2 * size)),
            ("step", ("hebb",), 1, config.max_code),
            ("relax_every", ("hebb",), 1, MAX_STEPS),
        ):
            if (value := getattr(self, name)) is not None:
                if self.rule not in rules:
                    raise InputError(f"{name} does not apply to the {self.rule} rule.")
                require_int(name, value, low, high)


def learn(
    device: ArrayDevice,
    patterns: NDArray,
    first: int,
    options: Options,
    update: progress.Update = progress.unwatched,
) -> tuple[Training, int | None]:
    """Teach a device that holds `patterns`. Returns the training, and its margin if it has one."""
    if options.rule == "perceptron":
        return _perceptron(device, patterns.shape[1], options, update)
    return _hebb(device, patterns, first, options), None


def _perceptron(
    device: ArrayDevice, size: int, options: Options, update: progress.Update
) -> tuple[Training, int]:
    """Returns the training and its last margin.

    Unless it is given, the margin starts at limit * sqrt(N) / 2, and falls by a quarter whenever
    its passes do not converge.
    """
    margin, runs = options.margin, []
    if margin is None:
        margin = math.isqrt(device.config.max_code**2 * size) // 2
    while True:
        update(f"margin {margin:,}")
        runs.append(device.perceptron(margin, options.passes or PASSES_A_MARGIN))
        if runs[-1].converged or options.margin is not None or margin == 0:
            return _total(runs, sum(run.passes for run in runs)), margin
        margin = margin * 3 // 4


def _hebb(device: Any, patterns: NDArray, first: int, options: Options) -> Training:
    """Present the patterns from slot `first` on. Earlier ones count towards `relax_every`."""
    step = options.step or hebb_step(device.config)
    passes, period = options.passes or 1, options.relax_every

    def present(first: int, passes: int) -> Training:
        if patterns.dtype == bool:
            return device.hebb(first, step, passes)
        rate = round(step * 2**device.config.threshold_bits / device.config.max_code)
        return device.graded_hebb(first, rate, passes, options.literal)

    if period is None:
        return present(first, passes)
    runs, shown, count = [], first, len(patterns)
    for _ in range(passes):
        start = first
        while start < count:
            stop = min(count, start + period - shown % period)
            device.hold(stop, device_rule("hebb", patterns))
            runs.append(present(start, 1))
            shown, start = shown + stop - start, stop
            if shown % period == 0:
                device.relax()
    return _total(runs, passes)


def _total(runs: list[Training], passes: int) -> Training:
    cycles = None if runs[0].cycles is None else sum(run.cycles or 0 for run in runs)
    return Training(runs[-1].converged, passes, cycles)
