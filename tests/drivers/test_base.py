"""What every driver does before it sends a command."""

import numpy as np
import pytest

from thresyn.common.errors import DeviceError
from thresyn.drivers.graded import array_driver
from thresyn.model.array.commands import STATUS
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Activation, RecallOptions

PROBE, ROUNDS = np.ones((1, 4), bool), RecallOptions("rounds", 1)


@pytest.mark.parametrize(
    "call",
    [
        lambda d: d.recall(PROBE, ROUNDS, PROBE),
        lambda d: d.graded_recall(PROBE * 1, Activation(0), ROUNDS, PROBE),
        lambda d: d.match(PROBE * 1, PROBE),
        lambda d: d.sample(PROBE, PROBE, 1, 1, np.array([1])),
        lambda d: d.perceptron(1, 1, 2),
        lambda d: d.trials(1, 1, 0, ROUNDS, hide=True),
        lambda d: d.hold(0, "custom"),
    ],
)
def test_an_older_board_is_sent_nothing_that_it_lacks(call):
    class FirstVersion:
        version = 1

        def exchange(self, commands, reply_words, **_):
            assert commands.tolist() == [[STATUS.opcode]]
            return np.zeros((1, reply_words), np.uint32)

    with pytest.raises(DeviceError, match="needs protocol version 2"):
        call(array_driver(ArrayConfig(neurons=4, graded=True), FirstVersion()))
