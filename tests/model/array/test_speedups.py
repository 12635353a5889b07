"""The quick helpers against what their first lines say."""

import numpy as np
import pytest

from thresyn.model.array.speedups import adjust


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
