import numpy as np
import pytest

from thresyn.experiments.estimates import estimate


def test_the_mean_gets_the_usual_standard_error_and_a_peak_gets_its_columns():
    samples = np.random.default_rng(0).normal([0, 9, 3], size=(20, 3))
    errors = samples.std(axis=0, ddof=1) / np.sqrt(20)
    assert estimate(samples).value == pytest.approx(samples.mean(axis=0))
    assert estimate(samples).error == pytest.approx(errors)
    assert estimate(samples, np.max) == pytest.approx((samples[:, 1].mean(), errors[1]))
