"""The array as an engine: takes each command, hands it to its control block, and replies."""

from amaranth.hdl import Cat, Module, Value
from amaranth.lib import wiring

from thresyn.hdl.array import control_learning, control_recall, control_storage
from thresyn.hdl.array.beats import Mode
from thresyn.hdl.array.lanes import Lanes
from thresyn.hdl.array.machine import Machine
from thresyn.hdl.array.trials import TrialEngine
from thresyn.hdl.graded import control_graded
from thresyn.hdl.graded.control_prototypes import PrototypeControl
from thresyn.hdl.graded.lanes import GradedLanes
from thresyn.hdl.graded.machine import GradedMachine
from thresyn.hdl.pipeline import register
from thresyn.hdl.streams import ENGINE, Trailer, view
from thresyn.model.array import commands as c
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Contents
from thresyn.model.commands import Command

NEED_SUMS = (c.HOLD, c.RECALL, c.PERCEPTRON)
"""HOLD ends the loading of a memory. Rebuilding there spares the first recall the wait."""


class ArrayCore(wiring.Component):
    """The threshold array, holding `contents` at power-up.

    Either stream may stall at any time. A reset abandons the command in progress, and keeps the
    memory, except that a single-port build starts blank.
    """

    def __init__(self, config: ArrayConfig, contents: Contents | None = None) -> None:
        self.config, self.contents = config, contents
        super().__init__(ENGINE)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        command, result = self.command, self.result
        if self.config.trials:
            m.submodules.trials = trials = TrialEngine(self.config)
            wiring.connect(m, wiring.flipped(command), trials.command)
            wiring.connect(m, trials.result, wiring.flipped(result))
            command, result = trials.array.command, trials.array.result

        weights = None if self.contents is None else self.contents.weights
        lanes = (GradedLanes if self.config.graded else Lanes)(self.config, weights)
        machine = Machine(m, self.config, self.contents, lanes, command, result)
        if self.config.trials:
            m.d.comb += trials.last_neuron.eq(machine.last)
        checks = control_storage.in_range(machine)
        for block in (control_storage, control_recall, control_learning):
            block.add_states(machine)
        if self.config.graded:
            graded = GradedMachine(machine, self.contents)
            prototypes = PrototypeControl(graded, self.contents)
            checks |= control_graded.in_range(graded) | prototypes.in_range()
            control_graded.add_states(graded)
            prototypes.add_states()
            graded.finish()
        self._decode(machine, checks)
        machine.finish()
        return m

    def _decode(self, machine: Machine, checks: dict[Command, Value]) -> None:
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

        # Recall is the one command whose every cycle counts, and it has nothing to check first.
        with steps.state("DECODE"):
            with m.If(machine.stale & Cat(running[known] for known in NEED_SUMS).any()):
                steps.goto("REBUILD")
            with m.Elif(running[c.RECALL]):
                steps.goto("RECALL")
            with m.Else():
                steps.goto("DISPATCH")
        with steps.state("REBUILD"), m.If(machine.sweep(Mode.SUM)):
            steps.goto("DECODE")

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
