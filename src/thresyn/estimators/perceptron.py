"""The perceptron as a classifier."""

import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from thresyn.common import progress
from thresyn.common.errors import require_int
from thresyn.estimators.base import Arrays, Facts, parameters
from thresyn.estimators.layered import MAX_PASSES, LayeredClassifier
from thresyn.estimators.scaling import Floats
from thresyn.estimators.training import Trainer, rounds
from thresyn.model.layers.formats import Codes
from thresyn.model.layers.interface import LayersDevice, Network, Targets, TrainingResult

PRESENTATIONS = 10_000
"""Longer training fits the noise: ten times as many cost the breast cancer data a point."""


@parameters
class PerceptronClassifier(LayeredClassifier):
    """One step neuron for each class, taught by w <- w + (D - A) x.

    Training stops at a clean pass, and then `converged_` is true. Otherwise it stops at the limit,
    and keeps the weights from the round that classified the most samples: the pocket algorithm.

    Parameters
    ----------
    max_passes : the limit. None allows about 10,000 presentations, in 10 to 1,000 passes.
    formats : the number formats. None takes the device's.
    random_state : decides the order of the samples.
    on : "model", "sim", "auto" or a serial port.
    board, preset : use exactly that build.
    """

    method = "perceptron"
    max_passes: int | None = None

    @property
    def coef_(self) -> Floats:
        """The weights in the features' own units, one row for each output."""
        check_is_fitted(self)
        return self.formats_.weight.decode(self.network_.layers[0][:, 1:]) / self.scaling_.spread

    @property
    def intercept_(self) -> Floats:
        shift = self.coef_ @ self.scaling_.centre
        return self.formats_.weight.decode(self.network_.layers[0][:, 0]) - shift

    def _architecture(self) -> tuple[list[int], str]:
        if self.max_passes is not None:
            require_int("max_passes", self.max_passes, 1, MAX_PASSES)
        return [], "multiply"

    def _first_weights(self, sizes: list[int], random: RandomState) -> Network:
        return Network.blank(*sizes)

    def _steady(self) -> tuple[str, int]:
        return "perceptron", self.formats_.finest_rate

    def _learn_more(self, features: Floats, answers: NDArray) -> TrainingResult:
        training = super()._learn_more(features, answers)
        self.converged_ = training.mistakes == 0
        return training

    def _train(
        self, device: LayersDevice, inputs: Codes, targets: Targets, update: progress.Update
    ) -> Network:
        trainer = Trainer(device, inputs, targets)
        max_passes = self.max_passes or int(np.clip(PRESENTATIONS // len(inputs), 10, 1000))
        rate, best = self.formats_.finest_rate, -1.0
        for passes in rounds(max_passes):
            training = trainer.train("perceptron", rate, passes, until_clean=True)
            self.converged_ = training.mistakes == 0
            accuracy = trainer.accuracy(trainer.train("perceptron", 0, 1))
            self.saturations_ += training.saturations
            self._note(training.passes, accuracy, training.cycles, update)
            if accuracy >= best:
                best, pocket = accuracy, device.snapshot()
            if self.converged_:
                break
        device.restore(pocket)  # A board is left with the best weights, not the last.
        return pocket

    def _learned(self) -> tuple[Facts, Arrays]:
        facts, arrays = super()._learned()
        return facts | {"converged": self.converged_}, arrays

    def _recover(self, facts: Facts, arrays: Arrays) -> None:
        super()._recover(facts, arrays)
        self.converged_ = bool(facts["converged"])
