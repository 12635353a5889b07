"""How well stored patterns come back, and the refusal of those that cannot."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from thresyn.common import progress
from thresyn.common.errors import StoreError, option
from thresyn.common.progress import Update
from thresyn.common.wording import counted, listed, printable
from thresyn.memory.kinds import ALL, GradedMemory, MemoryKind, Slots, recall_options
from thresyn.memory.rules import Learned, LearningOptions
from thresyn.model.array.interface import Bits

NOISE_PERCENTS = (2, 5, 10, 15, 20, 25, 30, 35, 40)
PROBES_A_LEVEL = 200
RELIABLE = 0.9
"""The share of probes that must come back exactly for a level of noise to count as survived."""
SCOUTS, HOPELESS = 20, 0.7
"""A level gets this many probes first. If a smaller share than that comes back, it gets no more."""
SUSPECTS, PROBES_A_SUSPECT = 5, 40
"""A level gives each pattern too few probes to judge it by, so the worst few are tried again."""
SAMPLED = 32
"""After a small addition, a level tries only the new patterns and others, to make up this many."""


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
    probes: dict[int, int]
    """For each of those numbers, how many probes there were."""
    sampled: int | None
    """After a small addition, how many of the patterns were tried. None if all were."""
    weakest: str
    """The pattern that came back least often, at the noise survived or else the least tried."""
    weakest_recall: float
    skipped: tuple[str, ...] = ()
    """The names of the patterns given that were held already, or given twice."""
    cycles: int | None
    """Spent on learning alone. None on the model."""
    graded: bool = False
    """The memory recalls with graded states, though these measurements use binary ones."""

    @property
    def survives(self) -> int:
        """The most flipped bits from which at least 90% of probes came back."""
        return _survived(self.recall)

    def __str__(self) -> str:
        learning = counted(self.passes, "pass")
        if self.margin is not None:
            learning += f", margin {self.margin:,}" + (not self.converged) * ", not converged"
        if self.cycles is not None:
            learning += f", {self.cycles:,} cycles"
        flips = self.survives or min(self.recall)
        noise = f"{counted(flips, 'flipped bit')} ({flips / self.neurons:.0%})"
        verdict = f"Survives {noise}" if self.survives else f"Does not survive {noise}"
        lines = [
            f"{counted(self.patterns, 'pattern')} of {self.neurons:,} values, "
            f"{self.stable:,} stable ({self.rule} rule: {learning}).",
            f"{verdict}: {self.recall[flips]:.0%} of probes came back exactly"
            + (", measured with binary states." if self.graded else "."),
        ]
        if self.sampled:
            lines.append(f"That is from {self.sampled:,} of the patterns, the new among them.")
        if self.patterns > 1 and self.weakest_recall < 1:
            lines.append(f"The weakest is {self.weakest}, at {self.weakest_recall:.0%}.")
        if self.skipped:
            lines.append(f"Stored already: {listed(list(self.skipped))}.")
        return "\n".join(map(printable, lines))


def measure(
    memory: MemoryKind,
    names: Sequence[str],
    options: LearningOptions,
    learned: Learned,
    first: int = 0,
) -> StoreReport:
    """Raise the noise until recall is no longer reliable, and then find the weakest pattern.

    The patterns from slot `first` on are new. If they are few, only a sample is tried, except at
    the noise by which a rule that converges is judged.
    """
    (held, size), (training, margin), seed = memory.patterns.shape, learned, options.seed
    sample = _sample(held, first, seed)
    with progress.task("Measuring recall") as update:
        stable = memory.count_stable(first)
        if sample is ALL:
            levels = _scouted_levels(memory, seed, update)
        else:
            levels = _sampled_levels(memory, seed, update, sample, options.rule.converges)
        shares = {flips: level.share for flips, level in levels.items()}
        probes = {flips: level.probes for flips, level in levels.items()}

        flips = _survived(shares) or min(shares)
        # Of patterns that did equally well there, those that failed most at other levels go first.
        elsewhere = np.sum([level.failures.clip(0) for level in levels.values()], axis=0)
        worst_first = np.lexsort((-elsewhere, -levels[flips].failures))
        suspects = worst_first[: SUSPECTS if sample is ALL else 1]
        recalling = recall_options(size)
        again = memory.trials(flips, PROBES_A_SUSPECT, seed ^ 2**30, recalling, suspects).recalled
    return StoreReport(
        rule=options.name,
        neurons=size,
        patterns=held,
        margin=margin,
        passes=training.passes,
        converged=None if margin is None else training.converged,
        stable=stable,
        recall=shares,
        probes=probes,
        sampled=probes[flips] if probes[flips] < held else None,
        weakest=names[suspects[again.argmin()]],
        weakest_recall=float(again.min() / PROBES_A_SUSPECT),
        cycles=training.cycles,
        graded=isinstance(memory, GradedMemory),
    )


class _Level(NamedTuple):
    """How recall went at one level of noise."""

    failures: NDArray[np.int64]
    """For each pattern. One that was not tried has -1, and so is the last to be suspected."""
    probes: int
    share: float


def _try(memory: MemoryKind, flips: int, seed: int, slots: Slots, probes: int) -> _Level:
    """With at least as many `probes`, and equally many of each pattern in `slots`."""
    held, size = memory.patterns.shape
    failures = np.full(held, -1)
    count = -(-probes // len(failures[slots]))
    recalled = memory.trials(flips, count, seed, recall_options(size), slots).recalled
    failures[slots] = count - recalled
    return _Level(failures, count * len(recalled), float(recalled.sum() / (count * len(recalled))))


def _scouted_levels(memory: MemoryKind, seed: int, update: Update) -> dict[int, _Level]:
    """A few probes pass over the levels that are plainly survived. The rest get all of them."""
    (held, size), levels = memory.patterns.shape, {}
    scouts = np.arange(held)[:: -(-held // SCOUTS)]
    for flips in _noise_levels(size):
        update(f"{flips} flipped bits")
        levels[flips] = _try(memory, flips, seed, scouts, SCOUTS)
        if levels[flips].share < 1 and (levels[flips].share >= HOPELESS or len(levels) == 1):
            levels[flips] = _try(memory, flips, seed, ALL, PROBES_A_LEVEL)
        if levels[flips].share < RELIABLE:
            break
    for flips in reversed(levels):
        if levels[flips].share >= RELIABLE and levels[flips].probes < PROBES_A_LEVEL:
            levels[flips] = _try(memory, flips, seed, ALL, PROBES_A_LEVEL)
        if levels[flips].share >= RELIABLE:
            break
    return levels


def _sampled_levels(
    memory: MemoryKind, seed: int, update: Update, sample: Slots, judged: bool
) -> dict[int, _Level]:
    """One probe of each in `sample`. If the memory is `judged` by the least noise, that has all."""
    levels: dict[int, _Level] = {}
    for flips in _noise_levels(memory.patterns.shape[1]):
        update(f"{flips} flipped bits")
        slots, probes = (ALL, PROBES_A_LEVEL) if judged and not levels else (sample, 1)
        levels[flips] = _try(memory, flips, seed, slots, probes)
        if levels[flips].share < RELIABLE:
            break
    return levels


def is_recallable(memory: MemoryKind, seed: int) -> bool:
    """Whether it survives the least noise that `measure` tries."""
    least = _noise_levels(memory.patterns.shape[1])[0]
    return _try(memory, least, seed, ALL, PROBES_A_LEVEL).share >= RELIABLE


def _noise_levels(size: int) -> list[int]:
    return sorted({max(1, round(size * percent / 100)) for percent in NOISE_PERCENTS})


def _sample(held: int, first: int, seed: int) -> Slots:
    """The slots to try, of which those from `first` on are new."""
    new = held - first
    if held <= SAMPLED or not 0 < new <= SAMPLED // 4:
        return ALL
    earlier = np.random.default_rng([seed, held]).choice(first, SAMPLED - new, replace=False)
    return np.append(earlier, np.arange(first, held))


def _survived(shares: dict[int, float]) -> int:
    return max((flips for flips, share in shares.items() if share >= RELIABLE), default=0)


def refuse_near_duplicates(patterns: Bits, names: Sequence[str], first: int = 0) -> None:
    """The neuron in which two such patterns differ gets the same inputs from both.

    Those before slot `first` are not compared with each other.
    """
    signs, size = np.where(patterns, np.float32(1), np.float32(-1)), patterns.shape[1]
    overlaps = signs @ signs[first:].T
    for overlap, how in ((size - 2, ""), (2 - size, " once one of them is inverted")):
        for one, new in np.argwhere(np.triu(overlaps == overlap, 1 - first))[:1].tolist():
            raise StoreError(
                f"{names[one]} and {names[first + new]} differ in just one bit{how}, and no "
                "thresholds can hold both. Leave one out, or make them differ more."
            )


def require_recallable(report: StoreReport) -> None:
    advice = (
        "The memory is as it was. Prototypes hold a pattern for each neuron, however alike: start "
        f"a memory with {option('rule', 'prototype')}. Or store fewer or less similar patterns, "
        f"use more neurons or threshold bits, or pass {option('strict', False)} to keep the result."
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
