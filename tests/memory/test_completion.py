"""Probes of which only some states are known."""

import numpy as np
import pytest

from thresyn import InputError, Memory

PICTURES = np.random.default_rng(0).random((4, 4, 8)) < 0.5
TOP = np.arange(32).reshape(4, 8) < 20
KINDS = {
    "binary": ({}, "perceptron"),
    "graded": ({"graded": True}, "perceptron"),
    "prototype": ({}, "prototype"),
}


def holding(kind, on="model"):
    arguments, rule = KINDS[kind]
    memory = Memory(32, on=on, **arguments)
    memory.store(PICTURES, rule, names=["a", "b", "c", "d"])
    return memory


@pytest.mark.parametrize("on", ["model", "sim"])
@pytest.mark.parametrize("kind", KINDS)
def test_what_is_in_the_unknown_places_does_not_matter(kind, on):
    memory, expected = holding(kind, on), holding(kind).recall(1.0 * PICTURES, known=TOP)
    assert np.array_equal(expected.states > 0.5, PICTURES)
    for filler in (0, 1, 0.5, -1, 255, np.nan, np.inf, 1.0 - PICTURES):
        for known in (TOP, TOP.ravel(), 1 * TOP[None], np.tile(TOP.ravel(), (4, 1))):
            result = memory.recall(np.where(TOP, 1.0 * PICTURES, filler), known=known)
            assert np.array_equal(result.states, expected.states)
            assert result.name.tolist() == ["a", "b", "c", "d"]


@pytest.mark.parametrize("kind", KINDS)
def test_each_probe_can_have_a_mask_of_its_own(kind):
    memory, masks = holding(kind), np.random.default_rng(1).random(PICTURES.shape) < 0.3
    probes = np.where(masks, 2 * PICTURES - 1, 0)
    batch = memory.recall(probes, known=masks)
    for probe, mask, states in zip(probes, masks, batch.states, strict=True):
        assert np.array_equal(memory.recall(probe, known=mask).states, states)


@pytest.mark.parametrize("on", ["model", "sim"])
@pytest.mark.parametrize("kind", KINDS)
def test_noise_in_the_known_part_is_cleaned_unless_it_is_held(kind, on):
    memory, noisy = holding(kind, on), PICTURES ^ (np.arange(32).reshape(4, 8) == 3)
    assert np.array_equal(memory.recall(noisy, known=TOP).states > 0.5, PICTURES)
    assert np.array_equal(memory.recall(noisy, known=TOP, hold=True).states > 0.5, noisy)


@pytest.mark.parametrize("hold", [False, True])
def test_a_trace_starts_filled_in_and_ends_as_the_recall_does(hold):
    memory, probe = holding("binary"), PICTURES[2] ^ (np.arange(32).reshape(4, 8) == 3)
    probe = np.where(TOP, probe, np.nan)
    trace, result = (f(probe, known=TOP, hold=hold) for f in (memory.trace, memory.recall))
    assert np.array_equal(trace.states[0][TOP], probe[TOP])
    assert np.array_equal(trace.states[-1], result.states)
    assert (trace.ending, trace.pattern, trace.name) == (result.ending, result.pattern, result.name)
    assert (trace.name, trace.flipped.sum() > 0) == ((None, False) if hold else ("c", True))


@pytest.mark.parametrize("flips", [0, 3])
def test_trials_that_hide_are_the_same_on_chip(flips):
    places = {}, {"on": "sim"}, {"board": "icebreaker", "preset": "trials"}
    tallies = []
    for place in places:
        memory = Memory(32, **place)
        memory.store(PICTURES)
        tallies.append(memory.trials(flips, 50, hidden=26).recalled.tolist())
    assert tallies[0] == tallies[1] == tallies[2]
    assert memory.trials(26, 50).recalled.sum() < sum(tallies[0]) < 200


def test_prototypes_can_be_tried_with_states_hidden():
    memory = holding("prototype")
    assert memory.trials(hidden=31).recalled.sum() < memory.trials(hidden=8).recalled.sum() == 400


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"known": TOP[:2]}, r"mask of 32 values.*not shape \(2, 8\)"),
        ({"known": TOP.T}, r"\(4, 8\).*not shape \(8, 4\)"),
        ({"known": [TOP] * 3}, "3 masks for 4 probes"),
        ({"known": TOP / 2}, "booleans, or 0 and 1"),
        ({"known": [TOP, TOP, TOP & False, TOP]}, "Nothing is known of probe 2"),
        ({"hold": True}, "needs a mask"),
    ],
)
def test_bad_masks(kind, arguments, message):
    memory = holding(kind)
    before = memory.thresholds
    with pytest.raises(InputError, match=message):
        memory.recall(PICTURES, **arguments)
    assert np.array_equal(memory.thresholds, before)


def test_a_known_nan_is_found_where_it_is():
    with pytest.raises(InputError, match="NaN at neuron 1"):
        Memory(4).recall([0, np.nan, 1, 1], known=[0, 1, 1, 1])
