"""How long a command may take before its core counts as hung."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from thresyn.common.errors import DeviceError
from thresyn.model.array.config import ArrayConfig
from thresyn.model.config import EngineConfig
from thresyn.model.layers.config import LayersConfig

LATENCY = 40
"""More cycles than any of the engines' pipelines takes from end to end."""
MARGIN = 2
"""Patience is this many times the bounds below."""


class HungError(DeviceError):
    """A core that is alive, but has not finished a command in the time that it can take."""

    def __init__(self, patience: int) -> None:
        super().__init__(patience)

    def __str__(self) -> str:
        return (
            f"The core has hung: it gave no reply in {self.args[0]:,} cycles, which is longer "
            "than the command can take. Reset it, or start the simulator again."
        )


def patience_for(config: EngineConfig, fields: Mapping[str, ArrayLike], held: int | None) -> int:
    """More cycles than a command with these fields takes. `held` counts the array's patterns.

    Only the fields that repeat work matter, so a new command is covered if it uses their names.
    """

    def most(name: str) -> int:
        value = fields.get(name, 0)
        return value if isinstance(value, int) else int(np.max(np.asarray(value), initial=0))

    if isinstance(config, ArrayConfig):
        # The lanes take a column in `folds` cycles. A walk waits for each before the next.
        length = max(config.inputs, config.neurons)
        stream = length * (config.folds + 1) + 2 * LATENCY
        walk = length * (config.folds + LATENCY)
        step = 3 * walk if "gain" in fields else stream
        # Graded learning streams the whole pattern once for each neuron.
        presentation = stream * (length if "rate" in fields else 3)
        presentations = most("passes") * (config.patterns if held is None else held)
        cycles = most("limit") * step + presentations * presentation
        # A completion starts a recall up to three times.
        cycles += (3 * 3 + 2 * most("samples")) * walk
        # At a temperature each visit takes noise off the sums and puts it back, a weight at a time.
        noise = min(most("temperature") // 100, 4 * length)
        visit = 2 * (LATENCY + config.state_words + (noise + 4) * config.folds)
        cycles += most("sweeps") * length * visit
        if "flips" in fields:  # Each trial is a recall.
            cycles *= most("count")
    else:
        assert isinstance(config, LayersConfig)
        # A sample reads each row forwards, backwards and to update it.
        sample = 3 * (config.weight_rows + config.layers * (config.neurons + LATENCY))
        cycles = config.inputs + sample * (1 + most("passes") * most("count"))
    return MARGIN * (cycles + 4 * config.longest_transfer + LATENCY)
