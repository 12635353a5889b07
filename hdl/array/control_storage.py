"""The control block for the commands that set and read what the memory holds."""

from amaranth.hdl import Signal, Value

from thresyn.hdl.array.beats import Mode
from thresyn.hdl.array.binary import BinaryMachine
from thresyn.hdl.array.machine import at_most
from thresyn.model.array import commands as c
from thresyn.model.commands import Command


def in_range(machine: BinaryMachine) -> dict[Command, Value]:
    """For each command here that can be refused, whether its arguments are acceptable."""
    config, arguments = machine.config, machine.arguments

    size, hold = arguments(c.CLEAR).size, arguments(c.HOLD)
    return {
        c.CLEAR: size[1:].any() & at_most(size, config.max_size),
        c.HOLD: at_most(hold.count, config.patterns) & (hold.rule < len(machine.rules)),
        **{
            command: at_most(arguments(command).column, machine.last)
            for command in (c.WRITE_COLUMN, c.READ_COLUMN)
        },
        **{
            command: at_most(arguments(command).slot, config.patterns - 1)
            for command in (c.WRITE_PATTERN, c.READ_PATTERN)
        },
    }


def add_states(machine: BinaryMachine) -> None:
    _bookkeeping(machine)
    _columns(machine)
    _patterns(machine)


def _bookkeeping(machine: BinaryMachine) -> None:
    m, steps = machine.m, machine.steps
    with steps.state("CLEAR"):
        with m.If(machine.refused):
            steps.goto("REPLY")
        with m.Else():
            size = machine.arguments(c.CLEAR).size
            m.d.sync += [machine.size.eq(size), machine.count.eq(0), machine.rule.eq(0)]
            steps.goto("BLANK")
    with steps.state("BLANK"), m.If(machine.sweep(Mode.BLANK)):
        steps.goto("REPLY")
    if machine.config.single_port:
        with steps.state("POWER_UP"), m.If(machine.sweep(Mode.BLANK)):
            m.d.sync += [machine.count.eq(0), machine.rule.eq(0)]
            steps.goto("IDLE")

    with steps.state("HOLD"):
        with m.If(~machine.refused):
            hold = machine.arguments(c.HOLD)
            m.d.sync += [machine.count.eq(hold.count), machine.rule.eq(hold.rule)]
        steps.goto("REPLY")


def _columns(machine: BinaryMachine) -> None:
    m, steps, port = machine.m, machine.steps, machine.port
    with steps.state("WRITE_COLUMN"):
        m.d.sync += machine.stale.eq(1)
        with m.If(machine.run(port.write, port.done)):
            steps.goto("REPLY")

    with steps.state("READ_COLUMN"), m.If(machine.run(port.read, port.done)):
        steps.goto("REPLY")


def _patterns(machine: BinaryMachine) -> None:
    m, steps, flipper, command = machine.m, machine.steps, machine.flipper, machine.command
    with steps.state("WRITE_PATTERN"):
        m.d.sync += machine.slot.eq(machine.arguments(c.WRITE_PATTERN).slot)
        steps.goto("PATTERN_WORDS")
    with steps.state("PATTERN_WORDS"):
        m.d.comb += [
            command.ready.eq(1),
            flipper.next_word.eq(command.valid),
            machine.patterns.write.eq(command.valid & ~machine.refused),
        ]
        with m.If(command.valid & flipper.last_word):
            steps.goto("REPLY")

    # A pattern is read by way of the states, which saves a path to the result register.
    with steps.state("READ_PATTERN"):
        with m.If(machine.refused):
            machine.goto_send_states()
        with m.Else():
            m.d.sync += machine.slot.eq(machine.arguments(c.READ_PATTERN).slot)
            steps.goto("FETCH_PATTERN")
    with steps.state("FETCH_PATTERN"), m.If(machine.move_to_pattern()):
        machine.goto_send_states()
    final = Signal(reset_less=True)
    with m.If(flipper.next_word):
        m.d.sync += final.eq(flipper.last_word)
    with steps.state("SEND_STATES"):
        sent = machine.send(flipper.state_word)
        m.d.comb += [flipper.pause.eq(~sent), flipper.next_word.eq(sent & ~final)]
        with m.If(sent & final):
            steps.goto("REPLY")
