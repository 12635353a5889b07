"""Nothing that exists only on a board is lost, and nothing else is read or copied."""

import os
import shlex
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from thresyn import InputError, Memory, PerceptronClassifier, StoreError
from thresyn.devices import backup
from thresyn.devices.board import connect
from thresyn.devices.keeper import Keeper

PATTERNS = np.random.default_rng(1).random((4, 16)) < 0.5


def contents(port):
    with closing(connect(port)) as device:
        return backup.digest(device.snapshot())


def backups():
    return backup.oldest_first("backups")


def undo(cli, message):
    """Run the command that `message` gives."""
    line = next(line for line in message.splitlines() if ": thresyn restore " in line)
    status, _, errors = cli(*shlex.split(line.partition(": thresyn ")[2]))
    assert status == 0, errors


@pytest.fixture
def port(virtual_board, thresyn_cli):
    """Of a board that has learned two patterns. m.npz has another, which is also in p.npy."""
    port, _ = virtual_board()
    with Memory(16, on=port) as memory:
        memory.store(PATTERNS[:2])
    np.save("p.npy", PATTERNS[2].reshape(4, 4))
    assert thresyn_cli("store", "p.npy", "-o", "m.npz")[0] == 0
    assert not backups()
    return port


@pytest.fixture
def reads(monkeypatch):
    """Grows with each reading of a board's weights."""
    seen, call = [], Keeper.call

    def counting(device, command, *data, **fields):
        seen.extend([command.name] * (command.name in ("READ_COLUMN", "READ_ROW")))
        return call(device, command, *data, **fields)

    monkeypatch.setattr(Keeper, "call", counting)
    return seen


def test_each_way_in_leaves_a_backup_and_says_how_to_put_it_back(port, thresyn_cli, caplog):
    before = contents(port)
    for overwrite in (
        lambda: Memory(9, on=port).close(),
        lambda: Memory.load("m.npz", on=port).close(),
        lambda: thresyn_cli("store", "p.npy", "-o", "new.npz", "--on", port),
        lambda: thresyn_cli("recall", "m.npz", "p.npy", "--on", port),
    ):
        caplog.clear()
        overwrite()
        assert contents(port) != before
        undo(thresyn_cli, caplog.text)
        assert (contents(port), len(backups())) == (before, 1)
    Memory(9, on=port).close()
    assert thresyn_cli("restore", "--on", port)[0] == 0
    assert contents(port) == before


def test_a_refused_command_leaves_the_board_as_it_was(port, thresyn_cli):
    before = contents(port)
    np.save("twins.npy", np.reshape([PATTERNS[0], PATTERNS[0] ^ (np.arange(16) == 3)], (2, 4, 4)))
    assert thresyn_cli("store", "twins.npy", "-o", "t.npz", "--on", port)[0] == 1
    assert (contents(port), backups()) == (before, [])
    np.save("many.npy", np.random.default_rng(0).random((17, 4, 4)) < 0.5)
    for output in ("t.npz", "m.npz"):
        status, _, errors = thresyn_cli("store", "many.npy", "-o", output, "--on", port)
        assert (status, "thresyn restore" in errors, contents(port)) == (1, True, before)


def test_a_board_is_not_read_for_what_is_blank_or_on_disk(virtual_board, thresyn_cli, reads):
    port, _ = virtual_board()
    np.save("p.npy", PATTERNS[:2].reshape(2, 4, 4))
    assert thresyn_cli("store", "p.npy", "-o", "m.npz", "--on", port)[0] == 0
    assert len(reads) == 1  # To save it.
    assert thresyn_cli("recall", "m.npz", "p.npy", "--on", port)[0] == 0
    Memory(9, on=port).close()
    Memory.load("m.npz", on=port).close()
    Memory(9, on=port).close()
    assert (len(reads), backups()) == (1, [])


@pytest.mark.parametrize("change", [Path.unlink, lambda path: Memory(16).save(path)])
def test_a_file_that_has_changed_no_longer_counts(port, thresyn_cli, change):
    Memory.load("m.npz", on=port).close()
    before = contents(port)
    change(Path("m.npz"))
    Memory(9, on=port).close()
    assert thresyn_cli("restore", "--on", port)[0] == 0
    assert contents(port) == before


