"""Registers for datapaths. Most have no reset, which would cost routing and buy nothing."""

from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Array, Cat, Const, Module, Mux, Signal, Value

from thresyn.model.commands import WORD_BITS


def register(m: Module, value: Any, name: str, *, keep: bool = False) -> Any:
    """`value`, one cycle later. `keep` stops synthesis from merging it with its copies."""
    late = Signal.like(value, name=name, reset_less=True, attrs={"keep": 1} if keep else {})
    m.d.sync += late.eq(value)
    return late


def delayed(m: Module, value: Any, cycles: int, name: str, *, keep: bool = False) -> list[Any]:
    """`value` after 0, 1, ... `cycles` cycles."""
    taps = [value]
    for cycle in range(1, cycles + 1):
        taps.append(register(m, taps[-1], f"{name}_{cycle}", keep=keep))
    return taps


def delayed_pulse(m: Module, pulse: Value, cycles: int, name: str) -> Value:
    """`pulse` after `cycles`, unless a reset comes first. For what would upset the next command."""
    for cycle in range(1, cycles + 1):
        late = Signal(len(pulse), name=f"{name}_{cycle}")
        m.d.sync += late.eq(pulse)
        pulse = late
    return pulse


def gated(value: Value, when: Value) -> Value:
    """`value` or zero, in a form that synthesis does not turn into a register's enable or reset.

    The cells of a tile share those, which would keep a word's bits from lying where they are used.
    """
    return value & when.replicate(len(value))


LOOKUP_LATENCY = 2
MOST_SLICES = 16


def slices(bits: Value) -> list[Value]:
    """`bits` in at most `MOST_SLICES` equal parts, unless they would be wider than a word.

    Their width divides a word's. So logic across them joins the bits that have one place in their
    words, which lie together on a chip. Joining runs of bits takes more wires than a chip has.
    """
    width = min(WORD_BITS, 2 ** ((len(bits) - 1) // MOST_SLICES).bit_length())
    return [bits[first : first + width] for first in range(0, len(bits), width)]


def word_of(words: Sequence[Value], index: Value) -> Value:
    """`words[index]`, as a tree, so that only the index has to reach every bit, and not a select
    for each word. Past the last word it is any of them.
    """
    for bit in index[: (len(words) - 1).bit_length()]:
        pairs = [words[first : first + 2] for first in range(0, len(words), 2)]
        words = [Mux(bit, pair[1], pair[0]) if len(pair) > 1 else pair[0] for pair in pairs]
    return words[0]


def lookup(m: Module, bits: Value, index: Value, name: str) -> Value:
    """`bits[index]`, in two stages, because hundreds of bits lie far apart on a chip."""
    parts = slices(bits)
    split = (len(parts[0]) - 1).bit_length()
    near = register(m, word_of(parts, index[split:]), f"{name}_near")
    return register(m, near.bit_select(register(m, index[:split], f"{name}_far"), 1), name)


def thermometer(m: Module, count: Value, width: int) -> Value:
    """`width` bits, of which the lowest `count` are set, two cycles later."""

    def exceeds(value: Value, bounds: int) -> Value:
        # A table, because synthesis would make a carry chain of each comparison.
        table = Array(Const(2 ** min(each, bounds) - 1, bounds) for each in range(2 ** len(value)))
        return register(m, table[value], "exceeds")

    blocks = -(-width // 16)
    low, high = exceeds(count[:4], 16), exceeds(count[4:], blocks)
    reached = Cat(1, high)
    bits = Cat(Mux(high[k], 2**16 - 1, Mux(reached[k], low, 0)) for k in range(blocks))
    return register(m, bits[:width], "thermometer")
