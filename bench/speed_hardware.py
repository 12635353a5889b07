"""The measurements that are counted in simulated cycles."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import speed_link
from builds_table import timed_design
from sklearn.datasets import load_digits
from timing import per_second, shown
from workloads import Table, workload

from thresyn import BackpropClassifier
from thresyn.boards.layer_presets import LAYER_PRESETS
from thresyn.devices.opening import open_device
from thresyn.memory.kinds import recall_options
from thresyn.memory.rules import LearningOptions, learn
from thresyn.model.array.interface import RecallOptions
from thresyn.model.commands import words_for
from thresyn.model.engines import model_for
from thresyn.sim.checks.scoreboard import Scoreboard

MEMORIES = (
    ("icebreaker", "default", 10, 2000),
    ("ulx3s-85f", "default", 20, 1000),
    ("icebreaker", "large", 20, 300),
    ("ulx3s-85f", "large", 20, 300),
    ("ulx3s-85f", "largest", 20, 300),
)
"""Board, preset, patterns and probes."""
PROTOTYPE_PROBES = 200
TRIALS_A_PATTERN = 100
LAYER_PASSES = 2
PREDICTIONS = 100


@dataclass(frozen=True)
class Figure:
    what: str
    cycles: float
    words: float
    """What the host has to send for each."""
    exact: float | None = None


def _twins(board: str, preset: str) -> Scoreboard[Any]:
    config = timed_design(board, preset).config
    return Scoreboard(open_device("sim", config), model_for(config))


def _on_both(scoreboard: Scoreboard[Any], action: Any) -> Any:
    """The RTL's result, which has the cycles. Fails unless the model's is the same."""
    results = []

    def keeping(device: Any) -> Any:
        results.append(action(device))
        return results[-1]

    scoreboard.run("benchmark", keeping)
    return results[-1]


def _memory(scoreboard: Scoreboard[Any], seed: int, held: int, count: int) -> Iterator[Figure]:
    config = scoreboard.model.config
    size, limit = config.neurons, recall_options(config.neurons).limit
    patterns, probes, answers = workload(seed, size, held, count)
    options = LearningOptions("perceptron")
    training, _ = _on_both(scoreboard, lambda d: learn(d, patterns, 0, options))
    _on_both(scoreboard, lambda d: d.read_weights())
    result = _on_both(scoreboard, lambda d: d.recall(probes, RecallOptions("rounds", limit)))

    what, words = f"N={size:,}, {config.threshold_bits} bits", 1 + words_for(size, 1)
    exact = (result.states == answers).all(axis=1).mean()
    yield Figure(f"Recall, {what}", result.cycles.mean(), words, exact)
    yield Figure(f"Training on {held} patterns, {what}", training.cycles, held * words)
    if config.trials:
        asked = round(size / 10), TRIALS_A_PATTERN, seed, RecallOptions("rounds", limit)
        tally = _on_both(scoreboard, lambda d: d.trials(*asked))
        cycles, exact = tally.cycles / held, tally.recalled.mean()
        yield Figure(
            f"On-chip trial, {what}", cycles / TRIALS_A_PATTERN, 0, exact / TRIALS_A_PATTERN
        )


def _prototypes(scoreboard: Scoreboard[Any], seed: int) -> Iterator[Figure]:
    """Random bytes, and probes in which a tenth of them are drawn again."""
    config, rng = scoreboard.model.config, np.random.default_rng(seed)
    count, inputs, limit = config.neurons, config.inputs, config.max_code
    levels = rng.integers(-limit, limit + 1, (count, inputs), np.int32)
    answers = rng.integers(count, size=PROTOTYPE_PROBES)
    redrawn = rng.integers(-limit, limit + 1, (len(answers), inputs), np.int32)
    probes = np.where(rng.random(redrawn.shape) < 0.1, redrawn, levels[answers])
    _on_both(scoreboard, lambda d: d.write_prototypes(0, levels, np.arange(count)))
    _on_both(scoreboard, lambda d: d.hold_prototypes(inputs, count))
    match = _on_both(scoreboard, lambda d: d.match(probes))
    words, exact = 1 + words_for(inputs, config.threshold_bits), (match.winner == answers).mean()
    yield Figure(f"Best of {count} prototypes of {inputs} bytes", match.cycles.mean(), words, exact)


def _layers(board: str, preset: str, seed: int) -> Iterator[Figure]:
    """Training leaves out loading each sample, and predicting includes it."""
    features, labels = load_digits(return_X_y=True)
    model, rtl = (
        BackpropClassifier(
            passes=LAYER_PASSES, random_state=seed, on=on, board=board, preset=preset
        ).fit(features, labels)
        for on in ("model", "sim")
    )
    if not np.array_equal(model.network_.weights, rtl.network_.weights):
        raise SystemExit(f"{board} {preset}: the RTL's weights differ from the model's.")
    yield Figure("Training 64-32-10, a sample", rtl.cycles_ / (rtl.n_iter_ * len(labels)), 0)

    scoreboard = _twins(board, preset)
    inputs = rtl.formats_.value.encode(rtl.scaling_.apply(features[:PREDICTIONS]))
    _on_both(scoreboard, lambda d: d.restore(rtl.network_))
    predicted = _on_both(scoreboard, lambda d: d.predict(inputs))
    words = 1 + words_for(inputs.shape[1], rtl.formats_.value.bits)
    yield Figure("Predicting with it", predicted.cycles.mean(), words)


def _figures(seed: int) -> Iterator[tuple[str, str, Figure]]:
    for board, preset, held, count in MEMORIES:
        for figure in _memory(_twins(board, preset), seed, held, count):
            yield board, preset, figure
    for figure in _prototypes(_twins("ulx3s-85f", "prototypes"), seed):
        yield "ulx3s-85f", "prototypes", figure
    for board, presets in LAYER_PRESETS.items():
        for preset in presets:
            yield from ((board, preset, figure) for figure in _layers(board, preset, seed))


def hardware(seed: int) -> Table:
    link = speed_link.words_a_second(timed_design("icebreaker", "default"), seed)
    table = [["What", "Build", "Cycles", "Time", "A second", "Through the UART", "Exact"]]
    for board, preset, figure in _figures(seed):
        time = figure.cycles / timed_design(board, preset).link.clock_hz
        rates = map(per_second, (time, max(time, figure.words / link)))
        exact = "" if figure.exact is None else f"{figure.exact:.1%}"
        build, cycles = f"{board} {preset}", f"{figure.cycles:,.0f}"
        table.append([figure.what, build, cycles, shown(time), *rates, exact])
        print(*table[-1], sep="  ", flush=True)
    return table
