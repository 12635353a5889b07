"""Training a classifier on a table's samples, and scoring it."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from thresyn.common.wording import as_people_sort
from thresyn.estimators.encoding import encoded, input_names, with_fills
from thresyn.io.samples import Samples

if TYPE_CHECKING:
    from thresyn.estimators.base import DeviceClassifier


@dataclass(frozen=True)
class Score:
    classes: list[str]
    confusion: NDArray[np.int64]
    """`confusion[i, j]` counts the samples of class i that were put in class j."""

    @classmethod
    def of(cls, actual: Iterable[str], predicted: NDArray, classes: Iterable[str]) -> "Score":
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


def classify(classifier: "DeviceClassifier", features: NDArray) -> NDArray:
    """The name of each row's class. The features are in the classifier's order."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        predicted = classifier.predict(features)
    names = dict(zip(classifier.classes_.tolist(), class_names(classifier.classes_), strict=True))
    # A classifier of prototypes may answer "unknown", which is no class.
    return np.array([names.get(each, str(each)) for each in predicted.tolist()], object)


def train_and_score(classifier: "DeviceClassifier", samples: Samples, held: NDArray) -> Score:
    """Fit on the samples that are not `held`. Score on those that are, or if none is, on all."""
    schema = with_fills(samples.schema, samples.features[~held])
    inputs, labels = encoded(schema, samples.features), as_classes(samples.labels)
    classifier.fit(inputs[~held], labels[~held])
    classifier.feature_names_in_, classifier.schema_ = np.array(input_names(schema), object), schema
    scored = held if held.any() else ~held
    actual, predicted = labels[scored].astype(str).tolist(), classify(classifier, inputs[scored])
    return Score.of(actual, predicted, class_names(classifier.classes_))
