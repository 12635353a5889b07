"""Marsaglia's xorshift generator."""

from amaranth.hdl import Value


def xorshift(x: Value, shifts: tuple[int, int, int]) -> Value:
    """The state after `x`."""
    left, right, left_again = shifts
    x ^= (x << left)[: len(x)]
    x ^= x >> right
    return x ^ (x << left_again)[: len(x)]
