"""Checks of the layer engine."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from thresyn.model.commands import words_for
from thresyn.model.layers import commands as c
from thresyn.model.layers.commands import ACTIVATIONS, LOSSES, SYNAPSES
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.formats import Codes
from thresyn.model.layers.interface import LayersDevice, Network, Targets
from thresyn.sim.checks.refusals import refused
from thresyn.sim.checks.scoreboard import Scoreboard

LayersScoreboard = Scoreboard[LayersDevice]


def checks(config: LayersConfig) -> dict[str, Callable[[LayersScoreboard, Generator], None]]:
    found: dict[str, Callable[[LayersScoreboard, Generator], None]] = {
        "weight RAM": weight_ram,
        "sample RAM": sample_ram,
        "perceptron rule": perceptron_rule,
        "backpropagation": backpropagation,
        "saturation": saturation,
        "nothing to learn": nothing_to_learn,
        "ReLU": partial(backpropagation, activation="relu"),
        "regression": regression,
    }
    if config.threshold_synapses:
        found["threshold synapses"] = partial(backpropagation, synapse="threshold")
    return found


def weight_ram(scoreboard: LayersScoreboard, rng: Generator) -> None:
    """Write every bit of every weight of a large network with both values."""
    max_code = scoreboard.model.config.formats.weight.max_code
    network = _network(rng, largest_sizes(scoreboard.model.config), max_code - 1)
    _restore(scoreboard, network)
    _restore(scoreboard, Network(network.sizes, ~network.weights))


def sample_ram(scoreboard: LayersScoreboard, rng: Generator) -> None:
    """Samples cannot be read back, so learn from every slot: short samples, and then long ones."""
    config = scoreboard.model.config
    for inputs in (min(config.inputs, config.lanes - 1), config.inputs):
        _restore(scoreboard, Network.blank(inputs, min(2, config.outputs)))
        _write_samples(scoreboard, rng, config.capacity(inputs))
        _train(scoreboard, "cross-entropy", config.formats.delta.one // 64 + 1, 1)


def perceptron_rule(scoreboard: LayersScoreboard, rng: Generator) -> None:
    config = scoreboard.model.config
    _restore(scoreboard, Network.blank(config.inputs, min(config.outputs, 3)))
    _write_samples(scoreboard, rng, 6)
    _train(scoreboard, "perceptron", config.formats.delta.one // 64 + 1, 10, until_clean=True)
    _predict(scoreboard, rng, 4)


def backpropagation(
    scoreboard: LayersScoreboard,
    rng: Generator,
    synapse: str = "multiply",
    activation: str = "sigmoid",
) -> None:
    config, formats = scoreboard.model.config, scoreboard.model.config.formats
    _restore(
        scoreboard,
        _network(rng, largest_sizes(config), formats.weight.one // 4, synapse, activation),
    )
    _write_samples(scoreboard, rng, 4)
    for loss in ("squared", "cross-entropy"):
        _train(scoreboard, loss, formats.delta.one // 4, 2)
    _predict(scoreboard, rng, 4)


def regression(scoreboard: LayersScoreboard, rng: Generator) -> None:
    """Errors on both sides of where they count as mistakes, and of where they are clipped."""
    config, weight = scoreboard.model.config, scoreboard.model.config.formats.weight
    bounds = weight.one // 4, weight.one, weight.max_code - 1
    for target in {sign * at + beside for at in bounds for sign in (1, -1) for beside in (-1, 0)}:
        _restore(scoreboard, Network.blank(1, 1))
        inputs, targets = np.full((1, 1), config.formats.value.max_code), np.full((1, 1), target)
        scoreboard.run("write samples", lambda d: d.write_samples(inputs, targets))
        _train(scoreboard, "huber", config.formats.delta.one, 1)
    sizes = _shrunk(
        config, [min(config.inputs, 9), *[min(config.neurons, 7)] * (config.layers - 1), 1]
    )
    _restore(scoreboard, _network(rng, sizes, weight.one // 2, activation="relu"))
    _write_samples(scoreboard, rng, 6, "huber")
    _train(scoreboard, "huber", config.formats.delta.one // 8 + 1, 2)


def nothing_to_learn(scoreboard: LayersScoreboard, rng: Generator) -> None:
    """Samples that change no weight, which the engine cuts short, among others that do."""
    config, formats = scoreboard.model.config, scoreboard.model.config.formats
    for hidden in range(config.layers):
        bounds = [min(config.inputs, 9), *[min(config.neurons, 9)] * hidden, min(config.outputs, 2)]
        sizes = _shrunk(config, [int(rng.integers(most)) + 1 for most in bounds])
        _restore(scoreboard, _network(rng, sizes, formats.weight.one))
        _write_samples(scoreboard, rng, 6)
        _train(scoreboard, "perceptron", formats.delta.one // 4, 2)


def saturation(scoreboard: LayersScoreboard, rng: Generator) -> None:
    """The largest weights and rate: updates clip, and every sum is as large as it can be."""
    formats = scoreboard.model.config.formats
    sizes = largest_sizes(scoreboard.model.config)
    extreme = np.full_like(_network(rng, sizes, 1).weights, formats.weight.max_code)
    for weights in (extreme, -extreme, extreme * rng.choice([-1, 1], len(extreme))):
        _restore(scoreboard, Network(np.array(sizes), weights))
        inputs = np.outer([1, -1], np.full(sizes[0], formats.value.max_code))
        scoreboard.run("predict", lambda d: d.predict(inputs))
        _write_samples(scoreboard, rng, 3)
        _train(scoreboard, "cross-entropy", formats.delta.max_code, 1)


def refusals(scoreboard: LayersScoreboard, rng: Generator) -> None:
    config, refuses = scoreboard.model.config, partial(refused, scoreboard, rng)
    sizes = _shrunk(config, [config.inputs, 1])
    _restore(scoreboard, _network(rng, sizes, config.formats.weight.one))
    _write_samples(scoreboard, rng, 2)
    levels, rows = range(config.layers + 1), range(config.weight_rows)
    slots = range(1, config.capacity(sizes[0]) + 1)
    sample = words_for(config.outputs, 1) + words_for(sizes[0], config.value_bits)
    refuses(c.SHAPE, layers=levels[1:], synapse=range(1 + config.threshold_synapses))
    refuses(c.WRITE_SIZE, level=levels, size=range(1, config.inputs + 1))
    refuses(c.WRITE_SIZE, size=range(1, config.neurons + 1))
    refuses(c.READ_SIZE, level=levels)
    refuses(c.WRITE_ROW, sends=config.lanes, row=rows)
    refuses(c.READ_ROW, returns=config.lanes, row=rows)
    refuses(c.WRITE_SAMPLE, sends=sample, slot=slots)
    passes, rates = range(1, c.MAX_PASSES + 1), range(config.formats.delta.max_code + 1)
    refuses(c.TRAIN, passes=passes, count=slots, rate=rates)
    _train(scoreboard, "cross-entropy", config.formats.delta.one // 4, 1)


def long_runs(scoreboard: LayersScoreboard, rng: Generator, repeats: int) -> None:
    formats = scoreboard.model.config.formats
    _restore(scoreboard, Network.of([np.full((1, 2), formats.weight.max_code)]))
    inputs, targets = np.full((1, 1), formats.value.one), np.ones((1, 1), bool)
    scoreboard.run("write samples", lambda d: d.write_samples(inputs, targets))
    _train(scoreboard, "cross-entropy", formats.delta.max_code, repeats)


def random_commands(scoreboard: LayersScoreboard, rng: Generator, count: int) -> None:
    """Every loss on networks of random shape, the first of them as large as the build allows."""
    config = scoreboard.model.config
    weight, delta = config.formats.weight, config.formats.delta
    synapses = SYNAPSES[: 1 + config.threshold_synapses]
    sizes, turn = largest_sizes(config), 0
    while scoreboard.commands < count:
        scale = int(rng.choice([1, weight.one // 2, weight.one, weight.max_code, weight.max_code]))
        kinds = synapses[turn % len(synapses)], ACTIVATIONS[(turn + 1) // 2 % 2]
        _restore(scoreboard, _network(rng, sizes, scale, *kinds))
        for loss in rng.permutation(LOSSES).tolist():
            _write_samples(scoreboard, rng, int(rng.integers(1, 4)), loss)
            rate = int(rng.choice([0, delta.max_code, *rng.integers(1, delta.one, 3)]))
            _train(scoreboard, loss, rate, int(rng.integers(1, 3)), until_clean=rng.random() < 0.5)
        _predict(scoreboard, rng, 2)
        _classify(scoreboard, rng)
        _graze_max_code(scoreboard, rng)
        bounds = [config.inputs, *[config.neurons] * rng.integers(config.layers), config.outputs]
        sizes, turn = _shrunk(config, [int(rng.integers(most)) + 1 for most in bounds]), turn + 1


def _classify(scoreboard: LayersScoreboard, rng: Generator) -> None:
    """Small weights put the outputs' sums close together, so all their bits decide the largest."""
    config = scoreboard.model.config
    sizes = _shrunk(config, [1, min(config.outputs, 4)])
    _restore(scoreboard, _network(rng, sizes, 2 ** int(rng.integers(config.weight_bits // 2 + 1))))
    _write_samples(scoreboard, rng, 12)
    scoreboard.run("count mistakes", lambda d: d.train("squared", 0, 1))


def _graze_max_code(scoreboard: LayersScoreboard, rng: Generator) -> None:
    """Changes of a few codes take weights just to the largest code, and just past it."""
    config, formats = scoreboard.model.config, scoreboard.model.config.formats
    network = _network(rng, _shrunk(config, [min(config.inputs, config.lanes), config.outputs]), 2)
    extremes = formats.weight.max_code * np.where(network.weights < 0, -1, 1)
    _restore(scoreboard, Network(network.sizes, extremes - network.weights))
    _write_samples(scoreboard, rng, 6)
    _train(scoreboard, "perceptron", max(1, formats.delta.one // formats.weight.one), 1)


def largest_sizes(config: LayersConfig) -> list[int]:
    return _shrunk(config, config.largest)


def _shrunk(config: LayersConfig, sizes: list[int]) -> list[int]:
    while config.rows_for(sizes) > config.weight_rows:
        if max(sizes) == 1:
            return [1, 1]
        sizes[sizes.index(max(sizes))] -= 1
    return sizes


def _network(
    rng: Generator,
    sizes: Sequence[int],
    most: int,
    synapse: str = "multiply",
    activation: str = "sigmoid",
) -> Network:
    shapes = [(neurons, 1 + inputs) for inputs, neurons in pairwise(sizes)]
    return Network.of(
        [rng.integers(-most, most + 1, shape) for shape in shapes], synapse, activation
    )


def _inputs(scoreboard: LayersScoreboard, rng: Generator, count: int) -> Codes:
    value = scoreboard.model.config.formats.value
    most = rng.choice([value.one, value.max_code], (count, 1))
    return rng.integers(-most, most + 1, (count, scoreboard.model.snapshot().sizes[0]))


def _restore(scoreboard: LayersScoreboard, network: Network) -> None:
    scoreboard.run("write network", lambda d: d.restore(network))
    scoreboard.run("read network", lambda d: d.snapshot())


def _write_samples(
    scoreboard: LayersScoreboard, rng: Generator, count: int, loss: str = ""
) -> None:
    sizes = scoreboard.model.snapshot().sizes.tolist()
    count = min(count, scoreboard.model.config.capacity(sizes[0]))
    inputs, weight = _inputs(scoreboard, rng, count), scoreboard.model.config.formats.weight
    targets: Targets = rng.random((count, sizes[-1])) < 0.5
    if loss == "huber":
        most = rng.choice([weight.one, weight.max_code], (count, 1))
        targets = rng.integers(-most, most + 1)
    scoreboard.run("write samples", lambda d: d.write_samples(inputs, targets))


def _train(
    scoreboard: LayersScoreboard, loss: str, rate: int, passes: int, until_clean: bool = False
) -> None:
    scoreboard.run(f"train, {loss}", lambda d: d.train(loss, rate, passes, until_clean))
    scoreboard.run("read network", lambda d: d.snapshot())


def _predict(scoreboard: LayersScoreboard, rng: Generator, count: int) -> None:
    inputs = _inputs(scoreboard, rng, count)
    scoreboard.run("predict", lambda d: d.predict(inputs))
