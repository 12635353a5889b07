"""What the classifiers on the layer engine share."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state

from thresyn.common import progress
from thresyn.common.errors import InputError, require_choice
from thresyn.devices.layers import config_for
from thresyn.devices.opening import open_device
from thresyn.estimators.base import Arrays, DeviceClassifier, Facts, parameters
from thresyn.estimators.scaling import Floats
from thresyn.estimators.training import Trainer
from thresyn.model.layers.commands import SYNAPSES
from thresyn.model.layers.formats import DEFAULT_FORMATS, Formats
from thresyn.model.layers.interface import LayersDevice, Network

MAX_PASSES = 1_000_000


@parameters
class LayeredClassifier(DeviceClassifier):
    """Two classes share one output. More have one each, and the largest sum wins."""

    formats: Formats | None = None

    def decision_function(self, X: ArrayLike) -> Floats:
        """The sum of each output neuron. With two classes, a positive one means the second."""
        features = self._features(X)
        network, formats = self.network_, self.formats_
        with self._device(network.sizes.tolist(), network.synapse, formats) as device:
            device.restore(network)
            sums = device.predict(formats.value.encode(self.scaling_.apply(features))).sums
        # Sums come rounded down. The middle of each step is never zero, and has the sum's sign.
        return formats.weight.decode((sums[:, 0] if len(self.classes_) == 2 else sums) + 0.5)

    def predict(self, X: ArrayLike) -> NDArray:
        sums = self.decision_function(X)
        return self.classes_[(sums > 0).astype(int) if sums.ndim == 1 else sums.argmax(axis=1)]

    @abstractmethod
    def _architecture(self) -> tuple[list[int], str]:
        """The sizes of the hidden layers, and the kind of synapse."""

    @abstractmethod
    def _first_weights(self, sizes: list[int], random: RandomState) -> Network: ...

    @abstractmethod
    def _train(self, trainer: Trainer, update: progress.Update) -> Network:
        """Train the device, calling `_note` after each round, and return the weights to keep."""

    def _learn(self, features: Floats, labels: NDArray[np.intp]) -> None:
        if self.formats is not None and not isinstance(self.formats, Formats):
            raise InputError(f"formats must be a thresyn.Formats or None, not {self.formats!r}.")
        hidden, synapse = self._architecture()
        sizes = [features.shape[1], *hidden, len(self._output_classes())]
        random = check_random_state(self.random_state)
        order, self.saturations_ = random.permutation(len(labels)), 0
        with self._device(sizes, synapse, self.formats) as device, progress.task("Training") as say:
            self.formats_: Formats = device.config.formats
            device.restore(self._first_weights(sizes, random))
            inputs = self.formats_.value.encode(features)[order]
            trainer = Trainer(device, inputs, labels[order, None] == self._output_classes())
            self.network_ = self._train(trainer, say)
            device.restore(self.network_)  # A board is left with the best weights, not the last.

    @property
    def contents_(self) -> Network:
        return self.network_

    def _output_classes(self) -> NDArray[np.intp]:
        return np.array([1]) if len(self.classes_) == 2 else np.arange(len(self.classes_))

    @contextmanager
    def _device(
        self, sizes: list[int], synapse: str, formats: Formats | None
    ) -> Iterator[LayersDevice]:
        default = config_for(sizes, formats or DEFAULT_FORMATS)
        with closing(open_device(self.on, default, board=self.board, preset=self.preset)) as device:
            device.config.require_room(sizes, synapse)
            if formats not in (None, device.config.formats):
                raise InputError(
                    f"This classifier uses {formats}, but the build has {device.config.formats}. "
                    "Use a build with the classifier's formats, or fit again with formats=None."
                )
            yield device

    def _learned(self) -> tuple[Facts, Arrays]:
        facts = {
            "formats": self.formats_.as_fields(),
            "synapse": self.network_.synapse,
            "passes": self.n_iter_,
            "saturations": self.saturations_,
        }
        return facts, {"sizes": self.network_.sizes, "weights": self.network_.weights}

    def _recover(self, facts: Facts, arrays: Arrays) -> None:
        self.formats_ = Formats.from_fields(facts["formats"])
        self.formats = None if self.formats_ == DEFAULT_FORMATS else self.formats_
        sizes, weights = (arrays[k].astype(np.int64, casting="safe") for k in ("sizes", "weights"))
        ends = [self.n_features_in_, len(self._output_classes())]
        if sizes.ndim != 1 or len(sizes) < 2 or sizes.min() < 1 or [sizes[0], sizes[-1]] != ends:
            raise ValueError("its layers do not match its features and classes")
        synapse = require_choice("synapse", facts["synapse"], SYNAPSES)
        config_for(sizes.tolist(), self.formats_).require_room(sizes.tolist(), synapse)
        if weights.shape != ((1 + sizes[:-1]) @ sizes[1:],):
            raise ValueError("its weights do not match its layers")
        if max(-int(weights.min()), weights.max()) > self.formats_.weight.max_code:
            raise ValueError("its weights are out of range")
        self.network_ = Network(sizes, weights, synapse)
        self.n_iter_, self.saturations_ = int(facts["passes"]), int(facts["saturations"])
