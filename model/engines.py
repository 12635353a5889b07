"""The golden model of each engine."""

from collections.abc import Callable
from typing import Any

from thresyn.model.array.graded_device import array_model
from thresyn.model.config import EngineConfig
from thresyn.model.layers.device import LayersModel

MODELS: dict[str, Callable[[Any], Any]] = {"array": array_model, "layers": LayersModel}


def model_for(config: EngineConfig) -> Any:
    return MODELS[config.engine](config)
