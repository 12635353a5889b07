import numpy as np
import pytest

from thresyn.common.errors import InputError
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.formats import Format
from thresyn.model.layers.layout import places


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"lanes": 1}, "lanes must be"),
        ({"sample_rows": 100}, "power of two"),
        ({"value_fraction": 7}, "fraction bits of 8 bits"),
        ({"weight_fraction": 4}, "Weights need from 5 to 18"),
        ({"weight_bits": 24, "inputs": 4096, "sample_rows": 4096}, "too wide"),
    ],
)
def test_impossible_builds_are_refused(fields, message):
    with pytest.raises(InputError, match=message):
        LayersConfig(**fields)


def test_implied_fields_follow_a_change_and_chosen_ones_do_not():
    assert LayersConfig().changed(neurons=40) == LayersConfig(neurons=40)
    chosen = {"outputs": 5, "weight_rows": 99, "samples": 7}
    assert LayersConfig(**chosen).changed(neurons=40) == LayersConfig(neurons=40, **chosen)


def test_a_network_that_does_not_fit_is_told_what_would():
    with pytest.raises(InputError, match=r"16-16-4 network needs 100 rows .*weight_rows=100"):
        LayersConfig(weight_rows=99).require_room([16, 16, 4], "multiply")


def test_every_weight_has_a_place_of_its_own():
    config, sizes = LayersConfig(lanes=3), [7, 5, 2, 4]
    rows, lanes = places(config, np.array(sizes))
    assert len(set(zip(rows, lanes, strict=True))) == 8 * 5 + 6 * 2 + 3 * 4
    assert set(rows) == set(range(config.rows_for(sizes)))


def test_encoding_rounds_and_never_wraps():
    assert Format(8, 5).encode([1, 0.51 / 32, 1e300, -np.inf]).tolist() == [32, 1, 127, -127]
