"""Memories on disk: those that version 0.1.0 saved, and one file with several writers."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from thresyn import InputError, Memory

RELEASED = Path(__file__).parent.parent / "data/released"
PATTERNS = np.random.default_rng(0).random((7, 64)) < 0.5


@pytest.mark.parametrize("name", ["perceptron", "hebb", "graded-hebb", "prototypes"])
def test_a_released_file_opens_whole(name, tmp_path):
    path, answers = RELEASED / f"memory-{name}.npz", np.load(RELEASED / "memory-answers.npz")
    memory = Memory.load(path)
    assert (memory.names, memory.shape) == (("cat", "é dog"), (3, 4))
    assert np.array_equal(memory.thresholds, answers[f"{name} thresholds"])
    assert np.array_equal(memory.patterns, answers[f"{name} patterns"])
    assert np.array_equal(memory.recall(answers["probes"]).states, answers[f"{name} states"])
    memory.save(tmp_path / "again.npz")
    np.testing.assert_equal(dict(np.load(tmp_path / "again.npz")), dict(np.load(path)))


@pytest.mark.parametrize("shape", [(np.int64(2), np.uint8(200)), np.array([2, 200]), [2, 200]])
def test_a_shape_may_be_of_any_integers(shape, tmp_path):
    Memory(400, shape=shape).save(tmp_path / "m.npz")
    assert Memory.load(tmp_path / "m.npz").shape == (2, 200)


@pytest.mark.parametrize("shape", [6, (6,), (2, 2), (2.0, 3), (-2, -3), (True, 6), (1, 2, 3), "23"])
def test_other_shapes_are_refused(shape):
    with pytest.raises(InputError, match="shape must be"):
        Memory(6, shape=shape)


def test_commands_that_store_at_once_all_count(tmp_path):
    for number, pattern in enumerate(PATTERNS[:4]):
        np.save(tmp_path / f"{number}.npy", pattern.reshape(8, 8))
    command = [sys.executable, "-m", "thresyn", "store", "-o", "m.npz"]
    runs = [subprocess.Popen([*command, f"{n}.npy"], cwd=tmp_path) for n in range(4)]
    assert [run.wait() for run in runs] == [0] * 4
    assert sorted(Memory.load(tmp_path / "m.npz").names) == [f"{n}.npy" for n in range(4)]
    assert not list(tmp_path.glob(".*"))


def test_a_save_does_not_undo_what_another_saved_since_the_load(tmp_path):
    Memory(64).save(path := tmp_path / "m.npz")
    one, other = Memory.load(path), Memory.load(path)
    for pattern in PATTERNS[:2]:
        one.store(pattern)
        one.save(path)
    other.store(PATTERNS[2])
    with pytest.raises(InputError, match="has changed since it was loaded"):
        other.save(path)
    assert np.array_equal(Memory.load(path).patterns, PATTERNS[:2])
