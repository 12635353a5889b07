"""Registers for datapaths. None has a reset, which would cost routing and buy nothing."""

from typing import Any

from amaranth.hdl import Module, Signal, Value


def register(m: Module, value: Any, name: str, *, keep: bool = False) -> Any:
    """`value`, one cycle later. `keep` stops synthesis from merging it with its copies."""
    late = Signal.like(value, name=name, reset_less=True, attrs={"keep": 1} if keep else {})
    m.d.sync += late.eq(value)
    return late


def delayed(m: Module, value: Any, cycles: int, name: str) -> list[Any]:
    """`value` after 0, 1, ... `cycles` cycles."""
    taps = [value]
    for cycle in range(1, cycles + 1):
        taps.append(register(m, taps[-1], f"{name}_{cycle}"))
    return taps


def thermometer(count: Value, width: int) -> Value:
    """`width` bits, of which the lowest `count` are set. A shift maps to less than comparisons."""
    return ~(Value.cast(2**width - 1) << count)[:width]
