"""Random models and masks."""

import numpy as np
import pytest

from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.device import ArrayModel
from thresyn.model.array.graded_device import GradedModel


@pytest.fixture(scope="session")
def asymmetric_model():
    """Makes a binary model with any weights."""

    def make(rng, size, bits, patterns=0):
        model = ArrayModel(ArrayConfig(neurons=size, threshold_bits=bits))
        max_code = model.config.max_code
        model.write_weights(rng.integers(-max_code, max_code + 1, (size, size)))
        model.write_patterns(0, rng.random((patterns, size)) < 0.5)
        model.hold(patterns, "hebb")
        return model

    return make


@pytest.fixture(scope="session")
def model_with():
    """Makes a graded model, whose weights are usually symmetric."""

    def make(rng, size, bits, patterns=0):
        model = GradedModel(ArrayConfig(neurons=size, threshold_bits=bits, graded=True))
        top = model.config.max_code
        weights = rng.integers(-top, top + 1, (size, size))
        model.write_weights(
            weights if rng.random() < 0.3 else np.tril(weights) + np.tril(weights).T
        )
        model.write_patterns(0, rng.random((patterns, size)) < 0.5)
        model.hold(patterns, "perceptron")
        return model

    return make


@pytest.fixture(scope="session")
def masks():
    """Makes six masks, from nothing free to everything."""

    def make(rng, size):
        return rng.random((6, size)) < np.array([0, 1, 0.3, 0.5, 0.5, 0.8])[:, None]

    return make
