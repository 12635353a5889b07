"""The beats that find the neurons in error."""

from amaranth.hdl import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.beats import Bias, Stages, beat_layout
from thresyn.hdl.lib.pipeline import delayed
from thresyn.hdl.lib.states import Steps
from thresyn.model.array.config import ArrayConfig


class Judge(wiring.Component):
    """Hold `start` until `done`. It follows the last flip without waiting for the lanes to drain.

    The lanes have no comparators. Each sum is biased against its neuron's state, by way of the
    update unit, so that its sign alone tells; then the same beats, negated, take the bias off.
    With `learning`, the bias is the margin, in pieces that a weight can hold.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.config = config
        super().__init__(
            {
                "start": In(1),
                "done": Out(1),
                "learning": In(1),
                "margin": In(range(config.max_margin + 1)),
                "judged": In(1),
                "beat": Out(stream.Signature(beat_layout(config))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        beat, taken = self.beat.payload, self.beat.ready
        wholes = self.margin[self.config.threshold_bits - 1 :]
        left, undoing, judged = Signal.like(wholes), Signal(), Signal()
        m.d.comb += beat.undo.eq(undoing)
        m.d.sync += judged.eq(self.start & (judged | self.judged))

        def send(bias: Bias) -> None:
            m.d.comb += [self.beat.valid.eq(1), beat.bias.eq(bias)]

        steps = Steps(m, "BEGIN")
        with steps.state("BEGIN"), m.If(self.start):
            m.d.sync += left.eq(wholes)
            send(Bias.TIE)
            m.d.comb += beat.judge.eq(~self.learning & ~undoing)
            with m.If(taken):
                with m.If(self.learning):
                    steps.goto("WHOLE")
                with m.Else():
                    m.d.sync += undoing.eq(~undoing)
                    with m.If(undoing):
                        steps.goto("WAIT")
        with steps.state("WHOLE"):
            with m.If(left == 0):
                steps.goto("REST")
            with m.Else():
                send(Bias.WHOLE)
                with m.If(taken):
                    m.d.sync += left.eq(left - 1)
        with steps.state("REST"):
            send(Bias.REST)
            m.d.comb += beat.judge.eq(~undoing)
            with m.If(taken):
                m.d.sync += undoing.eq(~undoing)
                with m.If(undoing):
                    steps.goto("WAIT")
                with m.Else():
                    steps.goto("BEGIN")

        # The states must not change until the lanes have read them for the last row.
        waiting = Signal()
        further_stages = self.config.read_latency - 1 + Stages(self.config).relay
        safe = delayed(m, waiting, further_stages, "safe")[-1]
        with steps.state("WAIT"):
            m.d.comb += [waiting.eq(1), self.done.eq(safe & (judged | self.judged))]
            with m.If(self.done):
                steps.goto("BEGIN")
        steps.finish()
        return m
