"""The timing of the layer engine's pipeline."""

from thresyn.hdl.layers.arithmetic import tree_depth
from thresyn.model.layers.config import LayersConfig


class Stages:
    """Cycles from a beat to each of its stages.

    read       the RAMs have its addresses
    operands   the lanes have its weights, values and delta
    product    they have multiplied them
    write      the updated weights are in the transfer registers
    term       the lanes give the terms of a forward sum
    row_sum    the terms have been added
    response   the neuron has looked up its sum

    With `overlap`, the forward multiplier comes after the update. Its values are then read, and
    are due, `forward_lag` cycles later than the others.
    """

    def __init__(self, config: LayersConfig) -> None:
        multiplying = 2 * (1 + config.multiplier_registers)
        self.forward_lag = multiplying if config.overlap else 0
        self.read = config.broadcast_latency
        self.operands = self.read + config.read_latency
        self.product = self.operands + multiplying
        self.write = self.product + 1
        self.term = self.product + self.forward_lag
        self.row_sum = self.term + tree_depth(config.lanes)
        # One register holds the neuron's sum, and the next its entry in the tables.
        self.response = self.row_sum + 2 + config.read_latency
