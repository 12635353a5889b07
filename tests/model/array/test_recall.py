"""Recall and completion against references written one neuron at a time."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from thresyn.model.array import graded
from thresyn.model.array.commands import ORDERS
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.device import ArrayModel
from thresyn.model.array.interface import Activation, RecallOptions

SEEDS = st.integers(0, 2**32 - 1)
BITS = st.sampled_from([2, 3, 8, 16])
OPTIONS = st.builds(RecallOptions, st.sampled_from(ORDERS), st.integers(0, 12), st.booleans())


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
def test_recall_follows_equation_1(asymmetric_model, seed, size, bits, order, limit):
    rng = np.random.default_rng(seed)
    model, probes = asymmetric_model(rng, size, bits), rng.random((5, size)) < 0.5
    whole = 2 * model.config.max_code
    thresholds = [
        [Fraction(1, 2) - Fraction(int(w), whole) for w in row] for row in model.read_weights()
    ]
    expected = [plain_recall(thresholds, probe, order, limit) for probe in probes]
    for rows in (slice(0, 5), slice(0, 1)):
        result = model.recall(probes[rows], RecallOptions(order, limit))
        assert list(zip(result.states.tolist(), result.settled, strict=True)) == expected[rows]


@pytest.mark.parametrize("order", ORDERS)
def test_a_large_batch_is_its_probes_one_at_a_time(asymmetric_model, order):
    rng = np.random.default_rng(0)
    model, probes = asymmetric_model(rng, 12, 8), rng.random((40, 12)) < 0.5
    picks = rng.integers(40, size=12_000)
    alone = [model.recall(probe[None], RecallOptions(order, 7)) for probe in probes]
    result = model.recall(probes[picks], RecallOptions(order, 7))
    assert (result.states == np.vstack([each.states for each in alone])[picks]).all()
    assert (result.settled == np.hstack([each.settled for each in alone])[picks]).all()


def test_sums_too_large_for_float32_stay_exact():
    size, max_code = 1026, 2**15 - 1
    weights = np.zeros((size, size), np.int32)
    weights[0, 1:514], weights[0, 514:] = max_code, -max_code
    weights[0, 1] = -1
    model = ArrayModel(ArrayConfig(neurons=size, threshold_bits=16))
    model.write_weights(weights)
    assert not model.recall(np.ones((1, size), bool), RecallOptions("rounds", 5)).states[0, 0]


def plain_completion(target, v, free, options):
    """Steps 2 and 3. `target(v, i)` is the state that an update would give neuron i."""
    n, left = len(v), options.limit
    for allowed in [np.flatnonzero(free)] + [range(n)] * (not options.hold):
        before, cursor, together = n + 1, 0, options.order != "sequential"
        while new := {i: target(v, i) for i in allowed if target(v, i) != v[i]}:
            if not left:
                return v, False
            together = together and (options.order == "synchronous" or len(new) < before)
            before, left = len(new), left - 1
            if not together:
                i = min(new, key=lambda i: (i - cursor) % n)
                new, cursor = {i: new[i]}, i + 1
            v = [new.get(i, v[i]) for i in range(n)]
    return v, True


@settings(max_examples=200)
@given(SEEDS, st.integers(2, 12), BITS, OPTIONS)
def test_completion_takes_its_three_steps(model_with, masks, seed, size, bits, options):
    rng = np.random.default_rng(seed)
    model, probes, free = model_with(rng, size, bits), rng.random((6, size)) < 0.5, masks(rng, size)
    w = model.read_weights().tolist()

    def total(v, i, inputs):
        return sum(w[i][j] * (2 * v[j] - 1) for j in inputs)

    def target(v, i):
        return total(v, i, range(size)) > 0 if total(v, i, range(size)) else v[i]

    batch = model.recall(probes, options, free)
    for row, (probe, mask) in enumerate(zip(probes.tolist(), free, strict=True)):
        known = np.flatnonzero(~mask)
        filled = [total(probe, i, known) > 0 if mask[i] else probe[i] for i in range(size)]
        expected = plain_completion(target, filled, mask, options)
        alone = model.recall(probes[row : row + 1] ^ mask, options, mask)
        assert (batch.states[row].tolist(), batch.settled[row]) == expected
        assert (alone.states[0].tolist(), alone.settled[0]) == expected


def test_a_large_batch_keeps_each_probe_with_its_mask(model_with, masks):
    rng, options = np.random.default_rng(0), RecallOptions("rounds", 7, hold=True)
    model, probes, free = model_with(rng, 12, 8), rng.random((6, 12)) < 0.5, masks(rng, 12)
    picks = rng.integers(6, size=12_000)
    few, many = (
        model.recall(probes, options, free),
        model.recall(probes[picks], options, free[picks]),
    )
    assert (many.states == few.states[picks]).all()
    assert (many.settled == few.settled[picks]).all()


@given(SEEDS, st.integers(2, 7), BITS, OPTIONS, st.sampled_from([0, 40, 256]), st.booleans())
def test_graded_completion_settles_the_unknown_first(
    model_with, masks, seed, size, bits, options, gain, literal
):
    rng = np.random.default_rng(seed)
    model, free = model_with(rng, size, bits), masks(rng, size)
    top, w = model.config.max_code, model.read_weights().tolist()
    probes = rng.integers(-top, top + 1, free.shape)

    def target(v, i):
        pairs = [(v[j], w[i][j]) for j in range(size) if j != i]
        total = sum(
            abs(a + b) - top if literal else (abs(a + b) - abs(a - b)) // 2 for a, b in pairs
        )
        return graded.activate(np.array([total]), np.array([v[i]]), model.config, gain).item()

    result = model.graded_recall(probes, Activation(gain, literal), options, free)
    for row, mask in enumerate(free):
        expected = plain_completion(target, (probes[row] * ~mask).tolist(), mask, options)
        assert (result.states[row].tolist(), result.settled[row]) == expected
