"""The measurements that are counted in this machine's processor time."""

import resource
import tempfile
from functools import partial
from pathlib import Path

from speed_hardware import Table, workload
from timing import seconds, shown

from thresyn import Memory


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
            times = [shown(seconds(action, 1)) for action in actions]
        table.append([f"{on}, N={size:,}, {held} patterns", *times])
        if (on, size) == ("model", 2048):
            table[-1][0] += f" (peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB)"
    return table
