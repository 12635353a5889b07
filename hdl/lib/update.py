"""The update unit, which both engines learn through."""

from amaranth.hdl import Cat, Module, Mux, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out


class UpdateUnit(wiring.Component):
    """updated = clip(weight + change + carry, -max_code, max_code), for codes of `bits` bits.

    Combinational. `carry` lets the caller negate a change by inverting it, or round one to
    nearest, without a second adder. `saturated` is high when the clip changed the result.
    """

    def __init__(self, *, bits: int, change_bits: int) -> None:
        self.bits = bits
        super().__init__(
            {
                "weight": In(signed(bits)),
                "change": In(signed(change_bits)),
                "carry": In(1),
                "updated": Out(signed(bits)),
                "saturated": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        max_code = 2 ** (self.bits - 1) - 1
        total = add_with_carry(self.weight, self.change, self.carry)
        negative, low = total[-1], total[: self.bits - 1]
        # Bit tests, because comparisons would put a second carry chain after the adder.
        high = total[self.bits - 1 :]
        overflow = high.any() & ~high.all()
        most_negative = negative & (low == 0)
        m.d.comb += [
            self.saturated.eq(overflow | most_negative),
            self.updated.eq(
                Mux(overflow, Mux(negative, -max_code, max_code), total) | most_negative
            ),
        ]
        return m


def add_with_carry(left: Value, right: Value, carry: Value) -> Value:
    """left + right + carry for signed values, as a single adder that is wide enough."""
    return (Cat(1, left).as_signed() + Cat(carry, right).as_signed())[1:].as_signed()
