"""The control block for recall with binary states."""

from amaranth.hdl import Module, Signal, Value
from amaranth.lib.wiring import Member, Out

from thresyn.hdl.array.control.orders import together
from thresyn.hdl.array.control.status import COUNTER_PORT
from thresyn.hdl.array.lanes.beats import Mode
from thresyn.hdl.array.units.cursor import CURSOR_PORT
from thresyn.hdl.array.units.finder import finder_port
from thresyn.hdl.array.units.flipper import flipper_port
from thresyn.hdl.array.units.mask import MASK_PORT
from thresyn.hdl.array.units.patterns import patterns_port
from thresyn.hdl.array.units.sweeper import SWEEPER_PORT, sweep
from thresyn.hdl.lib.control import ControlBlock
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.states import StateMachine
from thresyn.model.array.commands import COMPLETE, ORDERS, RECALL
from thresyn.model.array.config import ArrayConfig


def recall_ports(config: ArrayConfig) -> dict[str, Member]:
    """The units that a recall of binary states gives jobs to."""
    return {
        "counter": Out(COUNTER_PORT),
        "cursor": Out(CURSOR_PORT),
        "finder": Out(finder_port(config)),
        "flipper": Out(flipper_port(config)),
        "mask": Out(MASK_PORT),
        "patterns": Out(patterns_port(config)),
        "sweeper": Out(SWEEPER_PORT),
    }


def _registered_request(m: Module, request: Value, done: Value) -> Signal:
    """A way to hold `request` that starts a cycle late, and keeps states off the longest path."""
    asked, held = Signal(), Signal(name="held")
    m.d.sync += held.eq(asked & ~done)
    with m.If(held):
        m.d.comb += request.eq(1)
    return asked


class RecallControl(ControlBlock):
    """Moves the states to the probe, then finds and flips unstable neurons until there are none.

    Every cycle counts here, so it starts at once, and a refused recall runs like any other.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.config = config
        super().__init__(config, [RECALL, COMPLETE], **recall_ports(config))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        counter, cursor, finder, patterns = self.counter, self.cursor, self.finder, self.patterns
        asked, completing = self.arguments(COMPLETE), self.running(COMPLETE)
        one_by_one, first_round, to_release = (Signal(reset_less=True) for _ in range(3))

        def begin_order() -> None:
            m.d.comb += cursor.rewind.eq(1)
            m.d.sync += [one_by_one.eq(together(asked.order, "never")), first_round.eq(1)]

        with StateMachine(m, platform) as fsm:
            with fsm.state("IDLE"), m.If(self.port.start & self.running(*self.commands)):
                m.d.comb += self.port.refuse.eq(asked.order >= len(ORDERS))
                with m.If(self.sweeper.stale):
                    fsm.goto("REBUILD")
                with m.Else():
                    fsm.branch(completing, "MASK", "PROBE")
            with fsm.state("REBUILD"), m.If(sweep(m, self.sweeper, Mode.SUM)):
                fsm.branch(completing, "MASK", "PROBE")
            with fsm.job("MASK", self.mask.take, self.mask.taken):
                fsm.goto("PROBE")
            with fsm.state("PROBE"):
                m.d.comb += [patterns.take_probe.eq(1), counter.restart.eq(1)]
                m.d.sync += to_release.eq(completing & ~asked.hold)
                begin_order()
                with m.If(patterns.moved):
                    fsm.branch(completing, "FLAG_FREE", "SETTLED?")

            self._fill_in(m, fsm)

            with fsm.job("SETTLED?", finder.start, finder.done):
                with m.If(finder.any_error & ~counter.spent):
                    fsm.branch(one_by_one, "SEEK", "ROUND")
                with m.Elif(~finder.any_error & to_release):
                    fsm.goto("RELEASE")
                with m.Else():
                    m.d.comb += [self.port.flag.eq(~finder.any_error), patterns.send.eq(1)]
                    fsm.goto("SENDING")
            with fsm.state("RELEASE"):
                m.d.comb += self.mask.release.eq(1)
                m.d.sync += to_release.eq(0)
                begin_order()
                fsm.goto("SETTLED?")

            self._rounds(m, fsm, one_by_one, first_round)

            with fsm.job("SEEK", cursor.seek, cursor.found):
                fsm.goto("FLIP")
            with fsm.job("FLIP", self.flipper.one_error, self.flipper.done):
                m.d.comb += [cursor.advance.eq(1), counter.count.eq(1)]
                fsm.goto("SETTLED?")
            with fsm.state("SENDING"), m.If(patterns.sent):
                self.finish(m, fsm)
        return m

    def _fill_in(self, m: Module, fsm: StateMachine) -> None:
        """Take the free neurons out of the sums, give each the sign of its own, and put them back.

        The flipper works on the neurons in error, so the free ones are flagged as such.
        """
        finder, flipper = self.finder, self.flipper
        test = _registered_request(m, finder.start, finder.done)
        flip = _registered_request(m, flipper.all_errors, flipper.done)
        with fsm.job("FLAG_FREE", test, finder.done):
            fsm.goto("WITHDRAW")
        with fsm.job("WITHDRAW", flip, flipper.done):
            fsm.goto("SIGNS?")
        with fsm.job("SIGNS?", test, finder.done):
            fsm.goto("TAKE_SIGNS")
        with fsm.job("TAKE_SIGNS", flip, flipper.done):
            fsm.goto("FLAG_AGAIN")
        with fsm.job("FLAG_AGAIN", test, finder.done):
            fsm.goto("RESTORE")
        with fsm.job("RESTORE", flip, flipper.done):
            fsm.goto("SETTLED?")
        m.d.comb += [
            finder.flag_free.eq(fsm.active["FLAG_FREE"] | fsm.active["FLAG_AGAIN"]),
            flipper.withdraw.eq(fsm.active["WITHDRAW"]),
            flipper.silent.eq(fsm.active["TAKE_SIGNS"]),
            flipper.restore.eq(fsm.active["RESTORE"]),
        ]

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
