"""The synapse, of which a lane has one for each bank."""

from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.update import UpdateUnit
from thresyn.model.array.config import ArrayConfig


def synapse_control(config: ArrayConfig) -> data.StructLayout:
    """What all synapses of a bank are told, in the order of the stages that use it."""
    amount = config.threshold_bits - 1
    return data.StructLayout(
        {
            # With the stored weight. The weight's register takes that, or with `shift` its
            # neighbour's. `blank` zeroes it.
            "take": 1,
            "shift": 1,
            "blank": 1,
            "input_state": 1,
            "increment": amount,
            "erring_increment": amount,
            "relax": 1,
            "short": 1,
            # With the learned weight.
            "negate": 1,
            "double": 1,
            # In a graded build, the level comes there, and the two above come with `absolute`.
            **({"level": signed(amount + 1), "absolute": 1} if config.graded else {}),
        }
    )


class Synapse(wiring.Component):
    """Passes a weight through the update unit, then gives it the input's sign, or forms |v + w|.

    The change is `erring_increment` if the neuron is in error and `increment` if not. It is
    negative if the neuron's state differs from the input's, and `short` then makes it one lower.
    There is none if it is `skipped`.

    A negated `term` is short by one, which the accumulator's carry makes up.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.graded, self.sparse = config.graded, config.max_spacing > 1
        self.bits = bits = config.threshold_bits
        super().__init__(
            {
                "control": In(synapse_control(config)),
                "stored": In(signed(bits)),
                "neighbour": In(signed(bits)),
                "state": In(1),
                "erring": In(1),
                "diagonal": In(1),
                **({"skipped": In(1)} if self.sparse else {}),
                "weight": Out(signed(bits)),
                "learned": Out(signed(bits)),
                "term": Out(signed(bits + 1)),
                **({"negated": Out(1)} if config.graded else {}),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        control = self.control
        m.submodules.update = update = UpdateUnit(bits=self.bits, change_bits=self.bits)

        weight = Signal.like(self.weight, reset_less=True)
        with m.If(control.blank):
            m.d.sync += weight.eq(0)
        with m.Elif(control.take):
            m.d.sync += weight.eq(Mux(control.shift, self.neighbour, self.stored))

        differ = self.state ^ control.input_state
        amount = Mux(self.erring, control.erring_increment, control.increment)
        change = Mux(differ, ~Cat(amount, 0), amount)
        # Relaxing has an increment of 0, so the change is 0 or -1, and the sign decides the rest.
        carry = Mux(control.relax, self.stored[-1], differ & ~control.short)
        if self.sparse:
            change, carry = Mux(self.skipped, 0, change), carry & ~self.skipped
        m.d.comb += [
            update.weight.eq(weight),
            update.change.eq(register(m, change, "change")),
            update.carry.eq(register(m, carry, "carry")),
        ]
        learned = register(m, Mux(self.diagonal, 0, update.updated), "learned")

        term, negated = synapse_term(m, learned, control, control.double)
        m.d.comb += [self.weight.eq(weight), self.learned.eq(learned), self.term.eq(term)]
        if self.graded:
            m.d.comb += self.negated.eq(register(m, negated, "negated"))
        return m


def synapse_term(
    m: Module, weight: Value, control: data.View, double: Value | int = 0
) -> tuple[Value, Value]:
    """The term, and a cycle before it whether it is negated. A `level` adds a stage."""
    total, negate = weight, control.negate
    if "level" in control.shape().members:
        total = register(m, weight + control.level, "total")
        negate ^= control.absolute & total[-1]
    scaled = Mux(double, total << 1, total)[: len(weight) + 1]
    return register(m, Mux(negate, ~scaled, scaled), "term"), negate
