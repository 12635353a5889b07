"""Trains 64-32-10 on the digits in each board's compiled RTL, and counts the cycles.

    python bench/layers_speed.py [BOARD ...] [--passes N]

The weights after the whole run must equal the model's. Rates are at the preset's clock, which
`thresyn build` checks, and leave out the UART.
"""

import argparse
from contextlib import closing

import numpy as np
from sklearn.datasets import load_digits

from thresyn import BackpropClassifier
from thresyn.boards.catalog import board_named
from thresyn.boards.layer_presets import LAYER_PRESETS
from thresyn.devices.opening import open_device
from thresyn.hdl.driver import Channel
from thresyn.hdl.layers.driver import LayersDriver
from thresyn.model.commands import TRAILER, Words, unpack_fields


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


def measure(board: str, passes: int | None) -> str:
    features, labels = load_digits(return_X_y=True)
    preset = board_named(board).preset(engine="layers")
    model = BackpropClassifier(passes=passes).fit(features, labels)
    rtl = BackpropClassifier(passes=passes, on="sim", board=board).fit(features, labels)
    if not np.array_equal(rtl.network_.weights, model.network_.weights):
        raise SystemExit(f"{board}: the RTL's weights differ from the model's.")
    presentations = rtl.n_iter_ * len(labels)
    training = rtl.cycles_ / presentations

    inputs = rtl.formats_.value.encode(rtl.scaling_.apply(features[:100]))
    device: LayersDriver = open_device("sim", preset.config)
    with closing(device):
        device.restore(rtl.network_)
        predicting = device.predict(inputs).cycles.mean()
        device.channel = counter = Counting(device.channel)
        device.write_samples(inputs, labels[:100, None] == rtl.classes_)
    cells = (
        board,
        f"{preset.clock_mhz:g} MHz",
        f"{training:,.0f}",
        f"{preset.clock_mhz * 1e6 / training:,.0f}",
        f"{counter.cycles / len(inputs):,.0f}",
        f"{predicting:,.0f}",
        f"{presentations:,}",
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("boards", nargs="*", default=list(LAYER_PRESETS))
    parser.add_argument("--passes", type=int, help="default: the classifier's")
    args = parser.parse_args()
    print(
        "| Board | Clock | Cycles to train a sample | Samples a second | Cycles to load one "
        "| Cycles to predict one | Presentations, same weights as the model |\n"
        + "| --- " * 7
        + "|"
    )
    for board in args.boards:
        print(measure(board, args.passes), flush=True)


if __name__ == "__main__":
    main()