def test_what_another_host_taught_is_noticed(port, thresyn_cli, monkeypatch, tmp_path):
    Memory.load("m.npz", on=port).close()
    with monkeypatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path / "elsewhere"))
        with Memory.attach(port) as memory:  # Its status stays the same.
            memory.thresholds = 1 - memory.thresholds
        before = contents(port)
    Memory(9, on=port).close()
    assert thresyn_cli("restore", "--on", port)[0] == 0
    assert contents(port) == before


def test_any_threshold_makes_a_board_without_patterns_worth_keeping(virtual_board):
    port, _ = virtual_board()
    for count, row in enumerate(([0.5, 0, 0.5], [0.5, 1, 0.5], [0.5, 0, 1], [0.5, 0.5, 0.5])):
        with Memory(3, on=port) as memory:
            assert len(backups()) == count
            memory.thresholds = [row, [0.5] * 3, [0.5] * 3]
    Memory(3, on=port).close()
    assert len(backups()) == 3


@pytest.mark.parametrize("start", ["m = Memory.attach(port)", "m = Memory(16, on=port); add(1)"])
def test_a_host_that_is_killed_while_it_stores_loses_nothing(port, thresyn_cli, start):
    script = f"""
import os, numpy as np
from thresyn import Memory
from thresyn.memory import storing
port, add = {port!r}, lambda seed: m.store(np.random.default_rng(seed).random(16) < 0.5)
{start}
np.save("before.npy", m.thresholds)
storing.measure = lambda *_: os._exit(9)
add(7)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.returncode == 9, run.stderr
    undo(thresyn_cli, run.stderr.splitlines()[-1])
    with Memory.attach(port) as memory:
        assert np.array_equal(memory.thresholds, np.load("before.npy"))


def test_learning_that_ends_leaves_no_spare_backup(virtual_board):
    with Memory(16, on=virtual_board()[0]) as memory:
        memory.store(PATTERNS[0])
        memory.store(PATTERNS[1])
        before = memory.thresholds
        with pytest.raises(StoreError):
            memory.store(np.random.default_rng(2).random((12, 16)) < 0.5, passes=1, margin=500)
        assert np.array_equal(memory.thresholds, before)
    assert not backups()


def test_nothing_is_written_if_there_can_be_no_backup(port, monkeypatch):
    before = contents(port)
    monkeypatch.setenv("XDG_STATE_HOME", os.path.realpath("p.npy"))
    with pytest.raises(InputError, match="must be backed up first"):
        Memory(9, on=port)
    assert contents(port) == before


def test_programming_backs_the_board_up(port, thresyn_cli, monkeypatch):
    monkeypatch.setattr("thresyn.cli.program.programmer_command", lambda *_, **__: None)
    monkeypatch.setattr("thresyn.cli.program.program", lambda *_, **__: "RAM")
    Path("b.bin").touch()
    command = "program", "b.bin", "--board=icebreaker", "--on", port
    with Memory.attach(port):
        assert "in use" in thresyn_cli(*command)[2]
    assert thresyn_cli(*command)[0] == 0
    assert [backup.digest(backup.read_backup(path)[0]) for path in backups()] == [contents(port)]


@pytest.mark.parametrize("small_options", [["--engine=layers", "--lanes=2"]])
def test_a_network_is_kept_as_a_memory_is(virtual_board, thresyn_cli, reads):
    port, _ = virtual_board()
    X = np.random.default_rng(0).normal(size=(20, 2))
    PerceptronClassifier(on=port, max_passes=3).fit(X, X[:, 0] * X[:, 1] > 0).predict(X)
    before = contents(port)
    assert not backups()

    Path("t.csv").write_text("a,b,kind\n" + "".join(f"{a},{b},{a > b}\n" for a, b in X))
    train = "train", "t.csv", "--method=perceptron", "-o", "n.npz"
    status, _, errors = thresyn_cli(*train, "--on", port)
    assert (status, len(backups())) == (0, 1)
    assert thresyn_cli(*train[:-1], "other.npz", "--seed=1")[0] == 0
    reads.clear()
    for network in ("n.npz", "other.npz", "n.npz"):
        assert thresyn_cli("predict", network, "t.csv", "--on", port)[0] == 0
    assert (reads, len(backups())) == ([], 1)
    undo(thresyn_cli, errors)
    assert contents(port) == before
