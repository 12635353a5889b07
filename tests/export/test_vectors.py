import numpy as np

from thresyn.export.vectors import record
from thresyn.model.array.interface import Contents


def test_a_short_bench_still_has_every_command_and_uses_the_contents(small_config):
    patterns = np.random.default_rng(0).random((2, 16)) < 0.5
    contents = Contents(8, 1 - np.eye(16, dtype=np.int32), patterns, "hebb")
    full = record(small_config, contents, "axis", 0)
    short = record(small_config, contents, "axis", 0, most_cycles=full.cycles - 1)
    least = record(small_config, contents, "axis", 0, most_cycles=1)
    assert least.cycles < short.cycles < full.cycles
    for vectors, first in ((full, "STATUS"), (short, "STATUS"), (least, "RECALL")):
        names = [name for _, _, name in vectors.words if name]
        assert (names[0], set(names)) == (first, {each.name for each in small_config.commands})
