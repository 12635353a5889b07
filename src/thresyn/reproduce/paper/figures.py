"""Each figure as a table, and as a plot of that table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from thresyn.experiments.estimates import estimate
from thresyn.experiments.records import Row, whole_ticks
from thresyn.reproduce.paper.claims import line
from thresyn.reproduce.paper.measurements import Measurements
from thresyn.reproduce.paper.plan import NOISY_PROBES, RANDOM_PROBES

BLUE, ORANGE, GREY = "#1f5f9f", "#d9822b", "#777777"
SIZE = (6.4, 4.0)
GUIDE: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 1}

Tables = dict[str, list[Row]]


def tables(data: Measurements) -> Tables:
    plan, learned, hopfield = data.plan, data.curve.mean, data.hopfield.mean
    capacities = np.transpose([curve.capacity for curve in data.curves.values()])
    recall, furthest = data.recall_at_full_load, data.max_distances
    return {
        "figure1": _rows(
            patterns=plan.loads,
            learned=learned.value,
            error=learned.error,
            hopfield_learned=hopfield.value,
            hopfield_error=hopfield.error,
        ),
        "inset": _rows(
            neurons=list(data.curves),
            capacity=capacities[0],
            error=capacities[1],
            patterns=[curve.peak_load for curve in data.curves.values()],
        ),
        "figure2": [row for load in data.censuses for row in _states(data, load)],
        "figure3": _rows(distance=plan.distances, recall=recall.value, error=recall.error),
        "figure4": _rows(patterns=plan.basin_loads, distance=furthest.value, error=furthest.error),
    }


def _rows(**columns: Any) -> list[Row]:
    cells = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in cells]


def _states(data: Measurements, load: int) -> list[Row]:
    rows: list[Row] = []
    for kind in ("learned", "extraneous", "rarer", "unsettled"):
        value, error = estimate(data.found(load, kind))
        for row in _rows(probability=value, error=error):
            rank = len(rows) + 1 if kind in ("learned", "extraneous") else None
            rows.append({"patterns": load, "kind": kind, "state": rank} | row)
    return rows


def _column(rows: Sequence[Row], name: str) -> np.ndarray:
    return np.array([row[name] for row in rows])


def _points(
    axes: Axes, rows: Sequence[Row], x: str, y: str, style: str = "o-", **more: Any
) -> None:
    across, up, error = (_column(rows, name) for name in (x, y, "error"))
    axes.errorbar(across, up, error, fmt=style, color=BLUE, markersize=4, capsize=3, **more)
    axes.xaxis.set_major_locator(whole_ticks())


def _points_and_line(axes: Axes, rows: Sequence[Row], x: str, y: str) -> None:
    _points(axes, rows, x, y, "o", clip_on=False)
    slope, intercept, _ = line([row[x] for row in rows], _column(rows, y))
    axes.axline((0, intercept), slope=slope, **GUIDE)
    axes.set(xlim=(0, 1.05 * rows[-1][x]), ylim=(0, None))


def _figure1(figure: Figure, tables: Tables) -> None:
    rows = tables["figure1"]
    axes = figure.add_subplot(xlabel="Patterns shown", ylabel="Patterns learned")
    _points(axes, rows, "patterns", "learned", label="Threshold network")
    hopfield = _column(rows, "patterns"), _column(rows, "hopfield_learned")
    axes.plot(*hopfield, "s", color=ORANGE, fillstyle="none", markersize=8, label="Hopfield")
    axes.set(xlim=(0, None), ylim=(0, 2 * max(0.5, _column(rows, "learned").max())))
    axes.axline((0, 0), slope=1, label="Perfect learning", **GUIDE)
    axes.legend(loc="upper left", fontsize="small", frameon=False)
    _capacity(axes.inset_axes((0.64, 0.56, 0.33, 0.4)), tables)


def _capacity(axes: Axes, tables: Tables) -> None:
    _points_and_line(axes, tables["inset"], "neurons", "capacity")
    axes.set(xlabel="Neurons", ylabel="Capacity")


def _inset(figure: Figure, tables: Tables) -> None:
    _capacity(figure.add_subplot(), tables)


def _figure2(figure: Figure, tables: Tables) -> None:
    loads = dict.fromkeys(row["patterns"] for row in tables["figure2"])
    panels = figure.subplots(2, sharex=True, sharey=True)
    for axes, letter, load in zip(panels, "ab", loads, strict=True):
        rows = [row for row in tables["figure2"] if row["patterns"] == load]
        for kind, colour, also in (("learned", BLUE, ""), ("extraneous", ORANGE, "rarer")):
            bars = [row for row in rows if row["kind"] == kind]
            total = sum(row["probability"] for row in rows if row["kind"] in (kind, also))
            x, y, error = (_column(bars, name) for name in ("state", "probability", "error"))
            axes.bar(x, y, yerr=error, color=colour, label=f"{kind.title()}: {total:.0%} in all")
        axes.legend(title=f"({letter}) Patterns shown: {load}", frameon=False)
        axes.set_ylabel("Probability")
    panels[-1].set_xlabel("State, by falling probability")


def _figure3(figure: Figure, tables: Tables) -> None:
    axes = figure.add_subplot(xlabel="Hamming distance", ylabel="Probability of exact recall")
    _points(axes, tables["figure3"], "distance", "recall")
    axes.axhline(0.5, **GUIDE)
    axes.set_ylim(-0.03, 1.03)


def _figure4(figure: Figure, tables: Tables) -> None:
    axes = figure.add_subplot(xlabel="Patterns shown", ylabel="Maximum Hamming distance")
    _points_and_line(axes, tables["figure4"], "patterns", "distance")


@dataclass(frozen=True)
class PaperFigure:
    title: str
    caption: str
    """With fields for `plan`."""
    draw: Callable[[Figure, Tables], None]

    def plot(self, tables: Tables) -> Figure:
        figure = Figure(SIZE, layout="constrained")
        self.draw(figure, tables)
        return figure


FIGURES = {
    "figure1": PaperFigure(
        "Figure 1: patterns learned",
        "A pattern is learned when a copy with one bit flipped is recalled exactly. The squares "
        "are a floating-point Hopfield network on the host, shown the same patterns.",
        _figure1,
    ),
    "inset": PaperFigure(
        "Inset: capacity against size",
        "Capacity is the peak of figure 1's mean curve. The dashes are the least-squares line.",
        _inset,
    ),
    "figure2": PaperFigure(
        "Figure 2: where random probes end",
        f"Each network gets {RANDOM_PROBES} random probes. A state and its inverse count as one. "
        "States are ranked within each network, and the bars are the means of each rank.",
        _figure2,
    ),
    "figure3": PaperFigure(
        "Figure 3: recall against Hamming distance",
        "Each network is shown {plan.full_load} patterns, and gets at least "
        f"{NOISY_PROBES} probes at each distance. Patterns that it failed to learn count too.",
        _figure3,
    ),
    "figure4": PaperFigure(
        "Figure 4: maximum Hamming distance",
        "The distance at which recall drops to 50%, interpolated on figure 3's curve at each load, "
        "or zero if it starts below that. The dashes are the least-squares line.",
        _figure4,
    ),
}
