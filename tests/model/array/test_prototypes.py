"""Matching against distances worked out in full."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.graded_device import GradedModel

SEEDS = st.integers(0, 2**32 - 1)
BITS = st.sampled_from([2, 3, 8, 16])


@given(SEEDS, st.sampled_from([2, 5, 40, 1100]), st.sampled_from([2, 3, 8, 16]), st.booleans())
def test_the_first_of_the_nearest_prototypes_wins(seed, inputs, bits, binary):
    rng = np.random.default_rng(seed)
    model = GradedModel(ArrayConfig(neurons=30, inputs=inputs, threshold_bits=bits, graded=True))
    max_code = model.config.max_code
    levels = rng.choice(
        [-max_code, max_code] if binary else np.arange(-max_code, max_code + 1), (40, inputs)
    )
    held, probes = rng.choice(levels, 30), levels[:20]
    model.hold_prototypes(inputs, 30)
    model.write_prototypes(0, held, np.arange(30))
    distances, match = abs(probes[:, None] - held).sum(axis=2), model.match(probes)
    assert (match.winner == distances.argmin(axis=1)).all()
    assert (match.distance == distances.min(axis=1)).all()


@given(SEEDS, st.sampled_from([2, 5, 40, 1100]), BITS, st.booleans())
def test_unknown_inputs_count_in_no_distance(masks, seed, inputs, bits, binary):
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
