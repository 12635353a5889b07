"""The checks for each engine, which `verify` and `hil` both run."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from thresyn.model.config import EngineConfig
from thresyn.sim.checks import array, layers
from thresyn.sim.checks.scoreboard import Scoreboard

Check = Callable[[Scoreboard[Any], np.random.Generator], None]

_CHECKS: dict[str, Callable[[Any], Mapping[str, Check]]] = {
    "array": array.checks,
    "layers": layers.checks,
}
_RANDOM_COMMANDS: dict[str, Callable[[Scoreboard[Any], np.random.Generator, int], None]] = {
    "array": array.random_commands,
    "layers": layers.random_commands,
}


def checks_for(config: EngineConfig) -> Mapping[str, Check]:
    """Directed checks by name, at the build's full size. Each starts from any state."""
    return _CHECKS[config.engine](config)


def random_commands(scoreboard: Scoreboard[Any], rng: np.random.Generator, count: int) -> None:
    """A seeded sequence of about `count` commands that uses every kind the build has."""
    _RANDOM_COMMANDS[scoreboard.model.config.engine](scoreboard, rng, count)
