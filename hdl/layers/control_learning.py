"""TRAIN and PREDICT."""

from itertools import pairwise

from amaranth.hdl import Array, Signal, Value

from thresyn.hdl.layers.control_storage import slot_exists
from thresyn.hdl.layers.machine import Machine
from thresyn.hdl.lib.pipeline import delayed, register
from thresyn.hdl.lib.streams import view
from thresyn.model.commands import Command
from thresyn.model.layers import commands as c


def in_range(machine: Machine) -> dict[Command, Value]:
    train = machine.arguments(c.TRAIN)
    return {c.TRAIN: (train.passes != 0) & (train.loss < len(c.LOSSES))}


def add_states(machine: Machine) -> None:
    count = Signal.like(machine.slot, reset_less=True)
    _take_parameters(machine, count)
    _train(machine, count)
    _predict(machine)


def _take_parameters(machine: Machine, count: Signal) -> None:
    m, steps, command, refused = machine.m, machine.steps, machine.command, machine.refused
    first, second = (view(layout, command.payload) for layout in c.TRAIN.parameters)
    held = slot_exists(machine, first.count)
    rate = Signal(machine.config.delta_bits - 1, reset_less=True)
    m.d.comb += [
        machine.deltas.rate.eq(rate),
        machine.neurons.loss.eq(machine.arguments(c.TRAIN).loss),
    ]
    m.d.sync += machine.schedule.learn.eq(machine.running[c.TRAIN] & (rate != 0))
    with steps.state("TRAIN"):
        m.d.comb += command.ready.eq(1)
        m.d.sync += count.eq(first.count)
        with m.If(command.valid):
            m.d.sync += refused.eq(refused | ~held)
            steps.goto("TAKE_RATE")
    with steps.state("TAKE_RATE"):
        m.d.comb += command.ready.eq(1)
        m.d.sync += rate.eq(second.rate)
        with m.If(command.valid):
            m.d.sync += refused.eq(refused | second.rate[len(rate) :].any())
            steps.goto("NEW_RUN")


def _train(machine: Machine, count: Signal) -> None:
    m, steps, schedule, tally = machine.m, machine.steps, machine.schedule, machine.tally
    train, slot, passes = machine.arguments(c.TRAIN), machine.slot, machine.passes
    last_sample = register(m, slot == count, "last_sample")
    last_pass = register(m, passes == train.passes, "last_pass")
    with steps.state("NEW_RUN"):
        with m.If(machine.refused):
            steps.goto("REPLY")
        with m.Else():
            m.d.comb += tally.new_run.eq(1)
            m.d.sync += passes.eq(0)
            steps.goto("NEW_PASS")
    with steps.state("NEW_PASS"):
        m.d.comb += tally.new_pass.eq(1)
        m.d.sync += [passes.eq(passes + 1), slot.eq(1)]
        steps.goto("PRESENT")
    with steps.state("PRESENT"):
        m.d.comb += schedule.start.eq(1)
        with m.If(schedule.done & last_sample):
            steps.goto("END_PASS")
        with m.Elif(schedule.done):
            m.d.sync += slot.eq(slot + 1)
    with steps.state("END_PASS"):
        clean = tally.mistakes == 0
        m.d.sync += machine.flag.eq(clean)
        with m.If(last_pass | clean & train.until_clean):
            steps.goto("REPLY")
        with m.Else():
            steps.goto("NEW_PASS")


def _predict(machine: Machine) -> None:
    m, steps, schedule, index = machine.m, machine.steps, machine.schedule, machine.index
    last_output = register(m, Array(machine.sizes)[machine.layers] - 1, "last_output")
    fetching = [f"FETCH_SUM_{cycle}" for cycle in range(machine.config.read_latency)]
    output_sum = delayed(m, machine.sums.read_data.as_signed(), len(fetching) - 1, "sum")[-1]
    with steps.state("PREDICT"):
        steps.goto("NEW_SAMPLE")
    with steps.state("RUN"):
        m.d.comb += schedule.start.eq(1)
        m.d.sync += index.eq(0)
        with m.If(schedule.done):
            steps.goto(fetching[0])
    for name, then in pairwise([*fetching, "SEND_SUM"]):
        with steps.state(name):
            steps.goto(then)
    with steps.state("SEND_SUM"), m.If(machine.send(output_sum)):
        m.d.sync += index.eq(index + 1)
        with m.If(index == last_output):
            steps.goto("REPLY")
        with m.Else():
            steps.goto(fetching[0])
