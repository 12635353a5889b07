"""The golden model of the layer engine, as a device."""

import numpy as np

from thresyn.model.layers.commands import MAX_SATURATIONS
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.formats import Codes
from thresyn.model.layers.interface import (
    LayersDevice,
    Network,
    Prediction,
    Targets,
    TrainingResult,
)
from thresyn.model.layers.learning import Learner

BATCH_SYNAPSES = 2**21
"""Predictions go in batches of about this many synapses, which bounds their memory."""


class LayersModel(LayersDevice):
    def __init__(self, config: LayersConfig) -> None:
        self.config = config
        self.restore(Network.blank(1, 1))

    def snapshot(self) -> Network:
        return Network.of(self._learner.layers, self._learner.synapse, self._learner.activation)

    def restore(self, contents: Network) -> None:
        self._learner = Learner(self.config.formats, contents)

    def write_samples(self, inputs: Codes, targets: Targets) -> None:
        self._inputs, self._targets = self._learner.with_bias(inputs), targets.copy()

    def train(self, loss: str, rate: int, passes: int, until_clean: bool = False) -> TrainingResult:
        learner, targets = self._learner, self._targets
        learner.saturations = 0
        for done in range(1, passes + 1):  # noqa: B007 (the last value is the result)
            if rate:
                sums = learner.cut(learner.learn(self._inputs, targets, loss, rate))
            else:
                sums = self.predict(self._inputs[:, 1:]).sums
            mistakes, misclassified = self._tally(sums, loss)
            if until_clean and not mistakes:
                break
        return TrainingResult(
            done, mistakes, misclassified, min(learner.saturations, MAX_SATURATIONS)
        )

    def _tally(self, sums: Codes, loss: str) -> tuple[int, int]:
        """The mistakes, and the samples that were misclassified."""
        targets, one = self._targets, self.config.formats.weight.one
        if loss == "huber":
            quarters = 4 * (targets - sums) // one
            return int(((quarters < -1) | (quarters > 0)).any(axis=1).sum()), 0
        mistakes = int(((sums >= 0) != targets).any(axis=1).sum())
        return mistakes, int((~targets[np.arange(len(sums)), sums.argmax(axis=1)]).sum())

    def predict(self, inputs: np.ndarray) -> Prediction:
        learner = self._learner
        size = 1 + BATCH_SYNAPSES // learner.weights.size
        batches = np.split(inputs, range(size, len(inputs), size))
        sums = [learner.cut(learner.forward(learner.with_bias(batch))[-1]) for batch in batches]
        return Prediction(np.concatenate(sums))
