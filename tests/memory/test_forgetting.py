import numpy as np
import pytest

from thresyn import InputError, Memory, StoreError
from thresyn.memory import forgetting
from thresyn.memory.rules import RULES

PATTERNS = np.random.default_rng(0).random((5, 32)) < 0.5
NAMES = ["cat", "dog", "emu", "fox", "gnu"]


def outer(s):
    return s.T @ s


def holding(rule="perceptron", slots=range(5), settings=None, **arguments):
    memory = Memory(32, **arguments)
    memory.store(PATTERNS[slots], rule, names=[NAMES[n] for n in slots], **settings or {})
    return memory


def assert_same(one, other):
    assert (one.names, one.rule) == (other.names, other.rule)
    assert np.array_equal(one.patterns, other.patterns)
    assert np.array_equal(one.thresholds, other.thresholds)


def reloaded(memory, tmp_path):
    memory.save(tmp_path / "m.npz")
    return Memory.load(tmp_path / "m.npz")


@pytest.mark.parametrize("on", ["model", "sim"])
@pytest.mark.parametrize("graded", [False, True])
@pytest.mark.parametrize("rule", [*RULES, outer])
def test_it_is_as_if_they_had_never_been_stored(rule, graded, on):
    memory, never = holding(rule, graded=graded, on=on), holding(rule, [0, 2, 3], graded=graded)
    assert memory.forget(["dog", -1, 1]).patterns == 3
    assert_same(memory, never)
    assert np.array_equal(memory.recall(PATTERNS).states, never.recall(PATTERNS).states)
    assert memory.forget(np.arange(3)) is None
    assert_same(memory, Memory(32))
    assert memory.store(PATTERNS[:2]).stable == 2


@pytest.mark.parametrize("graded", [False, True])
def test_each_hebbian_store_keeps_its_settings(graded, tmp_path):
    def taught(first, second, third):
        memory = holding("hebb", first, {"step": 3, "passes": 2}, graded=graded)
        memory.store(PATTERNS[second], "hebb", names=[NAMES[n] for n in second])
        memory.store(PATTERNS[third], "hebb", names=[NAMES[n] for n in third], relax_every=1)
        return memory

    memory = reloaded(taught([0, 1], [2], [3, 4]), tmp_path)
    memory.forget("cat")
    memory.forget("gnu")
    assert_same(memory, taught([1], [2], [3]))


def test_a_fixed_margin_is_kept(tmp_path):
    memory = reloaded(holding(settings={"margin": 50}), tmp_path)
    assert memory.forget(0).margin == 50


def test_settings_that_a_file_does_not_have_are_asked_for(tmp_path):
    memory = holding("hebb", settings={"step": 3})
    memory._notes = forgetting.replace(memory._notes, lessons=())
    memory = reloaded(memory, tmp_path)
    with pytest.raises(InputError, match="does not say what settings"):
        memory.forget("gnu")
    memory.forget("gnu", step=3)
    memory.forget("fox")
    assert_same(memory, holding("hebb", range(3), {"step": 3}))


def test_a_function_is_asked_for_after_loading(tmp_path):
    memory = reloaded(holding(outer), tmp_path)
    with pytest.raises(InputError, match="pass the function"):
        memory.forget("gnu")
    memory.forget("gnu", outer)
    memory.forget("fox")
    assert_same(memory, holding(outer, range(3)))
    assert reloaded(memory, tmp_path).forget([0, 1, 2]) is None
    assert reloaded(holding("storkey"), tmp_path).forget(0).rule == "storkey"


def test_assigned_thresholds_are_given_up_only_on_request(tmp_path):
    memory = holding()
    memory.thresholds = 0.25 + memory.thresholds / 2
    memory = reloaded(memory, tmp_path)
    with pytest.raises(InputError, match=r"assigned.*`rule=perceptron`"):
        memory.forget("gnu")
    memory.forget("gnu", "perceptron")
    memory.forget("fox")
    assert_same(memory, holding(slots=range(3)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["cat", "cow"],), "No pattern is called 'cow'. The memory holds cat, dog"),
        (("dogs",), "closest name is 'dog'"),
        ((5,), "index 5: the memory holds 5 patterns"),
        ((-6,), "index -6"),
        (([True, False],), "name or its index, not True"),
        ((1.0,), "name or its index"),
        ((None,), "name or its index"),
        ((0, "hebb"), "cannot be mixed"),
    ],
)
def test_a_bad_choice_changes_nothing(arguments, message):
    memory = holding()
    with pytest.raises(InputError, match=message):
        memory.forget(*arguments)
    assert_same(memory, holding())


def test_a_name_that_several_share_is_not_guessed_at():
    memory = Memory(32)
    memory.store(PATTERNS[:3], names=["cat", "dog", "cat"])
    with pytest.raises(InputError, match=r"2 patterns are called 'cat'.*0.*2"):
        memory.forget("cat")


def test_names_that_are_made_up_stay_unique():
    memory = Memory(32)
    memory.store(PATTERNS[:3])
    memory.forget(0)
    memory.store(PATTERNS[3:])
    assert memory.names == ("pattern 1", "pattern 2", "pattern 3", "pattern 4")


@pytest.mark.parametrize("on", ["model", "sim"])
@pytest.mark.parametrize("rule", ["perceptron", "hebb", "prototype"])
def test_an_interruption_changes_nothing(rule, on, monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    memory = holding(rule, on=on)
    monkeypatch.setattr(forgetting, "measure", interrupt)
    with pytest.raises(KeyboardInterrupt):
        memory.forget(0)
    assert_same(memory, holding(rule))


def test_the_others_must_stay_recallable_if_they_were():
    patterns, memory = np.random.default_rng(0).random((40, 32)) < 0.5, Memory(32)
    memory.store(patterns[:13])
    before = memory.thresholds
    with pytest.raises(StoreError, match="could not be recalled"):
        memory.forget(0, margin=0, passes=1)
    assert np.array_equal(memory.thresholds, before)
    assert not memory.store(patterns, strict=False).survives
    assert memory.forget(0).patterns == 39
