"""What the estimators on the layer engine share."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_X_y, validate_data

from thresyn.common import progress
from thresyn.common.errors import InputError, option, require_choice, require_int
from thresyn.common.wording import listed
from thresyn.devices.layers import config_for
from thresyn.devices.opening import open_device
from thresyn.estimators.base import Arrays, DeviceClassifier, DeviceEstimator, Facts, parameters
from thresyn.estimators.scaling import Floats, Scaling
from thresyn.estimators.training import Trainer
from thresyn.model.layers.commands import ACTIVATIONS, SYNAPSES
from thresyn.model.layers.formats import DEFAULT_FORMATS, Codes, Formats
from thresyn.model.layers.interface import LayersDevice, Network, Targets, TrainingResult

MAX_PASSES = 1_000_000
SETTLING_SAMPLES = 100
"""`partial_fit` takes the scaling from at least this many samples, however few come at a time."""


@parameters
class LayeredEstimator(DeviceEstimator):
    formats: Formats | None = None

    @property
    def contents_(self) -> Network:
        return self.network_

    @property
    @abstractmethod
    def _outputs(self) -> int: ...

    @abstractmethod
    def _targets(self, answers: NDArray) -> Targets:
        """What the outputs should be, for labels or numbers."""

    @abstractmethod
    def _architecture(self) -> tuple[list[int], str]:
        """The sizes of the hidden layers, and the kind of synapse."""

    @abstractmethod
    def _first_weights(self, sizes: list[int], random: RandomState) -> Network: ...

    @abstractmethod
    def _train(
        self, device: LayersDevice, inputs: Codes, targets: Targets, update: progress.Update
    ) -> Network:
        """Train the device, calling `_note` after each round, and return the weights to keep."""

    @abstractmethod
    def _steady(self) -> tuple[str, int]:
        """The loss and the rate for `partial_fit`."""

    def _forget(self) -> None:
        super()._forget()
        self.saturations_ = self.samples_seen_ = 0
        self._settled = False

    def _learn(self, features: Floats, answers: NDArray, /) -> None:
        random = check_random_state(self.random_state)
        order = random.permutation(len(answers))
        with self._new_network(random) as device, progress.task("Training") as update:
            self._start_scaling(features, answers)
            self.network_ = self._train(
                device, self._inputs(features)[order], self._targets(answers[order]), update
            )
        self.samples_seen_, self._settled = len(answers), True

    def _learn_more(self, features: Floats, answers: NDArray) -> TrainingResult:
        """One pass. After `_forget`, the network and the scaling are new."""
        random, seen = check_random_state(self.random_state), self.samples_seen_
        order = random.permutation(len(answers))
        if seen:
            self._follow(features, answers)
        with self._loaded() if seen else self._new_network(random) as device:
            if not seen:
                self._start_scaling(features, answers)
            trainer = Trainer(device, self._inputs(features)[order], self._targets(answers[order]))
            training = trainer.train(*self._steady(), passes=1)
            self.network_ = device.snapshot()
        self.samples_seen_ += len(answers)
        self._settled |= self.samples_seen_ >= SETTLING_SAMPLES
        self.saturations_ += training.saturations
        self._note(1, trainer.accuracy(training), training.cycles, lambda _: None)
        return training

    def _samples(self, X: ArrayLike, y: ArrayLike, first: bool) -> tuple[Floats, NDArray]:
        if not first and self.schema_:
            return check_X_y(self._features(X), y)
        return validate_data(self, X, y, dtype=np.float64, reset=first)

    def _start_scaling(self, features: Floats, answers: NDArray) -> None:
        self.scaling_ = Scaling.of(features)

    def _follow(self, features: Floats, answers: NDArray) -> None:
        """Let the scaling take in more samples.

        Once it has settled it only widens, and the weights grow with it, so that the network
        answers as it did.
        """
        old, seen, value = self.scaling_, self.samples_seen_, self.formats_.value
        if not self._settled:
            share = len(features) / (seen + len(features))
            self.scaling_ = old.pooled(Scaling.of(features), share, deviations=2)
            return
        self.scaling_ = new = old.stretched(features, value.max_code / value.one, seen)
        widened = np.flatnonzero(new.spread != old.spread)
        self._scale_weights(0, 1 + widened, new.spread[widened] / old.spread[widened])

    def _scale_weights(self, layer: int, columns: NDArray | slice, factors: Floats) -> None:
        self.network_ = replace(self.network_, weights=self.network_.weights.copy())
        weights, weight = self.network_.layers[layer], self.formats_.weight
        weights[:, columns] = weight.encode(weight.decode(weights[:, columns]) * factors)

    def _inputs(self, features: Floats) -> Codes:
        return self.formats_.value.encode(self.scaling_.apply(features))

    def _sums(self, features: Floats) -> Floats:
        """They come rounded down. The middle of each step is never zero, and has the sum's sign."""
        with self._loaded() as device:
            sums = device.predict(self._inputs(features)).sums
        return self.formats_.weight.decode(sums + 0.5)

    @contextmanager
    def _new_network(self, random: RandomState) -> Iterator[LayersDevice]:
        hidden, synapse = self._architecture()
        sizes = [self.n_features_in_, *hidden, self._outputs]
        with self._device(sizes, synapse, self.formats) as device:
            self.formats_: Formats = device.config.formats
            self.network_ = self._first_weights(sizes, random)
            device.restore(self.network_)
            yield device

    @contextmanager
    def _loaded(self) -> Iterator[LayersDevice]:
        network = self.network_
        with self._device(network.sizes.tolist(), network.synapse, self.formats_) as device:
            device.restore(network)
            yield device

    @contextmanager
    def _device(
        self, sizes: list[int], synapse: str, formats: Formats | None
    ) -> Iterator[LayersDevice]:
        if formats is not None and not isinstance(formats, Formats):
            raise InputError(f"formats must be a thresyn.Formats or None, not {formats!r}.")
        default = config_for(sizes, formats or DEFAULT_FORMATS)
        with closing(open_device(self.on, default, board=self.board, preset=self.preset)) as device:
            device.config.require_room(sizes, synapse)
            if formats not in (None, device.config.formats):
                raise InputError(
                    f"This network uses {formats}, but the build has {device.config.formats}. "
                    "Use a build with the network's formats, or fit again with formats=None."
                )
            yield device

    def _learned(self) -> tuple[Facts, Arrays]:
        facts, arrays = super()._learned()
        facts |= {
            "formats": self.formats_.as_fields(),
            "synapse": self.network_.synapse,
            "activation": self.network_.activation,
            "passes": self.n_iter_,
            "saturations": self.saturations_,
            "samples_seen": self.samples_seen_,
            "settled": self._settled,
        }
        return facts, arrays | {"sizes": self.network_.sizes, "weights": self.network_.weights}

    def _recover(self, facts: Facts, arrays: Arrays) -> None:
        super()._recover(facts, arrays)
        if facts["version"] == 1:
            facts |= {"activation": "sigmoid", "samples_seen": SETTLING_SAMPLES, "settled": True}
        self.formats_ = Formats.from_fields(facts["formats"])
        self.formats = None if self.formats_ == DEFAULT_FORMATS else self.formats_
        sizes, weights = (arrays[k].astype(np.int64, casting="safe") for k in ("sizes", "weights"))
        ends = [self.n_features_in_, self._outputs]
        if sizes.ndim != 1 or len(sizes) < 2 or sizes.min() < 1 or [sizes[0], sizes[-1]] != ends:
            raise ValueError("its layers do not match its features and classes")
        synapse = require_choice("synapse", facts["synapse"], SYNAPSES)
        activation = require_choice("activation", facts["activation"], ACTIVATIONS)
        config_for(sizes.tolist(), self.formats_).require_room(sizes.tolist(), synapse)
        if weights.shape != ((1 + sizes[:-1]) @ sizes[1:],):
            raise ValueError("its weights do not match its layers")
        if max(-int(weights.min()), int(weights.max())) > self.formats_.weight.max_code:
            raise ValueError("its weights are out of range")
        self.network_ = Network(sizes, weights, synapse, activation)
        self.n_iter_, self.saturations_ = int(facts["passes"]), int(facts["saturations"])
        self.samples_seen_ = require_int("samples_seen", facts["samples_seen"], 1, 2**63)
        self._settled = bool(facts["settled"])


