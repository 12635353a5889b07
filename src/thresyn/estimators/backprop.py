"""Backpropagation as a classifier."""

import math
from collections.abc import Sequence
from dataclasses import field
from itertools import pairwise
from numbers import Real

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike
from sklearn.utils.extmath import softmax

from thresyn.common import progress
from thresyn.common.errors import InputError, require_choice, require_int
from thresyn.estimators.base import parameters
from thresyn.estimators.layered import MAX_PASSES, LayeredClassifier
from thresyn.estimators.scaling import Floats
from thresyn.estimators.training import Trainer, rounds
from thresyn.model.layers.commands import SYNAPSES
from thresyn.model.layers.config import MAX_LAYERS, MAX_NEURONS
from thresyn.model.layers.interface import Network

PRESENTATIONS = 40_000
RATES = {"cross-entropy": 1 / 8, "squared": 1 / 2}
"""The slope in the squared error's gradient is at most a quarter."""


@parameters
class BackpropClassifier(LayeredClassifier):
    """Layers of sigmoid neurons, taught one sample at a time.

    Parameters
    ----------
    hidden_layer_sizes : the neurons in each hidden layer.
    loss : "cross-entropy", or "squared" for the textbook's squared error.
    synapse : "multiply", or "threshold" for the balanced threshold synapse.
    learning_rate : the rate at the start, from which it falls evenly towards zero.
        None takes 1/8 for cross-entropy and 1/2 for squared error.
    passes : None makes about 40,000 presentations, in 5 to 2,000 passes.
    formats : the number formats. None takes the device's.
    random_state : decides the first weights and the order of the samples.
    on : "model", "sim", "auto" or a serial port.
    board, preset : use exactly that build.
    """

    method = "backprop"
    hidden_layer_sizes: int | Sequence[int] = field(default=(32,), kw_only=False)
    loss: str = "cross-entropy"
    synapse: str = "multiply"
    learning_rate: float | None = None
    passes: int | None = None

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The sigmoid of each output's sum, scaled so that each row adds up to 1."""
        sums = self.decision_function(X)
        if sums.ndim == 1:
            sums = np.column_stack([-sums, sums])
        return softmax(-np.logaddexp(0, -sums))

    def _architecture(self) -> tuple[list[int], str]:
        require_choice("loss", self.loss, tuple(RATES))
        if self.passes is not None:
            require_int("passes", self.passes, 1, MAX_PASSES)
        hidden = np.ravel(np.array(self.hidden_layer_sizes, object))
        require_int("The number of hidden layers", len(hidden), 0, MAX_LAYERS - 1)
        sizes = [require_int("Each of hidden_layer_sizes", size, 1, MAX_NEURONS) for size in hidden]
        return sizes, require_choice("synapse", self.synapse, SYNAPSES)

    def _first_weights(self, sizes: list[int], random: RandomState) -> Network:
        """Uniform weights: Glorot's for the outputs, and larger ones for hidden layers.

        With Glorot's, few inputs leave every hidden neuron on the straight part of its sigmoid, and
        the network never finds a curved boundary.
        """
        bounds = [3 / math.sqrt(inputs) for inputs in sizes[:-2]] + [math.sqrt(6 / sum(sizes[-2:]))]
        layers = [
            random.uniform(-bound, bound, (neurons, 1 + inputs))
            for bound, (inputs, neurons) in zip(bounds, pairwise(sizes), strict=True)
        ]
        return Network.of([self.formats_.weight.encode(layer) for layer in layers], self.synapse)

    def _train(self, trainer: Trainer, update: progress.Update) -> Network:
        total = self.passes or int(np.clip(PRESENTATIONS // len(trainer.inputs), 5, 2000))
        first_rate = self._first_rate()
        for passes in rounds(total):
            rate = max(1, first_rate * (total - self.n_iter_) // total)
            training = trainer.train(self.loss, rate, passes)
            self.saturations_ += training.saturations
            self._note(training.passes, trainer.accuracy(training), training.cycles, update)
        return trainer.device.snapshot()

    def _first_rate(self) -> int:
        rate, delta = self.learning_rate, self.formats_.delta
        if rate is None:
            rate = RATES[self.loss]
        if not isinstance(rate, Real) or not 1 <= rate * delta.one <= delta.max_code:
            raise InputError(
                f"learning_rate must be a number from {1 / delta.one:.3g} to "
                f"{delta.max_code / delta.one:.6g}, not {rate!r}."
            )
        return int(delta.encode(rate))
