"""The batched model against the equations, written out one neuron at a time."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from thresyn.model.array.commands import ORDERS, TRIAL_STRIDE
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.device import ArrayModel
from thresyn.model.array.graded_device import GradedModel
from thresyn.model.array.interface import RecallOptions
from thresyn.model.array.speedups import adjust
from thresyn.model.array.trials import noise

SEEDS = st.integers(0, 2**32 - 1)


def model_with(rng, size, bits, patterns=0):
    model = ArrayModel(ArrayConfig(neurons=size, threshold_bits=bits))
    limit = model.config.max_code
    model.write_weights(rng.integers(-limit, limit + 1, (size, size)))
    model.write_patterns(0, rng.random((patterns, size)) < 0.5)
    model.hold(patterns, "hebb")
    return model


def plain_recall(thresholds, probe, order, limit):
    v, n = [int(bit) for bit in probe], len(probe)

    def unstable():
        sums = [sum(abs(v[j] - thresholds[i][j]) for j in range(n) if j != i) for i in range(n)]
        centre = Fraction(n - 1, 2)
        return [i for i in range(n) if sums[i] != centre and (sums[i] > centre) != v[i]]

    before, cursor, together = n + 1, 0, order != "sequential"
    for _ in range(limit):
        if not (flips := unstable()):
            break
        together = together and (order == "synchronous" or len(flips) < before)
        if not together:
            flips = [min(flips, key=lambda i: (i - cursor) % n)]
            cursor = flips[0] + 1
        before = len(flips)
        for i in flips:
            v[i] = 1 - v[i]
    return v, not unstable()


@given(
    SEEDS,
    st.integers(2, 9),
    st.sampled_from([2, 3, 8, 16]),
    st.sampled_from(ORDERS),
    st.integers(0, 12),
)
def test_recall_follows_equation_1(seed, size, bits, order, limit):
    rng = np.random.default_rng(seed)
    model, probes = model_with(rng, size, bits), rng.random((5, size)) < 0.5
    whole = 2 * model.config.max_code
    thresholds = [
        [Fraction(1, 2) - Fraction(int(w), whole) for w in row] for row in model.read_weights()
    ]
    expected = [plain_recall(thresholds, probe, order, limit) for probe in probes]
    for rows in (slice(0, 5), slice(0, 1)):
        result = model.recall(probes[rows], RecallOptions(order, limit))
        assert list(zip(result.states.tolist(), result.settled, strict=True)) == expected[rows]


@given(SEEDS, st.integers(2, 9), st.sampled_from([2, 4, 8, 16]), st.booleans())
def test_hebb_follows_equation_2(seed, size, bits, blank):
    rng = np.random.default_rng(seed)
    model = model_with(rng, size, bits, patterns=6)
    if blank:
        model.write_weights(np.zeros((size, size)))
    limit = model.config.max_code
    step, codes = int(rng.integers(limit // 3 + 1)) + 1, limit - model.read_weights()
    for v in model.read_patterns().astype(int):
        codes = np.clip(codes + 2 * step * (abs(v[:, None] - v) - 0.5), 0, 2 * limit)
    np.fill_diagonal(codes, limit)
    model.hebb(0, step, 1)
    assert (limit - model.read_weights() == codes).all()


@given(SEEDS, st.integers(2, 9), st.sampled_from([2, 3, 8, 12]))
def test_perceptron_follows_its_rule(seed, size, bits):
    rng = np.random.default_rng(seed)
    model = model_with(rng, size, bits, patterns=3)
    limit, w = model.config.max_code, model.read_weights()
    margin, passes, clean = int(rng.integers(limit + 1)), 0, False
    while passes < 4 and not clean:
        passes, clean = passes + 1, True
        for s in np.where(model.read_patterns(), 1, -1):
            e = (s * (w @ s) <= margin).astype(int)
            both = e[:, None] | e if bits == 2 else e[:, None] + e
            w = np.clip(w + 2 ** max(0, bits - 8) * both * np.outer(s, s), -limit, limit)
            np.fill_diagonal(w, 0)
            clean = clean and not e.any()
    run = model.perceptron(margin, 4)
    assert (run.converged, run.passes) == (clean, passes)
    assert (model.read_weights() == w).all()


@pytest.mark.parametrize("erring", [1, 5, 250, 500])
def test_a_large_array_changes_alike_for_few_neurons_and_for_many(erring):
    rng, table = np.random.default_rng(0), np.array([[0, 2, -3], [2, 5, -1], [-3, -1, 4]], "f4")
    weights, kinds = rng.integers(-7, 8, (500, 500)).astype("f4", order="F"), np.zeros(500, int)
    np.fill_diagonal(weights, 0)
    only = rng.choice(500, erring, replace=False)
    kinds[only] = rng.integers(1, 3, erring)
    expected = np.clip(weights + table[kinds[:, None], kinds], -7, 7) * (1 - np.eye(500))
    adjust(weights, lambda i, j: table[kinds[i], kinds[j]], 7, kinds, only)
    assert (weights == expected).all()


@pytest.mark.parametrize("order", ORDERS)
def test_a_large_batch_is_its_probes_one_at_a_time(order):
    rng = np.random.default_rng(0)
    model, probes = model_with(rng, 12, 8), rng.random((40, 12)) < 0.5
    picks = rng.integers(40, size=12_000)
    alone = [model.recall(probe[None], RecallOptions(order, 7)) for probe in probes]
    result = model.recall(probes[picks], RecallOptions(order, 7))
    assert (result.states == np.vstack([each.states for each in alone])[picks]).all()
    assert (result.settled == np.hstack([each.settled for each in alone])[picks]).all()


@given(SEEDS, st.sampled_from([2, 5, 40, 1100]), st.sampled_from([2, 3, 8, 16]), st.booleans())
def test_the_first_of_the_nearest_prototypes_wins(seed, inputs, bits, binary):
    rng = np.random.default_rng(seed)
    model = GradedModel(ArrayConfig(neurons=30, inputs=inputs, threshold_bits=bits, graded=True))
    limit = model.config.max_code
    levels = rng.choice([-limit, limit] if binary else np.arange(-limit, limit + 1), (40, inputs))
    held, probes = rng.choice(levels, 30), levels[:20]
    model.hold_prototypes(inputs, 30)
    model.write_prototypes(0, held, np.arange(30))
    distances, match = abs(probes[:, None] - held).sum(axis=2), model.match(probes)
    assert (match.winner == distances.argmin(axis=1)).all()
    assert (match.distance == distances.min(axis=1)).all()


def test_relaxing_moves_one_code_towards_zero():
    model = ArrayModel(ArrayConfig(neurons=3))
    model.write_weights(np.array([[0, 127, -127], [1, 0, -1], [0, 5, 0]]))
    model.relax()
    assert model.read_weights().tolist() == [[0, 126, -126], [0, 0, 0], [0, 4, 0]]


def test_sums_too_large_for_float32_stay_exact():
    size, limit = 1026, 2**15 - 1
    weights = np.zeros((size, size), np.int32)
    weights[0, 1:514], weights[0, 514:] = limit, -limit
    weights[0, 1] = -1
    model = ArrayModel(ArrayConfig(neurons=size, threshold_bits=16))
    model.write_weights(weights)
    assert not model.recall(np.ones((1, size), bool), RecallOptions("rounds", 5)).states[0, 0]


@pytest.mark.parametrize(("size", "flips"), [(2, 2), (100, 0), (100, 10), (129, 128), (256, 26)])
def test_noise_flips_an_exact_number_of_bits_evenly(size, flips):
    masks = noise(size, flips, 7, np.arange(4000))
    assert (masks.sum(axis=1) == flips).all()
    share = flips / size
    assert abs(masks.mean(axis=0) - share).max() <= 5 * np.sqrt(share * (1 - share) / 4000)


@given(SEEDS, st.integers(2, 70), st.data())
def test_noise_follows_its_generator(seed, size, data):
    flips, trials = data.draw(st.integers(0, size)), np.array([0, 1, 2**24])
    for trial, mask in zip(trials.tolist(), noise(size, flips, seed, trials), strict=True):
        x, flipped = (seed + (trial + 1) * TRIAL_STRIDE) % 2**32 | 2**31, set()
        while len(flipped) < flips:
            x ^= (x << 13) % 2**32
            x ^= x >> 17
            x ^= (x << 5) % 2**32
            flipped |= {x % 2 ** (size - 1).bit_length()} & set(range(size))
        assert set(np.flatnonzero(mask)) == flipped
