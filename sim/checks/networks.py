"""Networks for the array's checks to start from."""

import numpy as np
from numpy.random import Generator

from thresyn.model.array.interface import ArrayDevice, RecallOptions
from thresyn.sim.checks.choices import random_bits
from thresyn.sim.checks.scoreboard import Scoreboard

ArrayScoreboard = Scoreboard[ArrayDevice]

STATES = "probe", "neuron"
"""The axes of a recall's result."""
SMALL = 12
"""Edge cases run on about this many neurons, where they are quick."""


def full_network(scoreboard: ArrayScoreboard, rng: Generator) -> int:
    teach(scoreboard, rng, scoreboard.model.config.max_size)
    return scoreboard.model.config.max_size


def small_network(scoreboard: ArrayScoreboard, rng: Generator) -> int:
    """Weights of few values make ties, and asymmetric ones make cycles. Returns the size."""
    size, max_code = small_size(scoreboard, rng), scoreboard.model.config.max_code
    weights = rng.integers(-1, 2, (size, size), np.int32)
    weights *= (1, max_code, rng.integers(max_code + 1, size=weights.shape))[rng.integers(3)]
    if rng.random() < 0.8:
        weights = np.tril(weights) + np.tril(weights).T
    hold_patterns(scoreboard, rng, size)
    scoreboard.run("write weights", lambda d: d.write_weights(weights))
    return size


def small_size(scoreboard: ArrayScoreboard, rng: Generator) -> int:
    """Below the build's, unless that is the least."""
    return max(2, min(SMALL, scoreboard.model.config.max_size - 1) - int(rng.integers(2)))


def teach(scoreboard: ArrayScoreboard, rng: Generator, size: int) -> None:
    hold_patterns(scoreboard, rng, size)
    increment = max(1, scoreboard.model.config.max_code // 3)
    scoreboard.run("hebb", lambda d: d.hebb(0, increment, 1))


def hold_patterns(scoreboard: ArrayScoreboard, rng: Generator, size: int) -> None:
    """An even number of patterns leaves weights of zero."""
    patterns = random_bits(rng, min(2, scoreboard.model.config.patterns), size)
    scoreboard.run("clear", lambda d: d.clear(size))
    scoreboard.run("write patterns", lambda d: d.write_patterns(0, patterns))
    scoreboard.run("hold", lambda d: d.hold(len(patterns), "hebb"))


def plain_recall(scoreboard: ArrayScoreboard, rng: Generator) -> None:
    """No mask or noise may be left over from the command before."""
    probes, options = (
        random_bits(rng, 2, scoreboard.model.status().size),
        RecallOptions("rounds", 3),
    )
    scoreboard.run("recall", lambda d: d.recall(probes, options), *STATES)
