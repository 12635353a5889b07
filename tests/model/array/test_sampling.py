"""Recall at a temperature."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from thresyn.model.array.commands import MAX_TEMPERATURE, TRIAL_STRIDE
from thresyn.model.array.sampling import temperature_code

SEEDS = st.integers(0, 2**32 - 1)
BITS = st.sampled_from([2, 3, 8, 16])


@given(SEEDS, st.integers(2, 9), BITS, st.sampled_from([0, 30, 700, 5000, MAX_TEMPERATURE]))
def test_sampling_follows_its_generator(model_with, masks, seed, size, bits, temperature):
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
def test_six_neurons_follow_the_boltzmann_distribution(model_with, bits, temperature, held):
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
