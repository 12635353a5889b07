"""The measurements that are counted in this machine's processor time."""

import resource
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import peers
from speed_hardware import Table, workload

from thresyn import Memory


def seconds(action: Callable[[], object], repeats: int = 5) -> float:
    """The least processor time of several runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    return min(times)


def _shown(value: float) -> str:
    unit, scale = next(
        (u, s) for u, s in (("s", 1), ("ms", 1e3), ("µs", 1e6)) if value * s >= 1 or s == 1e6
    )
    return f"{value * scale:.3g} {unit}"


def _thresyn(patterns: np.ndarray) -> peers.Recall:
    memory = Memory(patterns.shape[1])
    memory.store(patterns)
    return lambda probes: memory.recall(probes).states


def _one_at_a_time(recall: peers.Recall, probes: np.ndarray) -> None:
    for probe in probes:
        recall(probe)


def recall_and_learning(seed: int) -> Table:
    table = [
        [
            "On one core",
            "Recall, N=100, 10 patterns",
            "Recall, N=256, 20 patterns",
            "Storing those 20",
        ]
    ]
    for name, learn, batched in (
        ("hopfieldkit, perceptron rule", peers.with_hopfieldkit, False),
        ("hopfieldnetwork, Hebbian", peers.with_hopfieldnetwork, False),
        ("thresyn's model, one probe a call", _thresyn, False),
        ("numpy float32, Hebbian, batches of 4,096", peers.with_batched_numpy, True),
        ("thresyn's model, batches of 4,096", _thresyn, True),
    ):
        row = [name]
        for size, held in ((100, 10), (256, 20)):
            patterns, probes, _ = (
                2 * bits - 1 for bits in workload(seed, size, held, 4096 if batched else 300)
            )
            recall = learn(patterns)
            run = partial(recall, probes) if batched else partial(_one_at_a_time, recall, probes)
            row.append(_shown(seconds(run) / len(probes)))
        table.append([*row, "" if batched else _shown(seconds(partial(learn, patterns)))])
    return table


def calls(seed: int) -> Table:
    table = [["Memory", "`store`", "`recall`, one", "`recall`, 1,000", "`save`", "`load`"]]
    for on, size, held in (
        ("model", 100, 10),
        ("model", 2048, 200),
        ("sim", 100, 10),
    ):
        patterns, probes, _ = workload(seed, size, held, 1000)
        memory = Memory(size, on=on)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "memory.npz")
            actions = (
                partial(memory.store, patterns),
                partial(memory.recall, probes[0]),
                partial(memory.recall, probes),
                partial(memory.save, path),
                partial(Memory.load, path, on=on),
            )
            times = [_shown(seconds(action, 1)) for action in actions]
        table.append([f"{on}, N={size:,}, {held} patterns", *times])
        if (on, size) == ("model", 2048):
            table[-1][0] += f" (peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB)"
    return table
