"""The layer engine's gateware, as a device."""

import numpy as np

from thresyn.common.errors import DeviceError
from thresyn.drivers.base import Channel, Driver
from thresyn.model.commands import WORD_BITS, pack_values, unpack_values, words_for
from thresyn.model.layers import commands as c
from thresyn.model.layers import layout
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.formats import Codes
from thresyn.model.layers.interface import (
    LayersDevice,
    Network,
    Prediction,
    Targets,
    TrainingResult,
)


class LayersDriver(Driver, LayersDevice):
    def __init__(self, config: LayersConfig, channel: Channel) -> None:
        super().__init__(config, channel)
        self.config = config
        self._outputs, self._count = int(self._sizes()[-1]), 0

    def snapshot(self) -> Network:
        config, sizes = self.config, self._sizes()
        rows = np.arange(config.rows_for(sizes.tolist()))
        words = self.call(c.READ_ROW, row=rows, returns=config.lanes).data
        weights = unpack_values(words, config.lanes, WORD_BITS)[layout.places(config, sizes)]
        status = self._status()
        kinds = c.SYNAPSES[status["synapse"]], c.ACTIVATIONS[status["activation"]]
        return Network(sizes, weights.astype(np.int64), *kinds)

    def restore(self, contents: Network) -> None:
        sizes, rows = contents.sizes, layout.weight_rows(self.config, contents)
        if contents.activation == "relu":
            self.require_version(c.RELU_SINCE, "ReLU")
        self.call(
            c.SHAPE,
            layers=len(sizes) - 1,
            synapse=c.SYNAPSES.index(contents.synapse),
            activation=c.ACTIVATIONS.index(contents.activation),
        )
        self.call(c.WRITE_SIZE, level=np.arange(len(sizes)), size=sizes)
        self.call(c.WRITE_ROW, pack_values(rows, WORD_BITS), row=np.arange(len(rows)))
        self._outputs = int(sizes[-1])

    def write_samples(self, inputs: Codes, targets: Targets) -> None:
        aims = pack_values(targets, 1 if targets.dtype == bool else WORD_BITS)
        aims = np.pad(aims, [(0, 0), (0, words_for(self.config.outputs, 1) - aims.shape[1])])
        words = np.hstack([aims, pack_values(inputs, self.config.value_bits)])
        self.call(c.WRITE_SAMPLE, words, slot=1 + np.arange(len(inputs)))
        self._count = len(inputs)

    def train(self, loss: str, rate: int, passes: int, until_clean: bool = False) -> TrainingResult:
        if loss == "huber":
            self.require_version(c.REGRESSION_SINCE, "Regression")
        reply = self.call(
            c.TRAIN,
            loss=c.LOSSES.index(loss),
            rate=rate,
            passes=passes,
            until_clean=until_clean,
            count=self._count,
        )
        status = self._status()
        if reply.flag.item() != (status["mistakes"] == 0):
            raise DeviceError("The flag of a TRAIN command disagrees with its count of mistakes.")
        tallies = ("passes", "mistakes", "misclassified", "saturations")
        return TrainingResult(
            **{name: status[name] for name in tallies}, cycles=reply.cycles.item()
        )

    def predict(self, inputs: Codes) -> Prediction:
        words = pack_values(inputs, self.config.value_bits)
        replies = self.call(c.PREDICT, words, returns=self._outputs)
        sums = unpack_values(replies.data, self._outputs, WORD_BITS)
        return Prediction(sums.astype(np.int64), replies.cycles)

    def _sizes(self) -> Codes:
        return self.call(c.READ_SIZE, level=np.arange(self._status()["layers"] + 1)).report["size"]

    def _status(self) -> dict[str, int]:
        return {name: value.item() for name, value in self.call(c.STATUS).report.items()}
