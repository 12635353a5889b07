"""Unknown states, fine updates and temperature, against references written one neuron at a time."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from thresyn.common.errors import DeviceError, InputError
from thresyn.drivers.graded import array_driver
from thresyn.model.array import graded
from thresyn.model.array.commands import MAX_TEMPERATURE, ORDERS, STATUS, TRIAL_STRIDE
from thresyn.model.array.config import MAX_NEURONS, ArrayConfig, spacing_for
from thresyn.model.array.graded_device import GradedModel
from thresyn.model.array.interface import Activation, RecallOptions
from thresyn.model.array.sampling import temperature_code
from thresyn.model.array.trials import noise, tally

SEEDS = st.integers(0, 2**32 - 1)
BITS = st.sampled_from([2, 3, 8, 16])
OPTIONS = st.builds(RecallOptions, st.sampled_from(ORDERS), st.integers(0, 12), st.booleans())


def model_with(rng, size, bits, patterns=0):
    model = GradedModel(ArrayConfig(neurons=size, threshold_bits=bits, graded=True))
    top = model.config.max_code
    weights = rng.integers(-top, top + 1, (size, size))
    model.write_weights(weights if rng.random() < 0.3 else np.tril(weights) + np.tril(weights).T)
    model.write_patterns(0, rng.random((patterns, size)) < 0.5)
    model.hold(patterns, "perceptron")
    return model


def masks(rng, size):
    return rng.random((6, size)) < np.array([0, 1, 0.3, 0.5, 0.5, 0.8])[:, None]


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
def test_completion_takes_its_three_steps(seed, size, bits, options):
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


def test_a_large_batch_keeps_each_probe_with_its_mask():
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
def test_graded_completion_settles_the_unknown_first(seed, size, bits, options, gain, literal):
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


@given(SEEDS, st.sampled_from([2, 5, 40, 1100]), BITS, st.booleans())
def test_unknown_inputs_count_in_no_distance(seed, inputs, bits, binary):
    rng = np.random.default_rng(seed)
    model = GradedModel(ArrayConfig(neurons=30, inputs=inputs, threshold_bits=bits, graded=True))
    top = model.config.max_code
    levels = rng.choice([-top, top] if binary else np.arange(-top, top + 1), (12, inputs))
    held, probes = rng.choice(levels, 30), levels[:6]
    model.hold_prototypes(inputs, 30)
    model.write_prototypes(0, held, np.arange(30))
    for free in (masks(rng, inputs), masks(rng, inputs)[3]):
        distances = (abs(probes[:, None] - held) * ~free[..., None, :]).sum(axis=2)
        match = model.match(probes, free)
        assert (match.winner == distances.argmin(axis=1)).all()
        assert (match.distance == distances.min(axis=1)).all()


def test_trials_hide_the_neurons_that_they_would_flip():
    rng, options = np.random.default_rng(1), RecallOptions("rounds", 30)
    model = model_with(rng, 30, 8, patterns=6)
    model.write_weights(np.zeros((30, 30)))
    model.hebb(0, 8, 1)
    clean, free = model.read_patterns().repeat(20, axis=0), noise(30, 18, 5, np.arange(120))
    result = model.recall(clean, options, free)
    expected = (result.settled & (result.states == clean).all(axis=1)).reshape(6, 20).sum(axis=1)
    assert 0 < expected.sum() < 120
    for asked in (options, replace(options, hold=True)):
        assert (model.trials(18, 20, 5, asked, hide=True).recalled == expected).all()


def test_trials_can_hide_some_states_and_flip_others():
    model, sent = model_with(np.random.default_rng(0), 20, 8, patterns=1), []

    class Spy:
        def recall(self, probes, options, free):
            sent.append((probes, free))
            return model.recall(probes, options, free)

    tally(Spy(), model.read_patterns(), 3, 50, 0, RecallOptions("rounds", 5), hidden=8)
    ((probes, free),) = sent
    assert (free.sum(axis=1) == 8).all()
    assert (((probes != model.read_patterns()) & ~free).sum(axis=1) == 3).all()


@given(SEEDS, st.integers(2, 21), BITS, st.sampled_from([2, 4, 8, 64]))
def test_a_fine_update_touches_one_synapse_in_k(seed, size, bits, k):
    rng = np.random.default_rng(seed)
    model = model_with(rng, size, bits, patterns=3)
    top, w = model.config.max_code, model.read_weights()
    margin, x, passes, clean = int(rng.integers(top + 1)), seed % 2**16 | 2**15, 0, False
    while passes < 6 and not clean:
        passes, clean = passes + 1, True
        for s in np.where(model.read_patterns(), 1, -1):
            if (e := (s * (w @ s) <= margin).astype(int)).any():
                x ^= (x << 7) % 2**16
                x ^= x >> 9
                x ^= (x << 8) % 2**16
                clean = False
                for i, j in itertools.permutations(range(size), 2):
                    if (i + j + x) % k == 0:
                        both = e[i] | e[j] if bits == 2 else e[i] + e[j]
                        change = 2 ** max(0, bits - 8) * both * s[i] * s[j]
                        w[i, j] = max(-top, min(top, w[i, j] + change))
    run = model.perceptron(margin, 6, k, seed % 2**16)
    assert (run.converged, run.passes) == (clean, passes)
    assert (model.read_weights() == w).all()


@pytest.mark.parametrize("bits", range(2, 17))
def test_the_spacing_never_falls_as_the_size_grows(bits):
    spacings = [spacing_for(size, bits) for size in range(2, MAX_NEURONS + 1)]
    assert spacings == sorted(spacings)
    assert set(spacings) <= {1, 2, 4, 8, 16, 32, 64}
    assert bits < 8 or spacings[-1] == 1


@given(SEEDS, st.integers(2, 9), BITS, st.sampled_from([0, 30, 700, 5000, MAX_TEMPERATURE]))
def test_sampling_follows_its_generator(seed, size, bits, temperature):
    rng = np.random.default_rng(seed)
    model, probes, free = model_with(rng, size, bits), rng.random((6, size)) < 0.5, masks(rng, size)
    w, seeds, sweeps = model.read_weights(), np.array([0, 2**32 - 1, 1, 2, 3, seed]), seed % 4
    result = model.sample(probes, free, temperature, sweeps, seeds)
    for row, s in enumerate(np.where(probes, 1, -1)):
        x = (int(seeds[row]) + TRIAL_STRIDE) % 2**32 | 2**31
        for i in list(range(size)) * sweeps:
            x ^= (x << 13) % 2**32
            x ^= x >> 17
            x ^= (x << 5) % 2**32
            u = 0.5 + (x % 1024 + 0.5) / 2048
            magnitude = temperature * round(4096 * math.log(u / (1 - u))) >> 23 - bits
            if free[row, i] and s[i] * (w[i] @ s) <= (-magnitude - 1 if x & 1024 else magnitude):
                s[i] *= -1
        assert (result.states[row] == (s > 0)).all()
        assert result.settled[row] == (s * (w @ s) >= 0)[free[row]].all()


@pytest.mark.parametrize(("bits", "temperature", "held"), [(8, 0.6, 0), (3, 1.0, 1), (16, 2.0, 0)])
def test_six_neurons_follow_the_boltzmann_distribution(bits, temperature, held):
    rng, count = np.random.default_rng(0), 40_000
    model = model_with(rng, 6, bits)
    model.write_weights(np.tril(model.read_weights()) + np.tril(model.read_weights()).T)
    s = np.where(np.arange(64)[:, None] >> np.arange(6) & 1, 1, -1)
    energy = -((s @ model.read_weights()) * s).sum(axis=1) / (4 * model.config.max_code)
    expected = np.exp(-energy / temperature) * (s[:, :held] > 0).all(axis=1)
    expected *= count / expected.sum()

    code, seeds = temperature_code(temperature, model.config), rng.integers(2**32, size=count)
    states = model.sample(np.ones((count, 6), bool), np.arange(6) >= held, code, 60, seeds).states
    seen, possible = np.bincount(states @ 2 ** np.arange(6), minlength=64), expected > 0
    assert not seen[~possible].any()
    chi_squared, freedom = (
        ((seen - expected)[possible] ** 2 / expected[possible]).sum(),
        possible.sum() - 1,
    )
    assert chi_squared < freedom + 4 * math.sqrt(2 * freedom)


def test_a_temperature_build_has_room_for_noise_above_every_sum():
    config = ArrayConfig(neurons=256, temperature=True)
    assert config.max_margin > config.max_sum
    with pytest.raises(InputError, match="no temperature"):
        config.changed(prototypes_only=1)


def test_only_prototypes_can_be_graded_on_a_single_port():
    assert ArrayConfig(neurons=8, prototypes_only=True, single_port=True).graded
    with pytest.raises(InputError, match="single_port=false"):
        ArrayConfig(neurons=8, graded=True, single_port=True)


PROBE, ROUNDS = np.ones((1, 4), bool), RecallOptions("rounds", 1)


@pytest.mark.parametrize(
    "call",
    [
        lambda d: d.recall(PROBE, ROUNDS, PROBE),
        lambda d: d.graded_recall(PROBE * 1, Activation(0), ROUNDS, PROBE),
        lambda d: d.match(PROBE * 1, PROBE),
        lambda d: d.sample(PROBE, PROBE, 1, 1, np.array([1])),
        lambda d: d.perceptron(1, 1, 2),
        lambda d: d.trials(1, 1, 0, ROUNDS, hide=True),
        lambda d: d.hold(0, "custom"),
    ],
)
def test_an_older_board_is_sent_nothing_that_it_lacks(call):
    class FirstVersion:
        version = 1

        def exchange(self, commands, reply_words, **_):
            assert commands.tolist() == [[STATUS.opcode]]
            return np.zeros((1, reply_words), np.uint32)

    with pytest.raises(DeviceError, match="needs protocol version 2"):
        call(array_driver(ArrayConfig(neurons=4, graded=True), FirstVersion()))
