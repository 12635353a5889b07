"""The parts that the graded control blocks share, joined to the array's own."""

from typing import Any

import numpy as np
from amaranth.hdl import Cat, Mux, Signal, Value

from thresyn.hdl.array.beats import Mode
from thresyn.hdl.array.machine import Machine
from thresyn.hdl.graded.jobs import job_layout
from thresyn.hdl.graded.readout import Readout
from thresyn.hdl.graded.scanner import Scanner
from thresyn.hdl.lib.connections import alike
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.states import Merge
from thresyn.hdl.lib.streams import view
from thresyn.model.array import commands as c
from thresyn.model.array.config import WORKING_SLOTS
from thresyn.model.array.interface import Contents
from thresyn.model.commands import WORD_BITS, Command

ON_PROTOTYPES = (c.WRITE_PROTOTYPE, c.READ_PROTOTYPE, c.MATCH, c.TEACH)


class GradedMachine:
    def __init__(self, machine: Machine, contents: Contents | None) -> None:
        self.machine, m, config = machine, machine.m, machine.config
        count, inputs, init = 0, config.inputs, []
        if contents is not None and contents.rule == "prototype":
            count, inputs = contents.patterns.shape
        if contents is not None and contents.rule == "graded hebb":
            padding = [(WORKING_SLOTS, 0), (0, config.slot_levels - len(contents.weights))]
            init = (np.pad(contents.patterns, padding) % 2**config.threshold_bits).ravel().tolist()
        self.committed = Signal(range(config.neurons + 1), init=count, reset_less=True)
        self.inputs = Signal(range(config.inputs + 1), init=inputs, reset_less=True)

        self._parameter = Signal(WORD_BITS, reset_less=True)
        self._jobs = Merge(m, job_layout(config).size)
        m.submodules.scanner = self.scanner = Scanner(config, init)
        m.submodules.readout = self.readout = Readout(config)
        on_prototypes = self._running(*ON_PROTOTYPES)
        self.last = register(m, Mux(on_prototypes, self.inputs - 1, machine.last), "last_input")
        with m.If(register(m, on_prototypes, "on_prototypes")):
            m.d.comb += machine.lanes.size.eq(self.inputs)
        self._connect()

    def parameters(self, command: Command) -> Any:
        return view(command.parameters[0], self._parameter)

    def take_parameter(self, command: Command, then: str) -> None:
        """Add the command's first state, and one for registering checks of its parameter."""
        m, steps, stream = self.machine.m, self.machine.steps, self.machine.command
        with steps.state(command.name):
            m.d.comb += stream.ready.eq(1)
            m.d.sync += [self._parameter.eq(stream.payload), self.machine.taken.eq(0)]
            with m.If(stream.valid):
                steps.goto(f"{command.name}_CHECK")
        with steps.state(f"{command.name}_CHECK"):
            steps.goto(then)

    def scan(self, **fields: Any) -> Value:
        """Run a job, by default one that adds over all inputs. Returns when it is done."""
        job = Signal(job_layout(self.machine.config))
        for name, value in {"mode": Mode.LEVEL, "last": self.last, **fields}.items():
            self.machine.m.d.comb += job[name].eq(value)
        self._jobs.offer(job)
        if "restart" in fields:
            self.machine.m.d.sync += self.machine.stale.eq(1)
        return self.scanner.done

    def finish(self) -> None:
        self._jobs.finish()

    def _running(self, *commands: Command) -> Value:
        return Cat(self.machine.running[command] for command in commands).any()

    def _connect(self) -> None:
        machine, scanner, readout = self.machine, self.scanner, self.readout
        m, lanes, cells = machine.m, machine.lanes, machine.cells
        literal = machine.arguments(c.GRADED_RECALL).literal
        m.d.comb += [
            scanner.start.eq(self._jobs.offered),
            scanner.asked.eq(self._jobs.word),
            scanner.literal.eq(literal),
            scanner.rate.eq(self.parameters(c.GRADED_HEBB).rate),
            scanner.beat.ready.eq(lanes.beat.ready),
            scanner.idle.eq(lanes.idle),
            scanner.move.eq(cells.move),
            scanner.moved.eq(cells.all_moved & ~cells.unsent),
            scanner.incoming.eq(cells.incoming),
            scanner.read_out.eq(readout.finished | lanes.found),
            *alike(scanner, readout, "look", "put", "put_index", "put_level"),
            *alike(readout, scanner, "job", "begun", "level"),
            readout.literal.eq(literal),
            readout.factor.eq(self.parameters(c.GRADED_RECALL).gain),
            readout.last_neuron.eq(machine.last),
            readout.peeked.eq(lanes.peeked),
            readout.sum.eq(lanes.sum),
        ]
        active = Signal()
        m.d.sync += active.eq(Mux(machine.command_ends, 0, active | scanner.start))
        with m.If(scanner.beat.valid):
            m.d.comb += [lanes.beat.valid.eq(1), lanes.beat.payload.eq(scanner.beat.payload)]
        with m.If(active):
            m.d.sync += lanes.mode.eq(scanner.job.mode)
            m.d.comb += [
                cells.read.eq(scanner.read),
                cells.write.eq(scanner.write),
                cells.want.eq(scanner.want),
                cells.last.eq(self.last),
                machine.outgoing_cell.eq(scanner.level),
            ]
