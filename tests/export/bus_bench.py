"""cocotb benches that drive the exported ports with other people's bus models."""

import itertools
import json
import os
import random

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiStreamBus, AxiStreamSink, AxiStreamSource
from cocotbext.wishbone.driver import WBOp, WishboneMaster

from thresyn.drivers.engines import driver_for
from thresyn.hdl.engines import ENGINES
from thresyn.model.engines import model_for
from thresyn.model.link import PROTOCOL
from thresyn.sim.checks.scoreboard import Scoreboard
from thresyn.sim.checks.suites import random_commands

# As the manual gives them, so that a change to the map fails here.
COMMAND, RESULT, STATE, RESET = range(4)
WRITABLE, READABLE, LAST, FAULT = 1, 2, 4, 8


class Host:
    version = PROTOCOL

    def exchange(self, commands, reply_words, **_):
        replies = [resume(self.run)(command) for command in commands.tolist()]
        return np.array(replies, np.uint32).reshape(len(commands), reply_words)


class Axi(Host):
    def __init__(self, dut):
        self.source, self.sink = (
            kind(AxiStreamBus.from_prefix(dut, prefix), dut.clk, dut.rst, byte_lanes=1)
            for kind, prefix in ((AxiStreamSource, "s_axis"), (AxiStreamSink, "m_axis"))
        )
        chance = random.Random(0).random
        for end in (self.source, self.sink):
            end.set_pause_generator(chance() < 0.3 for _ in itertools.count())
            end.log.setLevel("WARNING")

    async def run(self, command):
        await self.source.send(command)
        return (await self.sink.recv()).tdata

    async def check_the_rest(self, dut):
        await ClockCycles(dut.clk, 20)
        assert self.source.idle() and self.sink.empty()


class Wishbone(Host):
    def __init__(self, dut):
        names = {name: f"{name}_i" for name in ("cyc", "stb", "we", "adr", "sel")}
        names |= {"datwr": "dat_i", "datrd": "dat_o", "ack": "ack_o"}
        self.master = WishboneMaster(dut, "wb", dut.clk, timeout=10, signals_dict=names)

    async def access(self, *operations):
        return [int(result.datrd) for result in await self.master.send_cycle(list(operations))]

    async def run(self, command):
        reply, state = [], (await self.access(WBOp(STATE)))[0]
        while True:
            assert not state & FAULT
            if state & READABLE:
                last = state & LAST
                word, state = await self.access(WBOp(RESULT), WBOp(STATE))
                reply.append(word)
                if last:
                    return reply
            elif command and state & WRITABLE:
                _, state = await self.access(WBOp(COMMAND, command.pop(0)), WBOp(STATE, idle=1))
            else:
                (state,) = await self.access(WBOp(STATE))

    async def check_the_rest(self, dut):
        """Each way of losing a word shows, and RESET recovers from it."""
        status = await self.run([1])
        for misuse in ([WBOp(RESULT)], [WBOp(COMMAND, 1, sel=1)], [WBOp(COMMAND, 1)] * 3):
            *_, state = await self.access(*misuse, WBOp(STATE, idle=10))
            assert state & FAULT
            assert bool(dut.irq.value) == bool(state & READABLE) == (len(misuse) == 3)
            assert (await self.access(WBOp(RESET, 0), WBOp(STATE)))[1] == WRITABLE
            assert len(await self.run([1])) == len(status)


@cocotb.test(timeout_time=5, timeout_unit="ms")
async def agrees_with_the_model(dut):
    job = json.loads(os.environ["DESCRIPTION"])
    config = ENGINES[job["engine"]].config(**job["config"])
    Clock(dut.clk, 10, "ns").start(start_high=False)
    dut.rst.value = 1
    await ClockCycles(dut.clk, 1)
    host = {"axis": Axi, "wishbone": Wishbone}[job["bus"]](dut)
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0
    scoreboard = Scoreboard(
        await bridge(driver_for)(config, host), model_for(config.changed(neurons=3))
    )
    await bridge(random_commands)(scoreboard, np.random.default_rng(1), 1)
    await host.check_the_rest(dut)
    dut._log.info(f"COMPARED {scoreboard.values} VALUES")
