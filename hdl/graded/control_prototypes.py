"""The control block for prototypes."""

from amaranth.hdl import Mux, Signal, Value

from thresyn.hdl.array.beats import Mode
from thresyn.hdl.array.machine import at_most
from thresyn.hdl.graded.jobs import Outcome
from thresyn.hdl.graded.machine import GradedMachine
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.ram import Ram
from thresyn.hdl.lib.streams import pack
from thresyn.model.array import commands as c
from thresyn.model.array.config import LABEL_BITS
from thresyn.model.array.interface import Contents
from thresyn.model.commands import Command

SAMPLE, CHANGES = 0, 1
"""The working slots."""


class PrototypeControl:
    def __init__(self, graded: GradedMachine, contents: Contents | None) -> None:
        self.graded, self.machine = graded, graded.machine
        m, neurons = self.machine.m, self.machine.config.neurons
        self.neuron = Signal(range(neurons), reset_less=True)
        """The one being written, read or moved."""
        self.label = Signal(LABEL_BITS, reset_less=True)
        init = [] if contents is None else contents.labels.tolist()
        m.submodules.labels = self.labels = Ram(width=LABEL_BITS, depth=neurons, init=init)
        self.its_label = register(m, self.labels.read_data, "its_label")
        m.d.comb += [
            self.labels.read_address.eq(self.neuron),
            self.labels.write_address.eq(self.neuron),
            self.labels.write_data.eq(self.label),
        ]

    def in_range(self) -> dict[Command, Value]:
        neuron = self.machine.arguments(c.WRITE_PROTOTYPE).neuron
        exists = at_most(neuron, self.machine.config.neurons - 1)
        return {
            c.WRITE_PROTOTYPE: exists,
            c.READ_PROTOTYPE: exists,
            c.MATCH: self.graded.committed != 0,
        }

    def add_states(self) -> None:
        self._hold()
        self._write()
        self._read()
        self._match()
        self._teach()

    def _hold(self) -> None:
        graded, machine, m, steps = self.graded, self.machine, self.machine.m, self.machine.steps
        asked, config = graded.parameters(c.HOLD_PROTOTYPES), machine.config
        fits = at_most(asked.inputs, config.inputs) & at_most(asked.count, config.neurons)
        acceptable = register(m, fits & (asked.inputs != 0), "fits")
        graded.take_parameter(c.HOLD_PROTOTYPES, "SET_PROTOTYPES")
        with steps.state("SET_PROTOTYPES"):
            m.d.sync += machine.refused.eq(~acceptable)
            with m.If(acceptable):
                m.d.sync += [graded.inputs.eq(asked.inputs), graded.committed.eq(asked.count)]
                m.d.sync += [machine.count.eq(0), machine.rule.eq(c.RULES.index("prototype"))]
            steps.goto("REPLY")

        held = pack(m, c.PROTOTYPES.report[0], inputs=graded.inputs, count=graded.committed)
        with steps.state("PROTOTYPES"), m.If(machine.send(held)):
            steps.goto("REPLY")

    def _write(self) -> None:
        graded, machine, m, steps = self.graded, self.machine, self.machine.m, self.machine.steps
        graded.take_parameter(c.WRITE_PROTOTYPE, "NEW_PROTOTYPE")
        with steps.state("NEW_PROTOTYPE"), m.If(graded.scan(receive=1, slot=SAMPLE)):
            m.d.sync += [
                self.neuron.eq(machine.arguments(c.WRITE_PROTOTYPE).neuron),
                self.label.eq(graded.parameters(c.WRITE_PROTOTYPE).label),
                machine.stale.eq(1),
            ]
            with m.If(machine.refused):
                steps.goto("REPLY")
            with m.Else():
                steps.goto("ERASE")

        # A weight is minus the level that it stands for.
        row = {"active": 1, "neuron": self.neuron}
        with steps.state("ERASE"), m.If(graded.scan(mode=Mode.ERASE, silent=1, **row)):
            m.d.comb += self.labels.write.eq(1)
            steps.goto("COMMIT")
        with (
            steps.state("COMMIT"),
            m.If(graded.scan(mode=Mode.NUDGE, invert=1, slot=SAMPLE, **row)),
        ):
            with m.If(machine.running[c.TEACH]):
                steps.goto("MORE_SAMPLES?")
            with m.Else():
                steps.goto("REPLY")

    def _read(self) -> None:
        graded, machine, m, steps = self.graded, self.machine, self.machine.m, self.machine.steps
        with m.If(machine.running[c.READ_PROTOTYPE]):
            m.d.comb += graded.readout.factor.eq(machine.config.max_code + 1)
        with steps.state("READ_PROTOTYPE"):
            with m.If(~machine.refused):
                m.d.sync += self.neuron.eq(machine.arguments(c.READ_PROTOTYPE).neuron)
            steps.goto("READ_ROW")
        with steps.state("READ_ROW"), m.If(self._row(silent=1, negate=1)):
            steps.goto("SEND_LABEL")
        named = pack(m, c.READ_PROTOTYPE.report[0], winner=self.neuron, label=self.its_label)
        with steps.state("SEND_LABEL"), m.If(machine.send(named)):
            with m.If(machine.running[c.MATCH]):
                steps.goto("REPLY")
            with m.Else():
                steps.goto("LABEL_SENT?")
        with steps.state("LABEL_SENT?"), m.If(~machine.result.valid):
            steps.goto("SEND_ROW")
        with steps.state("SEND_ROW"), m.If(graded.scan(send=1, slot=CHANGES)):
            steps.goto("REPLY")

    def _row(self, **job: int) -> Value:
        """Put (v + w), scaled, in CHANGES for each of the neuron's weights."""
        return self.graded.scan(
            restart=1, active=1, slot=SAMPLE, neuron=self.neuron, outcome=Outcome.ROW, **job
        )

    def _match(self) -> None:
        graded, machine, m, steps = self.graded, self.machine, self.machine.m, self.machine.steps
        any_held = register(m, graded.committed != 0, "any_held")
        last = register(m, graded.committed - 1, "last_committed")
        searching = any_held & ~machine.refused
        search = {"restart": 1, "active": searching, "absolute": 1, "neuron": last}
        outcome = Mux(searching, Outcome.NEAREST, Outcome.NONE)
        with m.If(machine.lanes.found):
            m.d.sync += self.neuron.eq(machine.lanes.winner)
        # Distances are added up as the sample arrives.
        with steps.state("MATCH"):
            with m.If(graded.scan(receive=1, slot=SAMPLE, outcome=outcome, **search)):
                with m.If(machine.running[c.TEACH]):
                    steps.goto("FETCH_LABEL")
                with m.Else():
                    steps.goto("SEND_DISTANCE")
        for name, then in (("FETCH_LABEL", "COMPARE_LABEL"), ("COMPARE_LABEL", "JUDGE_ANSWER")):
            with steps.state(name):
                steps.goto(then)
        distance = pack(m, c.MATCH.report[0], distance=machine.lanes.sum[:-1])
        with steps.state("SEND_DISTANCE"), m.If(machine.send(distance)):
            steps.goto("SEND_LABEL")

    def _teach(self) -> None:
        graded, machine, m, steps = self.graded, self.machine, self.machine.m, self.machine.steps
        asked, config, stream = graded.parameters(c.TEACH), machine.config, machine.command
        left = Signal.like(machine.arguments(c.TEACH).samples, reset_less=True)
        fits = at_most(asked.rate, (config.max_code + 1) // 2) & at_most(
            asked.capacity, config.neurons
        )
        acceptable = register(m, fits & (asked.capacity != 0), "fits")
        right = register(m, (self.its_label == self.label) & (graded.committed != 0), "right")
        free = register(m, graded.committed < asked.capacity, "free")

        graded.take_parameter(c.TEACH, "BEGIN_SAMPLES")
        with steps.state("BEGIN_SAMPLES"):
            m.d.sync += [
                left.eq(machine.arguments(c.TEACH).samples),
                machine.refused.eq(~acceptable),
            ]
            steps.goto("MORE_SAMPLES?")
        with steps.state("MORE_SAMPLES?"):
            m.d.sync += left.eq(left - 1)
            with m.If(left == 0):
                steps.goto("REPLY")
            with m.Else():
                steps.goto("SAMPLE_LABEL")
        with steps.state("SAMPLE_LABEL"):
            m.d.comb += stream.ready.eq(1)
            m.d.sync += self.label.eq(stream.payload)
            with m.If(stream.valid):
                steps.goto("MATCH")

        with steps.state("JUDGE_ANSWER"):
            with m.If(machine.refused):
                steps.goto("MORE_SAMPLES?")
            with m.Else():
                with m.If(~right):
                    machine.count_step()
                with m.If(~right & free):
                    m.d.sync += [self.neuron.eq(graded.committed), machine.stale.eq(1)]
                    m.d.sync += graded.committed.eq(graded.committed + 1)
                    steps.goto("ERASE")
                with m.Else():
                    steps.goto("DIFFERENCES")
        with steps.state("DIFFERENCES"), m.If(self._row()):
            steps.goto("MOVE_WINNER")
        move = {"mode": Mode.NUDGE, "active": 1, "slot": CHANGES, "neuron": self.neuron}
        with steps.state("MOVE_WINNER"), m.If(graded.scan(invert=right, **move)):
            steps.goto("MORE_SAMPLES?")
