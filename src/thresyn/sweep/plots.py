"""A sweep's plots. Each is a slice of its table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from thresyn.experiments.records import Row, device_name, whole_ticks
from thresyn.sweep.grid import BASELINE, Grid

LABELS = {
    "patterns": "Patterns",
    "flips": "Flipped bits",
    "hidden": "Hidden bits",
    "threshold_bits": "Threshold bits",
    "order": "Order",
    "rule": "Rule",
}
NAMES = {"hebb": "Hebbian", "perceptron": "Perceptron", BASELINE: "Hopfield, floating point"}
NAMES |= {"pseudo-inverse": "Pseudo-inverse", "storkey": "Storkey"}
MAX_LINES = 10


@dataclass(frozen=True)
class Plot:
    x: str
    lines: str
    """Unless the lines are the rules, each rule has a panel of its own."""

    def held(self, grid: Grid) -> Row:
        return {
            axis: value for axis, value in grid.usual.items() if axis not in (self.x, self.lines)
        }

    def rows(self, rows: Sequence[Row], grid: Grid) -> list[Row]:
        """The baseline has no threshold bits, and belongs to a slice at any."""
        held = self.held(grid).items()
        return [row for row in rows if all(row[axis] in (value, None) for axis, value in held)]

    def draw(self, rows: Sequence[Row], grid: Grid, facts: Row) -> Figure:
        rows = self.rows(rows, grid)
        rules = [None] if self.lines == "rule" else _values(rows, "rule")
        figure = Figure((4.6 + 2.2 * len(rules), 4), layout="constrained")
        panels = figure.subplots(1, len(rules), sharex=True, sharey=True, squeeze=False)[0]
        handles = {}
        for axes, rule in zip(panels, rules, strict=True):
            for value, colour in self._colours(rows).items():
                line = [r for r in rows if r[self.lines] == value and rule in (None, r["rule"])]
                x, y, error = ([row[name] for row in line] for name in (self.x, "recall", "error"))
                if None in x:
                    axes.axhline(y[0], color=colour, linestyle="--")
                elif line:
                    handles[NAMES.get(value, value)] = axes.errorbar(
                        x, y, error, fmt="o-", color=colour, markersize=4, capsize=2
                    )
            axes.set(xlabel=LABELS[self.x], ylim=(-0.03, 1.03), title=NAMES.get(rule or "", rule))
            axes.xaxis.set_major_locator(whole_ticks())
        panels[0].set_ylabel("Probability of exact recall")
        figure.legend(
            handles.values(), handles, title=LABELS[self.lines], loc="outside right center"
        )
        held = (
            f"{LABELS[axis].lower()}: {value}"
            for axis, value in self.held(grid).items()
            if (axis, value) != ("hidden", 0)
        )
        figure.suptitle(
            f"{grid.neurons:,} neurons, {', '.join(held)}\n{facts['networks']:,} networks a point, "
            f"seed {facts['seed']}, thresyn {facts['version']} on {device_name(facts)}",
            fontsize="medium",
            parse_math=False,
        )
        return figure

    def _colours(self, rows: Sequence[Row]) -> dict[Any, Any]:
        """The lines to draw. Of too many, an even selection."""
        values = _values([row for row in rows if row[self.x] is not None], self.lines)
        if self.lines != "patterns":
            return {value: f"C{index}" for index, value in enumerate(values)}
        chosen = np.linspace(0, len(values) - 1, min(len(values), MAX_LINES)).round().astype(int)
        shades = colormaps["viridis"](np.linspace(0, 0.9, len(chosen)))
        return {values[index]: shade for index, shade in zip(chosen, shades, strict=True)}


def _values(rows: Sequence[Row], axis: str) -> list[Any]:
    return list(dict.fromkeys(row[axis] for row in rows))


PLOTS = {
    "patterns": Plot("patterns", "rule"),
    "noise": Plot("flips", "patterns"),
    "hidden": Plot("hidden", "patterns"),
    "bits": Plot("threshold_bits", "patterns"),
    "order": Plot("patterns", "order"),
}
