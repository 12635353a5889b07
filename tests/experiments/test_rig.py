import os
import shlex
import threading
from functools import partial

import numpy as np
import pytest
from joblib import cpu_count, parallel_config

from thresyn import DeviceError, Memory
from thresyn.experiments.network import RandomNetwork
from thresyn.experiments.rig import Rig, Task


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
def board(virtual_board):
    """The port of a board that has learned something, and a test of whether it still holds that."""
    port, _ = virtual_board()
    with Memory(12, on=port) as memory:
        memory.store(np.random.default_rng(1).random((2, 12)) < 0.5)
        before = memory.thresholds

    def intact():
        with Memory.attach(port) as memory:
            return np.array_equal(memory.thresholds, before)

    return port, intact


def test_a_port_has_one_worker_and_keeps_its_memory(board):
    port, intact = board
    assert set(run(worker, port, jobs=2)) == {worker(None)}
    assert intact()


def test_an_interrupted_run_puts_the_memory_back(board):
    def interrupt(network):
        raise KeyboardInterrupt

    port, intact = board
    with pytest.raises(KeyboardInterrupt):
        run(interrupt, port)
    assert intact()


def test_a_run_that_loses_its_board_says_how_to_restore_it(board, thresyn_cli, monkeypatch):
    def lost(*_, **__):
        raise DeviceError("Lost port.")

    def unplug(network):
        with monkeypatch.context() as patch:
            patch.setattr(network.device.channel, "exchange", lost)
            network.forget()

    port, intact = board
    with pytest.raises(DeviceError, match="Lost port") as caught:
        run(unplug, port)
    assert not intact()
    assert thresyn_cli(*shlex.split(str(caught.value).partition(": thresyn ")[2]))[0] == 0
    assert intact()
