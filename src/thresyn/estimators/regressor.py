"""Backpropagation for a target that is a number."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin
from sklearn.utils import check_array

from thresyn.common import progress
from thresyn.estimators import foreign
from thresyn.estimators.backprop import MIN_AGREEMENT, Backprop, Recipe
from thresyn.estimators.base import Arrays, Facts, parameters
from thresyn.estimators.conversion import Conversion
from thresyn.estimators.network_file import REGRESSION
from thresyn.estimators.scaling import Floats, Scaling
from thresyn.estimators.training import Trainer
from thresyn.model.layers.formats import Codes
from thresyn.model.layers.interface import LayersDevice, Network, Targets

RECIPES = {
    "relu": Recipe(rate=1 / 16, hidden_gain=1, output_gain=0.3),
    "sigmoid": Recipe(rate=1 / 16, hidden_gain=3, output_gain=0.3),
}
PRESENTATIONS = (1_500, 6_000, 25_000, 100_000)
"""The lengths of training to try. The last fits the noise of a small table, and the first cannot
fit a curve."""
FEWEST_PASSES, MOST_PASSES = 3, 500
HELD_OUT = 5
"""One sample in this many judges the tries."""
BETTER, WORSE = 0.98, 1.1
"""A longer try wins if it has the first share of the best error, and at the second is the last."""


@parameters
class BackpropRegressor(RegressorMixin, Backprop):
    """Layers of neurons with one linear output, taught one sample at a time by the Huber loss.

    Parameters
    ----------
    hidden_layer_sizes : the neurons in each hidden layer.
    activation : "relu" or "sigmoid", for the hidden neurons.
    learning_rate : the rate at the start, from which `fit` lowers it evenly towards zero.
        None takes 1/16, and less where a layer has more than 64 inputs.
    passes : None tries up to four lengths of training on four fifths of the samples, and takes the
        one that predicts the rest best.
    formats : the number formats. None takes the device's.
    random_state : decides the first weights and the order of the samples.
    on : "model", "sim", "auto" or a serial port.
    board, preset : use exactly that build.
    """

    method = REGRESSION
    _outputs, _loss = 1, "huber"

    @classmethod
    def from_weights(
        cls,
        weights: Sequence[ArrayLike],
        biases: Sequence[ArrayLike | None],
        X: ArrayLike,
        *,
        activation: str = "relu",
        layout: str | None = None,
        min_agreement: float = MIN_AGREEMENT,
        **parameters: Any,
    ) -> Self:
        """As `BackpropClassifier.from_weights`, for dense layers with one linear output."""
        original = foreign.of_weights(weights, biases, np.shape(X), activation, layout)
        return cls(**parameters)._adopt(original.as_regressor(), X, min_agreement)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from scratch. If that fails, the regressor keeps what it knew before."""
        with self._keeping_on_error():
            features, numbers = self._numbers(X, y, first=True)
            self._forget()
            self._learn(features, numbers)
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Make one pass over more samples."""
        first = not hasattr(self, "network_")
        with self._keeping_on_error():
            features, numbers = self._numbers(X, y, first)
            if first:
                self._forget()
            self._learn_more(features, numbers)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        sums = self._sums(self._features(X))
        return self.target_scaling_.undo(sums)[:, 0]

    def _numbers(self, X: ArrayLike, y: ArrayLike, first: bool) -> tuple[Floats, Floats]:
        features, numbers = self._samples(X, y, first)
        return features, check_array(numbers[:, None], dtype=np.float64, input_name="y")

    @property
    def _recipe(self) -> Recipe:
        return RECIPES[self.activation]

    @property
    def _limit(self) -> float:
        """The largest target, which is that of a weight."""
        return self.formats_.weight.max_code / self.formats_.weight.one

    def _start_scaling(self, features: Floats, answers: NDArray) -> None:
        super()._start_scaling(features, answers)
        self.target_scaling_ = Scaling.of_targets(answers, self._limit)

    def _follow(self, features: Floats, answers: NDArray) -> None:
        super()._follow(features, answers)
        old, seen = self.target_scaling_, self.samples_seen_
        if self._settled:
            # The error is clipped at 1, so targets that are far inside the limit are already slow.
            self.target_scaling_ = new = old.stretched(answers, self._limit / 2, seen)
            self._scale_weights(-1, slice(None), old.units / new.spread)
        else:
            batch, share = (
                Scaling.of_targets(answers, self._limit),
                len(answers) / (seen + len(answers)),
            )
            self.target_scaling_ = old.pooled(batch, share, deviations=1)

    def _targets(self, answers: NDArray) -> Targets:
        return self.formats_.weight.encode(self.target_scaling_.apply(answers))

    def _train(
        self, device: LayersDevice, inputs: Codes, targets: Targets, update: progress.Update
    ) -> Network:
        passes = self.passes or self._best_length(device, inputs, targets, update)
        return self._descend(Trainer(device, inputs, targets), passes, update)

    def _best_length(
        self, device: LayersDevice, inputs: Codes, targets: Targets, update: progress.Update
    ) -> int:
        """The passes that predict held-out samples best. Only their cycles stay in the tallies."""
        lengths = np.array(PRESENTATIONS) // len(inputs)
        lengths, held = np.unique(lengths.clip(FEWEST_PASSES, MOST_PASSES)), len(inputs) // HELD_OUT
        best, least = int(lengths[-1]), np.inf
        if len(lengths) == 1 or not held:
            return best
        for passes in lengths.tolist():
            self._descend(Trainer(device, inputs[held:], targets[held:]), passes, update)
            error = np.square(
                device.predict(inputs[:held]).sums - targets[:held], dtype=float
            ).sum()
            device.restore(self.network_)
            if error < BETTER * least:
                best, least = passes, error
            if error > WORSE * least:
                break
        self.n_iter_, self.saturations_, self.learning_curve_ = 0, 0, []
        return best

    def _adopt_outputs(self, original: foreign.ForeignNetwork, conversion: Conversion) -> None:
        self.target_scaling_ = conversion.outputs

    def _learned(self) -> tuple[Facts, Arrays]:
        facts, arrays = super()._learned()
        return facts, arrays | {f"target_{k}": v for k, v in vars(self.target_scaling_).items()}

    def _recover(self, facts: Facts, arrays: Arrays) -> None:
        super()._recover(facts, arrays)
        centre, spread = (arrays[f"target_{name}"].reshape(1) for name in ("centre", "spread"))
        self.target_scaling_ = Scaling.checked(centre, spread)
