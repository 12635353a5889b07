"""A counter that saturates."""

from amaranth.hdl import Module, Signal, Value


def count_up(
    m: Module, count: Signal, step: Value | int, *, when: Value, restart: Value, first: int = 0
) -> None:
    """Add `step` to `count` `when` told, until its top bit is set. `restart` sets it to `first`.

    Stopping at the top bit keeps saturation out of the carry chain.
    """
    with m.If(restart):
        m.d.sync += count.eq(first)
    with m.Elif(when & ~count[-1]):
        m.d.sync += count.eq(count + step)
