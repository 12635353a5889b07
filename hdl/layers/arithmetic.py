"""The layer engine's arithmetic, apart from any schedule."""

from collections.abc import Sequence

from amaranth.hdl import Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.lib.pipeline import delayed, register
from thresyn.hdl.lib.update import UpdateUnit
from thresyn.model.layers.formats import Format, Formats

TREE_WAYS = 3
"""Three terms take one carry chain, as two do, and every sample waits for the tree."""


def round_off(value: Value, bits: int) -> tuple[Value, Value]:
    """`value` without its low `bits`, and the carry that makes it the nearest, ties to even.

    Ties are common when an input is 1, as the bias is. Sending them all up would drift the weights.
    """
    return value[bits:].as_signed(), value[bits - 1] & (value[bits] | value[: bits - 1].any())


def tree_depth(terms: int) -> int:
    return 0 if terms == 1 else 1 + tree_depth(-(-terms // TREE_WAYS))


def adder_tree(m: Module, terms: Sequence[Value], name: str) -> Value:
    """The sum of `terms`. Its last level has no register, so it takes `tree_depth` - 1 cycles."""
    for level in range(tree_depth(len(terms)) - 1):
        groups = [terms[at : at + TREE_WAYS] for at in range(0, len(terms), TREE_WAYS)]
        terms = [register(m, sum(rest, first), f"{name}_{level}") for first, *rest in groups]
    return sum(terms[1:], terms[0])


def multiply(m: Module, left: Value, right: Value, registers: int) -> Value:
    """left * right, from a register, after `registers` more on each operand."""
    left = delayed(m, left, registers, "near_left")[-1]
    # Kept, because lanes that share an operand each need it beside their own multiplier.
    right = delayed(m, right, registers, "near_right", keep=True)[-1]
    return register(m, left * right, "product")


class Scaler(wiring.Component):
    """scaled = number * factor, rounded to nearest, `LATENCY` cycles later. |number| <= 1 or
    |factor| <= 1, so the result is in range.
    """

    LATENCY = 3

    def __init__(self, number: Format) -> None:
        self.fraction, shape = number.fraction, signed(number.bits)
        super().__init__({"number": In(shape), "factor": In(shape), "scaled": Out(shape)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        left, right = register(m, self.number, "left"), register(m, self.factor, "right")
        kept, carry = round_off(register(m, left * right, "product"), self.fraction)
        m.d.comb += self.scaled.eq(register(m, kept + carry, "rounded"))
        return m


class WeightUpdate(wiring.Component):
    """Rounds a `product` of delta and value, and adds it to `weight` in the update unit.

    `product` comes `lead` cycles before the weight, so that rounding can have a cycle to itself.
    """

    def __init__(self, formats: Formats, *, lead: int = 0) -> None:
        self.formats, self.lead = formats, lead
        weight = signed(formats.weight.bits)
        super().__init__(
            {
                "weight": In(weight),
                "product": In(signed(formats.delta.bits + formats.value.bits - 1)),
                "updated": Out(weight),
                "saturated": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        rounded = round_off(self.product, self.formats.change_shift)
        change, carry = (delayed(m, part, self.lead, "rounded")[-1] for part in rounded)
        m.submodules.unit = unit = UpdateUnit(bits=len(self.weight), change_bits=len(change))
        m.d.comb += [
            unit.weight.eq(self.weight),
            unit.change.eq(change),
            unit.carry.eq(carry),
            self.updated.eq(unit.updated),
            self.saturated.eq(unit.saturated),
        ]
        return m


class ThresholdSynapse(wiring.Component):
    """term = (|v + w| - |v - w|) / 2 = sign(v w) min(|v|, |w|), a cycle later, in weight codes.

    The signs of v + w and v - w select one of w, v, -v and -w. There is no multiplier.
    """

    def __init__(self, formats: Formats) -> None:
        self.alignment = formats.weight.fraction - formats.value.fraction
        weight, value = formats.weight.bits, formats.value.bits
        super().__init__(
            {
                "weight": In(signed(weight)),
                "value": In(signed(value)),
                "term": Out(signed(min(weight, value + self.alignment))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # The low bits of w cannot change these signs, except where both choices are equal.
        coarse = self.weight[self.alignment :].as_signed()
        sum_negative, weight_above = (self.value + coarse)[-1], self.value <= coarse
        smaller = Signal.like(self.term, reset_less=True)
        aligned = self.value.shift_left(self.alignment)
        m.d.sync += smaller.eq(Mux(sum_negative == weight_above, self.weight, aligned))
        negate = register(m, sum_negative, "negate")
        m.d.comb += self.term.eq((smaller ^ negate.replicate(len(smaller))) + negate)
        return m
