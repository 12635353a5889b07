"""The checks for each engine, which `verify` and `hil` both run."""

from collections.abc import Callable, Mapping

import numpy as np

from thresyn.model.config import EngineConfig
from thresyn.model.engines import Device
from thresyn.sim.checks import array, layers
from thresyn.sim.checks.refusals import unknown_opcodes
from thresyn.sim.checks.scoreboard import Scoreboard

Check = Callable[[Scoreboard[Device], np.random.Generator], None]

_SUITES = {"array": array, "layers": layers}
REPEATS = 255


def checks_for(config: EngineConfig) -> Mapping[str, Check]:
    """Directed checks by name, at the build's full size. Each starts from any state."""
    return _SUITES[config.engine].checks(config)


def random_commands(scoreboard: Scoreboard[Device], rng: np.random.Generator, count: int) -> None:
    """A seeded sequence of about `count` commands that uses every kind the build has."""
    _SUITES[scoreboard.model.config.engine].random_commands(scoreboard, rng, count)


def refusals(scoreboard: Scoreboard[Device], rng: np.random.Generator) -> None:
    """For gateware alone, since the model takes its arguments to be valid."""
    unknown_opcodes(scoreboard)
    _SUITES[scoreboard.model.config.engine].refusals(scoreboard, rng)


def long_runs(scoreboard: Scoreboard[Device], rng: np.random.Generator) -> None:
    """Many passes and trials on a tiny network, which fill the low byte of their counters."""
    _SUITES[scoreboard.model.config.engine].long_runs(scoreboard, rng, REPEATS)
