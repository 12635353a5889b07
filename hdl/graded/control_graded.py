"""The control block for graded patterns: their slots, recall, and the Hebbian rule."""

from typing import Any

from amaranth.hdl import Mux, Signal, Value

from thresyn.hdl.array.beats import Mode
from thresyn.hdl.array.machine import at_most
from thresyn.hdl.graded.jobs import Outcome
from thresyn.hdl.graded.machine import GradedMachine
from thresyn.hdl.lib.pipeline import register
from thresyn.model.array import commands as c
from thresyn.model.array.config import WORKING_SLOTS
from thresyn.model.commands import Command


def in_range(graded: GradedMachine) -> dict[Command, Value]:
    arguments, slots = graded.machine.arguments, graded.machine.config.patterns
    return {
        c.WRITE_LEVELS: at_most(arguments(c.WRITE_LEVELS).slot, slots - 1),
        c.READ_LEVELS: at_most(arguments(c.READ_LEVELS).slot, slots - 1),
        c.GRADED_RECALL: arguments(c.GRADED_RECALL).order < len(c.ORDERS),
    }


def add_states(graded: GradedMachine, counter: Signal) -> None:
    """`counter` is borrowed to count slots with."""
    machine, m, steps = graded.machine, graded.machine.m, graded.machine.steps
    slot = Mux(machine.refused, 0, machine.arguments(c.WRITE_LEVELS).slot + WORKING_SLOTS)
    with steps.state("WRITE_LEVELS"), m.If(graded.scan(receive=1, slot=slot)):
        steps.goto("REPLY")
    with steps.state("READ_LEVELS"), m.If(graded.scan(send=1, slot=slot)):
        steps.goto("REPLY")

    states = Signal(range(WORKING_SLOTS))
    _rounds(graded, states)
    _one_by_one(graded, states)
    _hebb(graded, counter)


def _add(
    graded: GradedMachine, name: str, then: str, *, negate: int = 0, restart: int = 0, **job: Any
) -> None:
    """States that add the synapses of some inputs: |v + w|, and unless literal, -|-v + w|."""
    m, steps = graded.machine.m, graded.machine.steps
    job = {"active": 1, "absolute": 1, **job}
    with steps.state(name), m.If(graded.scan(negate=negate, restart=restart, **job)):
        with m.If(graded.machine.arguments(c.GRADED_RECALL).literal):
            steps.goto(then)
        with m.Else():
            steps.goto(f"{name}_COMPLEMENT")
    with steps.state(f"{name}_COMPLEMENT"), m.If(graded.scan(invert=1, negate=1 - negate, **job)):
        steps.goto(then)


def _assess(graded: GradedMachine, states: Value, **job: Value) -> Value:
    return graded.scan(slot=states, silent=1, each_neuron=1, outcome=Outcome.ACTIVATE, **job)


def _rounds(graded: GradedMachine, states: Signal) -> None:
    """Each round is a dense sweep. The new levels are in the other slot, and a swap takes them."""
    machine, m, steps = graded.machine, graded.machine.m, graded.machine.steps
    order, changed = machine.arguments(c.GRADED_RECALL).order, graded.readout.changed
    before = Signal(len(changed) + 1)
    together = (order == c.ORDERS.index("synchronous")) | (
        (order == c.ORDERS.index("rounds")) & register(m, changed < before, "fewer")
    )

    graded.take_parameter(c.GRADED_RECALL, "PROBE")
    with steps.state("PROBE"), m.If(graded.scan(receive=1, slot=states)):
        m.d.sync += before.eq(-1)
        steps.goto("ADD_ALL")
    _add(graded, "ADD_ALL", "ASSESS_ALL", slot=states, restart=1)
    with steps.state("ASSESS_ALL"), m.If(_assess(graded, states)):
        m.d.sync += machine.flag.eq(changed == 0)
        steps.goto("ALL_STABLE?")
    with steps.state("ALL_STABLE?"):
        with m.If(machine.flag | machine.spent):
            steps.goto("SEND_LEVELS")
        with m.Elif(together):
            m.d.sync += [states.eq(~states), before.eq(changed)]
            machine.count_step()
            steps.goto("ADD_ALL")
        with m.Else():
            steps.goto("BEGIN_VISITS")
    with steps.state("SEND_LEVELS"), m.If(graded.scan(send=1, slot=states)):
        steps.goto("REPLY")


