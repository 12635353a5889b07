"""Nearest prototypes on the threshold array, as a classifier that learns sample by sample."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from thresyn.common import progress
from thresyn.common.errors import InputError, require_int
from thresyn.devices.array import as_graded, require_prototype_room
from thresyn.devices.opening import open_array
from thresyn.estimators.allocation import claims, thinned
from thresyn.estimators.base import Arrays, DeviceClassifier, Facts, parameters
from thresyn.estimators.scaling import WIDENING, Floats, Scaling
from thresyn.model.array.config import LABEL_BITS, MAX_NEURONS, ArrayConfig
from thresyn.model.array.interface import Codes, Contents, GradedDevice, Prototypes

DEFAULT_PROTOTYPES = 256


@parameters
class PrototypeClassifier(DeviceClassifier):
    """Answers with the label of the prototype at the smallest L1 distance.

    Every class gets a neuron. On a wrong answer, a free neuron takes the sample. Otherwise the
    winner moves: towards the sample if it was right, and away if it was wrong. Features
    are scaled to [0, 1].

    Parameters
    ----------
    prototypes : the most neurons to commit. None is 256, or all that the build has if fewer.
    passes : shuffled passes that `fit` makes.
    rate : the share of the way that a winner moves, up to 0.5.
    max_distance : beyond this sum of scaled differences, `predict` answers `unknown`.
    threshold_bits : None is 8, or the build's.
    random_state : decides the order of the samples.
    on : "model", "sim", "auto" or a serial port.
    board, preset : use exactly that build.
    """

    method = "prototype"
    prototypes: int | None = None
    passes: int = 5
    rate: float = 0.125
    max_distance: float | None = None
    unknown: Any = "unknown"
    threshold_bits: int | None = None

    @property
    def prototypes_(self) -> Floats:
        """The committed prototypes, in the features' own units."""
        return self.scaling_.undo(self.held_.levels / self._max_code)

    @property
    def prototype_labels_(self) -> NDArray:
        return self.classes_[self.held_.labels]

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Make one pass over more samples, in their order.

        New classes are welcome at any time: if the neurons are full, the largest class gives some
        up. Samples beyond the range seen so far widen the scaling.
        """
        first = not hasattr(self, "held_")
        with self._keeping_on_error():
            features, names = validate_data(self, X, y, dtype=np.float64, reset=first)
            check_classification_targets(names)
            known = np.unique(names if classes is None else np.append(names, classes))
            if first:
                self.classes_, self.scaling_ = known, Scaling.of_range(features, names)
                self._forget()
            else:
                most = WIDENING * len(names) / self.samples_seen_
                self._widen(known, self.scaling_.widened(Scaling.of_range(features, names), most))
            labels = np.searchsorted(self.classes_, names)
            self._teach(self.scaling_.apply(features), labels, [np.arange(len(labels))])
        return self

    def predict(self, X: ArrayLike) -> NDArray:
        labels, distances = self._match(X)
        answers = self.classes_[labels]
        if self.max_distance is None:
            return answers
        if not isinstance(self.max_distance, Real) or not self.max_distance >= 0:
            raise InputError(f"max_distance must be 0 or more, not {self.max_distance!r}.")
        far = distances > self.max_distance
        alike = np.asarray(self.unknown).dtype.kind == answers.dtype.kind
        return np.where(far, self.unknown, answers if alike else answers.astype(object))

    def distances(self, X: ArrayLike) -> Floats:
        """Each sample's distance to its nearest prototype, in the units of `max_distance`."""
        return self._match(X)[1]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None) -> float:
        """Accuracy, with each unknown as a wrong answer."""
        if self.max_distance is None:
            return super().score(X, y, sample_weight)
        return float(np.average(self.predict(X) == np.ravel(y), weights=sample_weight))

    @property
    def _max_code(self) -> int:
        return ArrayConfig(neurons=2, threshold_bits=self.threshold_bits_).max_code

    @property
    def _asked(self) -> int | None:
        if self.prototypes is None:
            return None
        return require_int("prototypes", self.prototypes, 1, MAX_NEURONS)

    def _levels(self, scaled: Floats) -> Codes:
        return np.rint(scaled.clip(-1, 1) * self._max_code).astype(np.int32)

    def _match(self, X: ArrayLike) -> tuple[NDArray, Floats]:
        """Labels and distances. What the levels had to clip off is as far from every prototype."""
        features = self._features(X)
        scaled = self.scaling_.apply(features)
        with self._device(len(self.held_.levels)) as device:
            device.restore(self.contents_)
            match = device.match(self._levels(scaled))
        clipped = (abs(scaled) - 1).clip(0).sum(axis=1)
        departures = self.scaling_.departures(features)
        return match.label, (match.distance / self._max_code + clipped) / 2 + departures

    def _forget(self) -> None:
        super()._forget()
        self.held_ = Prototypes(np.empty((0, self.n_features_in_), np.int32), np.empty(0, np.int64))
        self.samples_seen_ = 0

    def _widen(self, classes: NDArray, scaling: Scaling) -> None:
        """Express the prototypes in a wider scaling, and their labels among more classes."""
        if (classes.dtype.kind in "OU") != (self.classes_.dtype.kind in "OU"):
            raise InputError(
                f"The labels {classes[:3]} are not of the kind of {self.classes_[:3]}."
            )
        levels, names = self._levels(scaling.apply(self.prototypes_)), self.prototype_labels_
        self.classes_, self.scaling_ = np.union1d(self.classes_, classes), scaling
        self.held_ = Prototypes(levels, np.searchsorted(self.classes_, names))

    def _learn(self, features: Floats, labels: NDArray[np.intp]) -> None:
        self.scaling_ = Scaling.of_range(features, labels)
        random = check_random_state(self.random_state)
        passes = range(require_int("passes", self.passes, 1, 10_000))
        orders = (random.permutation(len(labels)) for _ in passes)
        self._teach(self.scaling_.apply(features), labels, orders)

    def _teach(self, features: Floats, labels: NDArray, orders: Iterable[NDArray]) -> None:
        if not isinstance(self.rate, Real) or not 0 <= self.rate <= 0.5:
            raise InputError(f"rate must be from 0 to 0.5, not {self.rate!r}.")
        require_int("The number of classes", len(self.classes_), 1, 2**LABEL_BITS)
        needed = max(self._asked or 0, len(self.held_.levels))
        with self._device(needed) as device, progress.task("Training") as say:
            capacity = self._asked or min(DEFAULT_PROTOTYPES, device.config.neurons)
            if capacity < len(self.classes_):
                raise InputError(
                    f"{capacity} prototypes cannot stand for {len(self.classes_)} classes."
                )
            device.restore(self.contents_)
            samples, rate = self._levels(features), round(self.rate * (self._max_code + 1))
            rate = max(rate, self.rate > 0)  # A small rate must not round to no learning.
            for number, order in enumerate(orders):
                if number == 0:
                    order = order[self._make_room(device, samples[order], labels[order], capacity)]
                taught = device.teach(samples[order], labels[order], rate, capacity)
                self._note(1, 1 - taught.mistakes / len(order), taught.cycles, say)
            self.held_ = device.read_prototypes()
        self.samples_seen_ += len(labels)

    def _make_room(
        self, device: GradedDevice, samples: Codes, labels: NDArray, capacity: int
    ) -> NDArray[np.intp]:
        """Free the neurons that the samples can claim, and give the order to teach them in."""
        order, count = np.arange(len(labels)), len(self.held_.labels)
        if count + len(labels) <= capacity:
            return order
        # Up to half of an even share: enough for a new class, and little loss to the old ones.
        share = max(1, capacity // (2 * len(self.classes_))) if count else 1
        first = claims(self.held_, samples, labels, share)
        if first and (lacking := count + len(first) - capacity) > 0:
            self.held_ = thinned(self.held_, lacking)
            device.restore(self.contents_)
        return np.concatenate([order[first], np.delete(order, first)])

    @contextmanager
    def _device(self, needed: int) -> Iterator[GradedDevice]:
        """A device with room for `needed` prototypes."""
        held, inputs = self.held_, self.n_features_in_
        bits = self.threshold_bits_ if len(held.levels) else self.threshold_bits
        require_int("The number of features", inputs, 1, MAX_NEURONS)
        neurons = max(2, needed, self._asked or DEFAULT_PROTOTYPES)
        device = open_array(
            neurons,
            bits,
            inputs=inputs,
            graded=True,
            on=self.on,
            board=self.board,
            preset=self.preset,
        )
        with closing(device):
            require_prototype_room(device.config, needed, inputs)
            self.threshold_bits_: int = device.config.threshold_bits
            yield as_graded(device)

    @property
    def contents_(self) -> Contents:
        return self.held_.as_contents(self.threshold_bits_)

    def _learned(self) -> tuple[Facts, Arrays]:
        facts, arrays = super()._learned()
        facts |= {"threshold_bits": self.threshold_bits_, "samples_seen": self.samples_seen_}
        return facts, arrays | vars(self.held_)

    def _recover(self, facts: Facts, arrays: Arrays) -> None:
        super()._recover(facts, arrays)
        self.threshold_bits_ = facts["threshold_bits"]
        levels, labels = (arrays[k].astype(np.int64, casting="safe") for k in ("levels", "labels"))
        if labels.ndim != 1 or levels.shape != (len(labels), self.n_features_in_):
            raise ValueError("its prototypes do not match its features and labels")
        if max(-int(levels.min()), int(levels.max())) > self._max_code:
            raise ValueError("its prototypes are out of range")
        if labels.min() < 0 or labels.max() >= len(self.classes_):
            raise ValueError("its labels do not match its classes")
        self.held_ = Prototypes(levels.astype(np.int32), labels)
        self.samples_seen_ = require_int("samples_seen", facts["samples_seen"], 1, 2**63)
        self.n_iter_ = len(self.learning_curve_)
