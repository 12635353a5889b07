"""The measurements that are counted in simulated cycles."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from builds_table import timed_design
from numpy.typing import NDArray
from sklearn.datasets import load_digits
from speed_host import Job, host_seconds
from speed_link import (
    SimulatedBoard,
    driver_on,
    host_recall_seconds,
    recall_seconds,
    recalling,
    repeated,
)
from timing import per_second, shown
from workloads import Table, digits_workload, prototypes_workload, workload

from thresyn import BackpropClassifier
from thresyn.boards.design import Design
from thresyn.boards.layer_presets import LAYER_PRESETS
from thresyn.devices.link import Link
from thresyn.devices.opening import open_device
from thresyn.drivers.engines import driver_for
from thresyn.memory.kinds import recall_options
from thresyn.memory.rules import LearningOptions, learn
from thresyn.model.array.interface import RecallOptions
from thresyn.model.commands import words_for
from thresyn.model.engines import model_for
from thresyn.sim.checks.scoreboard import Scoreboard
from thresyn.sim.cxxrtl.compiled import CompiledCore

MEMORIES = (
    ("icebreaker", "default", 10, 2000),
    ("icebreaker", "fast", 10, 2000),
    ("icebreaker", "large", 20, 300),
    ("ulx3s-85f", "default", 20, 1000),
    ("ulx3s-85f", "fast", 20, 1000),
)
"""Board, preset, patterns and probes."""
DIGITS, DIGIT_PROBES, PROTOTYPE_PROBES = 40, 500, 200
TRIALS_A_PATTERN = 100
LAYER_PASSES = 2
PREDICTIONS = 100
SAMPLES_ON_CHIP, PASSES_ON_CHIP = 16, 100
HOST_BATCH = 5000


@dataclass(frozen=True)
class Figure:
    what: str
    cycles: float
    end_to_end: float
    """Seconds."""
    exact: float | None = None


def _scoreboard(board: str, preset: str) -> Scoreboard[Any]:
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


def _call_seconds(board: SimulatedBoard, job: Job) -> float:
    """End to end, for a job that waits for its round trips."""
    return max(board.seconds(job(board.link)), host_seconds(board.design, job))


def _row_seconds(
    board: SimulatedBoard,
    prepare: Callable[[Any], Callable[[NDArray], object]],
    rows: NDArray,
    words: int,
) -> float:
    """End to end, for each row of a long batch. `prepare` takes a driver, and gives its method."""

    def job(count: int) -> Job:
        return lambda link: partial(prepare(driver_on(link)), repeated(rows, count))

    count = board.batch_size(words)
    top_level = board.batch_seconds(job(count)(board.link)) / count
    return max(top_level, host_seconds(board.design, job(HOST_BATCH)) / HOST_BATCH)


def _recall_seconds(board: SimulatedBoard, patterns: NDArray, probes: NDArray) -> float:
    host = host_recall_seconds(board.design, patterns, probes)
    return max(recall_seconds(board, patterns, probes), host)


def _digits(design: Design, seed: int) -> Figure:
    """The model learns them, and the design holds the result at power-up, as with `--load`."""
    config, model = design.config, model_for(design.config)
    patterns, probes, answers = digits_workload(seed, DIGITS, DIGIT_PROBES)
    learn(model, patterns, 0, LearningOptions("perceptron"))
    design = replace(design, contents=model.snapshot())
    scoreboard = Scoreboard(driver_for(config, CompiledCore(config, design.contents)), model)
    result = _on_both(scoreboard, lambda d: d.recall(probes, recall_options(config.neurons)))
    return Figure(
        f"Recall of {DIGITS} MNIST digits, {config.threshold_bits} bits",
        result.cycles.mean(),
        _recall_seconds(SimulatedBoard(design), patterns, probes),
        (result.states == answers).all(axis=1).mean(),
    )


def _memory(
    scoreboard: Scoreboard[Any], board: SimulatedBoard, seed: int, held: int, count: int
) -> Iterator[Figure]:
    config = scoreboard.model.config
    size, limit = config.neurons, recall_options(config.neurons).limit
    patterns, probes, answers = workload(seed, size, held, count)
    options = LearningOptions("perceptron")
    training, _ = _on_both(scoreboard, lambda d: learn(d, patterns, 0, options))
    _on_both(scoreboard, lambda d: d.read_weights())
    result = _on_both(scoreboard, lambda d: d.recall(probes, RecallOptions("rounds", limit)))

    def training_job(link: Link) -> Callable[[], object]:
        return partial(learn, driver_on(link), patterns, 0, options)

    what, learning = f"N={size:,}, {config.threshold_bits} bits", _call_seconds(board, training_job)
    each = _recall_seconds(board, patterns, probes)
    exact = (result.states == answers).all(axis=1).mean()
    yield Figure(f"Recall, {what}", result.cycles.mean(), each, exact)
    yield Figure(f"Training on {held} patterns, {what}", training.cycles, learning)
    if config.trials:
        asked = round(size / 10), TRIALS_A_PATTERN, seed, RecallOptions("rounds", limit)
        tally = _on_both(scoreboard, lambda d: d.trials(*asked))

        def trials_job(link: Link) -> Callable[[], object]:
            recalling(patterns, probes, link)
            return partial(driver_on(link).trials, *asked)

        totals = tally.cycles, _call_seconds(board, trials_job), tally.recalled.sum()
        yield Figure(f"On-chip trial, {what}", *np.divide(totals, held * TRIALS_A_PATTERN))


def _prototypes(scoreboard: Scoreboard[Any], board: SimulatedBoard, seed: int) -> Iterator[Figure]:
    config = scoreboard.model.config
    count, inputs = config.neurons, config.inputs
    levels, probes, answers = prototypes_workload(seed, count, inputs, PROTOTYPE_PROBES)
    _on_both(scoreboard, lambda d: d.write_prototypes(0, levels, np.arange(count)))
    _on_both(scoreboard, lambda d: d.hold_prototypes(inputs, count))
    match = _on_both(scoreboard, lambda d: d.match(probes))
    words, exact = 1 + words_for(inputs, config.threshold_bits), (match.winner == answers).mean()

    def matching(device: Any) -> Any:
        """A match takes as long whatever the prototypes are, so they are left blank."""
        device.hold_prototypes(inputs, count)
        return device.match

    each = _row_seconds(board, matching, probes, words)
    yield Figure(f"Best of {count} prototypes of {inputs} bytes", match.cycles.mean(), each, exact)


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

    scoreboard = _scoreboard(board, preset)
    inputs = rtl.formats_.value.encode(rtl.scaling_.apply(features[:PREDICTIONS]))
    _on_both(scoreboard, lambda d: d.restore(rtl.network_))
    predicted = _on_both(scoreboard, lambda d: d.predict(inputs))
    words = 1 + words_for(inputs.shape[1], rtl.formats_.value.bits)

    def training_job(link: Link) -> Callable[[], object]:
        (device := driver_on(link)).restore(rtl.network_)
        targets = np.eye(10, dtype=bool)[labels[:SAMPLES_ON_CHIP]]
        # One picture under many labels, so that no sample is cut short for being known.
        device.write_samples(inputs[[0] * SAMPLES_ON_CHIP], targets)
        return partial(device.train, "cross-entropy", rtl.formats_.delta.one // 16, PASSES_ON_CHIP)

    def predicting(device: Any) -> Any:
        if device.channel is not top.link:  # That one has just been trained.
            device.restore(rtl.network_)
        return device.predict

    top = SimulatedBoard(timed_design(board, preset))
    each = _call_seconds(top, training_job) / (SAMPLES_ON_CHIP * PASSES_ON_CHIP)
    yield Figure("Training 64-32-10, a sample", rtl.cycles_ / (rtl.n_iter_ * len(labels)), each)
    each = _row_seconds(top, predicting, inputs, words)
    yield Figure("Predicting with it", predicted.cycles.mean(), each)


def _figures(seed: int) -> Iterator[tuple[str, str, Figure]]:
    for board, preset, held, count in MEMORIES:
        top = SimulatedBoard(timed_design(board, preset))
        for figure in _memory(_scoreboard(board, preset), top, seed, held, count):
            yield board, preset, figure
    yield "ulx3s-85f", "large", _digits(timed_design("ulx3s-85f", "large"), seed)
    top = SimulatedBoard(timed_design("ulx3s-85f", "prototypes"))
    for figure in _prototypes(_scoreboard("ulx3s-85f", "prototypes"), top, seed):
        yield "ulx3s-85f", "prototypes", figure
    for board, presets in LAYER_PRESETS.items():
        for preset in presets:
            yield from ((board, preset, figure) for figure in _layers(board, preset, seed))


def hardware(seed: int) -> Table:
    table = [["What", "Build", "Cycles", "Time", "A second", "End to end", "Exact"]]
    for board, preset, figure in _figures(seed):
        time = figure.cycles / timed_design(board, preset).link.clock_hz
        rates = map(per_second, (time, figure.end_to_end))
        exact = "" if figure.exact is None else f"{figure.exact:.1%}"
        build, cycles = f"{board} {preset}", f"{figure.cycles:,.0f}"
        table.append([figure.what, build, cycles, shown(time), *rates, exact])
        print(*table[-1], sep="  ", flush=True)
    return table
