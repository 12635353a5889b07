"""The paper's claims, each with a test on the measurements. The criteria are thresyn's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from thresyn.experiments.estimates import Estimate, estimate
from thresyn.reproduce.paper.measurements import Curve, Measurements
from thresyn.reproduce.paper.plan import RELAX_EVERY

STRAIGHT = 0.98
"""The least R² of a least-squares line that counts as linear."""
ALIKE = 0.1
"""Two capacities are the same when they differ by no more than this share."""


@dataclass(frozen=True)
class Claim:
    name: str
    figure: str
    claim: str
    criterion: str
    measured: str
    holds: bool

    def __post_init__(self) -> None:
        object.__setattr__(self, "holds", bool(self.holds))

    @property
    def verdict(self) -> str:
        return "holds" if self.holds else "does not hold"


def claims_about(data: Measurements) -> list[Claim]:
    groups = _learning, _errors, _capacity, _variants, _random_probes, _noisy_probes
    return [claim for group in groups for claim in group(data)]


def line(x: Sequence[int], y: NDArray) -> tuple[float, float, float]:
    """The least-squares slope, intercept and R²."""
    slope, intercept = np.polyfit(x, y, 1)
    return slope, intercept, np.corrcoef(x, y)[0, 1] ** 2 if np.ptp(y) else 0.0


def _learning(data: Measurements) -> Iterator[Claim]:
    loads, mean = data.curve.loads, data.curve.mean.value
    few = max(data.plan.light_load, loads[0])
    worst = (mean / loads)[np.less_equal(loads, few)].min()
    yield Claim(
        "few",
        "1",
        "Shown a few patterns, the network learns essentially all of them.",
        f"At least 99% are learned at every load up to {few}.",
        f"{worst:.1%} at the worst of those loads.",
        worst >= 0.99,
    )
    yield Claim(
        "peak",
        "1",
        "The number learned peaks, and an overloaded network learns few.",
        "At the highest load, fewer than a quarter as many are learned as at the peak.",
        f"{mean.max():.1f} learned of {data.curve.peak_load}, and {mean[-1]:.1f} of {loads[-1]}.",
        mean[-1] < mean.max() / 4,
    )
    peaked = [curve.peak_load < curve.loads[-1] for curve in data.curves.values()]
    yield Claim(
        "form",
        "1",
        "The curve has this form at every size.",
        "At every size it peaks below the highest load tried.",
        f"It does at {sum(peaked)} of {len(peaked)} sizes.",
        all(peaked),
    )
    patterns, inverses = data.inverses.sum(axis=0)
    yield Claim(
        "inverses",
        "1",
        "The network also learns the inverse of each pattern.",
        f"At a load of {data.plan.full_load}, every network learns as many inverses as patterns.",
        f"{patterns:,} patterns and {inverses:,} inverses in all.",
        bool(patterns and (data.inverses[:, 0] == data.inverses[:, 1]).all()),
    )


def _errors(data: Measurements) -> Iterator[Claim]:
    errors = data.wrong_at_peak[data.wrong_at_peak > 0]
    small = int((errors <= 2).sum())
    yield Claim(
        "small_errors",
        "1",
        "Near the peak, most errors are only 1 or 2 bits.",
        "At the peak's load, over half of the recalls that leave a pattern end within 2 bits.",
        f"{small:,} of {errors.size:,} do.",
        2 * small > errors.size,
    )
    errors, far = data.wrong_in_overload[data.wrong_in_overload > 0], data.plan.neurons / 10
    large = int((errors > far).sum())
    yield Claim(
        "large_errors",
        "1",
        "In an overloaded network, many errors are large.",
        f"At a load of {data.plan.overload}, over a quarter of the recalls that leave a pattern "
        f"end more than {far:g} bits from it.",
        f"{large:,} of {errors.size:,} do.",
        4 * large > errors.size,
    )


def _capacity(data: Measurements) -> Iterator[Claim]:
    sizes, neurons = list(data.curves), data.plan.neurons
    capacities = np.array([curve.capacity.value for curve in data.curves.values()])
    slope, intercept, fit = line(sizes, capacities)
    yield Claim(
        "linear_capacity",
        "inset",
        "Capacity is a linear function of the network's size.",
        f"A rising line fits with R² of at least {STRAIGHT}.",
        f"{slope:.3f} N {intercept:+.1f}, with R² = {fit:.3f} over {len(sizes)} sizes.",
        slope > 0 and fit >= STRAIGHT,
    )
    shares = capacities / sizes
    yield Claim(
        "proportional",
        "inset",
        "The bits held are proportional to the number of thresholds.",
        "Over the sizes, the largest capacity / N is at most 1.25 times the smallest.",
        f"From {shares.min():.1%} at N = {sizes[shares.argmin()]} "
        f"to {shares.max():.1%} at N = {sizes[shares.argmax()]}.",
        0 < shares.max() <= 1.25 * shares.min(),
    )
    capacity = data.curve.capacity
    yield Claim(
        "eight_percent",
        "inset",
        "Capacity is about 8% of the binary maximum, taken here as N patterns.",
        f"Capacity / N at N = {neurons} is from 6% to 10%.",
        f"{_with_error(capacity)} patterns, or {capacity.value / neurons:.1%}. "
        f"Each further neuron adds {slope:.1%} of a pattern.",
        0.06 <= capacity.value / neurons <= 0.1,
    )


def _variants(data: Measurements) -> Iterator[Claim]:
    def compare(name: str, claim: str, other: str, curve: Curve) -> Claim:
        ours, theirs = data.curve.capacity, curve.capacity
        return Claim(
            name,
            "1",
            claim,
            f"Capacity is within {ALIKE:.0%} of that {other}, on the same patterns.",
            f"{_with_error(ours)} against {_with_error(theirs)}.",
            abs(ours.value - theirs.value) <= ALIKE * theirs.value,
        )

    yield compare(
        "hopfield",
        "Threshold synapses behave as a Hopfield network's multiplying ones do.",
        "of a floating-point Hopfield network",
        data.hopfield,
    )
    yield compare(
        "relaxation",
        "Slowly relaxing the thresholds towards 0.5 changes little.",
        f"with one code of relaxation every {RELAX_EVERY} patterns",
        data.relaxed,
    )


def _random_probes(data: Measurements) -> Iterator[Claim]:
    light, full = data.plan.light_load, data.plan.full_load
    learned = estimate(data.found(light, "learned").sum(axis=1))
    yield Claim(
        "mostly_learned",
        "2",
        "Below capacity, most of the stable states found are learned ones.",
        f"At a load of {light}, over half of random probes end in a pattern or its inverse.",
        f"{_percent(learned)} do.",
        learned.value > 0.5,
    )
    extraneous = estimate(
        data.found(full, "extraneous").sum(axis=1) + data.found(full, "rarer").T[0]
    )
    yield Claim(
        "mostly_extraneous",
        "2",
        "Near capacity, most of the stable states found are extraneous.",
        f"At a load of {full}, over half of random probes end in an extraneous state.",
        f"{_percent(extraneous)} do.",
        extraneous.value > 0.5,
    )
    # Ranked shares fall even when the basins are equal, so the counts are tested against chance.
    rows = [census.learned for census in data.censuses[full] if census.learned.any()]
    chi_squared = sum(((row - row.mean()) ** 2).sum() / row.mean() for row in rows)
    freedom = len(rows) * (full - 1)
    chance = freedom + 3 * np.sqrt(2 * freedom)
    yield Claim(
        "unequal_basins",
        "2",
        "Some learned states have larger basins than others.",
        f"At a load of {full}, χ² of the probes' counts is over three standard deviations above "
        "what equal basins give.",
        f"χ² = {chi_squared:,.0f} on {freedom:,} degrees of freedom; the bound is {chance:,.0f}.",
        bool(chi_squared > chance),
    )


def _noisy_probes(data: Measurements) -> Iterator[Claim]:
    distances, full = data.plan.distances, data.plan.full_load
    shares, errors = data.recall_at_full_load
    yield Claim(
        "always_found",
        "3",
        "From a small Hamming distance, the pattern is always found.",
        f"At a load of {full} and a distance of {distances[1]}, at least 99% are recalled.",
        f"{_percent(Estimate(shares[1], errors[1]))} are, and {shares[0]:.1%} of the patterns "
        "are stable.",
        shares[1] >= 0.99,
    )
    yield Claim(
        "falls_with_distance",
        "3",
        "From a large Hamming distance, the network finds other states.",
        f"Over half are recalled at a distance of {distances[1]}, and under a tenth at "
        f"{distances[-1]}.",
        f"{shares[1]:.1%} and {shares[-1]:.1%}.",
        shares[1] > 0.5 and shares[-1] < 0.1,
    )
    loads, furthest = data.plan.basin_loads, data.max_distances.value
    slope, intercept, fit = line(loads, furthest)
    within = max(3, sum(load <= data.curve.peak_load for load in loads))
    early = line(loads[:within], furthest[:within])[2]
    yield Claim(
        "shrinking_basins",
        "4",
        "The maximum Hamming distance falls as more patterns are learned.",
        "It falls from each load to the next, until it reaches zero.",
        f"From {furthest[0]:.1f} at a load of {loads[0]} to {furthest[-1]:.1f} at {loads[-1]}.",
        furthest[0] > 0 and ((np.diff(furthest) < 0) | (furthest[1:] == 0)).all(),
    )
    yield Claim(
        "linear_basins",
        "4",
        "The maximum Hamming distance is linear in the number of patterns.",
        f"A falling line fits with R² of at least {STRAIGHT}.",
        f"{intercept:.1f} {slope:+.2f} M, with R² = {fit:.3f}. "
        f"Up to a load of {loads[:within][-1]}, R² = {early:.3f}.",
        slope < 0 and fit >= STRAIGHT,
    )


def _with_error(number: Estimate) -> str:
    return f"{number.value:.1f} ± {number.error:.1f}"


def _percent(share: Estimate) -> str:
    return f"{share.value:.1%} ± {share.error:.1%}"
