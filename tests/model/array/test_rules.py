"""The learning rules against their equations."""

import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.device import ArrayModel

SEEDS = st.integers(0, 2**32 - 1)
BITS = st.sampled_from([2, 3, 8, 16])


@given(SEEDS, st.integers(2, 9), st.sampled_from([2, 4, 8, 16]), st.booleans())
def test_hebb_follows_equation_2(asymmetric_model, seed, size, bits, blank):
    rng = np.random.default_rng(seed)
    model = asymmetric_model(rng, size, bits, patterns=6)
    if blank:
        model.write_weights(np.zeros((size, size)))
    max_code = model.config.max_code
    step, codes = int(rng.integers(max_code // 3 + 1)) + 1, max_code - model.read_weights()
    for v in model.read_patterns().astype(int):
        codes = np.clip(codes + 2 * step * (abs(v[:, None] - v) - 0.5), 0, 2 * max_code)
    np.fill_diagonal(codes, max_code)
    model.hebb(0, step, 1)
    assert (max_code - model.read_weights() == codes).all()


@given(SEEDS, st.integers(2, 9), st.sampled_from([2, 3, 8, 12]))
def test_perceptron_follows_its_rule(asymmetric_model, seed, size, bits):
    rng = np.random.default_rng(seed)
    model = asymmetric_model(rng, size, bits, patterns=3)
    max_code, w = model.config.max_code, model.read_weights()
    margin, passes, clean = int(rng.integers(max_code + 1)), 0, False
    while passes < 4 and not clean:
        passes, clean = passes + 1, True
        for s in np.where(model.read_patterns(), 1, -1):
            e = (s * (w @ s) <= margin).astype(int)
            both = e[:, None] | e if bits == 2 else e[:, None] + e
            w = np.clip(w + 2 ** max(0, bits - 8) * both * np.outer(s, s), -max_code, max_code)
            np.fill_diagonal(w, 0)
            clean = clean and not e.any()
    run = model.perceptron(margin, 4)
    assert (run.converged, run.passes) == (clean, passes)
    assert (model.read_weights() == w).all()


@given(SEEDS, st.integers(2, 21), BITS, st.sampled_from([2, 4, 8, 64]))
def test_a_fine_update_touches_one_synapse_in_k(model_with, seed, size, bits, k):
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


def test_relaxing_moves_one_code_towards_zero():
    model = ArrayModel(ArrayConfig(neurons=3))
    model.write_weights(np.array([[0, 127, -127], [1, 0, -1], [0, 5, 0]]))
    model.relax()
    assert model.read_weights().tolist() == [[0, 126, -126], [0, 0, 0], [0, 4, 0]]
