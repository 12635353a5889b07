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

    `layer_ready` says that the next layer may start, and `answered` that every output has its
    delta. If those are all zero, learning is `needless`, and ends wherever it has got to.
    """

    def __init__(self, config: LayersConfig) -> None:
        super().__init__(
            {
                "start": In(1),
                "another": In(1),
                "learn": In(1),
                "last_layer": In(range(config.layers)),
                "done": Out(1),
                "request": Out(SWEEP),
                "layer": Out(range(config.layers)),
                "is_output": Out(1),
                "sweeper_idle": In(1),
                "layer_ready": In(1),
                "answered": In(1),
                "needless": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        at_first = self.layer == 0
        m.d.comb += self.is_output.eq(self.layer == self.last_layer)
        with StateMachine(m, platform) as fsm:

            def forward() -> None:
                m.d.comb += self.request.forward.eq(1)
                with m.If(~self.is_output):
                    fsm.goto("HIDDEN")
                with m.Elif(self.learn):
                    fsm.goto("BACKWARD")
                with m.Else():
                    fsm.goto("ANSWER")

            def finish() -> None:
                m.d.sync += self.layer.eq(0)
                fsm.goto("FINISH")

            with fsm.state("IDLE"), m.If(self.start):
                fsm.goto("FORWARD")
            with fsm.state("FORWARD"):
                forward()
            with fsm.state("HIDDEN"), m.If(self.layer_ready):
                m.d.sync += self.layer.eq(self.layer + 1)
                fsm.goto("FORWARD")
            with fsm.state("ANSWER"), m.If(self.answered):
                finish()
            with fsm.state("BACKWARD"):
                m.d.comb += self.request.backward.eq(~at_first)
                with m.If(self.sweeper_idle | at_first):
                    fsm.goto("UPDATE")
            with fsm.state("UPDATE"), m.If(self.sweeper_idle):
                m.d.comb += self.request.update.eq(1)
                with m.If(at_first | self.needless):
                    finish()
                with m.Else():
                    m.d.sync += self.layer.eq(self.layer - 1)
                    fsm.goto("BACKWARD")
            with fsm.state("FINISH"), m.If(self.sweeper_idle & self.answered):
                m.d.comb += self.done.eq(1)
                with m.If(self.another):
                    forward()
                with m.Else():
                    fsm.goto("IDLE")
        return m
