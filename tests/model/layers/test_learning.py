from itertools import pairwise

import numpy as np
import pytest

from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.device import LayersModel
from thresyn.model.layers.formats import DEFAULT_FORMATS, Format, Formats
from thresyn.model.layers.interface import Network

FINE = Formats(weight=Format(22, 18), value=Format(14, 11), delta=Format(22, 20), table_bits=12)


def model_with(network, formats=DEFAULT_FORMATS):
    model = LayersModel(LayersConfig(**formats.as_fields()))
    model.restore(network)
    return model


def float_loss(layers, x, d, loss):
    for weights in layers[:-1]:
        x = np.tanh(weights @ [1, *x] / 2)
    y = 1 / (1 + np.exp(-layers[-1] @ [1, *x]))
    return ((y - d) ** 2).sum() / 2 if loss == "squared" else -np.log(np.where(d, y, 1 - y)).sum()


def numerical_gradient(layers, x, d, loss):
    gradient = []
    for weights in layers:
        for place in np.ndindex(weights.shape):
            ends = []
            for nudge in (1e-6, -1e-6):
                weights[place] += nudge
                ends.append(float_loss(layers, x, d, loss))
                weights[place] -= nudge
            gradient.append((ends[0] - ends[1]) / 2e-6)
    return np.array(gradient)


@pytest.mark.parametrize("formats", [DEFAULT_FORMATS, FINE], ids=["default", "fine"])
@pytest.mark.parametrize("loss", ["squared", "cross-entropy"])
@pytest.mark.parametrize("sizes", [(5, 3), (5, 4, 3), (5, 4, 4, 3)])
def test_updates_are_the_gradient_to_within_rounding(formats, loss, sizes):
    rng, rate, weight, value = np.random.default_rng(0), 0.5, formats.weight, formats.value
    # The coarsest roundings are half a step of a table and half a step of a value.
    tolerance = rate * (2.0**-formats.table_fraction + 1 / value.one) / 2 + 0.5 / weight.one
    largest = 0
    for _ in range(10):
        codes = [weight.encode(rng.uniform(-1, 1, (n, 1 + i))) for i, n in pairwise(sizes)]
        x, d = value.encode(rng.uniform(-1, 1, sizes[0])), rng.random(sizes[-1]) < 0.5
        model = model_with(before := Network.of(codes), formats)
        model.write_samples(x[None], d[None])
        model.train(loss, int(formats.delta.encode(rate)), 1)
        change = weight.decode(model.snapshot().weights - before.weights)
        layers = [weight.decode(layer) for layer in codes]
        expected = -rate * numerical_gradient(layers, value.decode(x), d, loss)
        assert np.abs(change - expected).max() <= tolerance
        largest = max(largest, np.abs(expected).max())
    assert largest > 3 * tolerance


@pytest.mark.parametrize("outputs", [2, 3])
def test_rectifiers_and_the_huber_loss_follow_their_equations(outputs):
    """Both in exact whole numbers, with neurons that are off, on and at the top."""
    rng, formats, rate = np.random.default_rng(outputs), DEFAULT_FORMATS, 1000
    w, u = rng.integers(-4000, 4000, (12, 6)), rng.integers(-300, 300, (outputs, 13))
    x, target = np.array([32, 90, -70, 5, 60, -100]), 700
    sums = w @ x >> 11
    h = np.append(32, sums.clip(0, 127))
    deltas = np.rint(np.clip(target - (u @ h >> 5), -2048, 2047) * 8 * rate / 2**14)
    hidden_deltas = np.floor(deltas @ u[:, 1:] / 2**11 + 0.5) * (sums == h[1:])
    assert sums.min() < 0 and sums.max() > 127 and hidden_deltas.any()

    model = model_with(Network.of([w, u], activation="relu"), formats)
    model.write_samples(x[None, 1:], np.array([[target]]))
    model.train("huber", rate, 1)
    after = model.snapshot().layers
    assert np.array_equal(after[0], w + np.rint(np.outer(hidden_deltas, x) / 2**8))
    assert np.array_equal(after[1], u + np.rint(np.outer(deltas, h) / 2**8))


def test_threshold_synapses_sum_the_balanced_form_of_the_papers_synapse():
    rng, weight, value = np.random.default_rng(0), DEFAULT_FORMATS.weight, DEFAULT_FORMATS.value
    w, x = weight.encode(rng.uniform(-2, 2, (3, 9))), value.encode(rng.uniform(-2, 2, (20, 8)))
    v = np.pad(value.decode(x), [(0, 0), (1, 0)], constant_values=1)[:, None]
    balanced = (np.abs(v + weight.decode(w)) - np.abs(v - weight.decode(w))) / 2
    sums = model_with(Network.of([w], "threshold")).predict(x).sums
    assert np.array_equal(weight.decode(sums), 2 * balanced.sum(axis=2))


def test_updates_round_to_nearest_with_ties_to_even():
    model = model_with(Network.blank(6, 1))
    model.write_samples(np.array([[1, 2, 3, 6, -2, -6]]), np.array([[False]]))
    model.train("perceptron", DEFAULT_FORMATS.finest_rate // 4, 1)
    assert model.snapshot().weights.tolist() == [-8, 0, 0, -1, -2, 0, 2]


def test_updates_saturate_and_are_counted():
    limit, one = DEFAULT_FORMATS.weight.max_code, DEFAULT_FORMATS.value.one
    model = model_with(Network.of([np.array([[limit, -limit + 1, limit]])]))
    model.write_samples(np.array([[one, 0]]), np.array([[False]]))
    assert model.train("perceptron", DEFAULT_FORMATS.delta.one, 1).saturations == 1
    assert model.snapshot().weights.tolist() == [limit - DEFAULT_FORMATS.weight.one, -limit, limit]
