"""Checks of unknown states, fine updates and temperature. Each sets up networks of its own."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import cycle
from operator import methodcaller
from typing import Any

import numpy as np
from numpy.random import Generator

from thresyn.model.array import commands as c
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Activation, Bits, RecallOptions
from thresyn.model.array.sampling import temperature_code
from thresyn.sim.checks.choices import one_of
from thresyn.sim.checks.scoreboard import Scoreboard

SMALL = 12
"""Edge cases run on about this many neurons, where they are quick."""
LONG = 20
"""A limit on steps that most small recalls do not reach."""


def checks(config: ArrayConfig) -> dict[str, Callable[[Any, Generator], None]]:
    by_command = {
        c.COMPLETE: ("completion", completion),
        c.HIDING_TRIALS: ("trials with hidden states", hidden_trials),
        c.SAMPLE: ("temperature", temperature),
        c.FINE_PERCEPTRON: ("fine updates", fine_updates),
        c.GRADED_COMPLETE: ("graded completion", graded_completion),
        c.MATCH_KNOWN: ("matching known inputs", matching),
    }
    return dict(check for command, check in by_command.items() if command in config.commands)


def random_commands(scoreboard: Scoreboard[Any], rng: Generator, count: int) -> None:
    """All of the build's checks, until they have sent `count` commands."""
    last = scoreboard.commands + count
    while scoreboard.commands < last:
        for check in checks(scoreboard.model.config).values():
            check(scoreboard, rng)


def completion(scoreboard: Scoreboard[Any], rng: Generator) -> None:
    def complete(probes: Bits, free: Bits, options: RecallOptions) -> methodcaller:
        return methodcaller("recall", probes, options, free)

    size = _full_network(scoreboard, rng)
    options = RecallOptions("rounds", 6, hold=_coin(rng))
    _run(scoreboard, "complete", complete(_bits(rng, 2, size), _bits(rng, 2, size), options))
    for order in c.ORDERS:
        size = _small_network(scoreboard, rng)
        _complete(scoreboard, rng, "complete", order, _bits(rng, 4, size), complete)
    _plain_recall(scoreboard, rng)


def graded_completion(scoreboard: Scoreboard[Any], rng: Generator) -> None:
    def complete(probes: Any, free: Bits, options: RecallOptions) -> methodcaller:
        return methodcaller("graded_recall", probes, activation, options, free)

    size, activation = _full_network(scoreboard, rng), Activation(256)
    probes, options = _levels(scoreboard, rng, 1, size), RecallOptions("rounds", 1, hold=True)
    _run(scoreboard, "graded complete", complete(probes, _bits(rng, 1, size), options))
    for order, gain in zip(c.ORDERS, cycle(rng.permutation([0, 256, 2**16 - 1]).tolist())):
        size, activation = _small_network(scoreboard, rng), Activation(gain, _coin(rng))
        probes = _levels(scoreboard, rng, 4, size)
        _complete(scoreboard, rng, "graded complete", order, probes, complete)
    plain = methodcaller("graded_recall", probes[:1], activation, RecallOptions("rounds", 2))
    _run(scoreboard, "graded recall", plain)


def matching(scoreboard: Scoreboard[Any], rng: Generator) -> None:
    """Two prototypes tie wherever the one input in which they differ is unknown."""
    config = scoreboard.model.config
    for inputs in (config.inputs, int(rng.integers(1, min(SMALL, config.inputs)))):
        count = min(config.neurons, 5)
        levels = _levels(scoreboard, rng, count, inputs)
        levels[-1], levels[-2:, 0] = levels[-2], [-config.max_code, config.max_code]
        _run(scoreboard, "hold prototypes", methodcaller("hold_prototypes", inputs, 0))
        labels = rng.integers(2**16, size=count)
        _run(scoreboard, "write prototypes", methodcaller("write_prototypes", 0, levels, labels))
        _run(scoreboard, "hold prototypes", methodcaller("hold_prototypes", inputs, count))
        probes = np.vstack([_levels(scoreboard, rng, 4, inputs), levels[-1:]])
        free = np.vstack([_masks(rng, inputs), np.arange(inputs) == 0])
        _run(scoreboard, "match known", methodcaller("match", probes, free))
        _run(scoreboard, "match", methodcaller("match", probes[:1]))


