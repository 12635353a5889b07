import os
import threading
from functools import partial

import numpy as np
import pytest
from joblib import cpu_count, parallel_config

from thresyn.experiments import rig as module
from thresyn.experiments.network import Network
from thresyn.experiments.rig import Rig, Task
from thresyn.model.array.device import ArrayModel
from thresyn.training import Options


def run(measure, on="model", jobs=None):
    with Rig(on, board=None, preset=None, networks=4, seed=0, jobs=jobs) as rig:
        return rig.run("", [Task(measure, 16, rig.build(16, 8))])[0]


def worker(network):
    return os.getpid(), threading.get_ident()


@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
def test_results_do_not_depend_on_the_workers(backend):
    measure = partial(Network.random_states, count=2)
    with parallel_config(backend):
        assert np.array_equal(run(measure, jobs=2), run(measure, jobs=1))


def test_every_core_is_used_unless_joblib_is_told_otherwise():
    with parallel_config("threading"):
        assert (worker(None) in run(worker)) == (cpu_count() == 1)
    with parallel_config("threading", n_jobs=1):
        assert set(run(worker)) == {worker(None)}


def test_a_port_is_opened_once_for_one_worker_and_keeps_its_memory(monkeypatch, small_config):
    board = ArrayModel(small_config)
    Network(board, 12, 1, 1).teach(3, Options("perceptron"))
    before, ports = board.snapshot(), [board]
    monkeypatch.setattr(module, "open_device", lambda *_, **__: ports.pop())
    assert set(run(worker, "port", jobs=2)) == {worker(None)}
    assert np.array_equal(board.read_weights(), before.weights)
    assert np.array_equal(board.read_patterns(), before.patterns)
