"""The control block for the learning rules."""

from amaranth.hdl import Const, Signal

from thresyn.hdl.array.beats import Mode
from thresyn.hdl.array.binary import BinaryMachine
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.streams import view
from thresyn.model.array.commands import HEBB, PERCEPTRON


def add_states(machine: BinaryMachine) -> None:
    m, steps, config, command = machine.m, machine.steps, machine.config, machine.command
    first = Signal.like(machine.slot, reset_less=True)

    margin = view(PERCEPTRON.parameters[0], command.payload).margin
    hebb = view(HEBB.parameters[0], command.payload)
    for name, amount, bits, start in (
        ("PERCEPTRON", margin, len(machine.margin), Const(0)),
        ("HEBB", hebb.step, config.threshold_bits - 1, hebb.first),
    ):
        with steps.state(name):
            m.d.comb += command.ready.eq(1)
            m.d.sync += [
                machine.margin.eq(amount[:bits]),
                first.eq(start),
                machine.refused.eq(amount[bits:].any() | start[len(first) :].any()),
                machine.taken.eq(0),
            ]
            with m.If(command.valid):
                steps.goto("BEGIN_PASSES")
    with steps.state("BEGIN_PASSES"):
        steps.goto("PASS")
    _passes(machine, first)

    with steps.state("RELAX"), m.If(machine.sweep(Mode.LOWER)):
        steps.goto("RAISE")
    with steps.state("RAISE"), m.If(machine.sweep(Mode.RAISE)):
        steps.goto("REPLY")


def _passes(machine: BinaryMachine, first: Signal) -> None:
    """Present each pattern, and sweep the rule over the weights. A sweep also rebuilds the sums."""
    m, steps, slot = machine.m, machine.steps, machine.slot
    perceptron, clean = machine.running[PERCEPTRON], Signal()
    pass_over = register(m, slot >= machine.count, "pass_over")

    with steps.state("PASS"):
        with m.If(machine.spent | machine.refused):
            steps.goto("REPLY")
        with m.Else():
            m.d.sync += [slot.eq(first), clean.eq(perceptron)]
            machine.count_step()
            steps.goto("SEEK_SLOT")
    with steps.state("NEXT_SLOT"):
        m.d.sync += slot.eq(slot + 1)
        steps.goto("SEEK_SLOT")
    with steps.state("SEEK_SLOT"):
        steps.goto("PASS_OVER?")
    with steps.state("PASS_OVER?"):
        with m.If(~pass_over):
            steps.goto("PRESENT")
        with m.Elif(clean):
            m.d.sync += machine.flag.eq(1)
            steps.goto("REPLY")
        with m.Else():
            steps.goto("PASS")

    with steps.state("PRESENT"), m.If(machine.move_to_pattern()):
        with m.If(perceptron):
            steps.goto("ERRORS?")
        with m.Else():
            steps.goto("REINFORCE")
    with steps.state("REINFORCE"), m.If(machine.sweep(Mode.HEBB)):
        steps.goto("NEXT_SLOT")
    with steps.state("ERRORS?"), m.If(machine.judge()):
        with m.If(machine.lanes.any_marked):
            m.d.sync += clean.eq(0)
            steps.goto("CORRECT")
        with m.Else():
            steps.goto("NEXT_SLOT")
    with steps.state("CORRECT"), m.If(machine.sweep(Mode.PERCEPTRON)):
        steps.goto("NEXT_SLOT")
