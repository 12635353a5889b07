"""The timing of the layer engine's pipeline."""

from thresyn.hdl.layers.arithmetic import tree_depth
from thresyn.model.layers.config import LayersConfig


class RowStages:
    """Cycles from a row to each of its stages.

    read       the RAMs have its addresses
    operands   the lanes have its weights, values and delta
    product    they have multiplied them, and give the terms of a forward sum
    write      the updated weights are in the transfer registers
    row_sum    the terms have been added
    response   the neuron has looked up its sum
    """

    def __init__(self, config: LayersConfig) -> None:
        multiplying = 2 * (1 + config.multiplier_registers)
        self.read = config.broadcast_latency
        self.operands = self.read + config.read_latency
        self.product = self.operands + multiplying
        self.write = self.product + 1
        self.row_sum = self.product + tree_depth(config.lanes)
        # One register holds the neuron's sum, and the next its entry in the tables.
        self.response = self.row_sum + 2 + config.read_latency
