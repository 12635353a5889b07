"""Trials, and the noise that spoils their probes."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from thresyn.model.array.commands import TRIAL_STRIDE
from thresyn.model.array.interface import RecallOptions
from thresyn.model.array.trials import noise, tally

SEEDS = st.integers(0, 2**32 - 1)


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


def test_trials_hide_the_neurons_that_they_would_flip(model_with):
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


def test_trials_can_hide_some_states_and_flip_others(model_with):
    model, sent = model_with(np.random.default_rng(0), 20, 8, patterns=1), []

    def spy(probes, options, free):
        sent.append((probes, free))
        return model.recall(probes, options, free)

    tally(spy, model.read_patterns(), 3, 50, 0, RecallOptions("rounds", 5), hidden=8)
    ((probes, free),) = sent
    assert (free.sum(axis=1) == 8).all()
    assert (((probes != model.read_patterns()) & ~free).sum(axis=1) == 3).all()
