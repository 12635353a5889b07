"""What all the estimators share: checked input, scaling, labels, and their file."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from thresyn.common.errors import InputError, require_choice
from thresyn.common.files import FilePath, Origin, open_archive, save_archive
from thresyn.common.progress import Update
from thresyn.devices.backup import Held, record_for
from thresyn.estimators.encoding import as_values, encoded
from thresyn.estimators.network_file import ESTIMATORS, KIND, VERSION, schema_in
from thresyn.estimators.scaling import Floats, Scaling
from thresyn.io.schema import Schema

PLACE = ("on", "board", "preset")
"""Parameters that say where an estimator runs. A file does not keep them."""
CURVE_POINTS = 50

Facts = dict[str, Any]
Arrays = dict[str, NDArray]


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def parameters[Class: type](cls: Class) -> Class:
    """Make annotated attributes parameters, with inherited ones, as scikit-learn wants them."""
    return dataclass(cls, kw_only=True, eq=False, repr=False)  # type: ignore[return-value]


@parameters
class DeviceEstimator(BaseEstimator, ABC):
    """An estimator that opens its device for each `fit` or `predict`, and closes it again.

    What was learned is kept here, so a fitted estimator can be pickled, or moved to another device
    with `set_params(on=...)`.
    """

    method: ClassVar[str]
    random_state: int | RandomState | None = 0
    on: str = "model"
    board: str | None = None
    preset: str | None = None

    def save(self, path: FilePath) -> None:
        """Write the estimator to an .npz file, whole or not at all."""
        check_is_fitted(self)
        facts, arrays = self._learned()
        facts |= {
            "method": self.method,
            "parameters": {k: _plain(v) for k, v in self.get_params().items() if k not in PLACE},
            "features": list(getattr(self, "feature_names_in_", [])),
            "table": self.schema_ and asdict(self.schema_),
            "cycles": self.cycles_,
            "learning_curve": self.learning_curve_,
        }
        arrays |= vars(self.scaling_)
        with getattr(self, "_origin", Origin()).saving(path):
            save_archive(path, KIND, VERSION, facts, **arrays)
            record_for(self.on, self.contents_, path)

    @classmethod
    def load(
        cls,
        path: FilePath,
        *,
        on: str = "model",
        board: str | None = None,
        preset: str | None = None,
    ) -> Self:
        """Read a file that this kind of estimator saved."""
        origin = Origin(path)
        with open_archive(path, KIND, VERSION) as (facts, arrays):
            if (method := facts["method"]) == cls.method:
                loaded = cls._from_archive(facts, arrays)
                loaded._origin = origin
                record_for(on, loaded.contents_, path)
                return loaded.set_params(on=on, board=board, preset=preset)
            other = ESTIMATORS[require_choice("method", method, tuple(ESTIMATORS))]
        raise InputError(f"{path} holds a {other}, not a {cls.__name__}.")

    @classmethod
    def _from_archive(cls, facts: Facts, arrays: Arrays) -> Self:
        saved: Facts = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in dict(facts["parameters"]).items()
        }
        loaded = cls(**saved)
        loaded.scaling_ = Scaling.checked(arrays["centre"], arrays["spread"])
        loaded.n_features_in_, loaded.schema_ = len(loaded.scaling_.centre), schema_in(facts)
        if facts["features"]:
            names = [str(name) for name in facts["features"]]
            loaded.feature_names_in_ = np.array(names, object).reshape(loaded.n_features_in_)
        loaded.learning_curve_ = [(int(n), float(right)) for n, right in facts["learning_curve"]]
        loaded.cycles_ = facts["cycles"]
        loaded._recover(facts, arrays)
        return loaded

    @contextmanager
    def _keeping_on_error(self) -> Iterator[None]:
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _forget(self) -> None:
        self.schema_: Schema | None = None  # The table's, after `train_and_score`.
        self.n_iter_ = 0
        self.cycles_: int | None = None
        self.learning_curve_: list[tuple[int, float]] = []

    def _note(self, passes: int, accuracy: float, cycles: int | None, update: Update) -> None:
        """Count a round of training, and say how far it has got."""
        self.n_iter_ += passes
        if cycles is not None:
            self.cycles_ = (self.cycles_ or 0) + cycles
        # A new list, since `_keeping_on_error` may put the old one back.
        self.learning_curve_ = [*self.learning_curve_[1 - CURVE_POINTS :], (self.n_iter_, accuracy)]
        update(f"pass {self.n_iter_:,}, {accuracy:.1%} right")

    def _features(self, X: ArrayLike) -> Floats:
        """Checked. Where the network learned from words, `X` may have them as its table did."""
        check_is_fitted(self)
        schema = self.schema_
        if schema and np.shape(X)[1:] == (len(schema.features),) != (self.n_features_in_,):
            return encoded(schema, as_values(schema, X))
        return validate_data(self, X, dtype=np.float64, reset=False)

    @property
    @abstractmethod
    def contents_(self) -> Held:
        """What a device holds when it is this estimator."""

    def _learned(self) -> tuple[Facts, Arrays]:
        """What learning found, for a file. Each class adds to those after it."""
        return {}, {}

    def _recover(self, facts: Facts, arrays: Arrays) -> None:
        """Undo `_learned`. Raises ValueError if the file does not hold together."""


@parameters
class DeviceClassifier(ClassifierMixin, DeviceEstimator):
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from scratch. If that fails, the classifier keeps what it knew before."""
        with self._keeping_on_error():
            features, names = validate_data(self, X, y, dtype=np.float64)
            check_classification_targets(names)
            self.classes_, labels = np.unique(names, return_inverse=True)
            if len(self.classes_) < 2:
                raise InputError(
                    f"The samples have only one class, {self.classes_[0]}. "
                    "Learning needs at least two."
                )
            self._forget()
            self._learn(features, labels)
        return self

    @abstractmethod
    def _learn(self, features: Floats, labels: NDArray, /) -> None:
        """Set `scaling_`, and learn. The labels are indices into `classes_`."""

    def _learned(self) -> tuple[Facts, Arrays]:
        facts, arrays = super()._learned()
        classes = self.classes_.astype(str) if self.classes_.dtype == object else self.classes_
        return facts, arrays | {"classes": classes}

    def _recover(self, facts: Facts, arrays: Arrays) -> None:
        self.classes_ = arrays["classes"]
        if self.classes_.ndim != 1:
            raise ValueError("its classes have the wrong shape")


def _plain(value: object) -> object:
    """A parameter as JSON has it. Objects, such as a random generator, become None."""
    array = np.asarray(value)
    return None if array.dtype == object else array.tolist()
