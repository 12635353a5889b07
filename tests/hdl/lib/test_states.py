import pytest
from amaranth.hdl import Cat, Module, Signal

from thresyn.hdl.lib.states import Merge, StateMachine
from thresyn.sim.faults import StrictPlatform

pytestmark = pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")


def fork(platform):
    """From IDLE to LEFT or RIGHT, or wrongly to both. RIGHT is a job."""
    m, left, right, done, request = Module(), Signal(), Signal(), Signal(), Signal()
    with StateMachine(m, platform) as fsm:
        with fsm.state("IDLE"):
            for name, chosen in ("LEFT", left), ("RIGHT", right):
                with m.If(chosen):
                    fsm.goto(name)
        with fsm.state("LEFT"):
            fsm.branch(done, "IDLE", "LEFT")
        with fsm.job("RIGHT", request, done):
            fsm.goto("IDLE")
    return m, (left, right, done), Cat(*fsm.active.values(), request)


def test_one_state_is_active_at_a_time(trace):
    m, inputs, active = fork(StrictPlatform(checks_states=True))
    rest, done = (0, 0, 0), (0, 0, 1)
    rows = [rest, (1, 0, 0), rest, done, (0, 1, 0), rest, done, rest]
    assert trace(m, inputs, rows, active) == [1, 1, 2, 2, 1, 0b1100, 0b1100, 1]


def test_two_states_at_once_are_asserted_only_on_a_platform_that_checks(trace):
    rows = [(1, 1, 0), (0, 0, 0)]
    m, inputs, active = fork(None)
    assert trace(m, inputs, rows, active) == [1, 0b1110]
    m, inputs, active = fork(StrictPlatform(checks_states=True))
    with pytest.raises(AssertionError, match="IDLE, LEFT, RIGHT"):
        trace(m, inputs, rows, active)


@pytest.mark.parametrize(("names", "complaint"), [("A", "no such state"), ("BB", "two states")])
def test_a_missing_or_repeated_state_is_refused(names, complaint):
    with pytest.raises(NameError, match=complaint), StateMachine(Module(), None, names[0]) as fsm:
        for name in names:
            with fsm.state(name):
                fsm.goto("B")


def test_a_merge_gives_the_word_on_offer(trace):
    m, which = Module(), Signal(2)
    merge = Merge(m, 4)
    for turn, word in (1, 5), (2, 10):
        with m.If(which == turn):
            merge.offer(word)
    merge.finish()
    m.d.sync += Signal().eq(0)
    assert trace(m, [which], [[0], [1], [2]], Cat(merge.word, merge.offered)) == [0, 0x15, 0x1A]
