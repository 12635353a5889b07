"""One lane: a synapse for each bank, and an accumulator."""

from amaranth.hdl import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.pipeline import register
from thresyn.hdl.update import UpdateUnit, add_with_carry
from thresyn.model.array.config import ArrayConfig


def synapse_control(config: ArrayConfig) -> data.StructLayout:
    """What all synapses of a bank are told, in the order of the stages that use it."""
    step = config.threshold_bits - 1
    return data.StructLayout(
        {
            # With the stored weight. `take` enables the weight's register; the next two choose
            # its source.
            "take": 1,
            "shift": 1,
            "blank": 1,
            "input_state": 1,
            "quiet_step": step,
            "erring_step": step,
            "relax": 1,
            "short": 1,
            # With the learned weight.
            "negate": 1,
            "double": 1,
            # In a graded build, the level comes there, and the two above come with `absolute`.
            **({"level": signed(step + 1), "absolute": 1} if config.graded else {}),
        }
    )


class Synapse(wiring.Component):
    """Passes a weight through the update unit, then gives it the input's sign, or forms |v + w|.

    The change is `erring_step` if the neuron is marked and `quiet_step` if not, and is negative if
    the neuron's state differs from the input's; `short` makes a negative change one lower.
    A negated `term` is short by one, which the
    accumulator's carry makes up.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.graded = config.graded
        self.bits = bits = config.threshold_bits
        super().__init__(
            {
                "control": In(synapse_control(config)),
                "stored": In(signed(bits)),
                "neighbour": In(signed(bits)),
                "state": In(1),
                "marked": In(1),
                "diagonal": In(1),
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
        with m.If(control.take):
            source = Mux(control.shift, self.neighbour, self.stored)
            m.d.sync += weight.eq(Mux(control.blank, 0, source))

        differ = self.state ^ control.input_state
        step = Mux(self.marked, control.erring_step, control.quiet_step)
        change = Mux(differ, ~Cat(step, 0), step)
        # Relaxing has a step of 0, so the change is 0 or -1, and the sign decides the rest.
        carry = Mux(control.relax, self.stored[-1], differ & ~control.short)
        m.d.comb += [
            update.weight.eq(weight),
            update.change.eq(register(m, change, "change")),
            update.carry.eq(register(m, carry, "carry")),
        ]
        learned = register(m, Mux(self.diagonal, 0, update.updated), "learned")

        total, negate = learned, control.negate
        if self.graded:
            total = register(m, learned + control.level, "total")
            negate ^= control.absolute & total[-1]
            m.d.comb += self.negated.eq(register(m, negate, "negated"))
        scaled = Mux(control.double, total << 1, total)[: self.bits + 1]
        term = register(m, Mux(negate, ~scaled, scaled), "term")
        m.d.comb += [self.weight.eq(weight), self.learned.eq(learned), self.term.eq(term)]
        return m


class Accumulator(wiring.Component):
    """Adds up the banks' terms and carries, onto the `earlier` sum of the neuron in turn.

    `carries[k]` completes a negation by inversion. Carry 0 comes with the addend, and the others
    with the level of the adder tree that takes them: see `carry_level`.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.config = config
        super().__init__(
            {
                "advance": In(1),
                "restart": In(1),
                "terms": In(signed(config.threshold_bits + 1)).array(config.columns),
                "carries": In(config.columns),
                "earlier": In(signed(config.sum_bits)),
                "sum": Out(signed(config.sum_bits)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        terms, span = list(self.terms), 1
        while len(terms) > 1:
            terms = [
                register(
                    m, add_with_carry(terms[k], terms[k + 1], self.carries[(k + 1) * span]), "pair"
                )
                for k in range(0, len(terms), 2)
            ]
            span *= 2

        latest = Signal.like(self.sum, reset_less=True)
        total = add_with_carry(self.earlier, terms[0], self.carries[0])
        with m.If(self.advance):
            m.d.sync += latest.eq(Mux(self.restart, 0, total))
        m.d.comb += self.sum.eq(latest)
        return m


def carry_level(bank: int, columns: int) -> int:
    """Cycles after its term that a bank's carry enters an adder."""
    return ((bank & -bank or columns) - 1).bit_length()