def hidden_trials(scoreboard: Scoreboard[Any], rng: Generator) -> None:
    def trials(hidden: int, count: int, options: RecallOptions, *, hide: bool = True) -> None:
        seed = int(rng.integers(2**32))
        action = methodcaller("trials", hidden, count, seed, options, hide=hide)
        scoreboard.run("trials with hidden states", action, "pattern")

    size = _full_network(scoreboard, rng)
    trials(size // 2, 1, RecallOptions("rounds", 6))
    size = _small_size(scoreboard, rng)
    _teach(scoreboard, rng, size)
    for order in c.ORDERS:
        trials(2 * size // 3, 3, RecallOptions(order, one_of(rng, 1, 2, LONG)))
    for hidden in (0, size, size // 2):
        trials(hidden, 2, RecallOptions("rounds", one_of(rng, 0, 3)))
    trials(size // 4, 2, RecallOptions("rounds", 3), hide=False)


def temperature(scoreboard: Scoreboard[Any], rng: Generator) -> None:
    """From zero, where only ties are left to chance, up to noise that outweighs every sum."""
    config = scoreboard.model.config

    def sample(free: Bits, code: int, sweeps: int) -> None:
        seeds = rng.integers(2**32, size=len(free))
        action = methodcaller("sample", _bits(rng, *free.shape), free, code, sweeps, seeds)
        _run(scoreboard, "sample", action)

    size = _full_network(scoreboard, rng)
    sample(rng.random((1, size)) < 0.8, temperature_code(np.sqrt(size) / 4, config), 2)
    for code in (0, int(rng.integers(1, 500)), int(rng.integers(500, 5000)), c.MAX_TEMPERATURE):
        size = _small_network(scoreboard, rng)
        sample(_masks(rng, size), code, one_of(rng, 1, 2, 3))
    sample(_masks(rng, size), 1000, 0)
    _plain_recall(scoreboard, rng)


def fine_updates(scoreboard: Scoreboard[Any], rng: Generator) -> None:
    """Every spacing, also on fewer neurons than it skips. Plain updates must follow unharmed."""
    config = scoreboard.model.config

    def train(margin: int, passes: int, spacing: int) -> None:
        seed = one_of(rng, 0, 2**16 - 1, rng.integers(2**16), rng.integers(2**16))
        scoreboard.run("perceptron", methodcaller("perceptron", margin, passes, spacing, seed))
        scoreboard.run("read weights", methodcaller("read_weights"), "neuron", "input")

    _hold_patterns(scoreboard, rng, config.max_size)
    train(min(config.max_size // config.max_spacing, config.max_margin), 2, config.max_spacing)
    for log_spacing in reversed(range(config.max_spacing.bit_length())):
        size = _small_network(scoreboard, rng)
        margin = one_of(rng, 0, rng.integers(config.max_code + 1), config.max_margin)
        train(margin, 3, 2**log_spacing)
    # With weights this strong, some patterns need no update, and must take no draw.
    _teach(scoreboard, rng, size)
    train(config.max_code // 3, 4, 2)


def _complete(
    scoreboard: Scoreboard[Any],
    rng: Generator,
    name: str,
    order: str,
    probes: Any,
    action: Callable,
) -> None:
    """Every kind of mask, held and not. Then limits around the end of the first phase."""
    run, free = partial(_run, scoreboard, f"{name}, {order}"), _masks(rng, probes.shape[1])
    held = RecallOptions(order, 5 if order == "synchronous" else LONG, hold=True)
    run(action(probes[[0, 2]], free[[0, 2]], held))
    run(action(probes, free, replace(held, hold=False)))
    one = partial(action, probes[-1:], free[-1:])
    limits = (n for n in range(held.limit) if one(replace(held, limit=n))(scoreboard.model).settled)
    steps = next(limits, held.limit)
    for limit in sorted({0, max(0, steps - 1), steps, steps + 1}):
        run(one(RecallOptions(order, limit)))


def _plain_recall(scoreboard: Scoreboard[Any], rng: Generator) -> None:
    """No mask or noise may be left over from the command before."""
    probes = _bits(rng, 2, scoreboard.model.status().size)
    _run(scoreboard, "recall", methodcaller("recall", probes, RecallOptions("rounds", 3)))


def _full_network(scoreboard: Scoreboard[Any], rng: Generator) -> int:
    _teach(scoreboard, rng, scoreboard.model.config.max_size)
    return scoreboard.model.config.max_size


def _small_network(scoreboard: Scoreboard[Any], rng: Generator) -> int:
    """Weights of few values make ties, and asymmetric ones make cycles. Returns the size."""
    size, max_code = _small_size(scoreboard, rng), scoreboard.model.config.max_code
    weights = rng.integers(-1, 2, (size, size), np.int32)
    weights *= (1, max_code, rng.integers(max_code + 1, size=weights.shape))[rng.integers(3)]
    if rng.random() < 0.8:
        weights = np.tril(weights) + np.tril(weights).T
    _hold_patterns(scoreboard, rng, size)
    _run(scoreboard, "write weights", methodcaller("write_weights", weights))
    return size


def _small_size(scoreboard: Scoreboard[Any], rng: Generator) -> int:
    """Below the build's, unless that is the least."""
    return max(2, min(SMALL, scoreboard.model.config.max_size - 1) - int(rng.integers(2)))


def _teach(scoreboard: Scoreboard[Any], rng: Generator, size: int) -> None:
    _hold_patterns(scoreboard, rng, size)
    increment = max(1, scoreboard.model.config.max_code // 3)
    _run(scoreboard, "hebb", methodcaller("hebb", 0, increment, 1))


def _hold_patterns(scoreboard: Scoreboard[Any], rng: Generator, size: int) -> None:
    """An even number of patterns leaves weights of zero."""
    patterns = _bits(rng, min(2, scoreboard.model.config.patterns), size)
    _run(scoreboard, "clear", methodcaller("clear", size))
    _run(scoreboard, "write patterns", methodcaller("write_patterns", 0, patterns))
    _run(scoreboard, "hold", methodcaller("hold", len(patterns), "hebb"))


def _run(scoreboard: Scoreboard[Any], name: str, action: Callable) -> None:
    scoreboard.run(name, action, "probe", "neuron")


def _masks(rng: Generator, size: int) -> Bits:
    """Four: nothing free, everything, a few neurons, and most."""
    return rng.random((4, size)) < np.array([[0], [1], [0.3], [0.7]])


def _bits(rng: Generator, count: int, size: int) -> Bits:
    return rng.random((count, size)) < 0.5


def _levels(scoreboard: Scoreboard[Any], rng: Generator, count: int, size: int) -> Any:
    """Half are black or white, and the rest grey."""
    max_code = scoreboard.model.config.max_code
    return rng.integers(-2 * max_code, 2 * max_code + 1, (count, size)).clip(-max_code, max_code)


def _coin(rng: Generator) -> bool:
    return bool(rng.integers(2))
