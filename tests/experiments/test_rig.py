import os
import threading
from functools import partial

import numpy as np
import pytest
from joblib import cpu_count, parallel_config

from thresyn import DeviceError
from thresyn.devices import hil
from thresyn.experiments import rig as module
from thresyn.experiments.network import RandomNetwork
from thresyn.experiments.rig import Rig, Task
from thresyn.memory.rules import LearningOptions
from thresyn.model.array.device import ArrayModel


def run(measure, on="model", jobs=None):
    with Rig(on, board=None, preset=None, networks=4, seed=0, jobs=jobs) as rig:
        return rig.run("", [Task(measure, 16, rig.build(16, 8))])[0]


def worker(network):
    return os.getpid(), threading.get_ident()


@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
def test_results_do_not_depend_on_the_workers(backend):
    measure = partial(RandomNetwork.random_states, count=2)
    with parallel_config(backend):
        assert np.array_equal(run(measure, jobs=2), run(measure, jobs=1))


def test_every_core_is_used_unless_joblib_is_told_otherwise():
    with parallel_config("threading"):
        assert (worker(None) in run(worker)) == (cpu_count() == 1)
    with parallel_config("threading", n_jobs=1):
        assert set(run(worker)) == {worker(None)}


@pytest.fixture
def board(monkeypatch, small_config, tmp_path):
    """A model in place of the board on "port", which can be opened once. Backups go to tmp_path."""
    board = ArrayModel(small_config)
    RandomNetwork(board, 12, 1, 1).teach(3, LearningOptions("perceptron"))
    ports = [board]
    monkeypatch.setattr(module, "open_device", lambda *_, **__: ports.pop())
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    return board


def held(board):
    return board.read_weights().tolist(), board.read_patterns().tolist()


def test_a_port_is_opened_once_for_one_worker_and_keeps_its_memory(board, tmp_path):
    before = held(board)
    assert set(run(worker, "port", jobs=2)) == {worker(None)}
    assert held(board) == before
    assert not list(tmp_path.rglob("*.npz"))


def test_an_interrupted_run_puts_the_memory_back(board, tmp_path):
    def interrupt(network):
        raise KeyboardInterrupt

    before = held(board)
    with pytest.raises(KeyboardInterrupt):
        run(interrupt, "port")
    assert held(board) == before
    assert not list(tmp_path.rglob("*.npz"))


def test_a_run_that_loses_its_board_leaves_a_backup_for_hil(board, tmp_path):
    def unplug(network):
        raise DeviceError("Lost port.")

    before = held(board)
    with pytest.raises(DeviceError, match="Lost port") as caught:
        run(unplug, "port")
    (backup,) = tmp_path.rglob("*.npz")
    assert f"thresyn hil --restore {backup}" in str(caught.value)
    assert held(board) != before
    assert hil.restore(board, backup)[0].failure is None
    assert held(board) == before
