import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits

from thresyn import InputError, Memory, StoreError


def bits(count, size=32, seed=0):
    return np.random.default_rng(seed).random((count, size)) < 0.5


def exact_share(memory, flips, seed):
    return memory.trials(flips, 10, seed=seed).recalled.mean() / 10


def test_holds_44_random_patterns_in_100_neurons():
    shares = []
    for seed in range(20):
        memory = Memory(100)
        memory.store(bits(44, 100, seed))
        shares.append(exact_share(memory, 10, seed))
    assert np.mean(shares) >= 0.95


def test_holds_15_digits_in_64_neurons():
    digits, shares = load_digits().data > 7, []
    for seed in range(20):
        memory = Memory(64)
        memory.store(np.random.default_rng(seed).choice(digits, 15, replace=False))
        shares.append(exact_share(memory, 6, seed))
    assert np.mean(shares) >= 0.95


@pytest.mark.parametrize(
    "options", [{}, {"rule": "hebb"}, {"rule": "hebb", "step": 3, "passes": 2, "relax_every": 3}]
)
def test_the_rtl_gives_what_the_model_gives(options):
    model, rtl, probes = Memory(30), Memory(30, on="sim"), bits(50, 30, seed=1)
    for patterns in np.split(bits(7, 30), [4]):
        expected, report = model.store(patterns, **options), rtl.store(patterns, **options)
        assert vars(report) == vars(expected) | {"cycles": report.cycles}
        assert report.cycles > 0
    assert (rtl.thresholds == model.thresholds).all()
    for order in ("rounds", "sequential", "synchronous"):
        expected, result = model.recall(probes, order=order), rtl.recall(probes, order=order)
        assert (result.states == expected.states).all()
        assert (result.settled == expected.settled).all()
        assert expected.cycles is None
        assert result.cycles.shape == (50,)


@pytest.mark.parametrize(
    "code",
    [
        lambda b: b,
        lambda b: b.astype(np.uint8),
        lambda b: 2.0 * b - 1,
        lambda b: (2 * b - 1).tolist(),
    ],
)
def test_states_come_back_in_the_probes_coding(code):
    patterns, memory, reference = bits(3), Memory(32), Memory(32)
    memory.store(code(patterns))
    reference.store(patterns)
    assert (memory.thresholds == reference.thresholds).all()
    probes = patterns ^ np.eye(3, 32, dtype=bool)
    for answering in (memory, reference):
        states, expected = answering.recall(code(probes)).states, np.asarray(code(patterns))
        assert (states == expected).all()
        assert states.dtype == expected.dtype
    one = memory.recall(code(probes[1]))
    assert (one.states.shape, one.settled) == ((32,), True)


def test_a_probe_of_all_ones_takes_the_patterns_coding():
    memory = Memory(8)
    memory.store([1, 1, 1, 1, 1, 1, 1, -1])
    assert memory.recall(np.ones(8)).states.tolist() == [1] * 7 + [-1]


def test_a_second_store_keeps_the_earlier_patterns():
    patterns, memory = bits(30, 100), Memory(100)
    for pattern in patterns:
        report = memory.store(pattern)
    assert (report.patterns, report.stable, report.survives >= 10) == (30, 30, True)
    assert (memory.patterns == patterns).all()
    with pytest.raises(InputError, match=r"perceptron rule.*hebb rule"):
        memory.store(patterns[0], rule="hebb")


@pytest.mark.parametrize("on", ["model", "sim"])
def test_patterns_that_are_stable_but_not_recallable_are_refused(on):
    memory = Memory(12, on=on)
    memory.store(bits(2, 12, seed=3))
    thresholds, patterns = memory.thresholds, memory.patterns
    with pytest.raises(StoreError, match="converged, but they cannot be recalled"):
        memory.store(bits(8, 12, seed=11), passes=20)
    assert (memory.thresholds == thresholds).all()
    assert (memory.patterns == patterns).all()
    assert memory.store(~patterns[0]).patterns == 3


def test_an_overload_raises_by_default_and_only_reports_on_request():
    patterns, memory = bits(80, 24), Memory(24)
    with pytest.raises(StoreError, match="did not converge"):
        memory.store(patterns, passes=3)
    assert (memory.thresholds == 0.5).all()
    assert memory.rule is None
    assert memory.store(patterns, strict=False, passes=3).converged is False
    report = Memory(24).store(patterns, rule="hebb")
    assert report.survives == 0
    assert "Does not survive 1 flipped bit" in str(report)


@pytest.mark.parametrize("invert", [False, True])
def test_patterns_one_bit_apart_are_refused_by_name(invert):
    (cat, dog), memory = bits(2), Memory(32)
    memory.store([cat, dog], names=["cat", "dog"])
    with pytest.raises(StoreError, match="dog and wolf differ in just one bit"):
        memory.store(dog ^ np.eye(32, dtype=bool)[5] ^ invert, names=["wolf"])


