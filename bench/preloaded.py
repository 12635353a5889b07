"""Builds each default preset with a memory in it, as `thresyn build --load` does.

python bench/preloaded.py [BOARD ...]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import THRESYN
from workloads import workload

from thresyn import Memory
from thresyn.boards.catalog import BOARDS


def report(board: str) -> str:
    """The memory is as large as the build, and holds a tenth as many random patterns."""
    preset = BOARDS[board].preset("default")
    size = preset.config.neurons
    memory = Memory(size)
    memory.store(workload(0, size, size // 10, 1)[0])
    with tempfile.TemporaryDirectory() as folder:
        memory.save(Path(folder, "memory.npz"))
        command = [*THRESYN, "build", "--board", board, "--load", "memory.npz", "--json"]
        built = json.loads(subprocess.check_output(command, cwd=folder))
    clock, fmax = built["clock_mhz"], built["fmax_mhz"]
    return f"{board}: {clock:g} MHz of the preset's {preset.clock_mhz:g}, Fmax {fmax:.1f} MHz"


if __name__ == "__main__":
    for name in sys.argv[1:] or [name for name in BOARDS if "default" in BOARDS[name].presets]:
        print(report(name), flush=True)
