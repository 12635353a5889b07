"""Graded states and prototypes, through the API."""

import math

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from thresyn import InputError, Memory, PrototypeClassifier, load_classifier
from thresyn.model.array.graded_device import GradedModel
from thresyn.model.engines import model_for
from thresyn.sim.checks.scoreboard import Scoreboard
from thresyn.sim.checks.suites import random_commands


def bits(count, size, seed=0):
    return np.random.default_rng(seed).random((count, size)) < 0.5


@pytest.mark.parametrize("threshold_bits", [4, 8, 16])
@pytest.mark.parametrize("rule", ["perceptron", "hebb"])
def test_recall_with_half_the_pixels_unknown(rule, threshold_bits):
    right = []
    for seed in range(12):
        patterns, memory = bits(8, 100, seed), Memory(100, threshold_bits, graded=True)
        memory.store(patterns, rule)
        known = np.random.default_rng([seed, 1]).random((8, 100)).argsort(axis=1) < 50
        states = memory.recall(np.where(known, patterns, 0.5)).states
        right += list(np.where(patterns, states > 0.5, states < 0.5).all(axis=1))
    assert np.mean(right) >= 0.95


@pytest.mark.parametrize("on", ["model", "sim"])
@pytest.mark.parametrize("synapse", ["balanced", "literal"])
@pytest.mark.parametrize("rule", ["perceptron", "hebb"])
def test_a_hard_threshold_on_binary_patterns_is_the_binary_memory(on, synapse, rule):
    binary, graded = Memory(20), Memory(20, on=on, graded=True, gain=math.inf, synapse=synapse)
    for memory in (binary, graded):
        memory.store(bits(4, 20), rule, strict=False)
    assert (graded.thresholds == binary.thresholds).all()
    for order in ("rounds", "sequential", "synchronous"):
        expected, result = (
            m.recall(bits(12, 20, 1), order=order, limit=9) for m in (binary, graded)
        )
        assert (result.states == expected.states).all()
        assert (result.settled == expected.settled).all()


def test_the_compiled_graded_rtl_agrees_over_a_long_sequence():
    device = Memory(32, on="sim", graded=True)._kind.device
    scoreboard = Scoreboard(device, model_for(device.config))
    random_commands(scoreboard, np.random.default_rng(0), 300)
    assert scoreboard.values > 10_000


@pytest.mark.parametrize("synapse", ["balanced", "literal"])
def test_one_step_follows_the_equations_in_real_numbers(synapse):
    rng, memory = np.random.default_rng(0), Memory(6, 16, graded=True, gain=0.5, synapse=synapse)
    p, v, off_diagonal = rng.random(6), rng.random(6), 1 - np.eye(6)

    def term(v, t):
        return abs(v - t) - 0.5 if synapse == "literal" else (abs(v - t) - abs(v - (1 - t))) / 2

    memory.store(p, "hebb", step=2**14)
    t = memory.thresholds
    assert t == pytest.approx(0.5 + 0.5 * term(p[:, None], p) * off_diagonal, abs=1e-4)
    sums = (term(v, t) * off_diagonal).sum(axis=1)
    states = memory.recall(v, order="synchronous", limit=1).states
    assert states == pytest.approx(0.5 + np.tanh(2 * 0.5 * sums) / 2, abs=1 / 250)


def test_the_perceptron_rule_points_grey_patterns_to_prototypes():
    with pytest.raises(InputError, match=r"binary patterns\. `rule=prototype`"):
        Memory(4, graded=True).store([0, 0.3, 1, 1])
    with pytest.raises(InputError, match=r"1\.5 at neuron 1"):
        Memory(4, graded=True).recall([0, 1.5, 1, 0.5])


def test_100_prototypes_survive_25_flipped_bits():
    memory = Memory(100)
    assert memory.store(bits(100, 100), "prototype").survives >= 25
    assert memory.trials(25, 20).recalled.mean() / 20 >= 0.99
    with pytest.raises(InputError, match="takes a neuron"):
        memory.store(bits(1, 100, seed=1), "prototype")


@pytest.mark.parametrize("on", ["model", "sim"])
def test_a_prototype_comes_back_with_its_distance_and_label(on, tmp_path):
    memory = Memory(3, inputs=4, on=on)
    memory.store([[0, 0, 0, 0], [1, 1, 1, 0]], "prototype", names=["none", "three"])
    memory.store([0.5, 0.5, 0.5, 1], "prototype", names=["grey"])
    memory.save(tmp_path / "m.npz")
    for each in (memory, Memory.load(tmp_path / "m.npz", on=on)):
        result = each.recall([[1, 1, 1, 1], [0.5, 0.5, 1, 1]])
        assert result.label.tolist() == ["three", "grey"]
        assert (result.winner.tolist(), result.distance.tolist()) == ([1, 2], [1, 0.5])
        assert (
            result.states.tolist()
            == each.thresholds[1:].tolist()
            == [[1, 1, 1, 0], [0.5] * 3 + [1]]
        )
        assert each.recall([0, 0, 0, 0]).label == "none"


