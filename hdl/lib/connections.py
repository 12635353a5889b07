"""Wiring that `wiring.connect` does not cover."""

from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Value


def joined(ports: Sequence[Value], values: Sequence[Value]) -> list[Any]:
    """The assignments of `values` to an array of `ports`."""
    return [port.eq(value) for port, value in zip(ports, values, strict=True)]


def alike(target: object, source: object, *names: str) -> list[Any]:
    """The assignments to the ports of `target` from those of `source` with the same `names`."""
    return [getattr(target, name).eq(getattr(source, name)) for name in names]
