"""Checks of a graded build's own commands."""

from functools import partial

import numpy as np
from numpy.random import Generator

from thresyn.model.array import commands as c
from thresyn.model.array.commands import ORDERS
from thresyn.model.array.interface import Activation, Codes, GradedDevice, RecallOptions
from thresyn.model.commands import words_for
from thresyn.sim.checks.choices import one_of
from thresyn.sim.checks.networks import STATES
from thresyn.sim.checks.refusals import refused
from thresyn.sim.checks.scoreboard import Scoreboard

GradedScoreboard = Scoreboard[GradedDevice]

LEARNING_SIZE = 32
"""The graded Hebbian rule takes a beat for each synapse, which is slow on a simulated board."""


def graded_states(scoreboard: GradedScoreboard, rng: Generator, size: int | None = None) -> None:
    config = scoreboard.model.config
    size, max_code = size or min(config.max_size, LEARNING_SIZE), config.max_code
    full_rate = 2**config.threshold_bits
    patterns = _levels(rng, min(2, config.patterns), size, max_code)
    scoreboard.run("clear", lambda d: d.clear(size))
    scoreboard.run("write levels", lambda d: d.write_levels(0, patterns))
    scoreboard.run("hold", lambda d: d.hold(len(patterns), "graded hebb"))
    for literal in rng.permutation([False, True]).tolist():
        rate = one_of(rng, full_rate, rng.integers(full_rate) + 1)
        first, passes = int(rng.integers(len(patterns))), int(rng.integers(1, 3))
        scoreboard.run("graded hebb", lambda d: d.graded_hebb(first, rate, passes, literal))
        scoreboard.run("read back", lambda d: d.snapshot())
        for order in ORDERS:
            sigma = Activation(one_of(rng, 0, 256, rng.integers(1, 64), 2**16 - 1), literal)
            options = RecallOptions(order, one_of(rng, rng.integers(3), 6))
            name, probes = f"graded recall, {order}", _levels(rng, 1, size, max_code)
            scoreboard.run(name, lambda d: d.graded_recall(probes, sigma, options), *STATES)


def prototypes(scoreboard: GradedScoreboard, rng: Generator, inputs: int | None = None) -> None:
    """Fills all neurons but a few, and teaches until those are taken and winners must move."""
    config = scoreboard.model.config
    inputs, max_code = inputs or config.inputs, config.max_code
    count = int(rng.integers(max(0, config.neurons - 2), config.neurons))
    levels, labels = _levels(rng, count, inputs, max_code), rng.choice([0, 1, 2**16 - 1], count)
    levels[-1:] = levels[:1]  # A tie.
    kept = count if rng.random() < 0.7 else 0
    scoreboard.run("hold prototypes", lambda d: d.hold_prototypes(inputs, 0))
    scoreboard.run("write prototypes", lambda d: d.write_prototypes(0, levels, labels))
    scoreboard.run("hold prototypes", lambda d: d.hold_prototypes(inputs, kept))
    samples, answers = _levels(rng, 8, inputs, max_code), rng.choice([0, 1, 2**16 - 1], 8)
    rate = one_of(rng, (max_code + 1) // 2, rng.integers((max_code + 1) // 2 + 1))
    capacity = one_of(rng, config.neurons, rng.integers(config.neurons) + 1)
    scoreboard.run("teach", lambda d: d.teach(samples, answers, rate, capacity))
    scoreboard.run("read prototypes", lambda d: d.snapshot())
    probes = np.concatenate([levels[-1:], _levels(rng, 2, inputs, max_code)])
    scoreboard.run("match", lambda d: d.match(probes), "probe")


def refusals(scoreboard: GradedScoreboard, rng: Generator) -> None:
    """Of the commands on prototypes."""
    config, refuses = scoreboard.model.config, partial(refused, scoreboard, rng)
    prototypes(scoreboard, rng, inputs := 2)
    words, counts = words_for(inputs, config.threshold_bits), range(config.neurons + 1)
    refuses(c.HOLD_PROTOTYPES, inputs=range(1, config.inputs + 1), count=counts)
    refuses(c.WRITE_PROTOTYPE, sends=words, neuron=counts[:-1])
    refuses(c.READ_PROTOTYPE, returns=words, neuron=counts[:-1])
    refuses(c.TEACH, sends=1 + words, rate=range((config.max_code + 1) // 2 + 1), capacity=counts)
    scoreboard.run("read prototypes", lambda d: d.snapshot())


def random_prototypes(scoreboard: GradedScoreboard, rng: Generator, *, full: bool) -> None:
    inputs = scoreboard.model.config.inputs
    prototypes(scoreboard, rng, inputs if full else int(rng.integers(inputs)) + 1)


def _levels(rng: Generator, count: int, size: int, max_code: int) -> Codes:
    """Black, white, unknown and grey, in equal parts."""
    grey = rng.integers(-max_code, max_code + 1, (count, size))
    kinds = rng.integers(4, size=grey.shape)
    return np.choose(kinds, [-max_code, max_code, 0, grey]).astype(np.int32)
