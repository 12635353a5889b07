"""Counts mistakes and saturations."""

from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.layers.neurons import response_layout
from thresyn.hdl.lib.counter import count_up
from thresyn.model.layers.commands import MAX_SATURATIONS
from thresyn.model.layers.config import LayersConfig


class Tally(wiring.Component):
    """A sample is in the counts two cycles after its last output's `response`."""

    def __init__(self, config: LayersConfig) -> None:
        count = range(config.samples + 1)
        super().__init__(
            {
                "counting": In(1),
                "new_run": In(1),
                "new_pass": In(1),
                "response": In(response_layout(config)),
                "saturated": In(range(config.lanes + 1)),
                "mistakes": Out(count),
                "misclassified": Out(count),
                "saturations": Out(range(MAX_SATURATIONS + 1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        response = self.response
        largest = Signal.like(response.sum, reset_less=True)
        started, wrong, largest_is_target, judged = Signal(), Signal(), Signal(), Signal()
        with m.If(response.output):
            negative = response.sum[-1]
            m.d.sync += started.eq(~response.end)
            m.d.sync += wrong.eq(started & wrong | (negative == response.target))
            with m.If(~started | (response.sum > largest)):
                m.d.sync += [largest.eq(response.sum), largest_is_target.eq(response.target)]
        m.d.sync += judged.eq(response.output & response.end & self.counting)
        with m.If(self.new_pass):
            m.d.sync += [self.mistakes.eq(0), self.misclassified.eq(0)]
        with m.Elif(judged):
            m.d.sync += self.mistakes.eq(self.mistakes + wrong)
            m.d.sync += self.misclassified.eq(self.misclassified + ~largest_is_target)

        count = Signal(len(self.saturations) + 1)
        count_up(m, count, self.saturated, when=self.counting, restart=self.new_run)
        m.d.comb += self.saturations.eq(count[:-1] | count[-1].replicate(len(self.saturations)))
        return m
