"""The cocotb bench. `thresyn.sim.cocotb.verify` starts it inside the simulator."""

import json
import os
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.task import bridge
from cocotb.triggers import ClockCycles
from numpy.random import Generator, default_rng

from thresyn.common.errors import DeviceError
from thresyn.drivers.engines import driver_for
from thresyn.hdl.engines import ENGINES
from thresyn.model.array.config import ArrayConfig
from thresyn.model.config import EngineConfig
from thresyn.model.engines import Device, model_for
from thresyn.sim.checks.scoreboard import MismatchError, Scoreboard
from thresyn.sim.checks.suites import long_runs, random_commands, refusals
from thresyn.sim.cocotb.streams import StalledStreams

LEAST_COMMANDS = 40
LEAST_CYCLES = 40_000
"""By default, a build that is small enough to take fewer gets more commands."""
COMMANDS_A_RESET = 4
LATEST_RESET = 200
"""Cycles into a command. By then, most have been through all their states."""


def run_bench(
    streams: StalledStreams, config: EngineConfig, seed: int, commands: int | None
) -> dict[str, Any]:
    """Random commands, refused ones and resets. Gives the fields of a `Verification`."""
    scoreboard = Scoreboard(model := model_for(config), model)
    rng, outcome = default_rng(seed), dict[str, Any]()
    try:
        # A driver starts by asking the core what it holds, which can fail like any command.
        scoreboard = Scoreboard(driver_for(config, streams), model)
        random_commands(scoreboard, rng, commands or LEAST_COMMANDS)
        if commands is None and streams.cycles < LEAST_CYCLES:
            random_commands(scoreboard, rng, scoreboard.commands * LEAST_CYCLES // streams.cycles)
        if commands is None:
            long_runs(scoreboard, rng)
        refusals(scoreboard, rng)
        _resets(scoreboard, rng, streams)
    except MismatchError as error:
        outcome = {"failure": str(error), "mismatch": error.report}
    except DeviceError as error:
        outcome = {"failure": f"At command {scoreboard.commands}: {error}"}
    counts = {"commands": scoreboard.commands, "values": scoreboard.values}
    return outcome | counts | {"cycles": streams.cycles}


def _resets(scoreboard: Scoreboard[Device], rng: Generator, streams: StalledStreams) -> None:
    """A reset keeps the contents, and one in any cycle of any command leaves the core usable."""
    config, contents = scoreboard.model.config, scoreboard.model.snapshot()
    streams.reset()
    if not (isinstance(config, ArrayConfig) and config.single_port and not config.graded):
        scoreboard.run("read after a reset", lambda d: d.snapshot())
    each = -(-scoreboard.commands // (COMMANDS_A_RESET * len(streams.history)))
    for examples in list(streams.history.values()):
        words, cycles = examples[rng.integers(len(examples))]
        for after in rng.permutation(min(cycles, LATEST_RESET))[:each].tolist():
            streams.reset(words, after)
            driver_for(config, streams)  # Any answer will do, if it keeps the streams' rules.
    scoreboard.run("restore after resets", lambda d: d.restore(contents))  # type: ignore[arg-type]
    scoreboard.run("read after resets", lambda d: d.snapshot())


async def power_up(dut: Any) -> None:
    """Start the clock, and reset the core."""
    Clock(dut.clk, 10, "ns").start(start_high=False)
    dut.command__valid.value = dut.command__payload.value = dut.result__ready.value = 0
    dut.rst.value = 1
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0


@cocotb.test()
async def agrees_with_the_model(dut: Any) -> None:
    job = json.loads(os.environ["THRESYN_BENCH"])
    config = ENGINES[job["engine"]].config(**job["config"])
    await power_up(dut)
    streams = StalledStreams(dut, job["seed"])
    outcome = await bridge(run_bench)(streams, config, job["seed"], job["commands"])
    Path(job["outcome"]).write_text(json.dumps(outcome))
    assert "failure" not in outcome, outcome["failure"]
