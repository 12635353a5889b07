"""Running a sweep, and writing it down."""

from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from thresyn.common.errors import InputError, require_choice, require_int
from thresyn.common.files import FilePath
from thresyn.devices.array import require_room
from thresyn.experiments import records
from thresyn.experiments.estimates import estimate
from thresyn.experiments.network import RandomNetwork
from thresyn.experiments.records import RUN_FILE, Row
from thresyn.experiments.rig import Rig, Task
from thresyn.memory.rules import RULES, LearningOptions
from thresyn.model.array.config import MAX_NEURONS, ArrayConfig
from thresyn.sweep.grid import BASELINE, Grid, Names, Numbers, Rules
from thresyn.sweep.plots import PLOTS

TABLE = "recall.csv"
FILES = (TABLE, RUN_FILE, *(f"{name}.png" for name in PLOTS))
MAX_PROBES = 1_000_000
MAX_RESULTS = 5_000_000
"""Points times networks."""


@dataclass(frozen=True)
class Sweep:
    grid: Grid
    rows: list[Row]
    """One for each point, as in the CSV file."""
    facts: Row
    """Version, seed, axes, device, builds, cycles, and the points that did not fit the build."""

    def plot(self, name: str) -> Figure:
        """Recall against "patterns", "noise", "hidden", "bits" or "order"."""
        plot = PLOTS[require_choice("name", name, tuple(PLOTS))]
        return plot.draw(self.rows, self.grid, self.facts)

    def save(self, folder: FilePath) -> None:
        """Write `FILES`. The CSV does not depend on the device."""
        files = {TABLE: records.as_csv(self.rows), RUN_FILE: records.as_json(self.facts)}
        plots = [name for name in PLOTS if name != "hidden" or any(self.grid.hidden)]
        files |= {f"{name}.png": records.as_png(self.plot(name)) for name in plots}
        records.write_folder(folder, files)
        for name in set(FILES) - set(files):  # It would pass for one of this sweep's.
            Path(folder, name).unlink(missing_ok=True)


class _Lesson(NamedTuple):
    """What takes a training of its own. Each is then recalled in every one of the grid's ways."""

    rule: str
    threshold_bits: int | None
    patterns: int


class _Result(NamedTuple):
    converged: bool
    probes: int
    shares: NDArray[np.float64]
    """Recalled and unsettled, for each of the grid's `recalls`."""


def sweep(
    *,
    neurons: int = 100,
    patterns: Numbers = None,
    flips: Numbers = None,
    hidden: Numbers = None,
    threshold_bits: Numbers = None,
    rules: Rules = None,
    orders: Names = None,
    networks: int = 5,
    probes: int = 50,
    seed: int = 0,
    on: FilePath = "model",
    board: str | None = None,
    preset: str | None = None,
    jobs: int | None = None,
) -> Sweep:
    """Measure exact recall of random patterns at every combination of the values given.

    Each axis takes one value or several, and a rule may be a function, as for `Memory.store`. A
    point has `networks` networks, each with at least `probes` probes. A floating-point Hopfield
    network on the host gets the same ones.
    """
    neurons = require_int("neurons", neurons, 2, MAX_NEURONS)
    probes = require_int("probes", probes, 1, MAX_PROBES)
    with Rig(on, board=board, preset=preset, networks=networks, seed=seed, jobs=jobs) as rig:
        if threshold_bits is None and rig.fixed:
            threshold_bits = rig.fixed.threshold_bits
        grid = Grid.of(neurons, patterns, flips, hidden, threshold_bits, rules, orders)
        _require_modest(grid, rig.networks)
        builds, left_out = _lessons(rig, grid)
        tasks = [
            Task(partial(_measure, lesson, grid, probes), neurons, build)
            for lesson, build in builds.items()
        ]
        results = rig.run("Sweeping", tasks)
    settings = vars(grid) | {"rules": list(grid.rules), "probes": probes, "left_out": left_out}
    facts = records.run_facts(rig, settings, filter(None, builds.values()))
    rows = [row for each in zip(builds, results, strict=True) for row in _rows(*each, grid, facts)]
    return Sweep(grid, rows, facts)


def _require_modest(grid: Grid, networks: int) -> None:
    kinds = len(grid.rules) * len(grid.threshold_bits) + 1
    points = kinds * len(grid.patterns) * len(grid.flips) * len(grid.hidden) * len(grid.orders)
    if points * networks > MAX_RESULTS:
        raise InputError(
            f"{points:,} points of {networks:,} networks make more than the {MAX_RESULTS:,} "
            "results that one sweep takes. Give fewer values, or split it."
        )


def _lessons(rig: Rig, grid: Grid) -> tuple[dict[_Lesson, ArrayConfig | None], list[str]]:
    """The build for each lesson that fits one, and a note on those that do not."""
    fitting, refused = {}, {}
    for bits, count in product(grid.threshold_bits, grid.patterns):
        build = rig.build(grid.neurons, bits)
        try:
            require_room(build, grid.neurons, bits, count)
            fitting[bits, count] = build
        except InputError as error:
            refused[f"Left out: {error}"] = error
    if not fitting:
        raise next(iter(refused.values()))
    builds: dict[_Lesson, ArrayConfig | None] = {
        _Lesson(rule, *point): build for rule in grid.rules for point, build in fitting.items()
    }
    return builds | {_Lesson(BASELINE, None, n): None for n in grid.patterns}, list(refused)


def _measure(lesson: _Lesson, grid: Grid, probes: int, network: RandomNetwork) -> _Result:
    options = LearningOptions(grid.rules.get(lesson.rule, BASELINE))
    converged, shares = network.teach(lesson.patterns, options), []
    for order, flips, hidden in grid.recalls:
        tally, tried = network.trials(flips, probes, order, hidden)
        shares.append((tally.recalled.sum() / tried, tally.unsettled.sum() / tried))
    return _Result(converged, tried, np.array(shares))


def _rows(lesson: _Lesson, results: list[_Result], grid: Grid, facts: Row) -> list[Row]:
    means, errors = (each.tolist() for each in estimate([result.shares for result in results]))
    converged = sum(result.converged for result in results) / len(results)
    points = zip(grid.recalls, means, errors, strict=True)
    return [
        {
            "neurons": grid.neurons,
            **lesson._asdict(),
            "order": order,
            "flips": flips,
            "hidden": hidden,
            "recall": recall,
            "error": error,
            "unsettled": unsettled,
            "converged": converged
            if lesson.rule in RULES and RULES[lesson.rule].converges
            else None,
            "networks": len(results),
            "probes": results[0].probes,
            "seed": facts["seed"],
            "version": facts["version"],
        }
        for (order, flips, hidden), (recall, unsettled), (error, _) in points
    ]
