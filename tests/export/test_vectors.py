import numpy as np
import pytest

from thresyn.export.vectors import record
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Contents
from thresyn.model.layers.config import LayersConfig


def test_a_short_bench_still_has_every_command_and_uses_the_contents(small_config):
    patterns = np.random.default_rng(0).random((2, 16)) < 0.5
    contents = Contents(8, 1 - np.eye(16, dtype=np.int32), patterns, "hebb")
    full = record(small_config, contents, "axis", 0)
    short = record(small_config, contents, "axis", 0, most_cycles=full.cycles)
    least = record(small_config, contents, "axis", 0, most_cycles=1)
    assert least.cycles < short.cycles < full.cycles
    for vectors, first in ((full, "STATUS"), (short, "STATUS"), (least, "RECALL")):
        names = [name for _, _, name in vectors.words if name]
        assert (names[0], set(names)) == (first, {each.name for each in small_config.commands})


@pytest.mark.parametrize(
    "config",
    [  # Other tests compile both.
        ArrayConfig(neurons=20, threshold_bits=3, trials=True, graded=True, temperature=True),
        LayersConfig(lanes=2, sample_rows=32),
    ],
)
def test_the_shortest_bench_has_every_command_of_the_build(config):
    names = {name for _, _, name in record(config, None, "axis", 0, most_cycles=1).words if name}
    assert names == {command.name for command in config.commands}
