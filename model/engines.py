"""The golden model of each engine."""

from collections.abc import Callable
from typing import Any, overload

from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.graded_device import array_model
from thresyn.model.array.interface import ArrayDevice
from thresyn.model.config import EngineConfig
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.device import LayersModel
from thresyn.model.layers.interface import LayersDevice

Device = ArrayDevice | LayersDevice
"""An engine, wherever it runs: the model, the compiled RTL or a board."""

MODELS: dict[str, Callable[[Any], Device]] = {"array": array_model, "layers": LayersModel}


@overload
def model_for(config: ArrayConfig) -> ArrayDevice: ...
@overload
def model_for(config: LayersConfig) -> LayersDevice: ...
@overload
def model_for(config: EngineConfig) -> Device: ...
def model_for(config: EngineConfig) -> Device:
    return MODELS[config.engine](config)
