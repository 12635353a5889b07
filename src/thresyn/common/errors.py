"""The errors that thresyn raises on purpose. Each message says what happened and what to do."""

import re
from numbers import Integral

OPTION = re.compile(r"`(?P<name>[a-z][a-z_]*)=(?P<value>[^`]+)`")
"""What `option` writes."""


class ThresynError(Exception):
    """The base of all of them. The command line prints these without a traceback."""


class InputError(ThresynError, ValueError):
    """A parameter, array or file that cannot be used."""


class StoreError(ThresynError):
    """Patterns that the memory cannot hold. The memory is as it was before."""


class ToolError(ThresynError):
    """A compiler, simulator, synthesis tool or programmer that is missing or failed."""


class DeviceError(ThresynError):
    """A board or simulated core that does not answer, or does not answer as it should."""


def option(name: str, value: object = "...") -> str:
    """Name a parameter in a message: f"Pass {option('size', '8x8')}." says `size=8x8`.

    The command line prints that as its flag: --size 8x8. True and False become --name and
    --no-name, and a field of a build's configuration becomes --set name=value.
    """
    return f"`{name}={value}`"


def require_int(name: str, value: object, low: int, high: int) -> int:
    """Return `value` if it is a whole number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")
    return int(value)


def require_choice(name: str, value: object, choices: tuple[str, ...]) -> str:
    """Return `value` if it is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value
