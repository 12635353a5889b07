"""Counts mistakes and saturations."""

from amaranth.hdl import Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.layers.neurons import response_layout
from thresyn.hdl.lib.counter import count_up
from thresyn.model.layers.commands import MAX_SATURATIONS
from thresyn.model.layers.config import LayersConfig


class TrainingCounters(wiring.Component):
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
            m.d.sync += started.eq(~response.end)
            m.d.sync += wrong.eq(started & wrong | response.wrong)
            with m.If(~started | (response.sum > largest)):
                m.d.sync += [largest.eq(response.sum), largest_is_target.eq(response.target)]
        m.d.sync += judged.eq(response.output & response.end & self.counting)
        for total, amount in (self.mistakes, wrong), (self.misclassified, ~largest_is_target):
            _count(m, total, amount, when=judged, restart=self.new_pass)
        _count(m, self.saturations, self.saturated, when=self.counting, restart=self.new_run)
        return m


def _count(m: Module, total: Signal, amount: Value, *, when: Value, restart: Value) -> None:
    """Add up each `amount`. A `total` that overflows stays at all ones."""
    count = Signal(len(total) + 1)
    count_up(m, count, amount, when=when, restart=restart)
    m.d.comb += total.eq(count[:-1] | count[-1].replicate(len(total)))
