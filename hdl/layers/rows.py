"""What travels down the pipeline. In each cycle, one row of weights may enter it."""

from amaranth.hdl import Shape, signed
from amaranth.lib import data

from thresyn.model.layers.config import LayersConfig


def place_layout(config: LayersConfig) -> data.StructLayout:
    """A neuron of some layer. As a number, this is its address."""
    return data.StructLayout({"neuron": range(config.neurons), "layer": range(config.layers)})


def size_shape(config: LayersConfig) -> range:
    return range(max(config.inputs, config.neurons) + 1)


def fold_shape(config: LayersConfig) -> range:
    return range(config.folds(config.fan_in))


SWEEP = data.StructLayout({"forward": 1, "backward": 1, "update": 1})
"""What is done with a row. At most one is set.

forward   sum weight * value across the lanes
backward  add delta * weight to each lane's own sum
update    add delta * value to each weight
"""


def row_layout(config: LayersConfig) -> data.StructLayout:
    return data.StructLayout(
        {
            "does": SWEEP,
            "fetch": 1,  # Copy the row to the lanes' transfer registers.
            "store": 1,  # Write the lanes' transfer registers to the row.
            "address": range(config.weight_rows),
            "fold": fold_shape(config),
            "place": place_layout(config),
            "first": 1,  # The first row of a sum, forward or backward.
            "last": 1,  # The last row of a forward sum.
            "end": 1,  # The last row of the layer.
        }
    )


def pop_layout(config: LayersConfig) -> data.StructLayout:
    """Takes one backward sum out of the lanes. That of the bias is not `wanted`."""
    return data.StructLayout({"valid": 1, "wanted": 1, "place": place_layout(config)})


def total_layout(config: LayersConfig) -> data.StructLayout:
    """The finished sum of one neuron."""
    return data.StructLayout({"valid": 1, "end": 1, "sum": signed(config.sum_bits)})


def back_shape(config: LayersConfig) -> Shape:
    """A finished backward sum, with the fraction bits of a delta."""
    return signed(config.back_bits - config.weight_fraction)
