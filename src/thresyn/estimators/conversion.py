"""Brings a network of floats into the engine's formats, by rescaling what it can."""

import math
from dataclasses import dataclass

import numpy as np

from thresyn.common.errors import InputError, option
from thresyn.devices.layers import config_for
from thresyn.estimators.foreign import ForeignNetwork
from thresyn.estimators.scaling import Floats, Scaling
from thresyn.model.layers.device import LayersModel
from thresyn.model.layers.formats import Formats
from thresyn.model.layers.interface import Network

FEWEST_SAMPLES = 10
TAILS = (0, 0.001, 0.01)
"""The shares of extreme values to try clipping. Left in, a wild one would squeeze the others."""
GOOD_ENOUGH = 0.995
"""At this agreement, no narrower ranges are tried."""
FILL = 0.8
"""The share of the values' range that the samples take. The rest is for those not yet seen."""
TOLERANCE = 0.1
"""Two regressors agree if they are within this many standard deviations of the original's."""
STEPS = 1, 1 / 8
"""How far an update may move its own sample's sum, for an error of 1: in a classifier, and in a
regressor, where a whole step would chase the noise and double the squared error."""


@dataclass(frozen=True, kw_only=True)
class Conversion:
    network: Network
    scaling: Scaling
    outputs: Scaling
    """Its `undo` turns a sum into the original's output, but for what a softmax ignores."""
    agreement: float
    stable_rate: float
    """A learning rate that does not undo what the network knows."""


def convert(original: ForeignNetwork, features: Floats, formats: Formats) -> Conversion:
    """With the widest of the ranges that agree best with the `original` on `features`."""
    if len(features) < FEWEST_SAMPLES:
        raise InputError(
            f"X must have at least {FEWEST_SAMPLES} typical samples, to set the ranges of the "
            f"numbers, and it has {len(features)}."
        )
    with np.errstate(over="ignore", invalid="ignore"):
        values = original.values(features)
    if not all(np.abs(each).max() < 1e100 for each in values):
        raise InputError("The samples in X take the original network's sums past 1e100.")
    made, refusals = list[Conversion](), []
    for tail in (each for each in TAILS if not each or each * len(features) >= 1):
        if made and made[-1].agreement >= GOOD_ENOUGH:
            break
        try:
            made.append(_converted(original, values, formats, tail))
        except InputError as refusal:
            refusals.append(refusal)
    if not made:
        raise refusals[0]
    return max(made, key=lambda each: each.agreement)


def _converted(
    original: ForeignNetwork, values: list[Floats], formats: Formats, tail: float
) -> Conversion:
    """Each layer is rewritten for inputs of (value - centre) / spread, and sets the next one's."""
    weight, value, relu = formats.weight, formats.value, original.activation == "relu"
    reach, heaviest = FILL * value.max_code / value.one, weight.max_code / weight.one
    scaling = taken = _input_scaling(_trimmed(values[0], tail), original.layers[0][:, 1:], reach)
    layers, inputs = [], []
    for number, layer in enumerate(original.layers):
        inputs.append(taken.apply(values[number]).clip(-reach / FILL, reach / FILL))
        layer = np.column_stack(
            [layer[:, 0] + layer[:, 1:] @ taken.centre, layer[:, 1:] * taken.units]
        )
        ones = np.ones(len(layer))
        if number == len(original.layers) - 1:
            layer, outputs = _output_layer(
                original, layer, inputs[-1], _trimmed(values[-1], tail), heaviest
            )
        elif relu:
            # A rectifier passes any scale. Half a code on the bias makes it round to nearest.
            largest = _trimmed(values[number + 1], tail).max(axis=0)
            spread = np.maximum(largest / reach, np.abs(layer).max(axis=1) / (FILL * heaviest))
            taken = Scaling(
                0 * ones,
                np.maximum(spread, _useful_spread(spread, original.layers[number + 1][:, 1:])),
            )
            layer /= taken.spread[:, None]
            layer[:, 0] += 0.5 / value.one
        elif original.activation == "tanh":
            layer, taken = 2 * layer, Scaling(0 * ones, ones)  # The engine's is tanh(s / 2).
        else:
            taken = Scaling(ones / 2, ones / 2)
        _require_range(layer, number, original.activation, formats)
        layers.append(layer)

    codes = [weight.encode(layer) for layer in layers]
    network = Network.of(codes, activation="relu" if relu else "sigmoid")
    model = LayersModel(config_for(original.sizes, formats))
    model.restore(network)
    sums = weight.decode(model.predict(value.encode(scaling.apply(values[0]))).sums + 0.5)
    return Conversion(
        network=network,
        scaling=scaling,
        outputs=outputs,
        agreement=_agreement(original, outputs.undo(sums), values[-1]),
        stable_rate=STEPS[original.classes is None] / _squared_gradient(layers, inputs),
    )


