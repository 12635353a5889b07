"""The layer engine: takes each command, hands it to its control block, and replies."""

from amaranth.hdl import Cat, Module
from amaranth.lib import wiring

from thresyn.hdl.layers import control_learning, control_storage
from thresyn.hdl.layers.machine import Machine
from thresyn.hdl.lib.streams import ENGINE, Trailer, view
from thresyn.model.layers import commands as c
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.interface import Network


class LayersCore(wiring.Component):
    """The layer engine, holding `contents` at power-up. Either stream may stall at any time."""

    def __init__(self, config: LayersConfig, contents: Network | None = None) -> None:
        self.config = config
        self.contents = Network.blank(1, 1) if contents is None else contents
        config.require_room(self.contents.sizes.tolist(), self.contents.synapse)
        super().__init__(ENGINE)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        machine = Machine(m, self.config, self.contents, self.command, self.result)
        self._decode(machine)
        control_storage.add_states(machine)
        control_learning.add_states(machine)
        machine.steps.finish()
        return m

    def _decode(self, machine: Machine) -> None:
        m, steps, command, running = machine.m, machine.steps, self.command, machine.running
        m.submodules.trailer = trailer = Trailer(lead=1)
        m.d.comb += [trailer.flag.eq(machine.flag), trailer.refused.eq(machine.refused)]
        m.d.comb += trailer.pause.eq(self.result.valid & ~self.result.ready)
        checks = control_storage.in_range(machine) | control_learning.in_range(machine)

        with steps.state("IDLE"):
            opcode = view(c.STATUS.header, command.payload).opcode
            m.d.comb += [command.ready.eq(1), trailer.start.eq(1)]
            m.d.sync += machine.header.eq(command.payload)
            m.d.sync += [machine.flag.eq(0), machine.index.eq(0), machine.slot.eq(0)]
            m.d.sync += [flag.eq(opcode == known.opcode) for known, flag in running.items()]
            with m.If(command.valid):
                steps.goto("DECODE")
        with steps.state("DECODE"):
            unknown = ~Cat(running.values()).any()
            bad = Cat(running[known] & ~acceptable for known, acceptable in checks.items()).any()
            m.d.sync += machine.refused.eq(unknown | bad)
            with m.If(unknown):
                steps.goto("REPLY")
            for known, flag in running.items():
                with m.If(flag):
                    steps.goto(known.name)

        with steps.state("REPLY"), m.If(~machine.lanes.busy):
            steps.goto("TRAILER")
        with steps.state("TRAILER"), m.If(machine.send(trailer.word, last=True)):
            steps.goto("SENDING")
        with steps.state("SENDING"), m.If(self.result.ready):
            steps.goto("IDLE")
