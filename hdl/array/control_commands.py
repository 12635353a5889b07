"""The control block that takes each command, hands it to its own block, and ends its reply."""

from amaranth.hdl import Cat, Value

from thresyn.hdl.array.beats import Mode
from thresyn.hdl.array.binary import BinaryMachine
from thresyn.hdl.array.machine import Machine
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.streams import Trailer, pack, view
from thresyn.model.array import commands as c
from thresyn.model.commands import Command

NEED_SUMS = (c.HOLD, c.RECALL, c.PERCEPTRON)
"""HOLD ends the loading of a memory. Rebuilding there spares the first recall the wait."""


def add_states(machine: Machine, checks: dict[Command, Value]) -> None:
    """`checks` says, for each command that can be refused at once, whether it is acceptable."""
    m, steps, command, running = machine.m, machine.steps, machine.command, machine.running
    m.submodules.trailer = trailer = Trailer(lead=1)
    m.d.comb += [trailer.flag.eq(machine.flag), trailer.refused.eq(machine.refused)]
    m.d.comb += trailer.pause.eq(machine.result.valid & ~machine.result.ready)

    with steps.state("IDLE"):
        opcode = view(c.STATUS.header, command.payload).opcode
        m.d.comb += [command.ready.eq(1), trailer.start.eq(1)]
        m.d.sync += [machine.header.eq(command.payload), machine.flag.eq(0)]
        m.d.sync += [flag.eq(opcode == known.opcode) for known, flag in running.items()]
        with m.If(command.valid):
            steps.goto("DECODE")

    if isinstance(machine, BinaryMachine):
        _decode_binary(machine)
    else:
        with steps.state("DECODE"):
            steps.goto("DISPATCH")

    unknown = register(m, ~Cat(running.values()).any(), "unknown")
    bad = Cat(
        running[known] & ~register(m, acceptable, "acceptable")
        for known, acceptable in checks.items()
    )
    with steps.state("DISPATCH"):
        m.d.sync += machine.refused.eq(unknown | bad.any())
        with m.If(unknown):
            steps.goto("REPLY")
        for known, flag in running.items():
            if known is not c.RECALL:
                with m.If(flag):
                    steps.goto(known.name)

    with steps.state("REPLY"), m.If(machine.lanes.idle):
        with m.If(machine.send(trailer.word, last=True)):
            steps.goto("SENDING")
    with steps.state("SENDING"), m.If(machine.result.ready):
        m.d.comb += machine.command_ends.eq(1)
        steps.goto("IDLE")
    _status(machine)


def _decode_binary(machine: BinaryMachine) -> None:
    """Recall is the one command whose every cycle counts, and it has nothing to check first."""
    m, steps, running = machine.m, machine.steps, machine.running
    with steps.state("DECODE"):
        with m.If(machine.stale & Cat(running[known] for known in NEED_SUMS).any()):
            steps.goto("REBUILD")
        with m.Elif(running[c.RECALL]):
            steps.goto("RECALL")
        with m.Else():
            steps.goto("DISPATCH")
    with steps.state("REBUILD"), m.If(machine.sweep(Mode.SUM)):
        steps.goto("DECODE")


def _status(machine: Machine) -> None:
    m, steps = machine.m, machine.steps
    held = pack(m, c.STATUS.report[0], size=machine.size, count=machine.count)
    history = pack(m, c.STATUS.report[1], steps=machine.taken, rule=machine.rule)
    with steps.state("STATUS"), m.If(machine.send(held)):
        steps.goto("HISTORY")
    with steps.state("HISTORY"), m.If(machine.send(history)):
        steps.goto("REPLY")
