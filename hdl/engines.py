"""The engines by name, for the code that serves them all alike."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from amaranth.lib import wiring

from thresyn.hdl.array.core import ArrayCore
from thresyn.hdl.layers.core import LayersCore
from thresyn.model.array import commands as array_commands
from thresyn.model.array.config import ArrayConfig
from thresyn.model.commands import Command
from thresyn.model.config import EngineConfig
from thresyn.model.layers import commands as layers_commands
from thresyn.model.layers.config import LayersConfig


@dataclass(frozen=True, kw_only=True)
class Engine:
    number: int
    """What a board announces."""
    config: type[EngineConfig]
    example: EngineConfig
    """A small build, for when no board is named."""
    commands: tuple[Command, ...]
    core: Callable[[Any, Any], wiring.Component]
    """The gateware for a configuration, holding the given contents (or None) at power-up."""


ENGINES = {
    "array": Engine(
        number=1,
        config=ArrayConfig,
        example=ArrayConfig(neurons=16, lanes=8, trials=True),
        commands=array_commands.COMMANDS,
        core=ArrayCore,
    ),
    "layers": Engine(
        number=2,
        config=LayersConfig,
        commands=layers_commands.COMMANDS,
        example=LayersConfig(),
        core=LayersCore,
    ),
}


def core_for(config: EngineConfig, contents: object = None) -> wiring.Component:
    return ENGINES[config.engine].core(config, contents)
