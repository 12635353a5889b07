from itertools import product

import numpy as np
import pytest

from thresyn import InputError, Memory


def symmetric(size, seed=0, **place):
    upper = np.triu(np.random.default_rng(seed).random((size, size)) - 0.5, 1)
    memory = Memory(size, **place)
    memory.thresholds = 0.5 + upper + upper.T
    return memory


def every_state(size):
    return np.array(list(product([-1, 1], repeat=size)))


@pytest.mark.parametrize("on", ["model", "sim"])
@pytest.mark.parametrize(("temperature", "held"), [(1, 0), (0.5, 1)])
def test_six_neurons_match_the_boltzmann_distribution(temperature, held, on):
    """With one held, the chi-square has 31 degrees of freedom, and else 63."""
    memory, s, count = symmetric(6, on=on), every_state(6), 4000
    energy = -((s @ (0.5 - memory.thresholds)) * s).sum(axis=1) / 2
    weights = np.exp(-energy / temperature)[32 * held :]
    expected = count * weights / weights.sum()
    mask = {"known": np.arange(6) < 1, "hold": True} if held else {}
    result = memory.recall(np.ones((count, 6), bool), temperature=temperature, sweeps=8, **mask)
    found = np.bincount(result.states @ 2 ** np.arange(5, -1, -1), minlength=64)[32 * held :]
    assert found.sum() == count
    assert ((found - expected) ** 2 / expected).sum() < len(found) + 3 * np.sqrt(2 * len(found))


@pytest.mark.parametrize("seed", range(3))
def test_annealing_finds_the_largest_cut(seed):
    edges = np.triu(np.random.default_rng(seed).random((14, 14)) < 0.4, 1)
    (a, b), memory = edges.nonzero(), Memory(14)
    memory.thresholds = 0.5 + (edges | edges.T) / 2

    def cuts(sides):
        return (sides[:, a] != sides[:, b]).sum(axis=1)

    result = memory.recall(np.zeros((50, 14), bool), temperature=np.geomspace(2, 0.1, 20))
    assert np.median(cuts(result.states)) == cuts(every_state(14)).max()


@pytest.mark.parametrize("hold", [False, True])
def test_results_follow_the_seed_and_not_the_build_or_the_unknown(hold):
    known, results = np.arange(20) < 8, []
    for filler, place in enumerate([{}, {"on": "sim"}, {"board": "ulx3s-85f"}]):
        memory, probes = symmetric(20, **place), np.tile(np.where(known, 1, filler), (9, 1))
        choices = {"known": known, "hold": hold, "temperature": [4, 2], "sweeps": 3}
        results.append(memory.recall(probes, **choices).states)
    assert (results[0] == results[1]).all() and (results[0] == results[2]).all()
    assert len(np.unique(results[0], axis=0)) == 9
    assert results[0][:, known].all() == hold
    assert (memory.recall(probes[0], **choices).states == results[0][0]).all()
    assert (memory.recall(probes, seed=1, **choices).states != results[0]).any()


@pytest.mark.parametrize(
    ("arguments", "choices", "message"),
    [
        ({"board": "icebreaker"}, {}, 'no recall at a temperature.*"default" preset of ulx3s'),
        ({"graded": True}, {}, "binary states"),
        ({"inputs": 8, "neurons": 2}, {}, "binary states"),
        *(({}, {"temperature": t}, "from 0 to 256") for t in (-1, 257, np.nan, [], "1", [[1]])),
        ({}, {"sweeps": 0}, "sweeps must be"),
        ({}, {"seed": -1}, "seed must be"),
        ({}, {"limit": 5}, "do not apply"),
        ({}, {"temperature": None, "sweeps": 5}, "only at a temperature"),
    ],
)
def test_bad_choices(arguments, choices, message):
    with pytest.raises(InputError, match=message):
        Memory(**{"neurons": 8} | arguments).recall(np.ones(8), **{"temperature": 1} | choices)
