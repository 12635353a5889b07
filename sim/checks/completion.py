"""Checks of the array's commands that take unknown states. Each sets up networks of its own."""

from collections.abc import Callable
from dataclasses import replace
from itertools import cycle

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from thresyn.model.array.commands import ORDERS
from thresyn.model.array.interface import Activation, Bits, GradedDevice, Recall, RecallOptions
from thresyn.model.engines import Device
from thresyn.sim.checks import networks
from thresyn.sim.checks.choices import masks, one_of, random_bits
from thresyn.sim.checks.graded import GradedScoreboard
from thresyn.sim.checks.networks import STATES, ArrayScoreboard
from thresyn.sim.checks.scoreboard import Scoreboard

LONG = 20
"""A limit on steps that most small recalls do not reach."""


def completion(scoreboard: ArrayScoreboard, rng: Generator) -> None:
    size = networks.full_network(scoreboard, rng)
    options = RecallOptions("rounds", 6, hold=bool(rng.integers(2)))
    probes, free = random_bits(rng, 2, size), random_bits(rng, 2, size)
    scoreboard.run("complete", lambda d: d.recall(probes, options, free), *STATES)
    for order in ORDERS:
        probes = random_bits(rng, 4, networks.small_network(scoreboard, rng))
        _complete(scoreboard, rng, "complete", order, probes, lambda d, *given: d.recall(*given))
    networks.plain_recall(scoreboard, rng)


def graded_completion(scoreboard: GradedScoreboard, rng: Generator) -> None:
    def recall(
        device: GradedDevice, probes: NDArray, options: RecallOptions, free: Bits | None = None
    ) -> Recall:
        return device.graded_recall(probes, activation, options, free)

    size, activation = networks.full_network(scoreboard, rng), Activation(256)
    probes, free = _levels(scoreboard, rng, 1, size), random_bits(rng, 1, size)
    held, plain = RecallOptions("rounds", 1, hold=True), RecallOptions("rounds", 2)
    scoreboard.run("graded complete", lambda d: recall(d, probes, held, free), *STATES)
    for order, gain in zip(ORDERS, cycle(rng.permutation([0, 256, 2**16 - 1]).tolist())):
        size = networks.small_network(scoreboard, rng)
        activation = Activation(gain, literal=bool(rng.integers(2)))
        probes = _levels(scoreboard, rng, 4, size)
        _complete(scoreboard, rng, "graded complete", order, probes, recall)
    scoreboard.run("graded recall", lambda d: recall(d, probes[:1], plain), *STATES)


def matching(scoreboard: GradedScoreboard, rng: Generator) -> None:
    """Two prototypes tie wherever the one input in which they differ is unknown."""
    config = scoreboard.model.config
    for inputs in (config.inputs, int(rng.integers(1, min(networks.SMALL, config.inputs)))):
        count = min(config.neurons, 5)
        levels = _levels(scoreboard, rng, count, inputs)
        levels[-1], levels[-2:, 0] = levels[-2], [-config.max_code, config.max_code]
        scoreboard.run("hold prototypes", lambda d: d.hold_prototypes(inputs, 0))
        labels = rng.integers(2**16, size=count)
        scoreboard.run("write prototypes", lambda d: d.write_prototypes(0, levels, labels))
        scoreboard.run("hold prototypes", lambda d: d.hold_prototypes(inputs, count))
        probes = np.vstack([_levels(scoreboard, rng, 4, inputs), levels[-1:]])
        free = np.vstack([masks(rng, inputs), np.arange(inputs) == 0])
        scoreboard.run("match known", lambda d: d.match(probes, free), "probe")
        scoreboard.run("match", lambda d: d.match(probes[:1]), "probe")


def hidden_trials(scoreboard: ArrayScoreboard, rng: Generator) -> None:
    def trials(hidden: int, count: int, options: RecallOptions, *, hide: bool = True) -> None:
        name, seed = "trials with hidden states", int(rng.integers(2**32))
        scoreboard.run(name, lambda d: d.trials(hidden, count, seed, options, hide=hide), "pattern")

    size = networks.full_network(scoreboard, rng)
    trials(size // 2, 1, RecallOptions("rounds", 6))
    size = networks.small_size(scoreboard, rng)
    networks.teach(scoreboard, rng, size)
    for order in ORDERS:
        trials(2 * size // 3, 3, RecallOptions(order, one_of(rng, 1, 2, LONG)))
    for hidden in (0, size, size // 2):
        trials(hidden, 2, RecallOptions("rounds", one_of(rng, 0, 3)))
    trials(size // 4, 2, RecallOptions("rounds", 3), hide=False)


def _complete[Kind: Device](
    scoreboard: Scoreboard[Kind],
    rng: Generator,
    name: str,
    order: str,
    probes: NDArray,
    recall: Callable[[Kind, NDArray, RecallOptions, Bits], Recall],
) -> None:
    """Every kind of mask, held and not. Then limits around the end of the first phase."""
    name, free = f"{name}, {order}", masks(rng, probes.shape[1])

    def run(rows: list[int] | slice, options: RecallOptions) -> None:
        scoreboard.run(name, lambda d: recall(d, probes[rows], options, free[rows]), *STATES)

    held = RecallOptions(order, 5 if order == "synchronous" else LONG, hold=True)
    run([0, 2], held)
    run(slice(None), replace(held, hold=False))
    for steps in range(held.limit + 1):
        if recall(scoreboard.model, probes[-1:], replace(held, limit=steps), free[-1:]).settled:
            break
    for limit in sorted({0, max(0, steps - 1), steps, steps + 1}):
        run([-1], RecallOptions(order, limit))


def _levels(scoreboard: GradedScoreboard, rng: Generator, count: int, size: int) -> NDArray:
    """Half are black or white, and the rest grey."""
    max_code = scoreboard.model.config.max_code
    return rng.integers(-2 * max_code, 2 * max_code + 1, (count, size)).clip(-max_code, max_code)
