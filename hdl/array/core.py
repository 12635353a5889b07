"""The array as an engine: the lanes and the control blocks that its configuration asks for."""

from amaranth.hdl import Module, Value
from amaranth.lib import wiring

from thresyn.hdl.array import control_commands, control_learning, control_recall, control_storage
from thresyn.hdl.array.binary import BinaryMachine
from thresyn.hdl.array.lanes import Lanes
from thresyn.hdl.array.machine import Machine
from thresyn.hdl.array.trials import TrialEngine
from thresyn.hdl.graded import control_graded
from thresyn.hdl.graded.control_prototypes import PrototypeControl
from thresyn.hdl.graded.lanes import GradedLanes
from thresyn.hdl.graded.machine import GradedMachine
from thresyn.hdl.graded.prototype_lanes import PrototypeLanes
from thresyn.hdl.lib.streams import ENGINE
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Contents
from thresyn.model.commands import Command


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
        config, contents, command, result = self.config, self.contents, self.command, self.result
        if config.trials:
            m.submodules.trials = trials = TrialEngine(config)
            wiring.connect(m, wiring.flipped(command), trials.command)
            wiring.connect(m, trials.result, wiring.flipped(result))
            command, result = trials.array.command, trials.array.result

        weights = None if contents is None else contents.weights
        checks: dict[Command, Value] = {}
        machine: Machine
        if config.prototypes_only:
            machine = Machine(m, config, contents, PrototypeLanes(config, weights), command, result)
        else:
            lanes = (GradedLanes if config.graded else Lanes)(config, weights)
            machine = BinaryMachine(m, config, contents, lanes, command, result)
            checks |= control_storage.in_range(machine)
            for block in (control_storage, control_recall, control_learning):
                block.add_states(machine)
        if config.trials:
            m.d.comb += trials.last_neuron.eq(machine.last)
        if config.graded:
            graded = GradedMachine(machine, contents)
            prototypes = PrototypeControl(graded, contents)
            checks |= prototypes.in_range()
            prototypes.add_states()
            if isinstance(machine, BinaryMachine):
                checks |= control_graded.in_range(graded)
                control_graded.add_states(graded, machine.slot)
            graded.finish()
        control_commands.add_states(machine, checks)
        machine.finish()
        return m
