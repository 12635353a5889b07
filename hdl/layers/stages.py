"""The timing of the layer engine's pipeline."""

from typing import Any

from amaranth.hdl import Module

from thresyn.hdl.layers.arithmetic import tree_depth
from thresyn.hdl.lib.pipeline import delayed, register
from thresyn.model.layers.config import LayersConfig

LANES_A_GROUP = 8


def broadcast(m: Module, config: LayersConfig, value: Any, cycles: int, name: str) -> list[Any]:
    """For each lane, `value` after `cycles`, from a last register that only its group shares.

    The router strings a net with dozens of loads from one to the next, which can take 18 ns.
    """
    if not cycles:
        return [value] * config.lanes
    early, groups = delayed(m, value, cycles - 1, name)[-1], range(0, config.lanes, LANES_A_GROUP)
    copies = [register(m, early, f"{name}_here", keep=len(groups) > 1) for _ in groups]
    return [copies[lane // LANES_A_GROUP] for lane in range(config.lanes)]


class RowStages:
    """Cycles from a row to each of its stages.

    read       the RAMs have its addresses
    operands   the lanes have its weights, values and delta
    product    they have multiplied them, and give the terms of a forward sum
    write      the updated weights are in the transfer registers
    row_sum    the terms have been added, but for the last level of the tree
    response   the neuron has looked up its sum
    """

    def __init__(self, config: LayersConfig) -> None:
        multiplying = 2 * (1 + config.multiplier_registers)
        self.read = config.broadcast_latency
        self.operands = self.read + config.read_latency
        self.product = self.operands + multiplying
        self.write = self.product + 1
        self.row_sum = self.product + tree_depth(config.lanes) - 1
        # One register holds the neuron's sum, and the next its entry in the tables.
        self.response = self.row_sum + 2 + config.read_latency
