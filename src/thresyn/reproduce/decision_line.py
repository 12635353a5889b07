"""Pictures of a perceptron as it learns."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from thresyn.common.errors import require_choice
from thresyn.common.files import FilePath, check_writable, write_atomically
from thresyn.reproduce.perceptron import History, Step

SUFFIXES = (".png", ".svg", ".pdf")
MAX_PANELS, COLUMNS = 24, 4
EDGES = (-0.6, 1.6)


def check_path(path: FilePath) -> None:
    require_choice("The plot's suffix", Path(path).suffix.lower(), SUFFIXES)
    check_writable(path)


def save_plot(history: History, path: FilePath) -> None:
    check_path(path)
    with write_atomically(path) as file:
        plot(history).savefig(file, format=Path(path).suffix[1:].lower())


def plot(history: History) -> Figure:
    """For two inputs, the decision line after each change. Otherwise, each weight over time."""
    if history.table.width != 2:
        return _weights_over_time(history)
    changes = [step for step in history.steps if step.actual != step.desired] or history.steps[-1:]
    shown = changes[-MAX_PANELS:]
    columns, rows = min(len(shown), COLUMNS), -(-len(shown) // COLUMNS)
    figure = Figure((max(2.6 * columns, 6), 2.8 * rows + 0.6), layout="constrained")
    for index, step in enumerate(shown, 1):
        _panel(figure.add_subplot(rows, columns, index), history, step)
    figure.suptitle("The neuron fires in the shaded part, and should at the filled points.")
    return figure


def _panel(axes: Axes, history: History, step: Step) -> None:
    bias, first, second = step.weights
    x1, x2 = np.meshgrid(EDGES, EDGES)
    total = bias + first * x1 + second * x2
    axes.contourf(x1, x2, total, levels=[-1e-9, np.abs(total).max() + 1], colors=["#cfe3f5"])
    if total.min() < 0 < total.max():
        axes.contour(x1, x2, total, levels=[0], colors=["#1f5f9f"])
    fills = ["black" if output else "white" for output in history.table.outputs]
    across, up = np.transpose(history.table.inputs)
    axes.scatter(across, up, s=70, c=fills, edgecolors="black", zorder=3)
    axes.scatter(
        step.inputs[0], step.inputs[1], s=260, facecolors="none", edgecolors="#c0392b", zorder=3
    )
    axes.set(xlabel="$x_1$", ylabel="$x_2$", xticks=[0, 1], yticks=[0, 1], aspect="equal")
    axes.set_title(f"pass {step.pass_number}, after {step.inputs}\nw = {step.weights}", size=10)


def _weights_over_time(history: History) -> Figure:
    figure = Figure((8, 4.5), layout="constrained")
    axes = figure.add_subplot(xlabel="rows presented", ylabel="weight")
    weights = np.pad([step.weights for step in history.steps], [(1, 0), (0, 0)])
    for index, weight in enumerate(weights.T):
        axes.plot(weight, drawstyle="steps-post", label=f"$w_{index}$")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside right upper")
    return figure
