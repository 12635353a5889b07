"""The beats that find the neurons in error."""

from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.lanes.beats import Bias, Stages, lane_request
from thresyn.hdl.lib.pipeline import delayed
from thresyn.hdl.lib.states import StateMachine
from thresyn.model.array.config import ArrayConfig


def finder_port(config: ArrayConfig) -> wiring.Signature:
    """Hold `start` until `done`. A free neuron is then in error if it is unstable, or
    `with_margin`, if its state times its sum is at most the margin.

    `set_margin` takes `new_margin`. With `negative`, the margin is -`margin` - 1. With
    `flag_free`, every free neuron counts as in error.
    """
    margin = range(config.max_margin + 1)
    return wiring.Signature(
        {
            "start": Out(1),
            "with_margin": Out(1),
            "negative": Out(1),
            "flag_free": Out(1),
            "done": In(1),
            "any_error": In(1),
            "set_margin": Out(1),
            "new_margin": Out(margin),
            "margin": In(margin),
        }
    )


class ErrorFinder(wiring.Component):
    """Follows the last flip without waiting for the lanes to drain.

    The lanes have no comparators. Each sum is biased against its neuron's state, by way of the
    update unit, so that its sign alone tells; then the same beats, negated, take the bias off.
    A margin goes in pieces that a weight can hold: some WHOLE ones, and the `rest`.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.config = config
        super().__init__(
            {
                "jobs": In(finder_port(config)),
                "lanes": Out(lane_request(config)),
                "rest": Out(config.threshold_bits - 1),
                "tie_is_error": Out(1),
                "tested": In(1),
                "any_error": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        jobs, beat, taken = self.jobs, self.lanes.beat.payload, self.lanes.beat.ready
        margin = Signal.like(jobs.margin, reset_less=True)
        with m.If(jobs.set_margin):
            m.d.sync += margin.eq(jobs.new_margin)
        wholes = margin[len(self.rest) :]
        left, undoing, tested = (
            Signal.like(wholes, reset_less=True),
            Signal(),
            Signal(name="tested"),
        )
        m.d.sync += tested.eq(jobs.start & (tested | self.tested))

        def send(bias: Bias) -> None:
            m.d.comb += [self.lanes.beat.valid.eq(1), beat.bias.eq(bias)]

        with StateMachine(m, platform, "TIE") as fsm:
            with fsm.state("TIE"), m.If(jobs.start):
                m.d.sync += left.eq(wholes)
                send(Bias.TIE)
                m.d.comb += beat.test.eq(~jobs.with_margin & ~undoing)
                with m.If(taken & jobs.with_margin):
                    fsm.goto("WHOLE")
                with m.Elif(taken):
                    m.d.sync += undoing.eq(~undoing)
                    with m.If(undoing):
                        fsm.goto("WAIT")
            with fsm.state("WHOLE"):
                with m.If(left == 0):
                    fsm.goto("REST")
                with m.Else():
                    send(Bias.WHOLE)
                    m.d.sync += left.eq(left - taken)
            with fsm.state("REST"):
                send(Bias.REST)
                m.d.comb += beat.test.eq(~undoing)
                with m.If(taken):
                    m.d.sync += undoing.eq(~undoing)
                    fsm.branch(undoing, "WAIT", "TIE")
            with fsm.state("WAIT"), m.If(jobs.done):
                fsm.goto("TIE")

        # The states must not change until the lanes have read them for the last row.
        further_stages = self.config.read_latency - 1 + Stages(self.config).relay
        safe = delayed(m, fsm.active["WAIT"], further_stages, "safe")[-1]
        m.d.comb += [
            jobs.done.eq(fsm.active["WAIT"] & safe & (tested | self.tested)),
            jobs.any_error.eq(self.any_error),
            jobs.margin.eq(margin),
            beat.undo.eq(undoing ^ (jobs.negative & ~fsm.active["TIE"])),
            self.lanes.claim.eq(self.lanes.beat.valid),
            self.rest.eq(margin),
            self.tie_is_error.eq(jobs.with_margin & ~jobs.negative),
        ]
        return m
