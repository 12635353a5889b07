"""The driver of each engine."""

from collections.abc import Callable
from typing import Any

from thresyn.drivers.base import Channel
from thresyn.drivers.graded import array_driver
from thresyn.drivers.layers import LayersDriver
from thresyn.model.config import EngineConfig

DRIVERS: dict[str, Callable[[Any, Channel], Any]] = {"array": array_driver, "layers": LayersDriver}


def driver_for(config: EngineConfig, channel: Channel) -> Any:
    return DRIVERS[config.engine](config, channel)
