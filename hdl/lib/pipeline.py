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


LOOKUP_LATENCY = 2
BUNCH = 16


def bunches(bits: Value) -> list[Value]:
    """`bits` in sets that can each lie together on a chip: runs of them, unless they are many.

    Many are bunched by their place in a word, as the logic that handles them by the word has them.
    Runs would cross that, with more wires than an ECP5 has.
    """
    if _are_many(bits):
        return [bits[place::WORD_BITS] for place in range(WORD_BITS)]
    return [bits[first : first + BUNCH] for first in range(0, len(bits), BUNCH)]


def _are_many(bits: Value) -> bool:
    return len(bits) > BUNCH * BUNCH


def word_of(words: Sequence[Value], index: Value) -> Value:
    """`words[index]`. Of many, each bunch picks its own bit, so that only the index, and not a
    select for each word, has to reach every bunch.
    """
    if _are_many(bits := Cat(words)):
        return Cat(bunch.bit_select(index, 1) for bunch in bunches(bits))
    return Array(words)[index].as_value()


def lookup(m: Module, bits: Value, index: Value, name: str) -> Value:
    """`bits[index]`, in two stages, because hundreds of bits lie far apart on a chip."""
    split = ((WORD_BITS if _are_many(bits) else BUNCH) - 1).bit_length()
    low, high = index[:split], index[split:]
    within, which = (high, low) if _are_many(bits) else (low, high)
    near = Cat(bunch.bit_select(within, 1) for bunch in bunches(bits))
    far = register(m, near, f"{name}_near").bit_select(register(m, which, f"{name}_far"), 1)
    return register(m, far, name)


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
