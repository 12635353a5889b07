"""The control block for the commands that set and read what the memory holds."""

from amaranth.hdl import Value

from thresyn.hdl.array.beats import Mode
from thresyn.hdl.array.machine import Machine
from thresyn.hdl.streams import pack
from thresyn.model.array import commands as c
from thresyn.model.commands import Command


def at_most(value: Value, most: Value | int) -> Value:
    """Testing the high bits apart keeps the comparison short."""
    bits = len(Value.cast(most))
    return (value[bits:] == 0) & (value[:bits] <= most)


def in_range(machine: Machine) -> dict[Command, Value]:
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


def add_states(machine: Machine) -> None:
    _bookkeeping(machine)
    _columns(machine)
    _patterns(machine)


def _bookkeeping(machine: Machine) -> None:
    m, steps = machine.m, machine.steps
    held = pack(m, c.STATUS.report[0], size=machine.size, count=machine.count)
    history = pack(m, c.STATUS.report[1], steps=machine.taken, rule=machine.rule)
    with steps.state("STATUS"), m.If(machine.send(held)):
        steps.goto("HISTORY")
    with steps.state("HISTORY"), m.If(machine.send(history)):
        steps.goto("REPLY")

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


def _columns(machine: Machine) -> None:
    m, steps, port, result = machine.m, machine.steps, machine.port, machine.result
    cells = machine.cells
    with m.If(cells.words.ready):
        m.d.comb += machine.command.ready.eq(1)
    with steps.state("WRITE_COLUMN"):
        m.d.sync += machine.stale.eq(1)
        with m.If(machine.run(port.write, port.done)):
            steps.goto("REPLY")

    with steps.state("READ_COLUMN"), m.If(machine.run(port.read, port.done)):
        steps.goto("REPLY")
    with m.If(cells.fill[0]):
        m.d.sync += result.payload.eq(0)
    for place, fill in enumerate(cells.fill):
        with m.If(fill):
            m.d.sync += result.payload.data.word_select(place, cells.bits).eq(machine.outgoing_cell)
    with m.If(cells.filled):
        m.d.sync += result.valid.eq(1)


def _patterns(machine: Machine) -> None:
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
            steps.goto("SEND_STATES")
        with m.Else():
            m.d.sync += machine.slot.eq(machine.arguments(c.READ_PATTERN).slot)
            steps.goto("FETCH_PATTERN")
    with steps.state("FETCH_PATTERN"), m.If(machine.move_to_pattern()):
        steps.goto("SEND_STATES")
    with steps.state("SEND_STATES"), m.If(machine.send(flipper.state_word)):
        m.d.comb += flipper.next_word.eq(1)
        with m.If(flipper.last_word):
            steps.goto("REPLY")
