"""The cocotb bench. `thresyn.sim.cocotb.verify` starts it inside the simulator."""

import json
import os
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles, RisingEdge

from thresyn.common.errors import DeviceError
from thresyn.drivers.engines import driver_for
from thresyn.drivers.patience import HungError
from thresyn.hdl.engines import ENGINES
from thresyn.model.commands import WORD_BITS, Words
from thresyn.model.engines import model_for
from thresyn.model.link import PROTOCOL
from thresyn.sim.checks.scoreboard import MismatchError, Scoreboard
from thresyn.sim.checks.suites import random_commands

STALL_RATES = (0.0, 0.0, 0.3, 0.8)


class StalledStreams:
    """A channel to the design under test that stalls both streams at random.

    For each exchange, each stream takes one of `rates` as its chance of stalling in a cycle.
    """

    version = PROTOCOL

    def __init__(self, dut: Any, seed: int, rates: Sequence[float] = STALL_RATES) -> None:
        self.dut, self.rates = dut, rates
        self.random = random.Random(seed)
        self.cycles = 0

    def exchange(self, commands: Words, reply_words: int, *, once: bool, patience: int) -> Words:
        sent = commands.ravel().tolist()
        try:
            words = resume(self._transfer)(sent, len(commands), reply_words, patience)
        except ValueError:  # cocotb makes no number of an X or a Z.
            raise DeviceError("One of the core's outputs is undefined.") from None
        return np.array(words, np.uint32).reshape(len(commands), reply_words)

    def close(self) -> None:
        """The simulator ends with the bench."""

    async def _transfer(
        self, words: list[int], replies: int, reply_words: int, patience: int
    ) -> list[int]:
        dut, chance, edge = self.dut, self.random.random, RisingEdge(self.dut.clk)
        noise = self.random.getrandbits
        source_stalls, sink_stalls = self.random.choices(self.rates, k=2)
        results: list[int] = []
        sent, offered, waiting, moved_at = 0, False, None, self.cycles
        while len(results) < replies * reply_words:
            offered = offered or (sent < len(words) and chance() >= source_stalls)
            ready = chance() >= sink_stalls
            dut.command__valid.value = offered
            dut.command__payload.value = words[sent] if offered else noise(WORD_BITS)
            dut.result__ready.value = ready
            await edge
            self.cycles += 1

            if offered and dut.command__ready.value:
                sent, offered, moved_at = sent + 1, False, self.cycles
            payload = int(dut.result__payload.value) if dut.result__valid.value else None
            if waiting is not None and payload != waiting:
                raise DeviceError("A result word changed while its stream was stalled.")
            waiting = None if ready else payload
            if ready and payload is not None:
                results.append(payload % 2**WORD_BITS)
                moved_at = self.cycles
                if payload >> WORD_BITS != (len(results) % reply_words == 0):
                    raise DeviceError(f"`last` is wrong on result word {len(results)}.")
            if self.cycles - moved_at > patience:
                raise HungError(patience)
        dut.command__valid.value = dut.result__ready.value = 0
        if sent < len(words):
            raise DeviceError("The core replied before it had taken the whole command.")
        return results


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
    scoreboard = Scoreboard(model := model_for(config), model)
    outcome: dict[str, Any] = {}
    try:
        # A driver starts by asking the core what it holds, which can fail like any command.
        scoreboard.device = await bridge(driver_for)(config, streams)
        await bridge(random_commands)(
            scoreboard, np.random.default_rng(job["seed"]), job["commands"]
        )
    except MismatchError as error:
        outcome = {"failure": str(error), "mismatch": error.report}
    except DeviceError as error:
        outcome = {"failure": f"At command {scoreboard.commands}: {error}"}
    outcome |= {
        "commands": scoreboard.commands,
        "values": scoreboard.values,
        "cycles": streams.cycles,
    }
    Path(job["outcome"]).write_text(json.dumps(outcome))
    assert "failure" not in outcome, outcome["failure"]
