"""Neural hardware that learns on an open FPGA."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from thresyn.memory import Memory as Memory
    from thresyn.model.errors import DeviceError as DeviceError
    from thresyn.model.errors import InputError as InputError
    from thresyn.model.errors import StoreError as StoreError
    from thresyn.model.errors import ThresynError as ThresynError
    from thresyn.model.errors import ToolError as ToolError

# Imported on first use, so that `thresyn --help` does not wait for numpy or scikit-learn.
_HOMES = {
    "Memory": "thresyn.memory",
    "DeviceError": "thresyn.model.errors",
    "InputError": "thresyn.model.errors",
    "StoreError": "thresyn.model.errors",
    "ThresynError": "thresyn.model.errors",
    "ToolError": "thresyn.model.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'thresyn' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
