"""Where each weight lies in the engine's rows.

Layer follows layer. In a layer of n neurons, the weight of neuron i from input j, the bias being
input 0, is in row (j div lanes) * n + i and lane j mod lanes. Lanes left over are ignored.
"""

from itertools import pairwise

import numpy as np

from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.formats import Codes
from thresyn.model.layers.interface import Network


def places(config: LayersConfig, sizes: Codes) -> tuple[Codes, Codes]:
    """The row and the lane of each of a network's weights."""
    rows, lanes, first = [], [], 0
    for inputs, neurons in pairwise(sizes):
        neuron, source = np.indices((neurons, 1 + inputs)).reshape(2, -1)
        rows.append(first + source // config.lanes * neurons + neuron)
        lanes.append(source % config.lanes)
        first += config.rows_for((inputs, neurons))
    return np.concatenate(rows), np.concatenate(lanes)


def weight_rows(config: LayersConfig, network: Network) -> Codes:
    rows = np.zeros((config.rows_for(network.sizes.tolist()), config.lanes), np.int64)
    rows[places(config, network.sizes)] = network.weights
    return rows
