"""The commands that set and report the shape, the weights and the samples.

The first state of each command has the command's name, and its last goes to REPLY. A refused
command takes and returns as many words as any other.
"""

from amaranth.hdl import Array, Cat, Signal, Value

from thresyn.hdl.layers.machine import Machine
from thresyn.hdl.layers.values import sample_row
from thresyn.hdl.lib.streams import pack
from thresyn.model.commands import WORD_BITS, Command, cell_bits, words_for
from thresyn.model.layers import commands as c


def in_range(machine: Machine) -> dict[Command, Value]:
    """For each command here that can be refused, whether its arguments are acceptable."""
    config, arguments = machine.config, machine.arguments
    shape, resize = arguments(c.SHAPE), arguments(c.WRITE_SIZE)
    level, size = resize.level, resize.size
    size_fits = (level == 0) & (size <= config.inputs) | (level != 0) & (size <= config.neurons)
    row_exists = arguments(c.READ_ROW).row < config.weight_rows
    return {
        c.SHAPE: (shape.layers != 0)
        & (shape.layers <= config.layers)
        & (shape.synapse <= config.threshold_synapses),
        c.WRITE_SIZE: (level <= config.layers) & (size != 0) & size_fits,
        c.READ_SIZE: arguments(c.READ_SIZE).level <= config.layers,
        c.WRITE_ROW: row_exists,
        c.READ_ROW: row_exists,
        c.WRITE_SAMPLE: slot_exists(machine, arguments(c.WRITE_SAMPLE).slot),
    }


def slot_exists(machine: Machine, slot: Value) -> Value:
    """Whether `slot` is from 1 to the capacity for samples of the size in use."""
    config = machine.config
    fold_bits = config.fold_bits(config.inputs)
    used = Signal(fold_bits, reset_less=True)
    machine.m.d.sync += used.eq(
        Cat(machine.sizes[0] >= config.lanes << bit for bit in range(fold_bits))
    )
    return (slot != 0) & (slot <= config.samples) & ~(slot & sample_row(config, 0, used)).any()


def add_states(machine: Machine) -> None:
    _status(machine)
    _shape(machine)
    _rows(machine)
    _samples(machine)


def _status(machine: Machine) -> None:
    m, steps, tally = machine.m, machine.steps, machine.tally
    facts = {"passes": machine.passes, "layers": machine.layers, "synapse": machine.synapse}
    facts |= {name: getattr(tally, name) for name in ("mistakes", "misclassified", "saturations")}
    states = ["STATUS", *(f"STATUS_{index}" for index in range(1, len(c.STATUS.report))), "REPLY"]
    for index, layout in enumerate(c.STATUS.report):
        word = pack(m, layout, **{name: facts[name] for name in layout})
        with steps.state(states[index]), m.If(machine.send(word)):
            steps.goto(states[index + 1])


def _shape(machine: Machine) -> None:
    m, steps, sizes = machine.m, machine.steps, Array(machine.sizes)
    with steps.state("SHAPE"):
        shape = machine.arguments(c.SHAPE)
        with m.If(~machine.refused):
            m.d.sync += [machine.layers.eq(shape.layers), machine.synapse.eq(shape.synapse)]
        steps.goto("REPLY")
    with steps.state("WRITE_SIZE"):
        resize = machine.arguments(c.WRITE_SIZE)
        with m.If(~machine.refused):
            m.d.sync += sizes[resize.level].eq(resize.size)
        steps.goto("REPLY")
    with steps.state("READ_SIZE"), m.If(machine.send(sizes[machine.arguments(c.READ_SIZE).level])):
        steps.goto("REPLY")


def _rows(machine: Machine) -> None:
    m, steps, lanes, command = machine.m, machine.steps, machine.lanes, machine.command
    index, last_lane = machine.index, machine.index == machine.config.lanes - 1
    m.d.comb += lanes.shift_in.eq(command.payload)
    with steps.state("WRITE_ROW"):
        m.d.comb += [command.ready.eq(1), lanes.shift.eq(command.valid)]
        m.d.sync += index.eq(index + command.valid)
        with m.If(command.valid & last_lane):
            steps.goto("STORE_ROW")
    with steps.state("STORE_ROW"):
        m.d.comb += machine.store_row.eq(~machine.refused)
        steps.goto("REPLY")

    with steps.state("READ_ROW"):
        m.d.comb += machine.fetch_row.eq(~machine.refused)
        steps.goto("AWAIT_WEIGHT")
    with steps.state("AWAIT_WEIGHT"), m.If(~lanes.busy):
        steps.goto("SEND_WEIGHT")
    with steps.state("SEND_WEIGHT"), m.If(machine.send(lanes.shift_out)):
        m.d.comb += lanes.shift.eq(1)
        m.d.sync += index.eq(index + 1)
        with m.If(last_lane):
            steps.goto("REPLY")
        with m.Else():
            steps.goto("AWAIT_WEIGHT")


def _samples(machine: Machine) -> None:
    """PREDICT joins at NEW_SAMPLE, and leaves for RUN."""
    m, steps, command, config = machine.m, machine.steps, machine.command, machine.config
    index, words = machine.index, words_for(config.outputs, 1)
    earlier = Signal(WORD_BITS * (words - 1), reset_less=True)
    targets = Cat(earlier, command.payload)
    m.d.comb += machine.targets.write_data.eq(targets)
    with steps.state("WRITE_SAMPLE"):
        # A refused sample goes to the slot that predictions use.
        with m.If(~machine.refused):
            m.d.sync += machine.slot.eq(machine.arguments(c.WRITE_SAMPLE).slot)
        steps.goto("TAKE_TARGETS")
    with steps.state("TAKE_TARGETS"):
        m.d.comb += [command.ready.eq(1), machine.targets.write.eq(1)]
        with m.If(command.valid):
            m.d.sync += [earlier.eq(targets[WORD_BITS:]), index.eq(index + 1)]
            with m.If(index == words - 1):
                steps.goto("NEW_SAMPLE")

    cell = cell_bits(config.value_bits)
    part = index[: (WORD_BITS // cell - 1).bit_length()]
    last_input = Signal.like(index, reset_less=True)
    m.d.sync += last_input.eq(machine.sizes[0] - 1)
    m.d.comb += machine.input.eq(command.payload.word_select(part, cell))
    with steps.state("NEW_SAMPLE"):
        m.d.comb += machine.new_sample.eq(1)
        m.d.sync += index.eq(0)
        steps.goto("TAKE_INPUTS")
    with steps.state("TAKE_INPUTS"):
        last = index == last_input
        m.d.comb += [command.ready.eq(part.all() | last), machine.input_valid.eq(command.valid)]
        m.d.sync += index.eq(index + command.valid)
        with m.If(command.valid & last & machine.running[c.PREDICT]):
            steps.goto("RUN")
        with m.Elif(command.valid & last):
            steps.goto("REPLY")
