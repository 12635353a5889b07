import numpy as np
import pytest

from thresyn import InputError, Memory
from thresyn.model.array.commands import ORDERS

PATTERNS = np.random.default_rng(1).choice([-1, 1], (3, 32))


def taught(on="model"):
    memory = Memory(32, on=on)
    memory.store(PATTERNS, "hebb", names=["a", "b", "c"])
    return memory


def noisy(pattern, flips):
    return np.where(np.arange(32) < flips, -pattern, pattern)


@pytest.mark.parametrize("order", ORDERS)
def test_the_rtl_gives_the_models_trace_without_the_model(order, monkeypatch):
    probe = noisy(PATTERNS[1], 9)
    model = taught()
    expected, final = model.trace(probe, order=order), model.recall(probe, order=order)
    monkeypatch.delattr("thresyn.model.array.device.recall")
    with taught("sim") as memory:
        actual = memory.trace(probe, order=order)
    assert actual.steps > 0
    assert np.array_equal(actual.states, expected.states)
    assert np.array_equal(actual.energy, expected.energy)
    assert np.array_equal(actual.states[[0, -1]], [probe, final.states])


def test_single_flips_each_lower_the_energy():
    memory = taught()
    result = memory.trace(noisy(PATTERNS[1], 5), order="sequential")
    weights = 0.5 - memory.thresholds
    assert result.energy == pytest.approx([-s @ weights @ s / 2 for s in result.states])
    assert (np.diff(result.energy) < 0).all()
    assert result.flipped.tolist() == [0, 1, 1, 1, 1, 1]
    assert result.distances[:, 1].tolist() == [5, 4, 3, 2, 1, 0]
    assert str(result).endswith("Settled in b after 5 steps.")


@pytest.mark.parametrize(
    ("probe", "limit", "ending"),
    [
        (noisy(PATTERNS[2], 2), None, ("stored", 2, "c")),
        (noisy(-PATTERNS[1], 2), None, ("inverse", 1, "b")),
        (np.sign(PATTERNS.sum(axis=0)), None, ("extraneous", None, None)),
        (noisy(PATTERNS[2], 2), 0, ("unsettled", None, None)),
    ],
)
def test_each_ending(probe, limit, ending):
    result = taught().trace(probe, limit=limit)
    assert (result.ending, result.pattern, result.name) == ending


def test_an_oscillation_goes_on_to_the_limit():
    memory = Memory(2)
    memory.thresholds = np.zeros((2, 2))
    result = memory.trace([True, False], order="synchronous", limit=3)
    assert result.states.tolist() == [[True, False], [False, True]] * 2
    assert result.ending == "unsettled"


def test_refusals():
    memory = Memory(2)
    memory.thresholds = [[0.5, 0], [1, 0.5]]  # One neuron chases the other for ever.
    with pytest.raises(InputError, match="more than the 1,000 steps"):
        memory.trace([0, 1], order="sequential", limit=5000)
    with pytest.raises(InputError, match="one probe, not 2"):
        memory.trace([[0, 1], [1, 1]])
    with pytest.raises(InputError, match="order must be"):
        memory.trace([0, 1], order="random")
    with pytest.raises(InputError, match="limit must be"):
        memory.trace([0, 1], limit=-1)
