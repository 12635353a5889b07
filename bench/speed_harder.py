"""The hardware's jobs in plain C and in tuned libraries, on one core."""

import ctypes
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import simsimd
from numpy.typing import NDArray
from sklearn.datasets import load_digits
from timing import per_second, seconds, shown
from workloads import Table, digits_workload, prototypes_workload, workload

from thresyn import Memory

BATCH, SINGLY = 4096, 300
Row = tuple[str, str, float, float]
"""The job, what ran it, the seconds for each item, and the share that came out right."""


def _in_c(size: int, function: str) -> Callable[..., int]:
    """A function of peers.c, compiled for patterns of `size`. It takes arrays as pointers."""
    source = Path(__file__).with_name("peers.c")
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-O3", "-march=native", "-shared", "-fPIC", f"-DSIZE={size}"]
        subprocess.run(["cc", *flags, source, "-o", f"{folder}/peers.so"], check=True)
        compiled = ctypes.CDLL(f"{folder}/peers.so")[function]
    return lambda *values: compiled(*(getattr(each, "ctypes", each) for each in values))


def _timed(
    solve: Callable[[NDArray], Any], probes: NDArray, answers: NDArray
) -> tuple[float, float]:
    right = np.reshape(solve(probes), answers.shape) == answers
    each = seconds(partial(solve, probes)) / len(probes)
    return each, right.reshape(len(probes), -1).all(axis=1).mean()


def _singly(solve: Callable[[NDArray], Any]) -> Callable[[NDArray], Any]:
    return lambda probes: [solve(probe[None]) for probe in probes]


def _recall(job: str, bits: int, work: tuple[NDArray, ...], *, model: bool) -> Iterator[Row]:
    """C is given the thresholds that thresyn learns."""
    patterns, probes, answers = (np.int8(2) * each - 1 for each in work)
    memory = Memory(patterns.shape[1], bits)
    memory.store(patterns)
    weights = np.rint((0.5 - memory.thresholds.T) * (2**bits - 2)).astype(np.int8, order="C")
    recall = _in_c(len(weights), "recall")

    def in_c(probes: NDArray) -> NDArray:
        recall(weights, states := probes.copy(), len(probes))
        return states

    def on_model(probes: NDArray) -> NDArray:
        return memory.recall(probes).states

    yield job, "plain C", *_timed(in_c, probes, answers)
    if model:
        yield job, "thresyn's model, in batches", *_timed(on_model, probes, answers)
        few = probes[:SINGLY], answers[:SINGLY]
        yield job, "thresyn's model, singly", *_timed(_singly(on_model), *few)


def _prototypes(seed: int) -> Iterator[Row]:
    *levels, answers = prototypes_workload(seed, 576, 256, BATCH)
    prototypes, probes = ((each + 127).astype(np.uint8) for each in levels)
    faiss.omp_set_num_threads(1)
    match, index = _in_c(256, "match"), faiss.IndexFlat(256, faiss.METRIC_L1)
    index.add(prototypes.astype(np.float32))

    def in_c(probes: NDArray) -> NDArray:
        winners = np.empty(len(probes), np.intc)
        match(prototypes, len(prototypes), probes, len(probes), winners)
        return winners

    def with_simsimd(probes: NDArray) -> NDArray:
        return np.asarray(simsimd.cdist(probes, prototypes, metric="sqeuclidean")).argmin(axis=1)

    def with_faiss(probes: NDArray) -> NDArray:
        return index.search(probes, 1)[1]

    floats = probes.astype(np.float32)
    for name, solve, given in (
        ("plain C", in_c, probes),
        ("simsimd, squared L2, in batches", with_simsimd, probes),
        ("faiss, L1, in batches", with_faiss, floats),
        ("faiss, L1, singly", _singly(with_faiss), floats),
    ):
        yield "Best of 576 prototypes of 256 bytes", name, *_timed(solve, given, answers)


def _training(seed: int) -> Row:
    """What is right is the share of the samples in the last pass."""
    features, labels = load_digits(return_X_y=True)
    samples, labels = (features / 16 - 0.5).astype(np.float32), labels.astype(np.intc)
    rng = np.random.default_rng(seed)
    first = rng.normal(0, 0.15, (65, 32)).astype(np.float32)
    layers = first, np.zeros((33, 16), np.float32)
    one_pass = partial(
        _in_c(64, "train"), *layers, samples, labels, len(labels), ctypes.c_float(0.02)
    )
    each = seconds(one_pass, 20) / len(labels)
    return "Training 64-32-10, a sample", "plain C, float32", each, one_pass() / len(labels)


def harder_peers(seed: int) -> Table:
    rows = [
        *_recall("Recall, N=100, 10 patterns", 8, workload(seed, 100, 10, BATCH), model=False),
        *_recall("Recall, N=256, 20 patterns", 8, workload(seed, 256, 20, BATCH), model=False),
        *_recall("Recall of 40 MNIST digits", 5, digits_workload(seed, 40, BATCH), model=True),
        *_prototypes(seed),
        _training(seed),
    ]
    return [["Job", "On one core", "Time", "A second", "Right"]] + [
        [job, name, shown(each), per_second(each), f"{right:.1%}"]
        for job, name, each, right in rows
    ]
