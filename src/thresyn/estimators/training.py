"""Training on any number of samples, whatever the device has room for."""

import numpy as np

from thresyn.model.layers.formats import Codes
from thresyn.model.layers.interface import LayersDevice, Targets, TrainingResult

ROUNDS = 50
"""The host looks in on a training at most this often, since each look costs a board round trips."""


def rounds(passes: int) -> list[int]:
    """`passes`, split into nearly equal rounds."""
    return np.diff(np.linspace(0, passes, min(passes, ROUNDS) + 1).round().astype(int)).tolist()


class Trainer:
    """Samples that fit stay on the device. Others go through it in chunks, with the same result."""

    def __init__(self, device: LayersDevice, inputs: Codes, targets: Targets) -> None:
        self.device, self.inputs, self.targets = device, inputs, targets
        size = device.config.capacity(inputs.shape[1])
        self._chunks = [slice(first, first + size) for first in range(0, len(inputs), size)]
        if len(self._chunks) == 1:
            device.write_samples(inputs, targets)

    def train(self, loss: str, rate: int, passes: int, until_clean: bool = False) -> TrainingResult:
        if len(self._chunks) == 1:
            return self.device.train(loss, rate, passes, until_clean)
        done: list[TrainingResult] = []
        while len(done) < passes and not (until_clean and done and not done[-1].mistakes):
            done.append(_total([self._train_chunk(chunk, loss, rate) for chunk in self._chunks]))
        total = _total(done)
        last = done[-1]
        return TrainingResult(
            len(done), last.mistakes, last.misclassified, total.saturations, total.cycles
        )

    def accuracy(self, training: TrainingResult) -> float:
        """The share of samples in the last pass that were put in the right class."""
        wrong = training.mistakes if self.targets.shape[1] == 1 else training.misclassified
        return 1 - wrong / len(self.targets)

    def _train_chunk(self, chunk: slice, loss: str, rate: int) -> TrainingResult:
        self.device.write_samples(self.inputs[chunk], self.targets[chunk])
        return self.device.train(loss, rate, 1)


def _total(parts: list[TrainingResult]) -> TrainingResult:
    return TrainingResult(
        passes=1,
        mistakes=sum(part.mistakes for part in parts),
        misclassified=sum(part.misclassified for part in parts),
        saturations=sum(part.saturations for part in parts),
        cycles=sum(part.cycles or 0 for part in parts) or None,
    )
