from amaranth.hdl import Module, Signal

from thresyn.hdl.lib.counter import count_up


def test_it_counts_when_told_stops_at_its_top_bit_and_restarts(trace):
    m, count, amount, when, restart = Module(), Signal(4), Signal(2), Signal(), Signal()
    count_up(m, count, amount, when=when, restart=restart, first=2)
    rows = [(3, 1, 0), (3, 0, 0), *[(3, 1, 0)] * 5, (3, 1, 1), (0, 0, 0)]
    assert trace(m, (amount, when, restart), rows, count) == [0, 3, 3, 6, 9, 9, 9, 9, 2]