@parameters
class LayeredClassifier(LayeredEstimator, DeviceClassifier):
    """Two classes share one output. More have one each, and the largest sum wins."""

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Make one pass over more samples. The first call must show or name all the `classes`."""
        first = not hasattr(self, "network_")
        with self._keeping_on_error():
            features, names = self._samples(X, y, first)
            check_classification_targets(names)
            if first:
                self.classes_ = np.unique(names if classes is None else classes)
                self._forget()
            self._learn_more(features, self._labels(names, classes))
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """The sum of each output neuron. With two classes, a positive one means the second."""
        sums = self._sums(self._features(X))
        return sums[:, 0] if len(self.classes_) == 2 else sums

    def predict(self, X: ArrayLike) -> NDArray:
        sums = self.decision_function(X)
        return self.classes_[(sums > 0).astype(int) if sums.ndim == 1 else sums.argmax(axis=1)]

    def _labels(self, names: NDArray, classes: ArrayLike | None) -> NDArray[np.intp]:
        index = {name: at for at, name in enumerate(self.classes_.tolist())}
        named = {*names.tolist(), *np.ravel([] if classes is None else classes).tolist()}
        advice = f"Name every class in the first call, with {option('classes')}."
        if len(index) < 2:
            raise InputError(f"The samples have only one class, {self.classes_[0]}. {advice}")
        if new := sorted(map(repr, named - index.keys())):
            known = listed([*map(repr, index)])
            raise InputError(f"The network has no output for {listed(new)}, only {known}. {advice}")
        return np.array([index[name] for name in names.tolist()])

    @property
    def _outputs(self) -> int:
        return 1 if len(self.classes_) == 2 else len(self.classes_)

    def _targets(self, answers: NDArray) -> Targets:
        return answers[:, None] == np.arange(len(self.classes_))[-self._outputs :]