def _trimmed(values: Floats, tail: float) -> Floats:
    """Each column without its extremes, unless they are all that varies."""
    if not (count := int(tail * len(values))):
        return values
    low, high = np.partition(values, [count, -1 - count], axis=0)[[count, -1 - count]]
    return np.where(low < high, values.clip(low, high), values)


def _input_scaling(features: Floats, weights: Floats, reach: float) -> Scaling:
    own = Scaling.of_targets(features, reach)
    return Scaling(own.centre, np.maximum(own.units, _useful_spread(own.units, weights)))


def _useful_spread(spreads: Floats, weights: Floats) -> Floats:
    """The least spread for each input of `weights`, where the samples call for `spreads`.

    One that hardly varies in the samples may do so later. It gets room at no cost in precision, as
    long as its rounding stays small beside that of the others. That is at most four times its own.
    """
    strengths = np.linalg.norm(weights, axis=0)
    typical = np.sqrt(np.mean(np.square(strengths * spreads)))
    free = np.divide(
        typical / 2, strengths, out=np.ones_like(spreads), where=strengths * typical > 1e-100
    )
    return np.where(spreads > 0, np.minimum(free, 4 * spreads), free)


def _output_layer(
    original: ForeignNetwork, layer: Floats, inputs: Floats, outputs: Floats, heaviest: float
) -> tuple[Floats, Scaling]:
    """Scaled so that its weights fit, and its sums suit the engine's own losses."""
    centre, unit = np.zeros(1), min(1.0, float(np.abs(outputs).max())) or 1.0
    if original.classes is None:
        own = Scaling.of_targets(outputs, heaviest / 2)
        centre, unit = own.centre, float(own.units[0]) or 1.0
        layer[:, 0] -= centre
    elif len(layer) > 1:
        # A softmax ignores what all logits share, and the engine's sigmoids do not. So take off the
        # linear function that best puts zero between the two largest.
        biased = np.column_stack([np.ones(len(inputs)), inputs])
        middles = np.sort(biased @ layer.T, axis=1)[:, -2:].mean(axis=1)
        ridge = np.diag([0, *np.ones(inputs.shape[1])]) * len(inputs) / 100
        layer = layer - np.linalg.solve(biased.T @ biased + ridge, biased.T @ middles)
    unit = max(unit, np.abs(layer).max() / (FILL * heaviest))
    return layer / unit, Scaling(centre, np.array([unit]))


def _require_range(layer: Floats, number: int, activation: str, formats: Formats) -> None:
    weight, largest = formats.weight, np.abs(layer).max()
    if largest > weight.max_code / weight.one:
        bits = weight.fraction + 1 + math.ceil(math.log2(largest + 1 / weight.one))
        wider = option("formats", f"Formats(weight=Format({bits}, {weight.fraction}))")
        raise InputError(
            f"Hidden layer {number + 1} needs a weight of {largest:.3g}, and weights of {weight} "
            f"end at {weight.max_code / weight.one:.3g}. A {activation} neuron cannot be rescaled. "
            f"Pass {wider}, or train the original on standardised features with more weight decay."
        )


def _agreement(original: ForeignNetwork, ours: Floats, theirs: Floats) -> float:
    if original.classes is None:
        usual = _trimmed(theirs, TAILS[-1]).std() or 1.0
        return float((np.abs(ours - theirs) <= TOLERANCE * usual).mean())
    if theirs.shape[1] == 1:
        return float(((ours > 0) == (theirs > 0)).mean())
    return float((ours.argmax(axis=1) == theirs.argmax(axis=1)).mean())


def _squared_gradient(layers: list[Floats], inputs: list[Floats]) -> float:
    """The mean squared length of an output's gradient, if half of each layer passes it on."""
    paths, squared = np.eye(len(layers[-1])), 0.0
    for layer, taken in zip(reversed(layers), reversed(inputs), strict=True):
        squared += np.square(paths).sum(axis=1).mean() * (1 + np.square(taken).sum(axis=1).mean())
        paths = paths @ layer[:, 1:] / math.sqrt(2)
    return squared
