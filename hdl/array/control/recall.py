"""The control block for recall with binary states."""

from amaranth.hdl import Module, Signal, Value
from amaranth.lib.wiring import Out

from thresyn.hdl.array.control.orders import together
from thresyn.hdl.array.control.status import COUNTER_PORT
from thresyn.hdl.array.lanes.beats import Mode
from thresyn.hdl.array.units.cursor import CURSOR_PORT
from thresyn.hdl.array.units.finder import finder_port
from thresyn.hdl.array.units.flipper import flipper_port
from thresyn.hdl.array.units.patterns import patterns_port
from thresyn.hdl.array.units.sweeper import SWEEPER_PORT, sweep
from thresyn.hdl.lib.control import ControlBlock
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.states import StateMachine
from thresyn.model.array.commands import ORDERS, RECALL
from thresyn.model.array.config import ArrayConfig


class RecallControl(ControlBlock):
    """Moves the states to the probe, then finds and flips unstable neurons until there are none.

    Every cycle counts here, so it starts at once, and a refused recall runs like any other.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.config = config
        super().__init__(
            config,
            [RECALL],
            counter=Out(COUNTER_PORT),
            cursor=Out(CURSOR_PORT),
            finder=Out(finder_port(config)),
            flipper=Out(flipper_port(config)),
            patterns=Out(patterns_port(config)),
            sweeper=Out(SWEEPER_PORT),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        counter, cursor, finder, patterns = self.counter, self.cursor, self.finder, self.patterns
        order = self.arguments(RECALL).order
        one_by_one, first_round = Signal(reset_less=True), Signal(reset_less=True)

        with StateMachine(m, platform) as fsm:
            with fsm.state("IDLE"), m.If(self.port.start & self.running(RECALL)):
                m.d.comb += self.port.refuse.eq(order >= len(ORDERS))
                fsm.branch(self.sweeper.stale, "REBUILD", "PROBE")
            with fsm.state("REBUILD"), m.If(sweep(m, self.sweeper, Mode.SUM)):
                fsm.goto("PROBE")
            with fsm.state("PROBE"):
                m.d.comb += [patterns.take_probe.eq(1), counter.restart.eq(1), cursor.rewind.eq(1)]
                m.d.sync += [one_by_one.eq(together(order, "never")), first_round.eq(1)]
                with m.If(patterns.moved):
                    fsm.goto("SETTLED?")
            with fsm.job("SETTLED?", finder.start, finder.done):
                with m.If(~finder.any_error | counter.spent):
                    m.d.comb += [self.port.flag.eq(~finder.any_error), patterns.send.eq(1)]
                    fsm.goto("SENDING")
                with m.Else():
                    fsm.branch(one_by_one, "SEEK", "ROUND")

            self._rounds(m, fsm, one_by_one, first_round)

            with fsm.job("SEEK", cursor.seek, cursor.found):
                fsm.goto("FLIP")
            with fsm.job("FLIP", self.flipper.one_error, self.flipper.done):
                m.d.comb += [cursor.advance.eq(1), counter.count.eq(1)]
                fsm.goto("SETTLED?")
            with fsm.state("SENDING"), m.If(patterns.sent):
                self.finish(m, fsm)
        return m

    def _rounds(self, m: Module, fsm: StateMachine, one_by_one: Value, first_round: Value) -> None:
        """Unstable neurons are counted as they are flipped, which needs no adder tree. In the rare
        round whose count turns out not to have fallen, they are flipped back.
        """
        flipper, always = self.flipper, together(self.arguments(RECALL).order, "always")
        flips, before = (
            Signal(range(self.config.max_size + 1), name=name) for name in ("flips", "before")
        )
        fell = register(m, flips < before, "fell")

        with fsm.state("ROUND"):
            m.d.comb += flipper.all_errors.eq(1)
            m.d.sync += flips.eq(flips + sum(flipper.flipping))
            with m.If(flipper.done & (first_round | always)):
                m.d.sync += [first_round.eq(0), before.eq(flips), flips.eq(0)]
                m.d.comb += self.counter.count.eq(1)
                fsm.goto("SETTLED?")
            with m.Elif(flipper.done):
                fsm.goto("FELL?")
        with fsm.state("FELL?"):
            m.d.sync += [before.eq(flips), flips.eq(0)]
            m.d.comb += self.counter.count.eq(fell)
            fsm.branch(fell, "SETTLED?", "UNDO")
        with fsm.job("UNDO", flipper.all_errors, flipper.done):
            m.d.sync += one_by_one.eq(1)
            fsm.goto("SEEK")
