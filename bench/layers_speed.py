"""Trains 64-32-10 on the digits in each board's compiled RTL, and counts the cycles."""

from contextlib import closing
from dataclasses import dataclass

import numpy as np
from sklearn.datasets import load_digits

from thresyn import BackpropClassifier
from thresyn.boards.catalog import board_named
from thresyn.boards.design import plan_design
from thresyn.boards.layer_presets import LAYER_PRESETS
from thresyn.devices.opening import open_device
from thresyn.hdl.driver import Channel
from thresyn.hdl.layers.driver import LayersDriver
from thresyn.model.commands import TRAILER, Words, unpack_fields

PASSES = 2
TIMED_SAMPLES = 100


@dataclass(frozen=True, kw_only=True)
class LayersSpeed:
    """Mean cycles for one sample. `train` leaves out loading it, and `predict` includes that."""

    board: str
    preset: str
    clock_mhz: float
    train: float
    load: float
    predict: float


class Counting:
    """A channel that adds up the cycles of all the commands that go through it."""

    def __init__(self, channel: Channel) -> None:
        self.channel, self.cycles = channel, 0

    def exchange(self, commands: Words, reply_words: int, *, once: bool) -> Words:
        replies = self.channel.exchange(commands, reply_words, once=once)
        self.cycles += int(unpack_fields(TRAILER, replies[:, -1])["cycles"].sum())
        return replies

    def close(self) -> None:
        self.channel.close()


def training(seed: int) -> list[LayersSpeed]:
    """Every preset of the layer engine. Fails unless its weights equal the model's."""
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
        predicting = device.predict(inputs).cycles.mean()
        device.channel = loading = Counting(device.channel)
        device.write_samples(inputs, labels[:TIMED_SAMPLES, None] == rtl.classes_)
    return LayersSpeed(
        board=board,
        preset=name,
        clock_mhz=plan_design(board_named(board), preset.config, preset.clock_mhz).clock_mhz,
        train=rtl.cycles_ / (rtl.n_iter_ * len(labels)),
        load=loading.cycles / TIMED_SAMPLES,
        predict=float(predicting),
    )
