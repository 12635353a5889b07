"""The worked example in Marsalli's "McCulloch-Pitts Neurons", and any other truth table."""

from contextlib import closing
from dataclasses import dataclass

import numpy as np

import thresyn
from thresyn.common import progress
from thresyn.common.errors import require_int
from thresyn.devices.keeper import borrowing
from thresyn.devices.layers import config_for
from thresyn.devices.opening import open_device
from thresyn.model.layers.interface import LayersDevice, Network
from thresyn.reproduce.tables import TruthTable

Weights = tuple[float, ...]

EXAMPLE = TruthTable.parse("11=1, 10=1, 01=0, 00=0")
XOR = TruthTable.parse("xor")
PRINTED_ANSWER = (-1, 1, -1)
"""What the text gives as the example's final weights."""
MAX_PASSES = 1000


@dataclass(frozen=True)
class Step:
    pass_number: int
    inputs: tuple[float, ...]
    desired: int
    total: float
    """w . x, before the step."""
    actual: int
    weights: Weights
    """After the step, the bias first."""


@dataclass(frozen=True)
class History:
    table: TruthTable
    steps: list[Step]
    ending: str
    """"clean": a pass had no mistake. "cycle": a pass ended on weights that an earlier one began
    with, so none ever will be clean. "limit": neither, within the passes allowed."""
    cycles: int | None
    """Spent on learning. None on the model."""

    @property
    def weights(self) -> Weights:
        return self.steps[-1].weights

    @property
    def passes(self) -> int:
        return self.steps[-1].pass_number


def teach(
    table: TruthTable,
    *,
    passes: int = MAX_PASSES,
    on: str = "sim",
    board: str | None = None,
    preset: str | None = None,
) -> History:
    """Present one row at a time from zero weights, and read the device after each."""
    require_int("passes", passes, 1, MAX_PASSES)
    sizes = [table.width, 1]
    with (
        closing(open_device(on, config_for(sizes), board=board, preset=preset)) as device,
        borrowing(device),
        progress.task("Teaching the perceptron") as update,
    ):
        device.config.require_room(sizes, "multiply")
        device.restore(Network.blank(*sizes))
        steps: list[Step] = []
        starts: set[Weights] = {(0,) * (1 + table.width)}
        ending, cycles = "limit", 0
        for number in range(1, passes + 1):
            update(f"pass {number}")
            for inputs, desired in zip(table.inputs, table.outputs, strict=True):
                step, spent = _present(device, number, inputs, desired)
                steps.append(step)
                cycles += spent or 0
            clean = all(step.actual == step.desired for step in steps[-len(table.inputs) :])
            if clean or steps[-1].weights in starts:
                ending = "clean" if clean else "cycle"
                break
            starts.add(steps[-1].weights)
    return History(table, steps, ending, cycles or None)


def _present(
    device: LayersDevice, number: int, inputs: tuple[float, ...], desired: int
) -> tuple[Step, int | None]:
    def plain(code: int) -> float:
        return code / one if code % one else code // one

    # At the finest rate, which leaves the most room, an input of 1 moves a weight by `one` codes.
    formats = device.config.formats
    one, sample = formats.value.one, formats.value.encode([inputs])
    total = plain(device.predict(sample).sums.item())
    device.write_samples(sample, np.array([[desired]], bool))
    training = device.train("perceptron", formats.finest_rate, 1)
    weights = tuple(map(plain, device.snapshot().weights.tolist()))
    step = Step(number, inputs, desired, total, desired ^ training.mistakes, weights)
    return step, training.cycles


def rows_missed(table: TruthTable, weights: Weights) -> list[tuple[float, ...]]:
    """The inputs for which a neuron with `weights` gives the wrong output."""
    rows = zip(table.inputs, table.outputs, strict=True)
    return [inputs for inputs, desired in rows if (np.dot(weights, (1, *inputs)) >= 0) != desired]


def teach_by_backprop(
    table: TruthTable,
    *,
    seed: int = 0,
    on: str = "sim",
    board: str | None = None,
    preset: str | None = None,
) -> thresyn.BackpropClassifier:
    """A network with one hidden layer, trained on `table`. Only this imports scikit-learn."""
    hidden = min(4 * table.width, 32)
    network = thresyn.BackpropClassifier(
        hidden, random_state=seed, on=on, board=board, preset=preset
    )
    return network.fit(table.inputs, table.outputs)
