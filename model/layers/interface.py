"""What a layer engine can do, wherever it runs. Arguments are taken to be valid.

All numbers are codes in the build's formats. Samples are rows of inputs, and their targets.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.formats import Codes

Targets = NDArray[np.bool_] | Codes
"""For each sample a row: of a bit for each output, or for regression of one code.

That is the sum that every output is to have, in the format of a weight.
"""


@dataclass(frozen=True)
class Network:
    """All that an engine has learned. Samples are not part of it: each training brings its own."""

    sizes: Codes
    """The number of inputs, then of neurons in each layer."""
    weights: Codes = field(metadata={"axes": ("weight",)})
    """Layer by layer and neuron by neuron, each neuron's bias first."""
    synapse: str = "multiply"
    activation: str = "sigmoid"

    @classmethod
    def of(
        cls, layers: list[NDArray], synapse: str = "multiply", activation: str = "sigmoid"
    ) -> Network:
        """From one matrix a layer, in which row i is neuron i and column 0 is the bias."""
        sizes = [layers[0].shape[1] - 1, *map(len, layers)]
        weights = np.concatenate([layer.ravel() for layer in layers])
        return cls(np.array(sizes, np.int64), weights.astype(np.int64), synapse, activation)

    @classmethod
    def blank(cls, inputs: int, outputs: int) -> Network:
        """One layer, with every weight zero."""
        return cls.of([np.zeros((outputs, 1 + inputs))])

    @property
    def layers(self) -> list[Codes]:
        return split_layers(self.weights, self.sizes)


def split_layers(weights: NDArray, sizes: Codes) -> list[NDArray]:
    """Views of flat `weights`, as the matrices that `Network.of` takes."""
    shapes = [(neurons, 1 + inputs) for inputs, neurons in pairwise(sizes)]
    parts = np.split(weights, np.cumsum([rows * columns for rows, columns in shapes])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


@dataclass(frozen=True)
class TrainingResult:
    """The tallies of some passes. Each sample is judged before it is learned from."""

    passes: int
    mistakes: int
    """Samples of the last pass in which some output was on the wrong side of zero.

    In regression: more than a quarter from its target.
    """
    misclassified: int
    """Samples of the last pass whose largest output, the first of equals, had a target of 0.

    In regression: none.
    """
    saturations: int
    """Updates, in all the passes, that would have taken a weight past max_code."""
    cycles: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Prediction:
    sums: Codes = field(metadata={"axes": ("sample", "output")})
    """Of the output neurons, rounded down to the fraction bits of a weight."""
    cycles: NDArray[np.int64] | None = field(default=None, compare=False)


class LayersDevice(ABC):
    config: LayersConfig

    @abstractmethod
    def snapshot(self) -> Network: ...

    @abstractmethod
    def restore(self, contents: Network) -> None:
        """Set the shape and the weights. Samples must be written again after this."""

    @abstractmethod
    def write_samples(self, inputs: Codes, targets: Targets) -> None:
        """Replace the held samples with at most `config.capacity` others."""

    @abstractmethod
    def train(self, loss: str, rate: int, passes: int, until_clean: bool = False) -> TrainingResult:
        """Learn from the held samples, one at a time and in order. A rate of 0 only tallies."""

    @abstractmethod
    def predict(self, inputs: Codes) -> Prediction: ...

    def close(self) -> None:  # noqa: B027 (the model has nothing to release)
        """Release the simulator or the port."""
