import numpy as np
import pytest

from thresyn import DeviceError, InputError, Memory
from thresyn.drivers.array import ArrayDriver
from thresyn.model.array.commands import ORDERS

PATTERNS = np.random.default_rng(1).choice([-1, 1], (3, 32))
CHASE = [[0.5, 0], [1, 0.5]]  # One neuron chases the other for ever.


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


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("seed", range(12))
def test_row_k_is_a_recall_of_k_steps(order, seed):
    """Thresholds of two bits make ties, and those that are not symmetric may never settle."""
    random, memory = np.random.default_rng(seed), Memory(24, 2)
    thresholds = random.random((24, 24))
    memory.thresholds = thresholds if seed % 4 == 0 else (thresholds + thresholds.T) / 2
    probe, known = random.random((2, 24)) < 0.5
    options = [{}, {"known": known}, {"known": known, "hold": True}][seed % 3] | {"order": order}
    trace = memory.trace(probe, limit=40, **options)
    results = [memory.recall(probe, limit=k, **options) for k in range(41)]
    steps = next((k for k, result in enumerate(results) if result.settled), 40)
    assert np.array_equal(trace.states, [result.states for result in results[: steps + 1]])
    assert trace.ending == results[steps].ending


def test_the_rtls_cycles_grow_in_proportion_to_the_steps(monkeypatch):
    spent, recall = [], ArrayDriver.recall

    def counting(*arguments):
        result = recall(*arguments)
        spent.append(result.cycles.sum())
        return result

    def cycles_for(steps):
        spent.clear()
        assert memory.trace(np.arange(32) == 0, order="sequential", limit=steps).steps == steps
        return sum(spent)

    with Memory(32, on="sim") as memory:
        memory.thresholds = np.pad(CHASE, (0, 30), constant_values=0.5)
        monkeypatch.setattr(ArrayDriver, "recall", counting)
        assert cycles_for(400) < 11 * cycles_for(40)


def test_a_device_whose_steps_disagree_with_its_recall_is_reported(monkeypatch):
    monkeypatch.setattr("thresyn.memory.stepping._flips", lambda *arguments: ())
    with pytest.raises(DeviceError, match="faulty"):
        taught().trace(noisy(PATTERNS[1], 5))


def test_each_temperature_is_a_step():
    memory, probe, cooling = taught(), noisy(PATTERNS[1], 9), [3, 2, 1, 0]
    trace = memory.trace(probe, temperature=cooling, sweeps=2, seed=5)
    results = [
        memory.recall(probe, temperature=cooling[:k], sweeps=2, seed=5) for k in (1, 2, 3, 4)
    ]
    assert np.array_equal(trace.states, [probe, *(result.states for result in results)])


def test_the_energy_follows_a_change_of_thresholds():
    memory = taught()
    before = memory.trace(PATTERNS[0], limit=0).energy
    memory.thresholds = 1 - memory.thresholds
    assert memory.trace(PATTERNS[0], limit=0).energy == -before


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
    memory.thresholds = CHASE
    with pytest.raises(InputError, match="more than the 10,000 steps"):
        memory.trace([0, 1], order="sequential", limit=50_000)
    with pytest.raises(InputError, match="one probe, not 2"):
        memory.trace([[0, 1], [1, 1]])
    with pytest.raises(InputError, match="order must be"):
        memory.trace([0, 1], order="random")
    with pytest.raises(InputError, match="limit must be"):
        memory.trace([0, 1], limit=-1)
