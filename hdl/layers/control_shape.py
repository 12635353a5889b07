"""SHAPE, WRITE_SIZE and READ_SIZE."""

from amaranth.hdl import Array, Module, Mux, Signal, Value
from amaranth.lib.wiring import Out

from thresyn.hdl.layers.ports import network_layout
from thresyn.hdl.lib.connections import alike
from thresyn.hdl.lib.control import ControlBlock
from thresyn.hdl.lib.states import StateMachine
from thresyn.model.commands import Command
from thresyn.model.layers import commands as c
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.interface import Network


class ShapeControl(ControlBlock):
    """Keeps the shape of the `network`, which outlasts a reset as the weights do."""

    def __init__(self, config: LayersConfig, contents: Network) -> None:
        self.config, self.contents = config, contents
        commands = c.SHAPE, c.WRITE_SIZE, c.READ_SIZE
        super().__init__(config, commands, network=Out(network_layout(config)))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        contents, given = self.contents, self.contents.sizes.tolist()
        init = {
            "sizes": given + [1] * (self.config.layers + 1 - len(given)),
            "layers": len(given) - 1,
            "synapse": c.SYNAPSES.index(contents.synapse),
            "activation": c.ACTIVATIONS.index(contents.activation),
        }
        network = Signal(network_layout(self.config), init=init, reset_less=True)
        sizes = Array(network.sizes)
        m.d.comb += self.network.eq(network)

        shape, write, read = map(self.arguments, self.commands)
        with StateMachine(m, platform) as fsm:
            self.idle(m, fsm, self._acceptable())
            with fsm.state("SHAPE"):
                with m.If(~self.port.refused):
                    m.d.sync += alike(network, shape, *c.SHAPE.arguments)
                self.finish(m, fsm)
            with fsm.state("WRITE_SIZE"):
                with m.If(~self.port.refused):
                    m.d.sync += sizes[write.level].eq(write.size)
                self.finish(m, fsm)
            with fsm.state("READ_SIZE"), m.If(self.send(m, sizes[read.level])):
                self.finish(m, fsm)
        return m

    def _acceptable(self) -> dict[Command, Value]:
        config, (shape, write, read) = self.config, map(self.arguments, self.commands)
        layers_fit = (shape.layers != 0) & (shape.layers <= config.layers)
        size_fits = Mux(write.level == 0, write.size <= config.inputs, write.size <= config.neurons)
        return {
            c.SHAPE: layers_fit & (shape.synapse <= config.threshold_synapses),
            c.WRITE_SIZE: (write.level <= config.layers) & (write.size != 0) & size_fits,
            c.READ_SIZE: read.level <= config.layers,
        }
