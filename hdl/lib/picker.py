"""Trees of multiplexers, for picking one of hundreds of values that lie all over a chip."""

from collections.abc import Sequence

from amaranth.hdl import Array, Module, Value

from thresyn.hdl.lib.pipeline import delayed, register

DIGIT_BITS = 3
WIDEST_ROOT = 12
TIER_LATENCY = 2
"""One register follows each multiplexer, and another spans the way to the next."""
PICK_LEAD = 2


def radices(count: int) -> list[int]:
    """The inputs of each multiplexer at each tier, from the values to the root."""
    if count <= WIDEST_ROOT:
        return [count]
    return [2**DIGIT_BITS, *radices(-(-count // 2**DIGIT_BITS))]


def choose(m: Module, values: Sequence[Value], radix: int, digit: Value) -> list[Value]:
    """One tier: of each `radix` values, the one that `digit` named a cycle before them.

    A multiplexer with too few values repeats its last.
    """
    digit, chosen = digit[: (radix - 1).bit_length()], []
    for first in range(0, len(values), radix):
        ours = list(values[first : first + radix])
        ours += ours[-1:] * (2 ** len(digit) - len(ours))
        here = register(m, digit, "digit_here", keep=len(values) > radix)
        chosen.append(register(m, Array(ours)[here].as_value(), "chosen"))
    return chosen


def pick_latency(count: int) -> int:
    return TIER_LATENCY * len(radices(count))


def pick(m: Module, values: Sequence[Value], index: Value) -> Value:
    """`values[index]`, after `pick_latency`. `index` comes `PICK_LEAD` cycles before the values."""
    index = register(m, index, "index")
    for radix in radices(len(values)):
        values = [register(m, value, "picked") for value in choose(m, values, radix, index)]
        index = delayed(m, index[DIGIT_BITS:], TIER_LATENCY, "index")[-1]
    return values[0]
