"""The order of the sweeps for one sample."""

from amaranth.hdl import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.layers.rows import SWEEP
from thresyn.hdl.lib.states import StateMachine
from thresyn.model.layers.config import LayersConfig


class Schedule(wiring.Component):
    """On `start`: forward through every layer, and to `learn`, back again, updating each layer once
    its weights have carried the deltas down. `done` pulses when the next sample may be chosen.

    `layer_ready` says that the next layer may start, and `answered` that the last output has its
    response.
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
                "layer_ready": In(1),
                "answered": In(1),
                "writing": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        at_first = self.layer == 0
        m.d.comb += self.is_output.eq(self.layer == self.last_layer)
        with StateMachine(m, platform) as fsm:
            with fsm.state("IDLE"):
                m.d.sync += self.layer.eq(0)
                with m.If(self.start):
                    fsm.goto("FORWARD")
            with fsm.state("FORWARD"):
                m.d.comb += self.request.forward.eq(1)
                with m.If(self.is_output):
                    fsm.branch(self.learn, "BACKWARD", "ANSWER")
                with m.Else():
                    fsm.goto("HIDDEN")
            with fsm.state("HIDDEN"), m.If(self.layer_ready):
                m.d.sync += self.layer.eq(self.layer + 1)
                fsm.goto("FORWARD")
            with fsm.state("ANSWER"), m.If(self.answered):
                fsm.goto("FINISH")
            with fsm.state("BACKWARD"):
                m.d.comb += self.request.backward.eq(~at_first)
                with m.If(self.sweeper_idle | at_first):
                    fsm.goto("UPDATE")
            with fsm.state("UPDATE"), m.If(self.sweeper_idle):
                m.d.comb += self.request.update.eq(1)
                with m.If(~at_first):
                    m.d.sync += self.layer.eq(self.layer - 1)
                fsm.branch(at_first, "FINISH", "BACKWARD")
            with fsm.state("FINISH"), m.If(self.sweeper_idle & ~self.writing):
                m.d.comb += self.done.eq(1)
                fsm.goto("IDLE")
        return m
