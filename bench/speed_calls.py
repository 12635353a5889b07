"""The processor time of each call of the API, on each device."""

import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from speed_commands import LARGE, PASSES, USUAL, Sizes, VirtualBoard, digits, virtual_board
from timing import seconds, shown
from workloads import Table, workload

from thresyn import (
    BackpropClassifier,
    BackpropRegressor,
    Memory,
    PerceptronClassifier,
    PrototypeClassifier,
)

BATCH, FEW = 1000, 100
SIM_LARGE = replace(LARGE, neurons=1000)
GRADED_NEURONS = {USUAL: 64, LARGE: 640, SIM_LARGE: 640}
"""The number and the length of the prototypes too."""


@dataclass
class Column:
    """The times on one device, by the name of the call."""

    on: str
    sizes: Sizes
    board: VirtualBoard | None = None
    cells: dict[str, str] = field(default_factory=dict)

    def time(self, name: str, action: Callable[[], object], repeats: int = 3) -> None:
        if self.board is None:
            self.cells[name] = shown(seconds(action, repeats))
            return
        before, host = self.board.seconds(), seconds(action, repeats)
        both = host + (self.board.seconds() - before) / repeats
        self.cells[name] = f"{shown(both)} ({shown(host)})"


def _binary(column: Column, seed: int) -> None:
    on, size, time = column.on, column.sizes.neurons, column.time
    patterns, probes, _ = workload(seed, size, size // 10, BATCH)
    time("Opening a `Memory`", lambda: Memory(size, on=on).close())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "memory.npz")
        with Memory(size, on=on) as memory:
            time("`store`", partial(memory.store, patterns), 1)
            time("`recall`, one", partial(memory.recall, probes[0]))
            time(f"`recall`, {BATCH:,}", partial(memory.recall, probes), 1)
            half = np.arange(size) < size // 2
            time(f"Completing {FEW}", partial(memory.recall, probes[:FEW], known=half), 1)
            if memory.config.temperature:
                hot = partial(memory.recall, probes[0], temperature=0.5)
                time("20 sweeps at a temperature", hot, 1)
            each = round(BATCH / len(patterns))
            time(f"`trials`, {BATCH:,}", partial(memory.trials, size // 10, each), 1)
            time("`trace`", partial(memory.trace, probes[0]))
            time("`thresholds`", lambda: memory.thresholds)
            time("`save`", partial(memory.save, path))
            time("`plot`", memory.plot, 2)
            time("`forget`", partial(memory.forget, 0), 1)
        time("`load`", lambda: Memory.load(path, on=on).close())
    with Memory(size, on=on) as memory:
        time("`store`, pseudo-inverse", partial(memory.store, patterns, "pseudo-inverse"), 1)


def _graded(column: Column, seed: int) -> None:
    on, size, rng = column.on, GRADED_NEURONS[column.sizes], np.random.default_rng(seed)
    patterns, probes, _ = workload(seed, size, size // 10, FEW)
    half_known = np.where(rng.random(probes.shape) < 0.5, probes, 0.5)
    for kind, rule, stored in (
        ("Graded", "perceptron", patterns),
        ("Prototypes", "prototype", rng.random((size, size))),
    ):
        with Memory(size, on=on, graded=True) as memory:
            column.time(f"{kind}: `store`", partial(memory.store, stored, rule), 1)
            column.time(f"{kind}: `recall`, {FEW}", partial(memory.recall, half_known), 1)
    _classifier(column, PrototypeClassifier(prototypes=64, passes=PASSES, random_state=seed))


def _layers(column: Column, seed: int) -> None:
    _classifier(column, PerceptronClassifier(max_passes=PASSES, random_state=seed))
    _classifier(column, network := BackpropClassifier(passes=PASSES, random_state=seed))
    _classifier(column, BackpropRegressor(passes=PASSES, random_state=seed))
    features, labels = digits(column.sizes)
    column.time("`partial_fit`", partial(network.partial_fit, features, labels), 1)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        original = MLPClassifier(32, max_iter=50, random_state=seed).fit(features, labels)
    importing = partial(BackpropClassifier.from_sklearn, original, features, on=column.on)
    column.time("`from_sklearn`", importing, 1)


def _classifier(column: Column, classifier: Any) -> None:
    features, labels = digits(column.sizes)
    # Learning on the model and predicting one sample compiles the simulator, if need be.
    classifier.fit(features[:20], labels[:20]).set_params(on=column.on).predict(features[:1])
    name = f"`{type(classifier).__name__}"
    column.time(f"{name}.fit`", partial(classifier.fit, features, labels), 1)
    column.time(f"{name}.predict`", partial(classifier.predict, features), 1)


JOBS = {"default": _binary, "graded": _graded, "layers": _layers}
"""By the preset of the iCEBreaker that the virtual board needs for them."""


def _in_process(on: str, sizes: Sizes, seed: int) -> dict[str, str]:
    column = Column(on, sizes)
    for job in JOBS.values():
        job(column, seed)
    return column.cells


def _on_virtual_boards(seed: int) -> dict[str, str]:
    cells: dict[str, str] = {}
    for preset, job in JOBS.items():
        with virtual_board(preset) as board:
            job(Column(board.port, USUAL, board, cells), seed)
    return cells


def calls(seed: int) -> Table:
    usual = _in_process("model", USUAL, seed)
    columns = {
        "Model": usual,
        "Model, large": _in_process("model", LARGE, seed),
        "Simulator": _in_process("sim", USUAL, seed),
        "Simulator, large": _in_process("sim", SIM_LARGE, seed),
        "Virtual board (host alone)": _on_virtual_boards(seed),
    }
    return [
        ["Call", *columns],
        *([name, *(c.get(name, "") for c in columns.values())] for name in usual),
    ]
