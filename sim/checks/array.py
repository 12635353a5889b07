"""Checks of the array's binary commands."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
from numpy.random import Generator

from thresyn.drivers.base import OldGatewareError
from thresyn.model.array import commands as c
from thresyn.model.array.commands import BINARY_RULES, ORDERS
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Bits, Codes, RecallOptions
from thresyn.model.array.sampling import temperature_code
from thresyn.model.commands import words_for
from thresyn.sim.checks import completion, graded, networks
from thresyn.sim.checks.choices import masks, one_of, random_bits
from thresyn.sim.checks.graded import GradedScoreboard
from thresyn.sim.checks.networks import STATES, ArrayScoreboard
from thresyn.sim.checks.refusals import refused

Checks = dict[str, Callable[[GradedScoreboard, Generator], None]]
"""Only a graded build is given those that need one."""


def checks(config: ArrayConfig) -> Checks:
    if config.prototypes_only:
        return {"prototypes": graded.prototypes} | _edge_cases(config)
    found: Checks = {
        "threshold RAM": threshold_ram,
        "pattern RAM": pattern_ram,
        "Hebbian rule": hebbian_rule,
        "perceptron rule": perceptron_rule,
        "recall": recall_from_noise,
    }
    found |= {"trials": on_chip_trials} if config.trials else {}
    if config.graded:
        found |= {"graded states": graded.graded_states, "prototypes": graded.prototypes}
    return found | _edge_cases(config)


def _edge_cases(config: ArrayConfig) -> Checks:
    """The checks that are random and quick enough to be among the random commands too."""
    by_command = {
        c.COMPLETE: ("completion", completion.completion),
        c.HIDING_TRIALS: ("trials with hidden states", completion.hidden_trials),
        c.SAMPLE: ("temperature", temperature),
        c.FINE_PERCEPTRON: ("fine updates", fine_updates),
        c.GRADED_COMPLETE: ("graded completion", completion.graded_completion),
        c.MATCH_KNOWN: ("matching known inputs", completion.matching),
    }
    return dict(check for command, check in by_command.items() if command in config.commands)


def threshold_ram(scoreboard: ArrayScoreboard, rng: Generator) -> None:
    """Write every bit of every weight with both values."""
    size, max_code = scoreboard.model.config.max_size, scoreboard.model.config.max_code
    _clear(scoreboard, size)
    weights = rng.integers(-max_code, max_code, (size, size), np.int32)
    _write_weights(scoreboard, weights)
    _write_weights(scoreboard, ~weights)


def pattern_ram(scoreboard: ArrayScoreboard, rng: Generator) -> None:
    config = scoreboard.model.config
    _clear(scoreboard, config.max_size)
    patterns = random_bits(rng, config.patterns, config.max_size)
    _write_patterns(scoreboard, patterns)
    _write_patterns(scoreboard, ~patterns)
    for rule in BINARY_RULES:
        with suppress(OldGatewareError):  # An older board knows fewer rules.
            _hold(scoreboard, config.patterns, rule)


def hebbian_rule(scoreboard: ArrayScoreboard, rng: Generator) -> None:
    _fill(scoreboard, rng)
    scoreboard.run("hebb", lambda d: d.hebb(0, max(1, d.config.max_code // 3), 1))
    _relax(scoreboard, rng)


def perceptron_rule(scoreboard: ArrayScoreboard, rng: Generator) -> None:
    _train(scoreboard, rng)
    _read_weights(scoreboard)


def recall_from_noise(scoreboard: ArrayScoreboard, rng: Generator) -> None:
    _train(scoreboard, rng)
    for order in ORDERS:
        for noise in (0, 0.1, 0.25, 0.5):
            _recall(scoreboard, _probes(scoreboard, rng, 4, noise), RecallOptions(order, 50))


def on_chip_trials(scoreboard: ArrayScoreboard, rng: Generator) -> None:
    _train(scoreboard, rng)
    size = scoreboard.model.config.max_size
    for flips in (size // 10, size // 3):
        _trials(scoreboard, rng, flips, 10, RecallOptions("rounds", 50))
    for order in ORDERS:
        _trials(scoreboard, rng, size // 4, 1, RecallOptions(order, 4))


def temperature(scoreboard: ArrayScoreboard, rng: Generator) -> None:
    """From zero, where only ties are left to chance, up to noise that outweighs every sum."""
    config = scoreboard.model.config

    def sample(free: Bits, code: int, sweeps: int) -> None:
        seeds, probes = rng.integers(2**32, size=len(free)), random_bits(rng, *free.shape)
        scoreboard.run("sample", lambda d: d.sample(probes, free, code, sweeps, seeds), *STATES)

    size = networks.full_network(scoreboard, rng)
    sample(rng.random((1, size)) < 0.8, temperature_code(np.sqrt(size) / 4, config), 2)
    for code in (0, int(rng.integers(1, 500)), int(rng.integers(500, 5000)), c.MAX_TEMPERATURE):
        size = networks.small_network(scoreboard, rng)
        sample(masks(rng, size), code, one_of(rng, 1, 2, 3))
    sample(masks(rng, size), 1000, 0)
    networks.plain_recall(scoreboard, rng)


def fine_updates(scoreboard: ArrayScoreboard, rng: Generator) -> None:
    """Every spacing, also on fewer neurons than it skips. Plain updates must follow unharmed."""
    config = scoreboard.model.config

    def train(margin: int, passes: int, spacing: int) -> None:
        seed = one_of(rng, 0, 2**16 - 1, rng.integers(2**16), rng.integers(2**16))
        scoreboard.run("perceptron", lambda d: d.perceptron(margin, passes, spacing, seed))
        _read_weights(scoreboard)

    networks.hold_patterns(scoreboard, rng, config.max_size)
    train(min(config.max_size // config.max_spacing, config.max_margin), 2, config.max_spacing)
    for log_spacing in reversed(range(config.max_spacing.bit_length())):
        size = networks.small_network(scoreboard, rng)
        margin = one_of(rng, 0, rng.integers(config.max_code + 1), config.max_margin)
        train(margin, 3, 2**log_spacing)
    # With weights this strong, some patterns need no update, and must take no draw.
    networks.teach(scoreboard, rng, size)
    train(config.max_code // 3, 4, 2)


def refusals(scoreboard: GradedScoreboard, rng: Generator) -> None:
    config, refuses = scoreboard.model.config, partial(refused, scoreboard, rng)
    if config.graded:
        graded.refusals(scoreboard, rng)
    if config.prototypes_only:
        return
    size = min(config.max_size, 5)
    _clear(scoreboard, size)
    _random_patterns(scoreboard, rng)
    _random_weights(scoreboard, rng)
    for rule in BINARY_RULES:
        _hold(scoreboard, scoreboard.model.status().count, rule)
    column, slots = words_for(size, config.threshold_bits), range(config.patterns)
    orders = range(len(ORDERS))
    refuses(c.CLEAR, size=range(2, config.max_size + 1))
    refuses(c.WRITE_COLUMN, sends=column, column=range(size))
    refuses(c.READ_COLUMN, returns=column, column=range(size))
    refuses(c.WRITE_PATTERN, sends=1, slot=slots)
    refuses(c.READ_PATTERN, returns=1, slot=slots)
    refuses(c.HOLD, count=range(config.patterns + 1), rule=[*map(c.RULES.index, config.rules)])
    refuses(c.RECALL, sends=1, returns=1, order=orders)
    refuses(c.COMPLETE, sends=2, returns=1, order=orders)
    refuses(c.PERCEPTRON, margin=range(config.max_margin + 1))
    refuses(c.HEBB, step=range(config.max_code + 1), first=range(2 ** config.patterns.bit_length()))
    for trials in (c.TRIALS, c.HIDING_TRIALS):
        refuses(trials, slot=slots, flips=range(size + 1), order=orders)
    refuses(c.WRITE_LEVELS, sends=column, slot=slots)
    refuses(c.READ_LEVELS, returns=column, slot=slots)
    refuses(c.GRADED_RECALL, sends=column, returns=column, order=orders)
    refuses(c.GRADED_COMPLETE, sends=1 + column, returns=column, order=orders)
    refuses(c.GRADED_HEBB, rate=range(2**config.threshold_bits + 1))
    scoreboard.run("read back", lambda d: d.snapshot())
    _recall(scoreboard, _probes(scoreboard, rng, 2, 0.5), RecallOptions("rounds", 5))


def long_runs(scoreboard: ArrayScoreboard, rng: Generator, repeats: int) -> None:
    if scoreboard.model.config.prototypes_only:
        return
    size = min(scoreboard.model.config.max_size, 4)
    _clear(scoreboard, size)
    _write_patterns(scoreboard, random_bits(rng, 1, size))
    scoreboard.run("hebb", lambda d: d.hebb(0, 1, repeats))
    if scoreboard.model.config.trials:
        for flips in (0, 1):  # All are recalled, and then none settles.
            _trials(scoreboard, rng, flips, repeats, RecallOptions("rounds", 0))


def random_commands(scoreboard: GradedScoreboard, rng: Generator, count: int) -> None:
    """Every kind of command in shuffled decks, at the full size first and then at others."""
    config, first = scoreboard.model.config, scoreboard.commands
    while config.prototypes_only and scoreboard.commands < count:
        graded.random_prototypes(scoreboard, rng, full=scoreboard.commands == first)
    deck = [_random_weights, _random_hebb, _random_perceptron, _relax, _random_patterns]
    deck += [_random_trials] if config.trials else []
    size = config.max_size
    while scoreboard.commands < count:
        _clear(scoreboard, size)
        _random_patterns(scoreboard, rng)
        for index in rng.permutation(len(deck)):
            deck[index](scoreboard, rng)
            options = _random_options(scoreboard, rng)
            _recall(scoreboard, _probes(scoreboard, rng, 2, rng.choice([0.1, 0.5])), options)
        if config.graded:
            graded.graded_states(scoreboard, rng, size)
            _recall(scoreboard, random_bits(rng, 1, size), RecallOptions("rounds", 5))
            graded.random_prototypes(scoreboard, rng, full=size == config.max_size)
        size = int(rng.integers(2, max(3, config.max_size)))
    last = scoreboard.commands + count
    while scoreboard.commands < last:
        for check in _edge_cases(config).values():
            check(scoreboard, rng)


def _random_weights(scoreboard: ArrayScoreboard, rng: Generator) -> None:
    """Weights of one code make ties, those of the largest saturate, and asymmetry makes cycles."""
    size, max_code = scoreboard.model.status().size, scoreboard.model.config.max_code
    weights = rng.integers(-1, 2, (size, size), np.int32)
    weights *= (1, max_code, rng.integers(0, max_code + 1, (size, size), np.int32))[rng.integers(3)]
    if rng.random() >= 0.3:
        weights = np.tril(weights) + np.tril(weights).T
    _write_weights(scoreboard, weights)


def _random_patterns(scoreboard: ArrayScoreboard, rng: Generator) -> None:
    count = int(rng.integers(1, min(4, scoreboard.model.config.patterns) + 1))
    _write_patterns(scoreboard, random_bits(rng, count, scoreboard.model.status().size))


def _random_hebb(scoreboard: ArrayScoreboard, rng: Generator) -> None:
    first, passes = int(rng.integers(scoreboard.model.status().count)), int(rng.integers(1, 3))
    max_code = scoreboard.model.config.max_code
    increment = one_of(rng, 1, max_code, rng.integers(max_code) + 1)
    scoreboard.run("hebb", lambda d: d.hebb(first, increment, passes))
    _read_weights(scoreboard)


def _random_perceptron(scoreboard: ArrayScoreboard, rng: Generator) -> None:
    config, size = scoreboard.model.config, scoreboard.model.status().size
    # One update from zero gives sums of exactly this, which puts neurons right on the margin.
    tie = (size - 1) * config.perceptron_double_increment
    margin = min(one_of(rng, 0, tie, rng.integers(tie + 1), 2**31), config.max_margin)
    scoreboard.run("perceptron", lambda d: d.perceptron(margin, 3))
    _read_weights(scoreboard)


def _relax(scoreboard: ArrayScoreboard, rng: Generator) -> None:
    scoreboard.run("relax", lambda d: d.relax())
    _read_weights(scoreboard)


def _random_trials(scoreboard: ArrayScoreboard, rng: Generator) -> None:
    size = scoreboard.model.status().size
    flips = one_of(rng, 0, 1, size // 4, size // 4, size)
    _trials(scoreboard, rng, flips, int(rng.integers(1, 4)), _random_options(scoreboard, rng))


def _random_options(scoreboard: ArrayScoreboard, rng: Generator) -> RecallOptions:
    order = ORDERS[rng.choice([0, 0, 1, 2])]
    longest = 6 if order == "synchronous" else 30
    return RecallOptions(order, one_of(rng, rng.integers(3), longest, longest))


def _probes(scoreboard: ArrayScoreboard, rng: Generator, count: int, noise: float) -> Bits:
    chosen = rng.choice(scoreboard.model.read_patterns(), count)
    return chosen ^ (rng.random(chosen.shape) < noise)


def _fill(scoreboard: ArrayScoreboard, rng: Generator) -> None:
    config = scoreboard.model.config
    _clear(scoreboard, config.max_size)
    count = min(config.patterns, 6, 1 + config.max_size // 8)
    _write_patterns(scoreboard, random_bits(rng, count, config.max_size))


def _train(scoreboard: ArrayScoreboard, rng: Generator) -> None:
    _fill(scoreboard, rng)
    margin = scoreboard.model.config.max_code * math.isqrt(scoreboard.model.config.max_size) // 2
    scoreboard.run("perceptron", lambda d: d.perceptron(margin, 10))


def _clear(scoreboard: ArrayScoreboard, size: int) -> None:
    scoreboard.run("clear", lambda d: d.clear(size))
    scoreboard.run("status", lambda d: d.status())


def _write_weights(scoreboard: ArrayScoreboard, weights: Codes) -> None:
    scoreboard.run("write weights", lambda d: d.write_weights(weights))
    _read_weights(scoreboard)


def _read_weights(scoreboard: ArrayScoreboard) -> None:
    scoreboard.run("read weights", lambda d: d.read_weights(), "neuron", "input")


def _write_patterns(scoreboard: ArrayScoreboard, patterns: Bits) -> None:
    scoreboard.run("write patterns", lambda d: d.write_patterns(0, patterns))
    _hold(scoreboard, len(patterns), "hebb")
    scoreboard.run("read patterns", lambda d: d.read_patterns(), "pattern", "neuron")


def _hold(scoreboard: ArrayScoreboard, count: int, rule: str) -> None:
    scoreboard.run("hold", lambda d: d.hold(count, rule))
    scoreboard.run("status", lambda d: d.status())


def _recall(scoreboard: ArrayScoreboard, probes: Bits, options: RecallOptions) -> None:
    scoreboard.run(f"recall, {options.order}", lambda d: d.recall(probes, options), *STATES)


def _trials(
    scoreboard: ArrayScoreboard, rng: Generator, flips: int, count: int, options: RecallOptions
) -> None:
    seed = int(rng.integers(2**32))
    scoreboard.run("trials", lambda d: d.trials(flips, count, seed, options), "pattern")
