"""Trains 64-32-10 on the digits in each board's compiled RTL, and counts the cycles."""

from contextlib import closing
from dataclasses import dataclass

import numpy as np
from sklearn.datasets import load_digits

from thresyn import BackpropClassifier
from thresyn.boards.layer_presets import LAYER_PRESETS
from thresyn.devices.opening import open_device
from thresyn.hdl.layers.driver import LayersDriver
from thresyn.model.commands import words_for
from thresyn.model.engines import model_for

PASSES = 2
TIMED_SAMPLES = 100


@dataclass(frozen=True, kw_only=True)
class LayersSpeed:
    """Mean cycles for one sample. `train` leaves out loading it, and `predict` includes that."""

    board: str
    preset: str
    train: float
    predict: float
    words: int
    """In the command that asks for a prediction."""


def training(seed: int) -> list[LayersSpeed]:
    """Every preset of the layer engine. Fails unless its results equal the model's."""
    return [_measure(board, name, seed) for board, named in LAYER_PRESETS.items() for name in named]


def _measure(board: str, name: str, seed: int) -> LayersSpeed:
    features, labels = load_digits(return_X_y=True)
    preset = LAYER_PRESETS[board][name]
    model, rtl = (
        BackpropClassifier(passes=PASSES, random_state=seed, on=on, board=board, preset=name)
        for on in ("model", "sim")
    )
    weights = [each.fit(features, labels).network_.weights for each in (model, rtl)]
    if not np.array_equal(*weights):
        raise SystemExit(f"{board} {name}: the RTL's weights differ from the model's.")

    inputs = rtl.formats_.value.encode(rtl.scaling_.apply(features[:TIMED_SAMPLES]))
    device: LayersDriver = open_device("sim", preset.config)
    with closing(device):
        device.restore(rtl.network_)
        predicted = device.predict(inputs)
    golden = model_for(preset.config)
    golden.restore(rtl.network_)
    if not np.array_equal(predicted.sums, golden.predict(inputs).sums):
        raise SystemExit(f"{board} {name}: the RTL's sums differ from the model's.")
    return LayersSpeed(
        board=board,
        preset=name,
        train=rtl.cycles_ / (rtl.n_iter_ * len(labels)),
        predict=float(predicted.cycles.mean()),
        words=1 + words_for(inputs.shape[1], preset.config.value_bits),
    )
