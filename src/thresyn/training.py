"""Storing patterns: the margin schedule, and the measurement of what the memory then recalls."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thresyn.model import progress
from thresyn.model.array.commands import MAX_STEPS
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import ArrayDevice, Bits, Tally, Training
from thresyn.model.array.trials import tally
from thresyn.model.errors import InputError, StoreError, require_int
from thresyn.prototypes import Nearest

PASSES_A_MARGIN = 100
NOISE_PERCENTS = (2, 5, 10, 15, 20, 25, 30, 35, 40)
PROBES_A_LEVEL = 200
RELIABLE = 0.9
"""The share of probes that must come back exactly for a level of noise to count as survived."""


@dataclass(frozen=True, kw_only=True)
class StoreReport:
    rule: str
    neurons: int
    patterns: int
    """All that the memory now holds, earlier ones included."""
    margin: int | None
    """In codes. None for rules that have no margin."""
    passes: int
    converged: bool | None
    """None for rules that have no goal to converge on."""
    stable: int
    """Patterns that recall leaves as they are."""
    recall: dict[int, float]
    """For each number of flipped bits tried, the share of seeded probes recalled exactly."""
    cycles: int | None
    """Spent on learning alone. None on the model."""
    graded: bool = False
    """The memory recalls with graded states, though these measurements use binary ones."""

    @property
    def survives(self) -> int:
        """The most flipped bits from which at least 90% of probes came back."""
        return max((flips for flips, share in self.recall.items() if share >= RELIABLE), default=0)

    def __str__(self) -> str:
        learning = f"{self.passes:,} pass{'es' * (self.passes != 1)}"
        if self.margin is not None:
            learning += f", margin {self.margin:,}" + (not self.converged) * ", not converged"
        if self.cycles is not None:
            learning += f", {self.cycles:,} cycles"
        flips = self.survives or min(self.recall)
        noise = f"{flips} flipped bit{'s' * (flips != 1)} ({flips / self.neurons:.0%})"
        verdict = f"Survives {noise}" if self.survives else f"Does not survive {noise}"
        return (
            f"{self.patterns:,} pattern{'s' * (self.patterns != 1)} of {self.neurons:,} values, "
            f"{self.stable:,} stable ({self.rule} rule: {learning}).\n"
            f"{verdict}: {self.recall[flips]:.0%} of probes came back exactly"
            + (", measured with binary states." if self.graded else ".")
        )


def default_limit(size: int, order: str) -> int:
    """Symmetric thresholds settle well within this, unless synchronous updates oscillate."""
    return 200 if order == "synchronous" else min(MAX_STEPS, 200 + 16 * size)


def hebb_step(config: ArrayConfig) -> int:
    """The Hebbian rule's default step, in codes."""
    return 2 ** max(0, config.threshold_bits - 4)


def device_rule(rule: str, patterns: NDArray) -> str:
    return "graded hebb" if rule == "hebb" and patterns.dtype != bool else rule


def run_trials(
    device: Any, patterns: NDArray, flips: int, count: int, seed: int, order: str, limit: int
) -> Tally:
    """On chip where the build has the trial engine. Elsewhere the same probes are sent to it.

    Graded patterns are tried as black and white, unless they are prototypes.
    """
    if patterns.dtype == bool and device.config.trials:
        return device.trials(flips, count, seed, order, limit)
    if patterns.dtype != bool and device.status().rule == "prototype":
        return tally(Nearest(device, patterns), patterns, flips, count, seed, order, limit)
    return tally(device, patterns > 0, flips, count, seed, order, limit)


def refuse_near_twins(patterns: Bits, names: Sequence[str]) -> None:
    """The neuron in which two such patterns differ gets the same inputs from both."""
    signs, size = np.where(patterns, np.float32(1), np.float32(-1)), patterns.shape[1]
    overlaps = signs @ signs.T
    for overlap, how in ((size - 2, ""), (2 - size, " once one of them is inverted")):
        for first, second in np.argwhere(np.triu(overlaps == overlap, 1))[:1]:
            raise StoreError(
                f"{names[first]} and {names[second]} differ in just one bit{how}, and no "
                "thresholds can hold both. Leave one out, or make them differ more."
            )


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
            ("margin", ("perceptron",), 0, math.isqrt(config.limit**2 * size)),
            ("step", ("hebb",), 1, config.limit),
            ("relax_every", ("hebb",), 1, MAX_STEPS),
        ):
            if (value := getattr(self, name)) is not None:
                if self.rule not in rules:
                    raise InputError(f"{name} does not apply to the {self.rule} rule.")
                require_int(name, value, low, high)


def store(device: Any, patterns: NDArray, first: int, options: Options, seed: int) -> StoreReport:
    """Hand the device the patterns from `first` on, teach it, and measure the result."""
    with progress.step("Training") as update:
        if options.rule == "prototype":
            Nearest(device, patterns).hold(first)
            run, margin = Training(converged=False, passes=1), None
        else:
            write = device.write_patterns if patterns.dtype == bool else device.write_levels
            write(first, patterns[first:])
            device.hold(len(patterns), device_rule(options.rule, patterns))
            run, margin = learn(device, patterns, first, options, update)
    return StoreReport(
        rule=options.rule,
        neurons=patterns.shape[1],
        patterns=len(patterns),
        margin=margin,
        passes=run.passes,
        converged=None if margin is None else run.converged,
        stable=int(run_trials(device, patterns, 0, 1, seed, "rounds", 0).recalled.sum()),
        recall=_measure_recall(device, patterns, seed),
        cycles=run.cycles,
    )


def learn(
    device: ArrayDevice, patterns: NDArray, first: int, options: Options, update: progress.Update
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
        margin = math.isqrt(device.config.limit**2 * size) // 2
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
        rate = round(step * 2**device.config.threshold_bits / device.config.limit)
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


def _measure_recall(device: ArrayDevice, patterns: NDArray, seed: int) -> dict[int, float]:
    """Raise the noise until recall is no longer reliable."""
    held, size = patterns.shape
    count, shares = -(-PROBES_A_LEVEL // held), {}
    with progress.step("Measuring recall") as update:
        for flips in sorted({max(1, round(size * percent / 100)) for percent in NOISE_PERCENTS}):
            update(f"{flips} flipped bits")
            limit = default_limit(size, "rounds")
            recalled = run_trials(device, patterns, flips, count, seed, "rounds", limit).recalled
            shares[flips] = float(recalled.sum() / (held * count))
            if shares[flips] < RELIABLE:
                break
    return shares


def require_recallable(report: StoreReport) -> None:
    advice = (
        "The memory is as it was. Store fewer or less similar patterns, use more neurons or "
        "threshold bits, or pass strict=False to keep the result anyway."
    )
    what = f"{report.patterns:,} patterns in {report.neurons:,} neurons"
    if not report.converged:
        raise StoreError(
            f"Training on {what} did not converge: after {report.passes:,} passes, down to a "
            f"margin of {report.margin}, some neurons were still in error. {advice}"
        )
    if not report.survives:
        flips, share = next(iter(report.recall.items()))
        raise StoreError(
            f"Training on {what} converged, but they cannot be recalled: only {share:.1%} of "
            f"probes with {flips} flipped bit{'s' * (flips != 1)} came back, and {RELIABLE:.0%} "
            f"must. {advice}"
        )
