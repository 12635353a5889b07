"""The compiled RTL beside cocotb under Icarus, on the same designs and the same recalls.

cocotb imports this file too, and runs `under_icarus` inside the simulator.
"""

import json
import os
import tempfile
import time
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cocotb
import numpy as np
from cocotb.task import bridge
from workloads import Table, workload

from thresyn.boards.catalog import BOARDS
from thresyn.common.tools import tail
from thresyn.devices.array import default_config
from thresyn.drivers.base import Channel
from thresyn.drivers.engines import driver_for
from thresyn.hdl.engines import core_for
from thresyn.hdl.verilog import to_verilog
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import RecallOptions
from thresyn.model.engines import model_for
from thresyn.sim.cache import cached, digest, source_digest
from thresyn.sim.cocotb.bench import power_up
from thresyn.sim.cocotb.streams import StalledStreams
from thresyn.sim.cocotb.verify import TOP, run_cocotb
from thresyn.sim.cxxrtl.compiled import CompiledCore

PATTERNS = 3
"""Few, and learned by the Hebbian rule, since Icarus has to simulate the learning too."""
PROBES = 8
COMPILED_REPEATS = 500


def simulators(seed: int) -> Table:
    table = [["Design, N=256", "cocotb under Icarus, cycles/s", "Compiled, cycles/s", "Ratio"]]
    for name, config in (
        ("256 lanes", default_config("sim", 256, 8, 256)),
        ("ulx3s-85f default: 256 lanes, 2 columns", BOARDS["ulx3s-85f"].preset("default").config),
    ):
        slow = _icarus_rate(config, seed)
        with closing(CompiledCore(config)) as core:
            fast = _rate(config, core, seed, COMPILED_REPEATS)
        table.append([name, f"{slow:,.0f}", f"{fast:,.0f}", f"{fast / slow:,.0f}"])
    return table


def _rate(config: ArrayConfig, channel: Channel, seed: int, repeats: int) -> float:
    """Cycles of recall in a second of this process's time, which includes the simulator's."""
    patterns, probes, _ = workload(seed, config.neurons, PATTERNS, PROBES)
    probes = np.tile(probes, (repeats, 1))
    device, model = driver_for(config, channel), model_for(config)
    for each in (device, model):
        each.write_patterns(0, patterns)
        each.hold(PATTERNS, "hebb")
        each.hebb(0, config.max_code // PATTERNS, 1)
    start = time.process_time()
    result = device.recall(probes, RecallOptions("rounds", 1000))
    seconds = time.process_time() - start
    if (result.states != model.recall(probes, RecallOptions("rounds", 1000)).states).any():
        raise RuntimeError("The RTL differs from the model.")
    return float(result.cycles.sum() / seconds)


def _icarus_rate(config: ArrayConfig, seed: int) -> float:
    def export(folder: Path) -> None:
        (folder / "design.v").write_text(to_verilog(core_for(config), TOP))

    verilog = cached("verilog", digest(source_digest(), config), export) / "design.v"
    with tempfile.TemporaryDirectory(prefix="thresyn-") as scratch:
        rate = Path(scratch, "rate")
        job = json.dumps({"config": asdict(config), "seed": seed, "rate": str(rate)})
        log = run_cocotb(
            verilog.read_text(), TOP, __name__, Path(scratch), environment={"THRESYN_BENCH": job}
        )
        if not rate.exists():
            raise SystemExit(f"The recalls did not finish under Icarus:\n{tail(log)}")
        return float(rate.read_text())


@cocotb.test()
async def under_icarus(dut: Any) -> None:
    job = json.loads(os.environ["THRESYN_BENCH"])
    await power_up(dut)
    streams = StalledStreams(dut, job["seed"], rates=[0.0])
    rate = await bridge(_rate)(ArrayConfig(**job["config"]), streams, job["seed"], 1)
    Path(job["rate"]).write_text(str(rate))
