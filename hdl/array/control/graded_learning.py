"""The control block for graded patterns: their slots, and the Hebbian rule."""

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.control.scans import Scans
from thresyn.hdl.array.control.status import COUNTER_PORT, held
from thresyn.hdl.array.lanes.beats import Mode
from thresyn.hdl.array.units.levels import levels_port
from thresyn.hdl.array.units.patterns import patterns_port
from thresyn.hdl.lib.control import ControlBlock, at_most
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.states import StateMachine
from thresyn.model.array.commands import GRADED_HEBB, READ_LEVELS, WRITE_LEVELS
from thresyn.model.array.config import WORKING_SLOTS, ArrayConfig


class GradedLearningControl(ControlBlock):
    """It uses `patterns` only to count slots."""

    def __init__(self, config: ArrayConfig) -> None:
        self.config = config
        super().__init__(
            config,
            [WRITE_LEVELS, READ_LEVELS, GRADED_HEBB],
            held=In(held(config)),
            counter=Out(COUNTER_PORT),
            levels=Out(levels_port(config)),
            patterns=Out(patterns_port(config)),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        asked = self.arguments(WRITE_LEVELS).slot
        exists = at_most(asked, self.config.patterns - 1)
        slot = Mux(self.port.refused, 0, asked + WORKING_SLOTS)
        with StateMachine(m, platform) as fsm:
            scans = Scans(m, fsm, self.levels)
            self.idle(m, fsm, {WRITE_LEVELS: exists, READ_LEVELS: exists})
            with scans.state("WRITE_LEVELS", receive=1, slot=slot):
                self.finish(m, fsm)
            with scans.state("READ_LEVELS", send=1, slot=slot):
                self.finish(m, fsm)
            self._hebb(m, fsm, scans)
            scans.connect()
        m.d.comb += self.counter.restart.eq(fsm.active["GRADED_HEBB"])
        return m

    def _hebb(self, m: Module, fsm: StateMachine, scans: Scans) -> None:
        """One shared unit works out the changes, a neuron's row at a time."""
        patterns, count = self.patterns, self.held.count
        asked, neuron = (
            self.parameters(GRADED_HEBB),
            Signal.like(self.held.last, reset_less=True, name="neuron"),
        )
        fine = at_most(asked.rate, 2**self.config.threshold_bits) & at_most(asked.first, count)
        acceptable, slot = register(m, fine, "acceptable"), patterns.slot + WORKING_SLOTS

        self.take_parameter(m, fsm, "GRADED_HEBB", "PASS")
        with fsm.state("PASS"):
            m.d.comb += [patterns.set_slot.eq(1), patterns.new_slot.eq(asked.first)]
            m.d.comb += self.port.refuse.eq(~acceptable)
            m.d.sync += neuron.eq(0)
            with m.If(self.counter.spent | ~acceptable | (asked.first == count)):
                self.finish(m, fsm)
            with m.Else():
                m.d.comb += self.counter.count.eq(1)
                fsm.goto("OWN_LEVEL")
        with scans.state("OWN_LEVEL", restart=1, own=1, slot=slot, first=neuron, last=neuron):
            fsm.goto("ROW")
        with scans.state("ROW", mode=Mode.NUDGE, active=1, hebb=1, slot=slot, neuron=neuron):
            fsm.goto("NEXT_ROW")
        with fsm.state("NEXT_ROW"):
            last_row = neuron == self.held.last
            m.d.sync += neuron.eq(Mux(last_row, 0, neuron + 1))
            m.d.comb += patterns.next_slot.eq(last_row)
            fsm.branch(last_row, "PASS_OVER?", "OWN_LEVEL")
        with fsm.state("PASS_OVER?"):
            fsm.branch(patterns.slot == count, "PASS", "OWN_LEVEL")
