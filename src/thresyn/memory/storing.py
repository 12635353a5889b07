"""Storing patterns: learning them, measuring how well they come back, and refusing the worst."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thresyn.common import progress
from thresyn.common.errors import StoreError
from thresyn.common.wording import counted
from thresyn.memory.prototypes import Nearest
from thresyn.memory.training import Options, default_limit, device_rule, learn, run_trials
from thresyn.model.array.interface import ArrayDevice, Bits, RecallOptions, Training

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
        learning = counted(self.passes, "pass")
        if self.margin is not None:
            learning += f", margin {self.margin:,}" + (not self.converged) * ", not converged"
        if self.cycles is not None:
            learning += f", {self.cycles:,} cycles"
        flips = self.survives or min(self.recall)
        noise = f"{counted(flips, 'flipped bit')} ({flips / self.neurons:.0%})"
        verdict = f"Survives {noise}" if self.survives else f"Does not survive {noise}"
        return (
            f"{counted(self.patterns, 'pattern')} of {self.neurons:,} values, "
            f"{self.stable:,} stable ({self.rule} rule: {learning}).\n"
            f"{verdict}: {self.recall[flips]:.0%} of probes came back exactly"
            + (", measured with binary states." if self.graded else ".")
        )


def store(
    device: Any, patterns: NDArray, first: int, options: Options, seed: int, *, graded: bool
) -> StoreReport:
    """Hand the device the patterns from `first` on, teach it, and measure the result."""
    with progress.task("Training") as update:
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
        stable=int(
            run_trials(device, patterns, 0, 1, seed, RecallOptions("rounds", 0)).recalled.sum()
        ),
        recall=_measure_recall(device, patterns, seed),
        cycles=run.cycles,
        graded=graded and options.rule != "prototype",
    )


def _measure_recall(device: ArrayDevice, patterns: NDArray, seed: int) -> dict[int, float]:
    """Raise the noise until recall is no longer reliable."""
    held, size = patterns.shape
    count, shares = -(-PROBES_A_LEVEL // held), {}
    with progress.task("Measuring recall") as update:
        for flips in sorted({max(1, round(size * percent / 100)) for percent in NOISE_PERCENTS}):
            update(f"{flips} flipped bits")
            limit = default_limit(size, "rounds")
            recalled = run_trials(
                device, patterns, flips, count, seed, RecallOptions("rounds", limit)
            ).recalled
            shares[flips] = float(recalled.sum() / (held * count))
            if shares[flips] < RELIABLE:
                break
    return shares


def refuse_near_duplicates(patterns: Bits, names: Sequence[str]) -> None:
    """The neuron in which two such patterns differ gets the same inputs from both."""
    signs, size = np.where(patterns, np.float32(1), np.float32(-1)), patterns.shape[1]
    overlaps = signs @ signs.T
    for overlap, how in ((size - 2, ""), (2 - size, " once one of them is inverted")):
        for first, second in np.argwhere(np.triu(overlaps == overlap, 1))[:1]:
            raise StoreError(
                f"{names[first]} and {names[second]} differ in just one bit{how}, and no "
                "thresholds can hold both. Leave one out, or make them differ more."
            )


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
            f"probes with {counted(flips, 'flipped bit')} came back, and {RELIABLE:.0%} "
            f"must. {advice}"
        )
