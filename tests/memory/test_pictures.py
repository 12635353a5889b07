"""Stacks of pictures and bytes go in, and results say where they ended."""

import numpy as np
import pytest

from thresyn import InputError, Memory
from thresyn.io.patterns import read_patterns

RNG = np.random.default_rng(0)
PICTURES = RNG.random((3, 4, 8)) < 0.5
GREYS = RNG.integers(0, 256, (3, 4, 8), np.uint8)


@pytest.mark.parametrize("shape", [(3, 32), (3, 4, 8), (3, 4, 8, 1), (32,), (4, 8), (4, 8, 1)])
@pytest.mark.parametrize("scale", [1, 255])
def test_states_come_back_in_the_probes_shape_and_scale(shape, scale):
    memory, pictures = Memory(32), PICTURES * np.uint8(scale)
    memory.store(pictures)
    assert memory.shape == (4, 8)
    assert np.array_equal(memory.patterns, pictures.reshape(3, 32))
    clean = (pictures if shape[0] == 3 else pictures[0]).reshape(shape)
    probes = clean.copy()
    probes.flat[5] ^= scale
    result = memory.recall(probes)
    assert (result.states.dtype, result.states.tolist()) == (np.uint8, clean.tolist())
    assert np.array_equal(result.pattern, [0, 1, 2] if shape[0] == 3 else 0)


def test_bytes_are_read_as_the_command_line_reads_them(tmp_path):
    greys = GREYS // np.array([1, 2, 4], np.uint8)[:, None, None]
    np.save(tmp_path / "greys.npy", greys)
    read = read_patterns([tmp_path / "greys.npy"])
    for rule, values in (("perceptron", read.bits), ("prototype", read.levels)):
        given, expected = Memory(32), Memory(32)
        given.store(greys, rule)
        expected.store(values, rule)
        assert np.array_equal(given.thresholds, expected.thresholds)


def test_grey_bytes_come_back_as_bytes_from_a_file(tmp_path):
    memory = Memory(3, inputs=32)
    memory.store(GREYS, "prototype")
    memory.save(tmp_path / "m.npz")
    memory, kept = Memory.load(tmp_path / "m.npz"), np.where(GREYS == 127, 128, GREYS)
    assert np.array_equal(memory.recall(GREYS).states, kept)
    assert np.array_equal(memory.patterns, kept.reshape(3, 32))


@pytest.mark.parametrize("peak", [0, 16])
def test_dim_bytes_are_taken_only_where_the_scale_is_certain(peak):
    memory, dim = Memory(32), PICTURES[0] * np.uint8(peak)
    with pytest.raises(InputError, match="reach only 16"):
        memory.store(PICTURES * np.uint8(16))
    memory.store(PICTURES * np.uint8(255))
    assert np.array_equal(memory.recall(dim).states, 255 * memory.recall(dim > 0).states)


def test_pictures_must_have_the_memorys_shape():
    memory = Memory(32)
    with pytest.raises(InputError):
        memory.store(np.full((8, 4), 2))
    memory.store(PICTURES[0])
    for method in (memory.store, memory.recall, memory.trace):
        with pytest.raises(InputError, match=r"\(4, 8\).*not shape \(8, 4\)"):
            method(PICTURES[1].T)


def test_a_result_ends_as_its_trace_does():
    memory = Memory(32)
    memory.store(PICTURES, "hebb", names=["a", "b", "c"])
    probes = np.random.default_rng(1).random((40, 32)) < 0.5
    batch, traces = memory.recall(probes, limit=2), [memory.trace(p, limit=2) for p in probes]
    assert set(batch.ending) == {"stored", "inverse", "extraneous", "unsettled"}
    for row, trace in enumerate(traces):
        one, expected = memory.recall(probes[row], limit=2), (trace.ending, trace.name)
        assert (one.ending, one.name) == (batch.ending[row], batch.name[row]) == expected
        assert one.pattern == trace.pattern
        assert batch.pattern[row] == (-1 if trace.pattern is None else trace.pattern)


@pytest.mark.parametrize("rule", ["perceptron", "prototype"])
def test_a_result_outlasts_changes(rule):
    memory, probes = Memory(32), PICTURES.copy()
    memory.store(probes, rule, names=["a", "b", "c"])
    result = memory.recall(probes)
    probes[:] = result.states[:] = memory.patterns[:] = False
    memory.forget("a")
    assert (result.name.tolist(), result.pattern.tolist()) == (["a", "b", "c"], [0, 1, 2])
    assert memory.recall(PICTURES[1]).name == "b"


@pytest.mark.parametrize("board", ["icebreaker", "ulx3s-85f"])
@pytest.mark.parametrize("sizes", [{"neurons": 784}, {"neurons": 120, "inputs": 784}])
def test_the_presets_for_pictures(board, sizes):
    pictures = np.random.default_rng(0).integers(0, 256, (3, 28, 28), np.uint8)
    memory = Memory(**sizes, board=board, preset="pictures")
    memory.store(pictures, "prototype")
    memory.forget(0)
    top = np.arange(784) < 392
    assert memory.recall(pictures[1:], known=top).name.tolist() == ["pattern 1", "pattern 2"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"neurons": 200, "board": "icebreaker"}, 'fits the "large" preset of icebreaker\\.'),
        ({"neurons": 784, "board": "ulx3s-85f"}, '"large" preset of ulx3s-85f at 5 bits'),
        ({"neurons": 99, "inputs": 784, "board": "icebreaker"}, '"pictures" preset of icebreaker'),
        ({"neurons": 400, "inputs": 784, "board": "icebreaker"}, '"pictures" preset of ulx3s-85f'),
    ],
)
def test_a_build_that_is_too_small_names_those_that_are_not(arguments, message):
    with pytest.raises(InputError, match=message):
        Memory(**arguments)