@pytest.fixture
def prototypes_only(monkeypatch):
    """The arguments for such a build, whose model here refuses what its core would."""
    clear = GradedModel.clear

    def clear_only_at_power_up(device, size):
        assert not (device.config.prototypes_only and hasattr(device, "_weights"))
        clear(device, size)

    monkeypatch.setattr(GradedModel, "clear", clear_only_at_power_up)
    return {"board": "ulx3s-85f", "preset": "prototypes"}


@pytest.mark.parametrize(("neurons", "inputs"), [(16, None), (16, 16), (576, 16)])
def test_a_build_for_prototypes_holds_nothing_else(prototypes_only, neurons, inputs, tmp_path):
    patterns, memory = bits(5, 16), Memory(neurons, inputs=inputs, **prototypes_only)
    assert memory.rule == "prototype"
    with pytest.raises(InputError, match="Pass `rule=prototype`"):
        memory.store(patterns)
    Memory(16).save(tmp_path / "binary.npz")
    with pytest.raises(InputError, match="prototypes"):
        Memory.load(tmp_path / "binary.npz", **prototypes_only)
    memory.store(patterns, "prototype")
    memory.save(tmp_path / "m.npz")
    for each in (memory, Memory.load(tmp_path / "m.npz", **prototypes_only)):
        assert each.recall(patterns ^ np.eye(5, 16, dtype=bool)).winner.tolist() == [0, 1, 2, 3, 4]


def test_an_interrupted_store_of_prototypes_is_undone(prototypes_only, monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    patterns, memory = bits(4, 16), Memory(16, **prototypes_only)
    for held in (0, 1):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(GradedModel, "match", interrupt)
            memory.store(patterns[2:], "prototype")
        assert np.array_equal(memory.thresholds, patterns[:held])
        assert memory.store(patterns[held], "prototype").patterns == held + 1


def test_the_classifier_learns_the_same_on_a_build_for_prototypes(prototypes_only):
    X, y = load_iris(return_X_y=True)
    plain, built = (PrototypeClassifier(**place).fit(X, y) for place in ({}, prototypes_only))
    assert (built.prototypes_ == plain.prototypes_).all()
    assert (built.predict(X) == plain.predict(X)).all()
    with pytest.raises(InputError, match="holds 576 of 256"):
        PrototypeClassifier(prototypes=577, **prototypes_only).fit(X, y)


@pytest.mark.parametrize("on", ["model", "sim"])
def test_a_graded_memory_is_saved_whole(on, tmp_path):
    grey = np.random.default_rng(0).random((5, 9))
    memory = Memory(9, on=on, graded=True, gain=0.7, synapse="literal")
    memory.store(grey[:2], "hebb")
    memory.save(tmp_path / "m.npz")
    loaded = Memory.load(tmp_path / "m.npz")
    assert loaded.patterns == pytest.approx(grey[:2], abs=1 / 500)
    for each in (memory, loaded):
        each.store(grey[2], "hebb", relax_every=1)
    assert (loaded.thresholds == memory.thresholds).all()
    assert (loaded.recall(grey).states == memory.recall(grey).states).all()


@parametrize_with_checks([PrototypeClassifier()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_the_classifier_reads_digits():
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    X, y = load_digits(return_X_y=True)
    assert cross_val_score(PrototypeClassifier(), X, y, cv=folds).mean() >= 0.965


def test_the_classifier_learns_the_same_on_the_rtl_and_from_a_file(tmp_path):
    X, y = load_iris(return_X_y=True)
    model, rtl = (
        PrototypeClassifier(prototypes=9, passes=2, on=on).fit(X, y) for on in ("model", "sim")
    )
    rtl.save(tmp_path / "net.npz")
    for other in (rtl, load_classifier(tmp_path / "net.npz")):
        assert (other.prototypes_ == model.prototypes_).all()
        assert (other.predict(X) == model.predict(X)).all()
    assert rtl.cycles_ > 0


def test_learning_one_sample_at_a_time_and_answering_unknown():
    X, y = load_iris(return_X_y=True)
    names, classifier = np.array(["a", "b", "c"])[y], PrototypeClassifier(max_distance=0.8)
    for row in np.random.default_rng(0).permutation(len(y)):
        classifier.partial_fit(X[[row]], names[[row]])
    assert classifier.score(X, names) > 0.9
    assert classifier.predict([X[0], [8, 4.4, 1, 2.5]]).tolist() == ["a", "unknown"]


def test_wild_samples_are_unknown_and_do_not_wreck_the_classifier():
    X, y = load_iris(return_X_y=True)
    classifier = PrototypeClassifier(max_distance=1.0).fit(X, y)
    assert classifier.predict([[1e6] * 4, X[0]]).tolist() == ["unknown", 0]
    assert classifier.score([[1e6] * 4, X[0]], [2, 0]) == 0.5
    assert classifier.partial_fit(X[-1:] * 1000, [2]).score(X, y) > 0.95


def test_a_rare_class_keeps_its_place_in_the_range():
    rng, y = np.random.default_rng(0), np.repeat([0, 1], [995, 5])
    X = np.column_stack([rng.normal(20 + 180 * y, 2), rng.normal(5, 1, 1000)])
    assert PrototypeClassifier().fit(X, y).predict([[200, 6], [26, 4]]).tolist() == [1, 0]
