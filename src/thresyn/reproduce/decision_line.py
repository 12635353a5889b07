"""Pictures of a perceptron as it learns."""

from pathlib import Path
from typing import BinaryIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray
from PIL import Image

from thresyn.common.errors import require_choice
from thresyn.common.files import FilePath, check_writable, write_atomically
from thresyn.reproduce.perceptron import History, Step

SUFFIXES = (".png", ".svg", ".pdf", ".gif")
MAX_PANELS, COLUMNS = 24, 4
EDGES = (-0.6, 1.6)
SHADE, LINE, RING = "#cfe3f5", "#1f5f9f", "#e8590c"
KEY = "The neuron fires in the shaded part, and should at the filled points."
GLIDE, GLIDE_MS, REST_MS, END_MS = 6, 60, 1200, 3000
"""The frames that carry the weights from one update to the next, and the times of frames."""


def check_path(path: FilePath) -> None:
    require_choice("The plot's suffix", Path(path).suffix.lower(), SUFFIXES)
    check_writable(path)


def save_plot(history: History, path: FilePath) -> None:
    check_path(path)
    with write_atomically(path) as file:
        if (suffix := Path(path).suffix.lower()) == ".gif":
            _animate(history, file)
        else:
            plot(history).savefig(file, format=suffix[1:], dpi=150)


def plot(history: History) -> Figure:
    """For two inputs, the decision line after each change. Otherwise, each weight over time."""
    if history.table.width != 2:
        return _weights_over_time(history)
    shown = _updates(history)[-MAX_PANELS:]
    rows = -(-len(shown) // COLUMNS)
    columns = -(-len(shown) // rows)
    figure = Figure((max(3 * columns, 6.5), 3.4 * rows + 0.5), layout="constrained")
    for index, step in enumerate(shown, 1):
        axes = figure.add_subplot(rows, columns, index)
        _draw_plane(axes, history, step, np.array(step.weights))
        axes.set_box_aspect(1)
        axes.set_title(f"pass {step.pass_number}, after {step.inputs}\nw = {step.weights}", size=11)
    figure.suptitle(KEY)
    figure.get_layout_engine().set(h_pad=0.12, w_pad=0.1)  # type: ignore[call-arg, union-attr]
    return figure


def _updates(history: History) -> list[Step]:
    return [step for step in history.steps if step.actual != step.desired] or history.steps[-1:]


def _draw_plane(axes: Axes, history: History, step: Step, weights: np.ndarray) -> None:
    x1, x2 = np.meshgrid(EDGES, EDGES)
    total = weights[0] + weights[1] * x1 + weights[2] * x2
    axes.contourf(x1, x2, total, levels=[-1e-9, np.abs(total).max() + 1], colors=[SHADE])
    if total.min() < 0 < total.max():
        axes.contour(x1, x2, total, levels=[0], colors=[LINE], linewidths=2.5)
    fills = ["black" if output else "white" for output in history.table.outputs]
    across, up = np.transpose(history.table.inputs)
    axes.scatter(across, up, s=110, c=fills, edgecolors="black", zorder=3)
    axes.scatter(step.inputs[0], step.inputs[1], s=420, c="none", edgecolors=RING, lw=2, zorder=3)
    axes.set(xlabel="$x_1$", ylabel="$x_2$", xticks=[0, 1], yticks=[0, 1], xlim=EDGES, ylim=EDGES)


def _weights_over_time(history: History) -> Figure:
    figure = Figure((8, 4.5), layout="constrained")
    axes = figure.add_subplot(xlabel="rows presented", ylabel="weight")
    weights = np.pad([step.weights for step in history.steps], [(1, 0), (0, 0)])
    for index, weight in enumerate(weights.T):
        axes.plot(weight, drawstyle="steps-post", label=f"$w_{index}$")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside right upper")
    return figure


def _animate(history: History, file: BinaryIO) -> None:
    """The last updates: the weights as bars, and for two inputs the line that they make."""
    updates, width = _updates(history), history.table.width
    path = np.array([(0,) * (1 + width), *(step.weights for step in updates)])
    figure = Figure((8, 4.5), dpi=160)
    canvas, title = FigureCanvasAgg(figure), figure.suptitle("", size=14)
    plane = figure.add_axes((0.08, 0.16, 0.4, 0.71)) if width == 2 else None
    axes = figure.add_axes((0.58, 0.16, 0.38, 0.71) if plane else (0.08, 0.16, 0.88, 0.71))
    bars = axes.bar([f"$w_{index}$" for index in range(1 + width)], path[0], color=LINE)
    axes.set(ylim=(path.min() - 0.5, path.max() + 0.5), ylabel="weight")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.axhline(0, color="black", linewidth=0.8)
    figure.text(0.5, 0.02, KEY if plane else "", ha="center")
    frames, times = [], []

    def add_frame(text: str, step: Step, weights: np.ndarray, milliseconds: int) -> None:
        title.set_text(text)
        for bar, weight in zip(bars, weights, strict=True):
            bar.set_height(weight)
        if plane:
            for drawn in list(plane.collections):
                drawn.remove()
            _draw_plane(plane, history, step, weights)
        canvas.draw()
        frame = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        frames.append(frame.quantize(method=Image.Quantize.FASTOCTREE))
        times.append(milliseconds)

    for index in range(max(0, len(updates) - MAX_PANELS), len(updates)):
        step, (before, after) = updates[index], path[index : index + 2]
        if step.actual != step.desired:
            text = f"Pass {step.pass_number}: {step.inputs} gives {step.actual}, not {step.desired}"
            glide: NDArray = np.linspace(before, after, GLIDE if plane else 2)
            for frame, weights in enumerate(glide):
                add_frame(text, step, weights, GLIDE_MS if frame else REST_MS)
            times[-1] = REST_MS // 2
    ending = "Converged" if history.ending == "clean" else "No convergence"
    add_frame(f"{ending}: w = {history.weights}", updates[-1], path[-1], END_MS)
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=times, loop=0)
