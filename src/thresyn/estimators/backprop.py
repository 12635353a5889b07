"""Backpropagation, and the classifier that learns by it."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike, NDArray
from sklearn.base import is_classifier
from sklearn.utils.extmath import softmax
from sklearn.utils.validation import validate_data

from thresyn.common import progress
from thresyn.common.errors import InputError, option, require_choice, require_int
from thresyn.estimators import foreign
from thresyn.estimators.base import Arrays, Facts, parameters
from thresyn.estimators.conversion import Conversion, convert
from thresyn.estimators.layered import MAX_PASSES, LayeredClassifier, LayeredEstimator
from thresyn.estimators.scaling import Floats
from thresyn.estimators.training import Trainer, rounds
from thresyn.model.layers.commands import ACTIVATIONS, SYNAPSES
from thresyn.model.layers.config import MAX_LAYERS, MAX_NEURONS
from thresyn.model.layers.formats import Codes
from thresyn.model.layers.interface import LayersDevice, Network, Targets

MIN_AGREEMENT = 0.95
STEADY_SHARE = 1 / 2
"""Of the default rate, for `partial_fit`, in which it does not fall."""


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The defaults for one kind of network."""

    rate: float
    hidden_gain: float
    """First weights are uniform up to this over the root of the number of inputs. With too little,
    few inputs leave every sigmoid on its straight part, and it never finds a curved boundary."""
    output_gain: float = 1
    """Those of the outputs are Glorot's, times this."""
    wide: float = 64
    """With more inputs to a layer than this, the rate falls as their root. At the full rate, a
    sample of 784 inputs overshoots, and MNIST ends three points lower."""

    def rate_for(self, sizes: Codes) -> float:
        return self.rate * min(1, math.sqrt(self.wide / sizes[:-1].max()))


