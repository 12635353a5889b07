from random import Random

import pytest
from amaranth.hdl import Module, Signal

from thresyn.hdl.lib.picker import PICK_LEAD, pick, pick_latency


@pytest.mark.parametrize("count", [1, 5, 12, 13, 100])
def test_every_value_is_picked_on_time(trace, count):
    m, index, random = Module(), Signal(range(count)), Random(0)
    values, latency = [Signal(8) for _ in range(count)], pick_latency(count)
    indices = random.sample(range(count), count)
    rows = [[at, *random.randbytes(count)] for at in indices + [0] * (PICK_LEAD + latency)]
    seen = trace(m, [index, *values], rows, pick(m, values, index))
    expected = [row[1 + at] for at, row in zip(indices, rows[PICK_LEAD:], strict=False)]
    assert seen[PICK_LEAD + latency :] == expected
