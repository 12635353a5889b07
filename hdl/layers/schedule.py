"""The order of the sweeps for one sample."""

from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.layers.beats import SWEEP
from thresyn.hdl.steps import Steps
from thresyn.model.layers.config import LayersConfig


class Schedule(wiring.Component):
    """On `start`: forward through every layer, and to `learn`, back again, updating each layer once
    its weights have carried the deltas down. `done` pulses when another sample may start.
    """

    def __init__(self, config: LayersConfig) -> None:
        super().__init__(
            {
                "start": In(1),
                "learn": In(1),
                "last_layer": In(range(config.layers)),
                "done": Out(1),
                "request": Out(SWEEP),
                "layer": Out(range(config.layers)),
                "is_output": Out(1),
                "sweeper_idle": In(1),
                "layer_answered": In(1),
                "writing": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        steps, layer, request = Steps(m, "IDLE"), self.layer, self.request
        at_first = Signal()
        m.d.comb += [self.is_output.eq(layer == self.last_layer), at_first.eq(layer == 0)]

        with steps.state("IDLE"):
            m.d.sync += layer.eq(0)
            with m.If(self.start):
                steps.goto("FORWARD")
        with steps.state("FORWARD"):
            m.d.comb += request.forward.eq(1)
            with m.If(self.is_output & self.learn):
                steps.goto("BACKWARD")
            with m.Else():
                steps.goto("ANSWER")
        with steps.state("ANSWER"), m.If(self.layer_answered):
            with m.If(self.is_output):
                steps.goto("FINISH")
            with m.Else():
                m.d.sync += layer.eq(layer + 1)
                steps.goto("FORWARD")

        with steps.state("BACKWARD"):
            m.d.comb += request.backward.eq(~at_first)
            with m.If(self.sweeper_idle | at_first):
                steps.goto("UPDATE")
        with steps.state("UPDATE"):
            m.d.comb += request.update.eq(1)
            with m.If(self.sweeper_idle & at_first):
                steps.goto("FINISH")
            with m.Elif(self.sweeper_idle):
                m.d.sync += layer.eq(layer - 1)
                steps.goto("BACKWARD")
        with steps.state("FINISH"), m.If(self.sweeper_idle & ~self.writing):
            m.d.comb += self.done.eq(1)
            steps.goto("IDLE")
        steps.finish()
        return m
