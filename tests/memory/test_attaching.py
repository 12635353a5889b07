"""What a board has no room for is found again on the host."""

import shutil

import numpy as np

from thresyn import Memory
from thresyn.devices.backup import state_folder

PICTURES = np.random.default_rng(0).random((3, 4, 4)) < 0.5
NAMES = ("cat", "dog", "emu")


def test_a_memory_that_was_never_saved_keeps_its_notes(virtual_board):
    port, _ = virtual_board()
    with Memory(16, on=port) as memory:
        memory.store(PICTURES, "storkey", names=NAMES)
    with Memory.attach(port) as memory:
        assert (memory.names, memory.shape, memory.rule) == (NAMES, (4, 4), "storkey")
        memory.forget("dog")
    with Memory.attach(port) as memory:
        assert memory.recall(PICTURES[2]).name == "emu"
    for entry in state_folder("notes").iterdir():
        entry.write_text("{")
    with Memory.attach(port) as memory:
        assert (memory.names, memory.rule) == (("pattern 0", "pattern 1"), "custom")


def test_the_names_that_were_put_there_last_are_found(virtual_board, thresyn_cli, tmp_path):
    memory, path = Memory(16), tmp_path / "m.npz"
    memory.store(PICTURES, "pseudo-inverse", names=NAMES)
    memory.save(path)
    port, _ = virtual_board("--load", str(path))

    def attached_names():
        with Memory.attach(port) as attached:
            assert np.array_equal(attached.thresholds, memory.thresholds)
            return attached.names

    assert attached_names() == NAMES
    with Memory(16, on=port) as other:
        other.store(PICTURES, "pseudo-inverse", names=["x", "y", "z"])
    assert attached_names() == ("x", "y", "z")
    assert thresyn_cli("restore", str(path), "--on", port)[0] == 0
    assert attached_names() == NAMES
    shutil.rmtree(state_folder("notes"))
    assert attached_names() == NAMES


def test_the_sigmoid_is_found(virtual_board):
    port, _ = virtual_board("--set=graded=true")
    probes = np.random.default_rng(0).random((5, 16))
    with Memory(16, on=port, graded=True, gain=0.3, synapse="literal") as memory:
        memory.store(PICTURES)
        expected = memory.recall(probes).states
    with Memory.attach(port) as memory:
        assert np.array_equal(memory.recall(probes).states, expected)
