"""Training an estimator on a table's samples, and scoring it."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from thresyn.common.wording import as_people_sort
from thresyn.estimators.encoding import encoded, input_names, with_fills
from thresyn.estimators.scaling import Floats
from thresyn.io.samples import Samples

if TYPE_CHECKING:
    from thresyn.estimators.loading import Estimator


@dataclass(frozen=True)
class Score:
    classes: list[str]
    confusion: NDArray[np.int64]
    """`confusion[i, j]` counts the samples of class i that were put in class j."""

    @classmethod
    def of(cls, actual: Iterable[str], predicted: NDArray, classes: Iterable[str]) -> Score:
        names = sorted({*classes, *actual, *predicted}, key=as_people_sort)
        index = {name: at for at, name in enumerate(names)}
        confusion = np.zeros((len(names), len(names)), np.int64)
        np.add.at(confusion, ([index[x] for x in actual], [index[x] for x in predicted]), 1)
        return cls(names, confusion)

    @property
    def rows(self) -> int:
        return int(self.confusion.sum())

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.rows)


@dataclass(frozen=True)
class RegressionScore:
    actual: Floats
    predicted: Floats

    @property
    def rows(self) -> int:
        return len(self.actual)

    @property
    def mean_absolute_error(self) -> float:
        return float(np.abs(self.predicted - self.actual).mean())

    @property
    def r_squared(self) -> float | None:
        """None if the actual values are all the same."""
        if not (unit := np.ptp(self.actual)):
            return None
        errors = (self.predicted - self.actual) / unit
        return float(1 - np.square(errors).mean() / (self.actual / unit).var())


def class_names(classes: NDArray) -> list[str]:
    """As a table has them, whatever the classifier was fitted with."""
    return [str(x) for x in (classes.astype(int) if classes.dtype.kind == "f" else classes)]


def as_classes(labels: NDArray) -> NDArray:
    """Whole numbers and truth values as such, so that they equal those that Python reads."""
    distinct = set(labels)
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in distinct):
        return labels.astype(np.int64)
    if sorted(map(str.lower, distinct)) == ["false", "true"]:
        return labels == max(distinct, key=str.lower)
    return labels


def held_out(labels: NDArray, share: float, seed: int) -> NDArray[np.bool_]:
    """That share of each class, rounded down, so that every class keeps a sample to learn from."""
    held, order = np.zeros(len(labels), bool), np.random.default_rng(seed).permutation(len(labels))
    members: dict[str, list[int]] = {}
    for at in order.tolist():
        members.setdefault(labels[at], []).append(at)
    for group in members.values():
        held[group[: int(share * len(group))]] = True
    return held


def predictions(estimator: Estimator, features: NDArray) -> NDArray:
    """The features are in the estimator's order."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        return estimator.predict(features)


def classify(classifier: Estimator, features: NDArray) -> NDArray:
    """The name of each row's class."""
    predicted = predictions(classifier, features)
    names = dict(zip(classifier.classes_.tolist(), class_names(classifier.classes_), strict=True))
    # A classifier of prototypes may answer "unknown", which is no class.
    return np.array([names.get(each, str(each)) for each in predicted.tolist()], object)


def train_and_score(
    estimator: Estimator, samples: Samples, held: NDArray
) -> Score | RegressionScore:
    """Fit on the samples that are not `held`. Score on those that are, or if none is, on all."""
    schema, regressing = (
        with_fills(samples.schema, samples.features[~held]),
        samples.labels.dtype == float,
    )
    inputs = encoded(schema, samples.features)
    labels = samples.labels if regressing else as_classes(samples.labels)
    estimator.fit(inputs[~held], labels[~held])
    estimator.feature_names_in_, estimator.schema_ = np.array(input_names(schema), object), schema
    scored = held if held.any() else ~held
    if regressing:
        return RegressionScore(labels[scored], predictions(estimator, inputs[scored]))
    actual, predicted = labels[scored].astype(str).tolist(), classify(estimator, inputs[scored])
    return Score.of(actual, predicted, class_names(estimator.classes_))
