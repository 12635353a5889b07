from random import Random
from types import SimpleNamespace

import pytest
from amaranth.hdl import Fragment, Module
from amaranth.lib import wiring
from amaranth.sim import Simulator

from thresyn.hdl.lib.control import ControlBlock
from thresyn.hdl.lib.dispatcher import Dispatcher
from thresyn.hdl.lib.states import StateMachine
from thresyn.model.commands import Command
from thresyn.sim.faults import StrictPlatform

ADD = Command(name="ADD", opcode=5, summary="", arguments={"left": 8}, parameters=({"right": 8},))
CONFIG = SimpleNamespace(commands=(ADD,))
FLAG, REFUSED = 1, 2


class Adder(ControlBlock):
    """Flags an odd sum, and refuses a `left` above 100."""

    def elaborate(self, platform):
        m = Module()
        left = self.arguments(ADD).left
        total = left + self.parameters(ADD).right
        with StateMachine(m, platform) as fsm:
            self.idle(m, fsm, {ADD: left <= 100})
            self.take_parameter(m, fsm, "ADD", "SEND")
            with fsm.state("SEND"), m.If(self.send(m, total)):
                m.d.comb += self.port.flag.eq(total[0])
                self.finish(m, fsm)
        return m


def add(left, right):
    return [ADD.opcode | left << 8, right]


def results(words, *, stalls=0.0, idle_from=0):
    """The cycle, the word and `last`, for each result word."""
    m, random, found = Module(), Random(0), []
    m.submodules.dispatcher = dispatcher = Dispatcher(CONFIG, [ADD])
    m.submodules.adder = adder = Adder(CONFIG, [ADD])
    wiring.connect(m, adder.port, dispatcher.port)
    command, result = dispatcher.command, dispatcher.result

    async def bench(ctx):
        sent, offered = 0, False
        for cycle in range(300):
            offered = offered or (sent < len(words) and random.random() >= stalls)
            ctx.set(command.valid, offered)
            ctx.set(command.payload, words[sent] if offered else random.getrandbits(32))
            ctx.set(result.ready, random.random() >= stalls)
            ctx.set(dispatcher.idle, cycle >= idle_from)
            if offered and ctx.get(command.ready):
                sent, offered = sent + 1, False
            if ctx.get(result.valid & result.ready):
                found.append((cycle, ctx.get(result.payload.data), ctx.get(result.payload.last)))
            await ctx.tick()

    simulator = Simulator(Fragment.get(m, StrictPlatform(checks_states=True)))
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return found


@pytest.mark.parametrize("stalls", [0, 0.7])
def test_each_reply_ends_in_its_own_trailer(stalls):
    found = results([*add(1, 2), 0xEE, *add(200, 2), 0, *add(4, 4)], stalls=stalls)
    replies = [("trailer", word >> 30) if last else word for _, word, last in found]
    refused = "trailer", REFUSED
    assert replies == [3, ("trailer", FLAG), refused, 202, refused, refused, 8, ("trailer", 0)]


@pytest.mark.parametrize("idle_from", [0, 40])
def test_the_trailer_waits_for_the_datapath_and_counts_every_cycle(idle_from):
    cycle, trailer, _ = results(add(2, 2), idle_from=idle_from)[-1]
    assert cycle > idle_from
    assert trailer == cycle + 1