def _one_by_one(graded: GradedMachine, states: Signal) -> None:
    """Settled means a whole cycle of visits without a change."""
    machine, m, steps = graded.machine, graded.machine.m, graded.machine.steps
    cursor, quiet = Signal.like(machine.last), Signal.like(machine.last)
    here = {"first": cursor, "last": cursor}

    with steps.state("BEGIN_VISITS"):
        m.d.sync += [cursor.eq(0), quiet.eq(0)]
        steps.goto("ASSESS")
    with steps.state("ASSESS"), m.If(_assess(graded, states, **here)):
        steps.goto("STABLE?")
    with steps.state("STABLE?"):
        with m.If(graded.readout.changed[0] & machine.spent):
            steps.goto("SEND_LEVELS")
        with m.Elif(graded.readout.changed[0]):
            m.d.sync += quiet.eq(0)
            machine.count_step()
            steps.goto("REMOVE_OLD")
        with m.Elif(quiet == machine.last):
            m.d.sync += machine.flag.eq(1)
            steps.goto("SEND_LEVELS")
        with m.Else():
            m.d.sync += quiet.eq(quiet + 1)
            steps.goto("NEXT_NEURON")
    _add(graded, "REMOVE_OLD", "ADD_NEW", negate=1, slot=states, **here)
    _add(graded, "ADD_NEW", "NEXT_NEURON", slot=~states, copy=1, **here)
    with steps.state("NEXT_NEURON"):
        m.d.sync += cursor.eq(Mux(cursor == machine.last, 0, cursor + 1))
        steps.goto("ASSESS")


def _hebb(graded: GradedMachine, slot: Signal) -> None:
    """One shared unit works out the changes, a neuron's row at a time."""
    machine, m, steps = graded.machine, graded.machine.m, graded.machine.steps
    asked, neuron = graded.parameters(c.GRADED_HEBB), Signal.like(machine.last)
    most = 2**machine.config.threshold_bits
    acceptable = register(
        m, at_most(asked.rate, most) & at_most(asked.first, machine.count), "fine"
    )

    graded.take_parameter(c.GRADED_HEBB, "GRADED_PASS")
    with steps.state("GRADED_PASS"):
        m.d.sync += [machine.refused.eq(~acceptable), slot.eq(asked.first), neuron.eq(0)]
        with m.If(machine.spent | ~acceptable | (asked.first == machine.count)):
            steps.goto("REPLY")
        with m.Else():
            machine.count_step()
            steps.goto("OWN_LEVEL")
    held = slot + WORKING_SLOTS
    with (
        steps.state("OWN_LEVEL"),
        m.If(graded.scan(restart=1, own=1, slot=held, first=neuron, last=neuron)),
    ):
        steps.goto("HEBB_ROW")
    with steps.state("HEBB_ROW"):
        with m.If(graded.scan(mode=Mode.NUDGE, active=1, hebb=1, slot=held, neuron=neuron)):
            steps.goto("NEXT_ROW")
    with steps.state("NEXT_ROW"):
        with m.If(neuron == machine.last):
            m.d.sync += [neuron.eq(0), slot.eq(slot + 1)]
            steps.goto("MORE_SLOTS?")
        with m.Else():
            m.d.sync += neuron.eq(neuron + 1)
            steps.goto("OWN_LEVEL")
    with steps.state("MORE_SLOTS?"):
        with m.If(slot == machine.count):
            steps.goto("GRADED_PASS")
        with m.Else():
            steps.goto("OWN_LEVEL")
