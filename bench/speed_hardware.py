"""The measurements that are counted in simulated cycles."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import speed_layers
import speed_link
from builds_table import timed_design
from timing import per_second, shown
from workloads import Table, workload

from thresyn.devices.opening import open_device
from thresyn.model.commands import words_for
from thresyn.model.engines import model_for
from thresyn.sim.twins import Twins
from thresyn.training import Options, default_limit, learn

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


@dataclass(frozen=True)
class Figure:
    what: str
    cycles: float
    words: float
    """What the host has to send for each."""
    exact: float | None = None


def _twins(board: str, preset: str) -> Twins[Any]:
    config = timed_design(board, preset).config
    return Twins(open_device("sim", config), model_for(config))


def _on_both(twins: Twins[Any], action: Any) -> Any:
    """The RTL's result, which has the cycles. Fails unless the model's is the same."""
    results = []

    def keeping(device: Any) -> Any:
        results.append(action(device))
        return results[-1]

    twins.run("benchmark", keeping)
    return results[-1]


def _memory(twins: Twins[Any], seed: int, held: int, count: int) -> Iterator[Figure]:
    config = twins.model.config
    size, limit = config.neurons, default_limit(config.neurons, "rounds")
    patterns, probes, answers = workload(seed, size, held, count)
    _on_both(twins, lambda d: (d.write_patterns(0, patterns), d.hold(held, "perceptron")))
    options = Options("perceptron")
    training, _ = _on_both(twins, lambda d: learn(d, patterns, 0, options))
    _on_both(twins, lambda d: d.read_weights())
    result = _on_both(twins, lambda d: d.recall(probes, "rounds", limit))

    what, words = f"N={size:,}, {config.threshold_bits} bits", 1 + words_for(size, 1)
    exact = (result.states == answers).all(axis=1).mean()
    yield Figure(f"Recall, {what}", result.cycles.mean(), words, exact)
    yield Figure(f"Training on {held} patterns, {what}", training.cycles, held * words)
    if config.trials:
        asked = round(size / 10), TRIALS_A_PATTERN, seed, "rounds", limit
        tally = _on_both(twins, lambda d: d.trials(*asked))
        cycles, exact = tally.cycles / held, tally.recalled.mean()
        yield Figure(
            f"On-chip trial, {what}", cycles / TRIALS_A_PATTERN, 0, exact / TRIALS_A_PATTERN
        )


def _prototypes(twins: Twins[Any], seed: int) -> Iterator[Figure]:
    """Random bytes, and probes in which a tenth of them are drawn again."""
    config, rng = twins.model.config, np.random.default_rng(seed)
    count, inputs, limit = config.neurons, config.inputs, config.limit
    levels = rng.integers(-limit, limit + 1, (count, inputs), np.int32)
    answers = rng.integers(count, size=PROTOTYPE_PROBES)
    redrawn = rng.integers(-limit, limit + 1, (len(answers), inputs), np.int32)
    probes = np.where(rng.random(redrawn.shape) < 0.1, redrawn, levels[answers])
    _on_both(twins, lambda d: d.write_prototypes(0, levels, np.arange(count)))
    _on_both(twins, lambda d: d.hold_prototypes(inputs, count))
    match = _on_both(twins, lambda d: d.match(probes))
    words, exact = 1 + words_for(inputs, config.threshold_bits), (match.winner == answers).mean()
    yield Figure(f"Best of {count} prototypes of {inputs} bytes", match.cycles.mean(), words, exact)


def _figures(seed: int) -> Iterator[tuple[str, str, Figure]]:
    for board, preset, held, count in MEMORIES:
        for figure in _memory(_twins(board, preset), seed, held, count):
            yield board, preset, figure
    for figure in _prototypes(_twins("ulx3s-85f", "prototypes"), seed):
        yield "ulx3s-85f", "prototypes", figure
    for speed in speed_layers.training(seed):
        yield speed.board, speed.preset, Figure("Training 64-32-10, a sample", speed.train, 0)
        yield speed.board, speed.preset, Figure("Predicting with it", speed.predict, speed.words)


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
