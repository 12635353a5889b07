"""Figures of a memory and of a trace. They need no pyplot, and show themselves in a notebook."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from thresyn.common.errors import require_int
from thresyn.common.wording import counted, printable
from thresyn.drawing import folded, folded_shape
from thresyn.sheets import PALETTE, Panel, draw_panel

Shape = tuple[int, ...] | None

ACROSS, MOST_PATTERNS, MOST_LINES, LONGEST_NAME = 8, 32, 8, 14
INCHES, PIXELS = 11, 240


class NotebookFigure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook knows how to show a plain figure only once pyplot has drawn something."""
        self.savefig(file := io.BytesIO(), format="png")
        return file.getvalue()


def plot_memory(
    patterns: NDArray, shape: Shape, names: Sequence[str], thresholds: NDArray, neuron: int | None
) -> Figure:
    if neuron is None:  # The one with the most to show.
        neuron = int(abs(thresholds - 0.5).sum(axis=1).argmax()) if len(thresholds) else None
    else:
        neuron = require_int("neuron", neuron, 0, len(thresholds) - 1)
    panels = [
        Panel(_as_picture(pattern, shape), _shortened(name))
        for pattern, name in zip(patterns[:MOST_PATTERNS], names, strict=False)
    ]
    title = counted(len(names), "stored pattern")
    title += f", of which these are the first {len(panels)}" * (len(panels) < len(names))
    figure, (left, right) = _pictures_over_two_plots(panels, title)
    if neuron is not None:
        reach = abs(thresholds - 0.5).max() or 0.5
        colours = {"cmap": "RdBu", "vmin": 0.5 - reach, "vmax": 0.5 + reach}
        left.imshow(thresholds, aspect="auto", **colours)  # type: ignore[arg-type]
        left.set(title="Thresholds", xlabel="input", ylabel="neuron", box_aspect=1)
        image = right.imshow(folded(thresholds[neuron], shape, np.nan), **colours)  # type: ignore[arg-type]
        right.set(title=f"Those of neuron {neuron}", xticks=[], yticks=[])
        figure.colorbar(image, ax=right, label="T")
    return figure


def plot_trace(
    states: NDArray,
    shape: Shape,
    energy: NDArray,
    distances: NDArray,
    names: Sequence[str],
    verdict: str,
) -> Figure:
    steps = np.unique(np.linspace(0, len(states) - 1, ACROSS).round().astype(int)).tolist()
    pictures = [_as_picture(states[step], shape) for step in steps]
    panels = [
        Panel(picture, f"Step {step}" if step else "Probe", before=before)
        for step, picture, before in zip(steps, pictures, [None, *pictures], strict=False)
    ]
    title = f"{printable(verdict)} Rings mark what changed since the picture before."
    figure, (left, right) = _pictures_over_two_plots(panels, title)
    marker = "o" if len(states) <= 40 else ""
    left.plot(energy, marker=marker)
    nearest = np.argsort(distances[-1], kind="stable")[:MOST_LINES]
    if lines := right.plot(distances[:, nearest], marker=marker) if len(names) else []:
        labels = [_shortened(names[slot]) for slot in nearest]
        for text in right.legend(lines, labels, loc="upper left", bbox_to_anchor=(1, 1)).texts:
            text.set_parse_math(False)
    left.set(title="Energy")
    right.set(title=f"Distance to {'each pattern' if len(names) <= MOST_LINES else 'the nearest'}")
    for axes in (left, right):
        axes.set_xlabel("step")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _pictures_over_two_plots(panels: list[Panel], title: str) -> tuple[Figure, Sequence[Axes]]:
    rows = -(-len(panels) // ACROSS)
    heights = [0.5 + 1.5 * rows, 4]
    figure = NotebookFigure((INCHES, sum(heights)), layout="constrained")
    grid = figure.add_gridspec(2, height_ratios=heights)
    above, below = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    above.suptitle(title, parse_math=False)
    _show(above, panels, rows)
    return figure, below.subplots(1, 2)


def _show(figure: SubFigure, panels: list[Panel], rows: int) -> None:
    for place, panel in enumerate(panels, 1):
        side = max(folded_shape(panel.picture.shape, panel.picture.size))
        axes = figure.add_subplot(rows, min(len(panels), ACROSS), place, xticks=[], yticks=[])
        axes.imshow(PALETTE[draw_panel(panel, max(1, PIXELS // side))].astype(np.uint8))
        axes.set_xlabel(panel.caption, parse_math=False)


def _as_picture(values: NDArray, shape: Shape) -> NDArray:
    return values.reshape(shape or (1, -1))


def _shortened(name: str) -> str:
    name = printable(name)
    return name if len(name) <= LONGEST_NAME else f"{name[:6]}\N{HORIZONTAL ELLIPSIS}{name[-7:]}"
