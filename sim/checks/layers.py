"""Checks of the layer engine."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from thresyn.model.layers.commands import LOSSES, SYNAPSES
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.formats import Codes
from thresyn.model.layers.interface import LayersDevice, Network
from thresyn.sim.twins import Twins

LayersTwins = Twins[LayersDevice]


def checks(config: LayersConfig) -> dict[str, Callable[[LayersTwins, Generator], None]]:
    found: dict[str, Callable[[LayersTwins, Generator], None]] = {
        "weight RAM": weight_ram,
        "sample RAM": sample_ram,
        "perceptron rule": perceptron_rule,
        "backpropagation": backpropagation,
        "saturation": saturation,
    }
    if config.threshold_synapses:
        found["threshold synapses"] = partial(backpropagation, synapse="threshold")
    return found


def weight_ram(twins: LayersTwins, rng: Generator) -> None:
    """Write every bit of every weight of a large network with both values."""
    limit = twins.model.config.formats.weight.limit
    network = _network(rng, _largest(twins.model.config), limit - 1)
    _restore(twins, network)
    _restore(twins, Network(network.sizes, ~network.weights))


def sample_ram(twins: LayersTwins, rng: Generator) -> None:
    """Samples cannot be read back, so learn from every slot: short samples, and then long ones."""
    config = twins.model.config
    for inputs in (min(config.inputs, config.lanes - 1), config.inputs):
        _restore(twins, Network.blank(inputs, min(2, config.outputs)))
        _write_samples(twins, rng, config.capacity(inputs))
        _train(twins, "cross-entropy", config.formats.delta.one // 64 + 1, 1)


def perceptron_rule(twins: LayersTwins, rng: Generator) -> None:
    config = twins.model.config
    _restore(twins, Network.blank(config.inputs, min(config.outputs, 3)))
    _write_samples(twins, rng, 6)
    _train(twins, "perceptron", config.formats.delta.one // 64 + 1, 10, until_clean=True)
    _predict(twins, rng, 4)


def backpropagation(twins: LayersTwins, rng: Generator, synapse: str = "multiply") -> None:
    formats = twins.model.config.formats
    _restore(twins, _network(rng, _largest(twins.model.config), formats.weight.one // 4, synapse))
    _write_samples(twins, rng, 4)
    for loss in ("squared", "cross-entropy"):
        _train(twins, loss, formats.delta.one // 4, 2)
    _predict(twins, rng, 4)


def saturation(twins: LayersTwins, rng: Generator) -> None:
    """The largest weights and rate: updates clip, and every sum is as large as it can be."""
    formats = twins.model.config.formats
    sizes = _largest(twins.model.config)
    extreme = np.full_like(_network(rng, sizes, 1).weights, formats.weight.limit)
    for weights in (extreme, -extreme, extreme * rng.choice([-1, 1], len(extreme))):
        _restore(twins, Network(np.array(sizes), weights))
        inputs = np.outer([1, -1], np.full(sizes[0], formats.value.limit))
        twins.run("predict", partial(_predicted, inputs=inputs))
        _write_samples(twins, rng, 3)
        _train(twins, "cross-entropy", formats.delta.limit, 1)


def random_commands(twins: LayersTwins, rng: Generator, count: int) -> None:
    """Every loss on networks of random shape, the first of them as large as the build allows."""
    config = twins.model.config
    weight, delta = config.formats.weight, config.formats.delta
    synapses = SYNAPSES[: 1 + config.threshold_synapses]
    sizes, turn = _largest(config), 0
    while twins.commands < count:
        scale = int(rng.choice([1, weight.one // 2, weight.one, weight.limit, weight.limit]))
        _restore(twins, _network(rng, sizes, scale, synapses[turn % len(synapses)]))
        _write_samples(twins, rng, int(rng.integers(1, 4)))
        for loss in rng.permutation(LOSSES).tolist():
            rate = int(rng.choice([0, delta.limit, *rng.integers(1, delta.one, 3)]))
            _train(twins, loss, rate, int(rng.integers(1, 3)), until_clean=rng.random() < 0.5)
        _predict(twins, rng, 2)
        bounds = [config.inputs, *[config.neurons] * rng.integers(config.layers), config.outputs]
        sizes, turn = _shrunk(config, [int(rng.integers(most)) + 1 for most in bounds]), turn + 1


def _largest(config: LayersConfig) -> list[int]:
    return _shrunk(config, config.largest)


def _shrunk(config: LayersConfig, sizes: list[int]) -> list[int]:
    while config.rows_for(sizes) > config.weight_rows:
        if max(sizes) == 1:
            return [1, 1]
        sizes[sizes.index(max(sizes))] -= 1
    return sizes


def _network(rng: Generator, sizes: Sequence[int], most: int, synapse: str = "multiply") -> Network:
    shapes = [(neurons, 1 + inputs) for inputs, neurons in pairwise(sizes)]
    return Network.of([rng.integers(-most, most + 1, shape) for shape in shapes], synapse)


def _inputs(twins: LayersTwins, rng: Generator, count: int) -> Codes:
    value = twins.model.config.formats.value
    most = rng.choice([value.one, value.limit], (count, 1))
    return rng.integers(-most, most + 1, (count, twins.model.snapshot().sizes[0]))


def _restore(twins: LayersTwins, network: Network) -> None:
    twins.run("write network", lambda d: d.restore(network))
    twins.run("read network", lambda d: d.snapshot())


def _write_samples(twins: LayersTwins, rng: Generator, count: int) -> None:
    sizes = twins.model.snapshot().sizes.tolist()
    count = min(count, twins.model.config.capacity(sizes[0]))
    inputs, targets = _inputs(twins, rng, count), rng.random((count, sizes[-1])) < 0.5
    twins.run("write samples", lambda d: d.write_samples(inputs, targets))


def _train(
    twins: LayersTwins, loss: str, rate: int, passes: int, until_clean: bool = False
) -> None:
    twins.run(f"train, {loss}", lambda d: d.train(loss, rate, passes, until_clean))
    twins.run("read network", lambda d: d.snapshot())


def _predict(twins: LayersTwins, rng: Generator, count: int) -> None:
    twins.run("predict", partial(_predicted, inputs=_inputs(twins, rng, count)))


def _predicted(device: LayersDevice, inputs: Codes) -> object:
    return device.predict(inputs)
