"""Networks that were trained elsewhere, read into one form and checked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import preprocessing
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from thresyn.common.errors import InputError, option, require_choice
from thresyn.common.wording import counted, listed
from thresyn.estimators.scaling import Floats

FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {
    "relu": lambda sums: sums.clip(0),
    "tanh": np.tanh,
    "logistic": lambda sums: (1 + np.tanh(sums / 2)) / 2,
}
LAYOUTS = ("pytorch", "keras")
"""In the first a matrix has a row for each neuron, and in the second a column."""
SCALERS = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler")


@dataclass(frozen=True)
class ForeignNetwork:
    layers: list[Floats]
    """Row i is neuron i, and column 0 is the bias. The last layer is linear."""
    activation: str
    classes: NDArray | None = None
    """In sorted order. Two share one output."""
    feature_names: NDArray | None = None

    @property
    def sizes(self) -> list[int]:
        return [self.layers[0].shape[1] - 1, *map(len, self.layers)]

    def values(self, features: Floats) -> list[Floats]:
        """What each layer takes in, and then the outputs."""
        values = [features]
        for layer in self.layers:
            sums = values[-1] @ layer[:, 1:].T + layer[:, 0]
            values.append(sums if layer is self.layers[-1] else FUNCTIONS[self.activation](sums))
        return values

    def require_inputs(self, count: int, names: NDArray | None) -> None:
        if count != self.sizes[0]:
            raise InputError(f"X has {count:,} features, but the network takes {self.sizes[0]:,}.")
        own = self.feature_names
        if names is not None and own is not None and (names != own).any():
            raise InputError(f"X has the columns {listed([*names])}, not {listed([*own])}.")

    def as_classifier(self, classes: ArrayLike | None) -> Self:
        *hidden, last = self.layers
        count = max(2, len(last))
        given = np.arange(count) if classes is None else np.asarray(classes)
        if given.shape != (count,) or len(np.unique(given)) != count:
            raise InputError(
                f"The network has {counted(len(last), 'output')}, so classes must be {count:,} "
                f"different labels, not {classes!r}."
            )
        order = np.argsort(given)
        last = (np.vstack([np.zeros_like(last), last]) if len(last) == 1 else last)[order]
        last = last[1:] - last[:1] if count == 2 else last
        return replace(self, layers=[*hidden, last], classes=given[order])

    def as_regressor(self) -> Self:
        if (count := self.sizes[-1]) != 1:
            raise InputError(f"A regressor has one output, and this network has {count:,}.")
        return self


def of_weights(
    weights: Sequence[ArrayLike],
    biases: Sequence[ArrayLike | None],
    samples_shape: tuple[int, ...],
    activation: str,
    layout: str | None,
) -> ForeignNetwork:
    activation = (
        "logistic" if activation == "sigmoid" else activation
    )  # PyTorch's and Keras's word.
    require_choice("activation", activation, tuple(FUNCTIONS))
    if len(samples_shape) != 2:
        raise InputError(f"X must have a row for each sample, not the shape {samples_shape}.")
    matrices = [_numbers(f"weights[{at}]", each, 2) for at, each in enumerate(weights)]
    offsets = [x if x is None else _numbers(f"biases[{at}]", x, 1) for at, x in enumerate(biases)]
    if not 0 < len(matrices) == len(offsets):
        raise InputError(
            f"Each layer needs weights and biases, but there are {len(matrices)} of the first and "
            f"{len(offsets)} of the second. Give None for a layer without biases."
        )
    layouts = LAYOUTS if layout is None else [require_choice("layout", layout, LAYOUTS)]
    readings = [[x if each == "pytorch" else x.T for x in matrices] for each in layouts]
    fitting = [each for each in readings if _chained(samples_shape[1], each, offsets)]
    if not fitting:
        lengths = [None if x is None else len(x) for x in offsets]
        raise InputError(
            f"X has {samples_shape[1]:,} features, the weights have the shapes "
            f"{[x.shape for x in matrices]} and the biases the lengths {lengths}. "
            f"Those are not a chain of dense layers, as {' or '.join(layouts)} has them."
        )
    if len(fitting) > 1 and not all(np.array_equal(x, x.T) for x in matrices):
        raise InputError(
            "The shapes do not show which way round the weights are. If each row is a neuron, pass "
            f"{option('layout', repr('pytorch'))}, and otherwise {option('layout', repr('keras'))}."
        )
    layers = [
        np.column_stack([np.zeros(len(matrix)) if bias is None else bias, matrix])
        for matrix, bias in zip(fitting[0], offsets, strict=True)
    ]
    return ForeignNetwork(layers, activation)


def of_sklearn(fitted: Any, classifying: bool) -> ForeignNetwork:
    from sklearn.neural_network import MLPClassifier, MLPRegressor  # Only here is it needed.

    *scalers, network = _steps(getattr(fitted, "best_estimator_", fitted)) or [fitted]
    kind = MLPClassifier if classifying else MLPRegressor
    if not isinstance(network, kind):
        other = {MLPClassifier: "BackpropClassifier", MLPRegressor: "BackpropRegressor"}
        advice = f" Use {other[type(network)]}.from_sklearn." if type(network) in other else ""
        raise InputError(f"This takes an {kind.__name__}, not {type(network).__name__}.{advice}")
    try:
        check_is_fitted(network)
    except NotFittedError:
        raise InputError(f"The {kind.__name__} has not been fitted.") from None
    if classifying and network.out_activation_ == "logistic" and network.n_outputs_ > 1:
        raise InputError("That network gives a sample several labels, and this gives it one.")
    if not classifying and network.out_activation_ != "identity":
        raise InputError(f"That network's output is {network.out_activation_}, and not linear.")
    shape = 1, len(network.coefs_[0])
    read = of_weights(network.coefs_, network.intercepts_, shape, network.activation, "keras")
    for scaler in reversed(scalers):
        slope, offset = _line(scaler)
        read.layers[0][:, 0] += read.layers[0][:, 1:] @ offset
        read.layers[0][:, 1:] *= slope
    read = replace(read, feature_names=getattr([*scalers, network][0], "feature_names_in_", None))
    return read.as_classifier(network.classes_) if classifying else read.as_regressor()


def _steps(estimator: Any) -> list[Any]:
    if isinstance(estimator, Pipeline):
        return [step for _, each in estimator.steps for step in _steps(each)]
    return [] if estimator in (None, "passthrough") else [estimator]


def _line(scaler: Any) -> tuple[Floats, Floats]:
    """The slope and the offset by which `scaler` maps each feature."""
    name = type(scaler).__name__
    if name not in SCALERS or type(scaler) is not getattr(preprocessing, name):
        raise InputError(
            f"Only {', '.join(SCALERS)} can be built into the network, and not {name}. Import the "
            "last step alone, and give it samples that the steps before it have transformed."
        )
    if getattr(scaler, "clip", False):
        raise InputError(f"A {name} that clips cannot be built into the network.")
    if name == "MinMaxScaler":
        return scaler.scale_, scaler.min_
    centres = {
        "StandardScaler": ("with_mean", "mean_"),
        "RobustScaler": ("with_centering", "center_"),
    }
    centred = name in centres and getattr(scaler, centres[name][0])
    slope = np.ones(scaler.n_features_in_) if scaler.scale_ is None else 1 / scaler.scale_
    return slope, -slope * (getattr(scaler, centres[name][1]) if centred else 0)


def _numbers(name: str, given: Any, dimensions: int) -> Floats:
    try:
        # A PyTorch parameter becomes an array only once it is detached, and on the processor.
        array = np.array(given.tolist() if hasattr(given, "detach") else given, np.float64)
    except TypeError, ValueError:
        raise InputError(f"{name} is not an array of numbers.") from None
    if array.ndim != dimensions or not array.size:
        raise InputError(
            f"{name} has the shape {array.shape}. Give a list with a matrix of weights for each "
            "layer, and a list with a vector of biases for each. Only dense layers can be imported."
        )
    if not np.isfinite(array).all():
        raise InputError(f"{name} has NaN or infinity in it.")
    return array


def _chained(inputs: int, matrices: list[Floats], biases: list[Floats | None]) -> bool:
    sizes = [inputs, *map(len, matrices)]
    return all(
        matrix.shape[1] == size and (bias is None or len(bias) == len(matrix))
        for size, matrix, bias in zip(sizes, matrices, biases, strict=False)
    )
