"""How well stored patterns come back, and the refusal of those that cannot."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from thresyn.common import progress
from thresyn.common.errors import StoreError, option
from thresyn.common.wording import counted, listed, printable
from thresyn.memory.kinds import GradedMemory, MemoryKind, recall_options
from thresyn.memory.rules import Learned
from thresyn.model.array.interface import Bits

NOISE_PERCENTS = (2, 5, 10, 15, 20, 25, 30, 35, 40)
PROBES_A_LEVEL = 200
RELIABLE = 0.9
"""The share of probes that must come back exactly for a level of noise to count as survived."""
SUSPECTS, PROBES_A_SUSPECT = 5, 40
"""A level gives each pattern too few probes to judge it by, so the worst few are tried again."""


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
    weakest: str
    """The pattern that came back least often, at the noise survived or else the least tried."""
    weakest_recall: float
    skipped: tuple[str, ...]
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
        if self.patterns > 1 and self.weakest_recall < 1:
            lines.append(f"The weakest is {self.weakest}, at {self.weakest_recall:.0%}.")
        if self.skipped:
            lines.append(f"Stored already: {listed(list(self.skipped))}.")
        return "\n".join(map(printable, lines))


def measure(
    memory: MemoryKind,
    names: Sequence[str],
    rule: str,
    learned: Learned,
    skipped: tuple[str, ...],
    seed: int,
) -> StoreReport:
    """Raise the noise until recall is no longer reliable, and then find the weakest pattern."""
    (held, size), (training, margin) = memory.patterns.shape, learned
    count, options = -(-PROBES_A_LEVEL // held), recall_options(size)
    recalled, shares = {}, {}
    with progress.task("Measuring recall") as update:
        stable = memory.trials(0, 1, seed, recall_options(size, limit=0)).recalled
        for flips in sorted({max(1, round(size * percent / 100)) for percent in NOISE_PERCENTS}):
            update(f"{flips} flipped bits")
            recalled[flips] = memory.trials(flips, count, seed, options).recalled
            shares[flips] = float(recalled[flips].sum() / (held * count))
            if shares[flips] < RELIABLE:
                break

        flips = _survived(shares) or min(shares)
        # Of patterns that did equally well there, those that failed most at other levels go first.
        suspects = np.lexsort((np.sum(list(recalled.values()), axis=0), recalled[flips]))[:SUSPECTS]
        again = memory.trials(flips, PROBES_A_SUSPECT, seed ^ 2**30, options, suspects).recalled
    return StoreReport(
        rule=rule,
        neurons=size,
        patterns=held,
        margin=margin,
        passes=training.passes,
        converged=None if margin is None else training.converged,
        stable=int(stable.sum()),
        recall=shares,
        weakest=names[suspects[again.argmin()]],
        weakest_recall=float(again.min() / PROBES_A_SUSPECT),
        skipped=skipped,
        cycles=training.cycles,
        graded=isinstance(memory, GradedMemory),
    )


def _survived(shares: dict[int, float]) -> int:
    return max((flips for flips, share in shares.items() if share >= RELIABLE), default=0)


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
        f"threshold bits, or pass {option('strict', False)} to keep the result anyway."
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
