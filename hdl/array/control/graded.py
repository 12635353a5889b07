"""The control block for recall with graded states."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib.wiring import Out

from thresyn.hdl.array.control.orders import together
from thresyn.hdl.array.control.scans import Scans
from thresyn.hdl.array.control.status import COUNTER_PORT
from thresyn.hdl.array.units.jobs import Reading
from thresyn.hdl.array.units.levels import levels_port
from thresyn.hdl.array.units.mask import MASK_PORT
from thresyn.hdl.lib.control import ControlBlock
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.states import StateMachine
from thresyn.model.array.commands import GRADED_COMPLETE, GRADED_RECALL, ORDERS
from thresyn.model.array.config import WORKING_SLOTS, ArrayConfig

ASSESS = {"silent": 1, "each_neuron": 1, "reading": Reading.ACTIVATE}
"""The job that works out new levels, in the other working slot, and counts those that changed."""


class GradedRecallControl(ControlBlock):
    def __init__(self, config: ArrayConfig) -> None:
        super().__init__(
            config,
            [GRADED_RECALL, GRADED_COMPLETE],
            counter=Out(COUNTER_PORT),
            levels=Out(levels_port(config)),
            mask=Out(MASK_PORT),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        asked, states = self.arguments(GRADED_COMPLETE), Signal(range(WORKING_SLOTS), name="states")
        before, to_release = (
            Signal(len(self.levels.changed) + 1, reset_less=True),
            Signal(name="to_release"),
        )
        with StateMachine(m, platform) as fsm:
            scans = Scans(m, fsm, self.levels)
            self.idle(m, fsm, dict.fromkeys(self.commands, asked.order < len(ORDERS)))
            self.take_parameter(m, fsm, "GRADED_RECALL", "PROBE")
            self.take_parameter(m, fsm, "GRADED_COMPLETE", "MASK")
            with fsm.job("MASK", self.mask.take, self.mask.taken):
                fsm.goto("PROBE")
            with scans.state("PROBE", receive=1, slot=states):
                m.d.comb += self.counter.restart.eq(1)
                m.d.sync += [
                    before.eq(-1),
                    to_release.eq(self.running(GRADED_COMPLETE) & ~asked.hold),
                ]
                fsm.goto("ADD_ALL")
            self._rounds(m, fsm, scans, states, before)
            self._one_by_one(m, fsm, scans, states)
            with fsm.state("SETTLED"):
                m.d.comb += [self.mask.release.eq(1), self.port.flag.eq(~to_release)]
                m.d.sync += [before.eq(-1), to_release.eq(0)]
                fsm.branch(to_release, "ADD_ALL", "SEND")
            with scans.state("SEND", send=1, slot=states):
                self.finish(m, fsm)
            scans.connect()
        return m

    def _add(self, fsm: StateMachine, scans: Scans, name: str, then: str, **job: Any) -> None:
        """States that add the synapses of some inputs: |v + w|, and unless literal, -|-v + w|."""
        job = {"active": 1, "absolute": 1, "negate": 0, **job}
        complement = job | {"restart": 0, "invert": 1, "negate": 1 - job["negate"]}
        with scans.state(name, **job):
            fsm.branch(self.arguments(GRADED_RECALL).literal, then, f"{name}_COMPLEMENT")
        with scans.state(f"{name}_COMPLEMENT", **complement):
            fsm.goto(then)

    def _rounds(
        self, m: Module, fsm: StateMachine, scans: Scans, states: Signal, before: Signal
    ) -> None:
        """Each round is a dense sweep. The new levels are in the other slot: a swap takes them."""
        order, changed = self.arguments(GRADED_RECALL).order, self.levels.changed
        falling = register(m, changed < before, "falling")
        settled = register(m, changed == 0, "settled")

        self._add(fsm, scans, "ADD_ALL", "ASSESS_ALL", slot=states, restart=1)
        with scans.state("ASSESS_ALL", slot=states, **ASSESS):
            fsm.goto("ALL_STABLE?")
        with fsm.state("ALL_STABLE?"):
            with m.If(settled | self.counter.spent):
                fsm.branch(settled, "SETTLED", "SEND")
            with m.Elif(together(order, "always") | together(order, "while falling") & falling):
                m.d.sync += [states.eq(~states), before.eq(changed)]
                m.d.comb += self.counter.count.eq(1)
                fsm.goto("ADD_ALL")
            with m.Else():
                fsm.goto("BEGIN_VISITS")

    def _one_by_one(self, m: Module, fsm: StateMachine, scans: Scans, states: Signal) -> None:
        """Settled means a whole cycle of visits without a change."""
        last, changed = self.levels.last, self.levels.changed[0]
        cursor, quiet = (Signal.like(last, name=n, reset_less=True) for n in ("cursor", "quiet"))
        here = {"first": cursor, "last": cursor}

        with fsm.state("BEGIN_VISITS"):
            m.d.sync += [cursor.eq(0), quiet.eq(0)]
            fsm.goto("ASSESS")
        with scans.state("ASSESS", slot=states, **ASSESS, **here):
            fsm.goto("STABLE?")
        with fsm.state("STABLE?"):
            m.d.sync += quiet.eq(Mux(changed, 0, quiet + 1))
            with m.If(changed & self.counter.spent):
                fsm.goto("SEND")
            with m.Elif(changed):
                m.d.comb += self.counter.count.eq(1)
                fsm.goto("REMOVE_OLD")
            with m.Elif(quiet == last):
                fsm.goto("SETTLED")
            with m.Else():
                fsm.goto("NEXT_NEURON")
        self._add(fsm, scans, "REMOVE_OLD", "ADD_NEW", negate=1, slot=states, **here)
        self._add(fsm, scans, "ADD_NEW", "NEXT_NEURON", slot=~states, copy=1, **here)
        with fsm.state("NEXT_NEURON"):
            m.d.sync += cursor.eq(Mux(cursor == last, 0, cursor + 1))
            fsm.goto("ASSESS")
