from random import Random

import pytest
from amaranth.hdl import Cat, Module, ResetInserter, Signal

from thresyn.hdl.lib.pipeline import LOOKUP_LATENCY, delayed, delayed_pulse, lookup, thermometer


def test_each_tap_is_one_cycle_later(trace):
    m, value = Module(), Signal(4)
    taps = Cat(delayed(m, value, 2, "tap"))
    assert trace(m, [value], [[1], [2], [3], [4]], taps) == [0x001, 0x012, 0x123, 0x234]


def test_a_reset_stops_a_pulse_on_its_way(trace):
    m, pulse, reset = Module(), Signal(), Signal()
    late = delayed_pulse(m, pulse, 2, "late")
    rows = [(1, 0), (0, 0), (1, 0), (0, 1), (0, 0)]
    assert trace(ResetInserter(reset)(m), (pulse, reset), rows, late) == [0, 0, 1, 0, 0]


@pytest.mark.parametrize("width", [2, 16, 17, 256, 270])
def test_lookup_gives_each_bit(trace, width):
    m, bits, index, random = Module(), Signal(width), Signal(range(width)), Random(0)
    rows = [(random.getrandbits(width), at) for at in range(width)]
    seen = trace(m, (bits, index), rows + rows[:LOOKUP_LATENCY], lookup(m, bits, index, "bit"))
    assert seen[LOOKUP_LATENCY:] == [word >> at & 1 for word, at in rows]


@pytest.mark.parametrize("width", [1, 15, 16, 17, 70])
def test_a_thermometer_sets_the_lowest_bits(trace, width):
    m, count, counts = Module(), Signal(range(width + 1)), range(width + 1)
    seen = trace(m, [count], [[each] for each in [*counts, 0, 0]], thermometer(m, count, width))
    assert seen[2:] == [2**each - 1 for each in counts]