@parameters
class Backprop(LayeredEstimator):
    hidden_layer_sizes: int | Sequence[int] = field(default=(32,), kw_only=False)
    activation: str = "relu"
    learning_rate: float | None = None
    passes: int | None = None

    @classmethod
    def from_sklearn(
        cls, fitted: Any, X: ArrayLike, *, min_agreement: float = MIN_AGREEMENT, **parameters: Any
    ) -> Self:
        """Take over a fitted MLP, alone or in a pipeline after scalers.

        `X` has typical samples, which set the ranges of the numbers. `agreement_` is the share of
        them for which the result answers as the original does. Below `min_agreement`, it is
        refused. Other `parameters` are the class's.
        """
        made = cls(**parameters)
        return made._adopt(foreign.of_sklearn(fitted, is_classifier(made)), X, min_agreement)

    @property
    @abstractmethod
    def _loss(self) -> str: ...

    @property
    @abstractmethod
    def _recipe(self) -> Recipe: ...

    @abstractmethod
    def _adopt_outputs(self, original: foreign.ForeignNetwork, conversion: Conversion) -> None: ...

    def _adopt(self, original: foreign.ForeignNetwork, X: ArrayLike, min_agreement: float) -> Self:
        if not isinstance(min_agreement, Real) or not 0 <= float(min_agreement) <= 1:
            raise InputError(f"min_agreement must be a number from 0 to 1, not {min_agreement!r}.")
        features = validate_data(self, X, dtype=np.float64)
        original.require_inputs(self.n_features_in_, getattr(self, "feature_names_in_", None))
        self.hidden_layer_sizes = tuple(original.sizes[1:-1])
        self._architecture()
        with self._device(original.sizes, "multiply", self.formats) as device:
            self.formats_ = device.config.formats
        conversion = convert(original, features, self.formats_)
        self._forget()
        self.network_, self.scaling_ = conversion.network, conversion.scaling
        self.activation = conversion.network.activation
        self._stable_rate: float | None = conversion.stable_rate
        self.samples_seen_, self._settled = len(features), True
        if original.feature_names is not None:
            self.feature_names_in_: NDArray = original.feature_names
        self._adopt_outputs(original, conversion)
        self.agreement_: float | None = conversion.agreement
        if conversion.agreement < min_agreement:
            raise InputError(
                f"With {self.formats_}, the network agrees with its original on only "
                f"{conversion.agreement:.1%} of the samples: rounding changes the rest. Give the "
                f"values and weights more bits with {option('formats')}, or accept that with "
                f"{option('min_agreement')}."
            )
        return self

    def _forget(self) -> None:
        super()._forget()
        self.agreement_ = None
        self._stable_rate = None  # Only a network that was trained elsewhere has these.

    def _architecture(self) -> tuple[list[int], str]:
        require_choice("activation", self.activation, ACTIVATIONS)
        if self.passes is not None:
            require_int("passes", self.passes, 1, MAX_PASSES)
        hidden = np.ravel(np.array(self.hidden_layer_sizes, object))
        require_int("The number of hidden layers", len(hidden), 0, MAX_LAYERS - 1)
        sizes = [require_int("Each of hidden_layer_sizes", size, 1, MAX_NEURONS) for size in hidden]
        return sizes, "multiply"

    def _first_weights(self, sizes: list[int], random: RandomState) -> Network:
        recipe, (_, synapse) = self._recipe, self._architecture()
        bounds = [recipe.hidden_gain / math.sqrt(inputs) for inputs in sizes[:-2]]
        bounds.append(recipe.output_gain * math.sqrt(6 / sum(sizes[-2:])))
        layers = [
            self.formats_.weight.encode(random.uniform(-bound, bound, (neurons, 1 + inputs)))
            for bound, (inputs, neurons) in zip(bounds, pairwise(sizes), strict=True)
        ]
        return Network.of(layers, synapse, self.activation)

    def _descend(self, trainer: Trainer, total: int, update: progress.Update) -> Network:
        """Make `total` passes, at a rate that falls evenly towards zero."""
        first_rate, done = self._rate(self._recipe.rate_for(self.network_.sizes)), 0
        for passes in rounds(total):
            rate = max(1, first_rate * (total - done) // total)
            training = trainer.train(self._loss, rate, passes)
            done, self.saturations_ = done + passes, self.saturations_ + training.saturations
            self._note(training.passes, trainer.accuracy(training), training.cycles, update)
        return trainer.device.snapshot()

    def _steady(self) -> tuple[str, int]:
        self._architecture()
        rate = STEADY_SHARE * self._recipe.rate_for(self.network_.sizes)
        return self._loss, self._rate(min(rate, self._stable_rate or rate))

    def _rate(self, default: float) -> int:
        rate, delta = self.learning_rate, self.formats_.delta
        if rate is None:
            return max(1, int(delta.encode(default)))
        if not isinstance(rate, Real) or not 1 <= rate * delta.one <= delta.max_code:
            raise InputError(
                f"learning_rate must be a number from {1 / delta.one:.3g} to "
                f"{delta.max_code / delta.one:.6g}, not {rate!r}."
            )
        return int(delta.encode(rate))

    def _learned(self) -> tuple[Facts, Arrays]:
        facts, arrays = super()._learned()
        return facts | {"agreement": self.agreement_, "stable_rate": self._stable_rate}, arrays

    def _recover(self, facts: Facts, arrays: Arrays) -> None:
        super()._recover(facts, arrays)
        self.activation = facts["parameters"].get("activation", self.network_.activation)
        numbers = facts.get("agreement"), facts.get("stable_rate")
        self.agreement_, self._stable_rate = (None if x is None else float(x) for x in numbers)


RECIPES = {
    "relu": Recipe(rate=1 / 16, hidden_gain=1.5),
    "sigmoid": Recipe(rate=1 / 8, hidden_gain=3, wide=math.inf),
}
RATE_FACTORS = {"cross-entropy": 1, "squared": 4}
"""The slope in the squared error's gradient is at most a quarter."""


@parameters
class BackpropClassifier(Backprop, LayeredClassifier):
    """Layers of neurons, taught one sample at a time.

    Parameters
    ----------
    hidden_layer_sizes : the neurons in each hidden layer.
    activation : "relu" or "sigmoid", for the hidden neurons.
    loss : "cross-entropy", or "squared" for the textbook's squared error.
    synapse : "multiply", or "threshold" for the balanced threshold synapse.
    learning_rate : the rate at the start, from which `fit` lowers it evenly towards zero.
        None takes 1/16 for ReLU and 1/8 for the sigmoid, and four times that for squared error.
        For ReLU it is lower where a layer has more than 64 inputs.
    passes : None makes 200 for ReLU, within 20,000 to 100,000 presentations, and about 40,000
        presentations for the sigmoid. Either way it makes 5 to 2,000 passes.
    formats : the number formats. None takes the device's.
    random_state : decides the first weights and the order of the samples.
    on : "model", "sim", "auto" or a serial port.
    board, preset : use exactly that build.
    """

    method = "backprop"
    loss: str = "cross-entropy"
    synapse: str = "multiply"

    @classmethod
    def from_weights(
        cls,
        weights: Sequence[ArrayLike],
        biases: Sequence[ArrayLike | None],
        X: ArrayLike,
        *,
        activation: str = "relu",
        classes: ArrayLike | None = None,
        layout: str | None = None,
        min_agreement: float = MIN_AGREEMENT,
        **parameters: Any,
    ) -> Self:
        """Take over dense layers, of which the last gives a logit for each of the `classes`.

        Two classes may share one. `activation` is "relu", "tanh" or "logistic". The shapes show
        whether the `layout` is "pytorch" or "keras", unless all are square. The rest is as in
        `from_sklearn`.
        """
        original = foreign.of_weights(weights, biases, np.shape(X), activation, layout)
        return cls(**parameters)._adopt(original.as_classifier(classes), X, min_agreement)

    def decision_function(self, X: ArrayLike) -> Floats:
        """The sum of each output neuron. With two classes, a positive one means the second."""
        sums = super().decision_function(X)
        return sums * (self._logit_unit or 1)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The sigmoid of each output's sum, scaled so that each row adds up to 1.

        A network that was trained elsewhere keeps its softmax.
        """
        sums = self.decision_function(X)
        if sums.ndim == 1:
            sums = np.column_stack([-sums, sums])
        elif self._logit_unit:
            return softmax(sums)
        return softmax(-np.logaddexp(0, -sums))

    @property
    def _loss(self) -> str:
        return self.loss

    @property
    def _recipe(self) -> Recipe:
        recipe = RECIPES[self.activation]
        return replace(recipe, rate=recipe.rate * RATE_FACTORS[self.loss])

    def _architecture(self) -> tuple[list[int], str]:
        require_choice("loss", self.loss, tuple(RATE_FACTORS))
        return super()._architecture()[0], require_choice("synapse", self.synapse, SYNAPSES)

    def _train(
        self, device: LayersDevice, inputs: Codes, targets: Targets, update: progress.Update
    ) -> Network:
        count, relu = len(inputs), self.activation == "relu"
        presentations = np.clip(200 * count, 20_000, 100_000) if relu else 40_000
        passes = self.passes or int(np.clip(presentations // count, 5, 2000))
        return self._descend(Trainer(device, inputs, targets), passes, update)

    def _adopt_outputs(self, original: foreign.ForeignNetwork, conversion: Conversion) -> None:
        if self.synapse != "multiply":
            raise InputError("A network that was trained elsewhere needs multiplying synapses.")
        assert original.classes is not None
        self.classes_ = original.classes
        self._logit_unit: float | None = conversion.outputs.spread.item()  # Of a sum of 1.

    def _forget(self) -> None:
        super()._forget()
        self._logit_unit = None

    def _learned(self) -> tuple[Facts, Arrays]:
        facts, arrays = super()._learned()
        return facts | {"logit_unit": self._logit_unit}, arrays

    def _recover(self, facts: Facts, arrays: Arrays) -> None:
        super()._recover(facts, arrays)
        self._logit_unit = facts.get("logit_unit")
        if self._logit_unit is not None and not 0 < self._logit_unit < math.inf:
            raise ValueError("its unit of logits is out of range")
