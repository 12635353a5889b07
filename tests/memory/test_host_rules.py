import numpy as np
import pytest
from sklearn.datasets import load_digits

from thresyn import InputError, Memory
from thresyn.memory.host_rules import pseudo_inverse, storkey
from thresyn.model.engines import model_for
from thresyn.preload import read_preload

PATTERNS = np.random.default_rng(0).random((4, 32)) < 0.5


def outer(s):
    return s.T @ s


def thresholds_by(rule, patterns=PATTERNS):
    memory = Memory(patterns.shape[1])
    memory.store(patterns, rule)
    return memory.thresholds


def test_storkeys_rule_follows_its_definition():
    s, w, others = 2.0 * PATTERNS[:, :9] - 1, np.zeros((9, 9)), 1 - np.eye(9)
    for x in s:
        h = np.einsum("ik,k,ik,jk->ij", w, x, others, others)
        w += (np.outer(x, x) - x[:, None] * h.T - h * x) / 9 * others
    assert storkey(s) * others == pytest.approx(w)


def test_the_pseudo_inverse_keeps_patterns_that_depend_on_each_other():
    s = 2.0 * np.concatenate([PATTERNS, ~PATTERNS]) - 1
    assert s @ pseudo_inverse(s) == pytest.approx(s)
    assert Memory(3).store(np.eye(3), "pseudo-inverse").survives == 0


@pytest.mark.parametrize("scale", [2.0**-1000, 2**20, 2.0**1000])
def test_scale_and_diagonal_do_not_matter(scale):
    expected = thresholds_by(outer)
    assert np.array_equal(thresholds_by(lambda s: (outer(s) + 999 * np.eye(32)) * scale), expected)
    assert np.array_equal(expected, expected.T)


def test_weights_that_are_codes_already_are_kept_the_right_way_round():
    codes = np.random.default_rng(0).integers(-127, 128, (32, 32)) * (1 - np.eye(32, dtype=int))
    assert thresholds_by(lambda s: codes.tolist()) == pytest.approx(0.5 - codes / 254)


@pytest.mark.parametrize("outlier", [1e3, 1e300])
def test_one_outlier_does_not_ruin_the_rest(outlier):
    patterns = np.random.default_rng(0).random((20, 100)) < 0.5
    weights = pseudo_inverse(2.0 * patterns - 1) * (1 - np.eye(100))
    spoiled = weights.copy()
    spoiled[3, 7] = outlier
    kept = 0.5 - thresholds_by(lambda s: spoiled, patterns)
    assert np.corrcoef(kept.ravel(), weights.ravel())[0, 1] > 0.99


def test_few_bits_keep_the_many_small_weights_of_a_background():
    digits = np.kron(load_digits().images[:10] > 7, np.ones((2, 2), bool))
    memory = Memory(784, 3)
    memory.store(np.pad(digits, ((0, 0), (6, 6), (6, 6))), "pseudo-inverse")
    assert memory.trials(78, 10).recalled.mean() >= 9.5


@pytest.mark.parametrize("rule", [outer, "pseudo-inverse", "storkey"])
def test_they_learn_from_all_and_recall_anywhere(rule, tmp_path):
    memory = Memory(32, on="sim")
    memory.store(PATTERNS[:3], rule)
    memory.save(tmp_path / "m.npz")
    memory = Memory.load(tmp_path / "m.npz", on="sim")
    report = memory.store(PATTERNS[3], rule)
    assert report.rule == memory.rule == ("custom" if rule is outer else rule)
    assert np.array_equal(memory.thresholds, thresholds_by(rule))
    assert memory.trace(PATTERNS[3] ^ (np.arange(32) < 2)).name == "pattern 3"
    assert memory.trials(1, 10).recalled.min() > 5
    preload = read_preload(tmp_path / "m.npz")
    preload.require_fit(preload.config)
    (baked := model_for(preload.config)).restore(preload.contents)
    assert baked.status().rule == "custom"


def test_another_function_learns_again_but_named_rules_do_not_mix():
    memory = Memory(32)
    memory.store(PATTERNS, outer)
    memory.store(PATTERNS, lambda s: storkey(s))
    assert np.array_equal(memory.thresholds, thresholds_by("storkey"))
    with pytest.raises(InputError, match="custom rule, which cannot be mixed"):
        memory.store(~PATTERNS)
    memory.store(~PATTERNS, "storkey")
    with pytest.raises(InputError, match="`rule=storkey`"):
        memory.store(PATTERNS, "pseudo-inverse")


def altering(s):
    s[0] = 0
    return outer(s)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (lambda s: outer(s) * np.nan, r"returned NaN as weight \[0, 0\]"),
        (lambda s: outer(s) + np.inf, "returned infinity"),
        (lambda s: s, r"shape \(32, 32\), not shape \(4, 32\)"),
        (lambda s: None, "not NoneType"),
        (lambda s: outer(s) * 1j, "not complex128"),
        (lambda s: np.eye(32), "only zeros"),
        (lambda s: 1 / 0, "raised ZeroDivisionError"),
        (altering, "altering changed the patterns"),
    ],
)
def test_a_faulty_function_changes_nothing(rule, message):
    memory = Memory(32)
    memory.store(PATTERNS[:3], outer)
    with pytest.raises(InputError, match=message):
        memory.store(PATTERNS[3], rule)
    with pytest.raises(InputError, match=message.replace("4, 32", "2, 32")):
        memory.forget(0, rule)
    assert np.array_equal(memory.patterns, PATTERNS[:3])
    assert np.array_equal(memory.thresholds, thresholds_by(outer, PATTERNS[:3]))
    assert memory.forget(2).patterns == 2
