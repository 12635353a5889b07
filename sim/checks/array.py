"""Checks of the array's binary commands."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from thresyn.model.array.commands import ORDERS
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import ArrayDevice, Bits, Codes
from thresyn.sim.checks import graded
from thresyn.sim.checks.choices import one_of
from thresyn.sim.twins import Twins

ArrayTwins = Twins[ArrayDevice]


def checks(config: ArrayConfig) -> dict[str, Callable[[Any, Generator], None]]:
    if config.prototypes_only:
        return {"prototypes": graded.prototypes}
    found: dict[str, Callable[[Any, Generator], None]] = {
        "threshold RAM": threshold_ram,
        "pattern RAM": pattern_ram,
        "Hebbian rule": hebbian_rule,
        "perceptron rule": perceptron_rule,
        "recall": recall_from_noise,
    }
    found |= {"trials": on_chip_trials} if config.trials else {}
    if config.graded:
        found |= {"graded states": graded.graded_states, "prototypes": graded.prototypes}
    return found


def threshold_ram(twins: ArrayTwins, rng: Generator) -> None:
    """Write every bit of every weight with both values."""
    size, limit = twins.model.config.max_size, twins.model.config.limit
    _clear(twins, size)
    weights = rng.integers(-limit, limit, (size, size), np.int32)
    _write_weights(twins, weights)
    _write_weights(twins, ~weights)


def pattern_ram(twins: ArrayTwins, rng: Generator) -> None:
    config = twins.model.config
    _clear(twins, config.max_size)
    patterns = _random_bits(rng, config.patterns, config.max_size)
    _write_patterns(twins, patterns)
    _write_patterns(twins, ~patterns)


def hebbian_rule(twins: ArrayTwins, rng: Generator) -> None:
    _fill(twins, rng)
    twins.run("hebb", lambda d: d.hebb(0, max(1, d.config.limit // 3), 1))
    twins.run("relax", lambda d: d.relax())
    _read_weights(twins)


def perceptron_rule(twins: ArrayTwins, rng: Generator) -> None:
    _train(twins, rng)
    _read_weights(twins)


def recall_from_noise(twins: ArrayTwins, rng: Generator) -> None:
    _train(twins, rng)
    for order in ORDERS:
        for noise in (0, 0.1, 0.25, 0.5):
            _recall(twins, _probes(twins, rng, 4, noise), order, 50)


def on_chip_trials(twins: ArrayTwins, rng: Generator) -> None:
    _train(twins, rng)
    size = twins.model.config.max_size
    for flips in (size // 10, size // 3):
        _trials(twins, rng, flips, 10, "rounds", 50)


def random_commands(twins: Twins[Any], rng: Generator, count: int) -> None:
    """Every kind of command in shuffled decks, at the full size first and then at others."""
    config, first = twins.model.config, twins.commands
    while config.prototypes_only and twins.commands < count:
        graded.random_prototypes(twins, rng, full=twins.commands == first)
    deck = [_random_weights, _random_hebb, _random_perceptron, _random_relax, _random_patterns]
    deck += [_random_trials] if config.trials else []
    size = config.max_size
    while twins.commands < count:
        _clear(twins, size)
        _random_patterns(twins, rng)
        for index in rng.permutation(len(deck)):
            deck[index](twins, rng)
            order, limit = _random_order(twins, rng)
            _recall(twins, _probes(twins, rng, 2, rng.choice([0.1, 0.5])), order, limit)
        if config.graded:
            _random_graded(twins, rng, size)
        size = int(rng.integers(2, max(3, config.max_size)))


def _random_graded(twins: Twins[Any], rng: Generator, size: int) -> None:
    graded.graded_states(twins, rng, size)
    _recall(twins, _random_bits(rng, 1, size), "rounds", 5)
    graded.random_prototypes(twins, rng, full=size == twins.model.config.max_size)


def _random_weights(twins: ArrayTwins, rng: Generator) -> None:
    """Weights of one code make ties, those at the limit saturate, and asymmetry makes cycles."""
    size, limit = twins.model.status().size, twins.model.config.limit
    weights = rng.integers(-1, 2, (size, size), np.int32)
    weights *= (1, limit, rng.integers(0, limit + 1, (size, size), np.int32))[rng.integers(3)]
    _write_weights(twins, weights if rng.random() < 0.3 else np.tril(weights) + np.tril(weights).T)


def _random_patterns(twins: ArrayTwins, rng: Generator) -> None:
    count = int(rng.integers(1, min(4, twins.model.config.patterns) + 1))
    _write_patterns(twins, _random_bits(rng, count, twins.model.status().size))


def _random_hebb(twins: ArrayTwins, rng: Generator) -> None:
    first, passes = int(rng.integers(twins.model.status().count)), int(rng.integers(1, 3))
    limit = twins.model.config.limit
    step = one_of(rng, 1, limit, rng.integers(limit) + 1)
    twins.run("hebb", lambda d: d.hebb(first, step, passes))
    _read_weights(twins)


def _random_perceptron(twins: ArrayTwins, rng: Generator) -> None:
    config, size = twins.model.config, twins.model.status().size
    # One step from zero gives sums of exactly this, which puts neurons right on the margin.
    tie = (size - 1) * config.perceptron_double_step
    margin = min(one_of(rng, 0, tie, rng.integers(tie + 1), 2**31), config.max_margin)
    twins.run("perceptron", lambda d: d.perceptron(margin, 3))
    _read_weights(twins)


def _random_relax(twins: ArrayTwins, rng: Generator) -> None:
    twins.run("relax", lambda d: d.relax())
    _read_weights(twins)


def _random_trials(twins: ArrayTwins, rng: Generator) -> None:
    size = twins.model.status().size
    flips = one_of(rng, 0, 1, size // 4, size // 4, size)
    _trials(twins, rng, flips, int(rng.integers(1, 4)), *_random_order(twins, rng))


def _random_order(twins: ArrayTwins, rng: Generator) -> tuple[str, int]:
    order = ORDERS[rng.choice([0, 0, 1, 2])]
    longest = 6 if order == "synchronous" else 30
    return order, one_of(rng, rng.integers(3), longest, longest)


def _random_bits(rng: Generator, count: int, size: int) -> Bits:
    return rng.random((count, size)) < 0.5


def _probes(twins: ArrayTwins, rng: Generator, count: int, noise: float) -> Bits:
    chosen = rng.choice(twins.model.read_patterns(), count)
    return chosen ^ (rng.random(chosen.shape) < noise)


def _fill(twins: ArrayTwins, rng: Generator) -> None:
    config = twins.model.config
    _clear(twins, config.max_size)
    count = min(config.patterns, 6, 1 + config.max_size // 8)
    _write_patterns(twins, _random_bits(rng, count, config.max_size))


def _train(twins: ArrayTwins, rng: Generator) -> None:
    _fill(twins, rng)
    margin = twins.model.config.limit * math.isqrt(twins.model.config.max_size) // 2
    twins.run("perceptron", lambda d: d.perceptron(margin, 10))


def _clear(twins: ArrayTwins, size: int) -> None:
    twins.run("clear", lambda d: d.clear(size))
    twins.run("status", lambda d: d.status())


def _write_weights(twins: ArrayTwins, weights: Codes) -> None:
    twins.run("write weights", lambda d: d.write_weights(weights))
    _read_weights(twins)


def _read_weights(twins: ArrayTwins) -> None:
    twins.run("read weights", lambda d: d.read_weights(), "neuron", "input")


def _write_patterns(twins: ArrayTwins, patterns: Bits) -> None:
    twins.run("write patterns", lambda d: d.write_patterns(0, patterns))
    twins.run("hold", lambda d: d.hold(len(patterns), "hebb"))
    twins.run("status", lambda d: d.status())
    twins.run("read patterns", lambda d: d.read_patterns(), "pattern", "neuron")


def _recall(twins: ArrayTwins, probes: Bits, order: str, limit: int) -> None:
    twins.run(f"recall, {order}", lambda d: d.recall(probes, order, limit), "probe", "neuron")


def _trials(
    twins: ArrayTwins, rng: Generator, flips: int, count: int, order: str, limit: int
) -> None:
    seed = int(rng.integers(2**32))
    twins.run("trials", lambda d: d.trials(flips, count, seed, order, limit), "pattern")
