"""Neural hardware that learns on an open FPGA."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from thresyn.common.errors import DeviceError as DeviceError
    from thresyn.common.errors import InputError as InputError
    from thresyn.common.errors import StoreError as StoreError
    from thresyn.common.errors import ThresynError as ThresynError
    from thresyn.common.errors import ToolError as ToolError
    from thresyn.estimators.backprop import BackpropClassifier as BackpropClassifier
    from thresyn.estimators.loading import load_classifier as load_classifier
    from thresyn.estimators.perceptron import PerceptronClassifier as PerceptronClassifier
    from thresyn.estimators.prototype import PrototypeClassifier as PrototypeClassifier
    from thresyn.estimators.regressor import BackpropRegressor as BackpropRegressor
    from thresyn.memory.memory import Memory as Memory
    from thresyn.model.layers.formats import Format as Format
    from thresyn.model.layers.formats import Formats as Formats

# Imported on first use, so that `thresyn --help` does not wait for numpy or scikit-learn.
_HOMES = {
    "Memory": "thresyn.memory.memory",
    "BackpropClassifier": "thresyn.estimators.backprop",
    "BackpropRegressor": "thresyn.estimators.regressor",
    "load_classifier": "thresyn.estimators.loading",
    "PerceptronClassifier": "thresyn.estimators.perceptron",
    "PrototypeClassifier": "thresyn.estimators.prototype",
    "Format": "thresyn.model.layers.formats",
    "Formats": "thresyn.model.layers.formats",
    "DeviceError": "thresyn.common.errors",
    "InputError": "thresyn.common.errors",
    "StoreError": "thresyn.common.errors",
    "ThresynError": "thresyn.common.errors",
    "ToolError": "thresyn.common.errors",
}
__all__ = list(_HOMES)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'thresyn' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
