"""The paper's experiments over many networks, and the quantities that it defines on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from thresyn.common.errors import InputError
from thresyn.devices.array import require_room
from thresyn.experiments.estimates import Estimate, estimate
from thresyn.experiments.rig import Rig, Task
from thresyn.model.array.config import ArrayConfig
from thresyn.reproduce.paper import probing
from thresyn.reproduce.paper.plan import RANDOM_PROBES, Plan, loads_past_peak
from thresyn.reproduce.paper.probing import Census


class Curve(NamedTuple):
    """Patterns learned, with a row for each network and a column for each load."""

    loads: list[int]
    learned: NDArray[np.int64]

    @property
    def mean(self) -> Estimate:
        return estimate(self.learned)

    @property
    def capacity(self) -> Estimate:
        """The peak of the mean curve."""
        return estimate(self.learned, np.max)

    @property
    def peak_load(self) -> int:
        return self.loads[self.learned.sum(axis=0).argmax()]


@dataclass(frozen=True, kw_only=True)
class Measurements:
    """Every array has a row for each network."""

    plan: Plan
    builds: list[ArrayConfig]
    curves: dict[int, Curve]
    """By the number of neurons."""
    left_out: list[str]
    """Each size that the build cannot hold, and why."""
    hopfield: Curve
    relaxed: Curve
    inverses: NDArray[np.int64]
    """Patterns learned, and inverses learned."""
    wrong_at_peak: NDArray[np.int64]
    wrong_in_overload: NDArray[np.int64]
    censuses: dict[int, list[Census]]
    """By load."""
    basins: NDArray[np.float64]
    """The share recalled, by network, load and distance."""

    @property
    def curve(self) -> Curve:
        return self.curves[self.plan.neurons]

    def found(self, load: int, kind: str) -> NDArray[np.float64]:
        """The share of random probes in one field of `Census`, with a column for each state."""
        counts = [np.atleast_1d(getattr(census, kind)) for census in self.censuses[load]]
        return np.array(counts) / RANDOM_PROBES

    @property
    def recall_at_full_load(self) -> Estimate:
        return estimate(self.basins[:, self.plan.basin_loads.index(self.plan.full_load)])

    @property
    def max_distances(self) -> Estimate:
        distances = self.plan.distances
        return estimate(self.basins, lambda mean: np.array([half_way(distances, m) for m in mean]))


def half_way(distances: Sequence[int], shares: NDArray) -> float:
    """The distance at which recall first drops to 50%, by linear interpolation."""
    below = np.flatnonzero(shares <= 0.5)
    if not below.size or below[0] == 0:
        return float(distances[0 if below.size else -1])
    pair = [below[0], below[0] - 1]
    return float(np.interp(0.5, shares[pair], np.take(distances, pair)))


def measure(rig: Rig, plan: Plan) -> Measurements:
    neurons, order = plan.neurons, plan.order
    # A larger build takes more cycles at any size in use, and each takes a while to compile.
    build, larger = (rig.build(size, plan.threshold_bits) for size in (neurons, plan.sizes[-1]))
    require_room(build, neurons, plan.threshold_bits, plan.loads[-1])
    plan.rule.check(build, neurons)
    loads, left_out = {}, []
    for size in plan.sizes:
        wanted = plan.loads if size == neurons else loads_past_peak(size)
        try:
            require_room(larger, size, plan.threshold_bits, wanted[-1])
            loads[size] = wanted
        except InputError:
            left_out.append(
                f"The inset leaves out {size} neurons with up to {wanted[-1]} patterns: this build "
                f"holds {larger.max_size} neurons and {larger.patterns} patterns."
            )

    def run(title: str, *measures: Callable[..., Any]) -> list[list[Any]]:
        return rig.run(title, [Task(each, neurons, build) for each in measures])

    def curve_task(size: int, build: ArrayConfig | None) -> Task:
        return Task(partial(probing.learning_curve, loads[size], plan.rule, order), size, build)

    builds = {size: build if size <= build.max_size else larger for size in loads}
    *counts, hopfield = rig.run(
        "Figure 1 and its inset",
        [*(curve_task(size, builds[size]) for size in loads), curve_task(neurons, None)],
    )
    curves = {n: Curve(loads[n], np.array(each)) for n, each in zip(loads, counts, strict=True)}
    near_peak = loads_past_peak(neurons)
    relaxed, inverses, at_peak, in_overload = run(
        "Relaxation, inverses and errors",
        partial(probing.learning_curve, near_peak, plan.relaxing_rule, order),
        partial(probing.inverses, plan),
        partial(probing.wrong_bits, plan, curves[neurons].peak_load),
        partial(probing.wrong_bits, plan, plan.overload),
    )
    two_loads = plan.light_load, plan.full_load
    censuses = run("Figure 2", *(partial(probing.census, plan, load) for load in two_loads))
    (basins,) = run("Figures 3 and 4", partial(probing.basins, plan))
    return Measurements(
        plan=plan,
        builds=list(builds.values()),
        curves=curves,
        left_out=left_out,
        hopfield=Curve(plan.loads, np.array(hopfield)),
        relaxed=Curve(near_peak, np.array(relaxed)),
        inverses=np.array(inverses),
        wrong_at_peak=np.array(at_peak),
        wrong_in_overload=np.array(in_overload),
        censuses=dict(zip(two_loads, censuses, strict=True)),
        basins=np.array(basins),
    )
