"""The control block for STATUS, which also counts the other blocks' steps."""

from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.lib.control import ControlBlock
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.states import StateMachine
from thresyn.hdl.lib.streams import pack
from thresyn.model.array.commands import MAX_STEPS, RECALL, RULES, STATUS
from thresyn.model.array.config import ArrayConfig

COUNTER_PORT = wiring.Signature({"restart": Out(1), "count": Out(1), "spent": In(1)})
"""Counts steps, passes or mistakes. Three cycles after `count`, `spent` says whether they have
reached the limit, which every command that has one has in the same bits of its header."""


def held(config: ArrayConfig) -> wiring.Signature:
    """What the memory holds. `last` is the last neuron in use."""
    return wiring.Signature(
        {
            "size": Out(range(config.inputs + 1)),
            "last": Out(range(config.max_size)),
            "count": Out(range(config.patterns + 1)),
            "rule": Out(range(len(RULES))),
        }
    )


class StatusControl(ControlBlock):
    def __init__(self, config: ArrayConfig) -> None:
        super().__init__(config, [STATUS], held=In(held(config)), jobs=In(COUNTER_PORT))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        steps, limit = Signal(range(MAX_STEPS + 1)), self.arguments(RECALL).limit
        counting = register(m, self.jobs.count, "counting")
        with m.If(self.jobs.restart):
            m.d.sync += steps.eq(0)
        with m.Elif(counting):
            m.d.sync += steps.eq(steps + 1)
        m.d.comb += self.jobs.spent.eq(register(m, steps == limit, "spent"))

        contents = pack(m, STATUS.report[0], size=self.held.size, count=self.held.count)
        history = pack(m, STATUS.report[1], steps=steps, rule=self.held.rule)
        with StateMachine(m, platform) as fsm:
            self.idle(m, fsm, {})
            with fsm.state("STATUS"), m.If(self.send(m, contents)):
                fsm.goto("HISTORY")
            with fsm.state("HISTORY"), m.If(self.send(m, history)):
                self.finish(m, fsm)
        return m