def test_thresholds_can_be_written():
    memory, thresholds = Memory(3, 2), [[0.5, 0, 1], [0, 0.5, 0.4], [1, 0.6, 0.9]]
    memory.thresholds = thresholds
    assert memory.thresholds.tolist() == [[0.5, 0, 1], [0, 0.5, 0.5], [1, 0.5, 0.5]]
    with pytest.raises(ValueError, match="read-only"):
        memory.thresholds[0, 1] = 1
    with pytest.raises(InputError, match="from 0 to 1"):
        memory.thresholds = np.full((3, 3), 2)


def test_a_synchronous_oscillation_is_reported():
    memory = Memory(2)
    memory.store([1, 1], rule="hebb")
    assert memory.recall([0, 1], order="synchronous").settled is False
    assert memory.recall([0, 1]).settled is True


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.ones(5), r"not shape \(5,\)"),
        (np.ones((3, 2, 3)), r"\(count, height, width\), not shape \(3, 2, 3\)"),
        (1, r"not shape \(\)"),
        ([[0, 1, 0, 1], [0, 1]], "not all the same length"),
        ([0, 1, np.nan, 1], "NaN at neuron 2"),
        ([[0, 1, 0, 1], [-1, 1, 1, 1]], "mix codings"),
        ([0, 255, 0, 255], "255 at neuron 1"),
        (["0", "1", "0", "1"], "numbers or booleans"),
    ],
)
def test_bad_arrays(values, message):
    for method in (Memory(4).store, Memory(4).recall):
        with pytest.raises(InputError, match=message):
            method(values)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: Memory(1), "neurons must be"),
        (lambda: Memory(10**9), "2 to 4,096"),
        (lambda: Memory(8.5), "whole number"),
        (lambda: Memory(8, 17), "threshold_bits"),
        (lambda: Memory(8, lanes=9), "lanes"),
        (lambda: Memory(8, on=3), "on must be"),
        (lambda: Memory(8, board="de10"), "no board 'de10'"),
        (lambda: Memory(101, board="icebreaker"), "holds 100"),
        (lambda: Memory(8, 4, board="icebreaker"), "4-bit thresholds"),
        (lambda: Memory(100, board="icebreaker").store(bits(65, 100)), "holds 64"),
        (lambda: Memory(8, gain=2), "graded=True"),
        (lambda: Memory(32).store(bits(1), rule="oja"), "rule must be"),
        (lambda: Memory(32).store(bits(0)), "no patterns"),
        (lambda: Memory(32).store(bits(1), step=2), "does not apply"),
        (lambda: Memory(32).store(bits(1), rule="hebb", step=128), "step must be"),
        (lambda: Memory(32).recall(bits(1), order="random"), "order must be"),
        (lambda: Memory(32).recall(bits(1), limit=-1), "limit must be"),
    ],
)
def test_impossible_parameters(action, message):
    with pytest.raises(InputError, match=message):
        action()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    memory, path = Memory(32), tmp_path_factory.mktemp("saved") / "memory"
    memory.store(2 * bits(3) - 1, names=["=1+1", "<b>", "é"])
    memory.save(path)
    return memory, path


@pytest.mark.parametrize("on", ["model", "sim"])
def test_a_saved_memory_loads_whole_and_goes_on_learning(saved, on):
    memory, path = saved
    loaded = Memory.load(path, on=on)
    assert (loaded.names, loaded.rule) == (memory.names, "perceptron")
    assert (loaded.thresholds == memory.thresholds).all()
    assert (loaded.patterns == memory.patterns).all()
    assert loaded.store(bits(1, seed=9)).stable == 4
    assert set(np.load(path, allow_pickle=False)) == {"header", "weights", "patterns"}


@given(data=st.data())
def test_a_damaged_file_is_refused_or_unharmed(saved, data):
    memory, path = saved
    content = bytearray(path.read_bytes())
    place = data.draw(st.integers(0, len(content) - 1))
    content[place] ^= data.draw(st.integers(1, 255))
    damaged = path.with_name("changed")
    damaged.write_bytes(content[: data.draw(st.sampled_from([place, None, None]))])
    try:
        assert (Memory.load(damaged).thresholds == memory.thresholds).all()
    except InputError as error:
        assert "is damaged" in str(error)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("weights", lambda w: w[:-1], "damaged"),
        ("weights", lambda w: np.full_like(w, -128), "damaged"),
        ("patterns", lambda p: p.astype(object), "damaged"),
        (
            "header",
            lambda h: np.frombuffer(h.tobytes().replace(b'"version": 1', b'"version": 2'), "u1"),
            "Upgrade",
        ),
    ],
)
def test_files_that_do_not_hold_together(saved, tmp_path, name, change, message):
    arrays = dict(np.load(saved[1]))
    np.savez(tmp_path / "bad.npz", **arrays | {name: change(arrays[name])})
    with pytest.raises(InputError, match=message):
        Memory.load(tmp_path / "bad.npz")


def test_an_interrupted_save_leaves_the_old_file(saved, tmp_path, monkeypatch):
    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    (path := tmp_path / "m.npz").write_bytes(b"old")
    monkeypatch.setattr(zipfile.ZipFile, "open", interrupt)
    with pytest.raises(KeyboardInterrupt):
        saved[0].save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
