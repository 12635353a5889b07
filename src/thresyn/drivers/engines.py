"""The driver of each engine."""

from collections.abc import Callable
from typing import Any, overload

from thresyn.drivers.base import Channel
from thresyn.drivers.graded import array_driver
from thresyn.drivers.layers import LayersDriver
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import ArrayDevice
from thresyn.model.config import EngineConfig
from thresyn.model.engines import Device
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.interface import LayersDevice

DRIVERS: dict[str, Callable[[Any, Channel], Device]] = {
    "array": array_driver,
    "layers": LayersDriver,
}


@overload
def driver_for(config: ArrayConfig, channel: Channel) -> ArrayDevice: ...
@overload
def driver_for(config: LayersConfig, channel: Channel) -> LayersDevice: ...
@overload
def driver_for(config: EngineConfig, channel: Channel) -> Device: ...
def driver_for(config: EngineConfig, channel: Channel) -> Device:
    return DRIVERS[config.engine](config, channel)
