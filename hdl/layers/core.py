"""The layer engine: a dispatcher, a control block for each kind of command, and the datapath."""

from amaranth.hdl import Module
from amaranth.lib import wiring

from thresyn.hdl.layers.control_samples import SampleControl
from thresyn.hdl.layers.control_shape import ShapeControl
from thresyn.hdl.layers.control_training import TrainingControl
from thresyn.hdl.layers.control_weights import WeightControl
from thresyn.hdl.layers.datapath import LayersDatapath
from thresyn.hdl.lib.connections import share
from thresyn.hdl.lib.dispatcher import Dispatcher
from thresyn.hdl.lib.streams import ENGINE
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
        config = self.config
        m.submodules.shape = shape = ShapeControl(config, self.contents)
        m.submodules.weights = weights = WeightControl(config)
        m.submodules.samples = samples = SampleControl(config)
        m.submodules.training = training = TrainingControl(config)
        m.submodules.datapath = datapath = LayersDatapath(config, self.contents)
        blocks = shape, weights, samples, training
        known = [command for block in blocks for command in block.commands]
        m.submodules.dispatcher = dispatcher = Dispatcher(config, known)

        wiring.connect(m, wiring.flipped(self.command), dispatcher.command)
        wiring.connect(m, wiring.flipped(self.result), dispatcher.result)
        share(m, dispatcher.port, [block.port for block in blocks])
        share(m, datapath.run, [samples.run, training.run])
        wiring.connect(m, weights.transfer, datapath.transfer)
        wiring.connect(m, samples.sample, datapath.sample)
        wiring.connect(m, training.learning, datapath.learning)
        m.d.comb += [part.network.eq(shape.network) for part in (samples, training, datapath)]
        m.d.comb += dispatcher.idle.eq(~datapath.transfer.busy)
        return m
