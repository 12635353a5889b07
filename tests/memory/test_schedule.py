"""The margin schedule, on the model."""

import numpy as np
import pytest
from sklearn.datasets import load_digits

from thresyn import Memory
from thresyn.memory.schedule import Earlier, is_easy, spacing_under_load, stages, train
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.device import ArrayModel
from thresyn.model.array.interface import RecallOptions


def holding(patterns, bits=8, **build):
    size = patterns.shape[1]
    model = ArrayModel(ArrayConfig(**{"neurons": size, "threshold_bits": bits} | build))
    model.clear(size)
    model.write_patterns(0, patterns)
    model.hold(len(patterns), "perceptron")
    return model


def random_patterns(count, size, seed=0):
    return np.random.default_rng(seed).random((count, size)) < 0.5


def recalled(model):
    size = model.status().size
    return model.trials(size // 10, 20, 0, RecallOptions("rounds", 2000)).recalled.mean() / 20


@pytest.mark.parametrize(("count", "bits", "share"), [(44, 8, 0.98), (20, 3, 0.98), (8, 2, 0.98)])
def test_a_hundred_neurons_recall_from_ten_flips(count, bits, share):
    models = [holding(random_patterns(count, 100, seed), bits) for seed in range(5)]
    assert all(train(model, 100, count)[0].converged for model in models)
    assert np.mean([recalled(model) for model in models]) >= share


def test_a_light_load_in_four_bits_comes_back_in_one_round():
    patterns = random_patterns(20, 256)
    memory = Memory(256, 4)
    assert memory.store(patterns).margin == 7 * 16
    probes = np.repeat(patterns, 10, axis=0) ^ (np.random.default_rng(1).random((200, 256)) < 0.1)
    exact = memory.recall(probes, limit=1).states == np.repeat(patterns, 10, axis=0)
    assert exact.all(axis=1).mean() > 0.75


def test_pictures_and_near_twins_are_no_easy_load():
    patterns = random_patterns(6, 64)
    assert is_easy(patterns, 7)
    assert not is_easy(load_digits().data[:6] > 7, 7)
    patterns[1, 4:] = patterns[0, 4:]
    assert not is_easy(patterns, 7)


def test_the_result_follows_the_seed_and_not_the_build():
    patterns, weights = random_patterns(6, 60), []
    for seed, build in ((0, {}), (0, {"neurons": 500, "lanes": 7}), (1, {})):
        model = holding(patterns, 3, **build)
        train(model, 60, 6, seed=seed)
        weights.append(model.read_weights())
    assert (weights[0] == weights[1]).all()
    assert (weights[0] != weights[2]).any()


def test_a_given_margin_and_passes_are_kept_to():
    patterns, margins = random_patterns(20, 16), []
    run, margin = train(holding(patterns), 16, 20, margin=200, passes=7)
    assert (run.converged, run.passes, margin) == (False, 7, 200)
    run, margin = train(holding(patterns), 16, 20, passes=2, update=margins.append)
    assert (run.converged, run.passes, margin) == (False, 2 * len(margins), 0)


@pytest.mark.parametrize("bits", [2, 5, 8, 16])
@pytest.mark.parametrize("size", [2, 100, 784, 4096])
def test_every_schedule_is_short_and_within_what_a_build_takes(size, bits):
    config = ArrayConfig(neurons=size, threshold_bits=bits)
    for count, earlier in ((1, None), (size // 4 + 1, None), (4096, None), (9, Earlier(8, 2**30))):
        spacing = spacing_under_load(size, count, bits)
        margins, passes = zip(*stages(size, count, config.max_code, spacing, earlier), strict=True)
        assert spacing <= config.max_spacing
        assert len(margins) <= 20
        assert margins[-1] == 0
        assert max(margins) <= config.max_margin
        assert 0 < min(passes) <= max(passes) < 2**16


def test_a_large_overload_gets_few_passes():
    assert sum(passes for _, passes in stages(784, 500, 127, 1, None)) < 80


def test_adding_patterns_singly_is_cheap_and_keeps_the_margin_up():
    patterns = random_patterns(40, 100)
    model, margin, passes = holding(patterns), 2**30, []
    for count in range(1, 41):
        model.hold(count, "perceptron")
        run, margin = train(model, 100, count, earlier=Earlier(count - 1, margin))
        passes.append(run.passes)
    afresh, usual = train(holding(patterns), 100, 40)
    assert np.mean(passes) < afresh.passes / 2
    assert margin == usual
    assert recalled(model) >= 0.99


def test_resuming_carries_on_from_a_margin_that_had_to_fall():
    patterns, margins = load_digits().data[:16] > 7, []
    model = holding(patterns)
    model.hold(15, "perceptron")
    _, fallen = train(model, 64, 15)
    model.hold(16, "perceptron")
    run, margin = train(model, 64, 16, earlier=Earlier(15, fallen), update=margins.append)
    assert run.converged
    assert margins[:2] == ["margin 508", f"margin {fallen}"]
    assert fallen // 2 < margin <= fallen < 508
