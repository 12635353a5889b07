"""The neurons' sums: an accumulator for each lane, and a ring in which its other sums wait."""

from collections.abc import Sequence

from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.lib.connections import joined
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.ram import Ram
from thresyn.hdl.lib.update import add_with_carry
from thresyn.model.array.config import ArrayConfig

SUM_CONTROL = data.StructLayout({"advance": 1, "restart": 1})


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


def accumulate(
    m: Module,
    config: ArrayConfig,
    lanes: range,
    control: data.View,
    addends: Sequence[tuple[Sequence[Value], Value]],
) -> list[Value]:
    """The latest sum of each of `lanes`, given each one's terms and carries."""
    accumulators = [Accumulator(config) for _ in lanes]
    for lane, (accumulator, (terms, carries)) in enumerate(zip(accumulators, addends, strict=True)):
        m.submodules[f"accumulator_{lane}"] = accumulator
        m.d.comb += [
            accumulator.advance.eq(control.advance),
            accumulator.restart.eq(control.restart),
            accumulator.carries.eq(carries),
            *joined(accumulator.terms, terms),
        ]
    latest = [accumulator.sum for accumulator in accumulators]
    in_ram, depth = max(0, config.sums_in_ram - lanes.start), config.folds - 1
    oldest = _ring_in_ram(m, latest[:in_ram], depth, control.advance) if in_ram else []
    oldest += _ring_in_registers(m, latest[in_ram:], depth, control.advance)
    m.d.comb += joined([each.earlier for each in accumulators], oldest)
    return latest


def _ring_in_registers(m: Module, sums: list[Value], depth: int, advance: Value) -> list[Value]:
    """Each lane's sums come round in turn, so none needs a multiplexer."""
    for _ in range(depth):
        waiting = [Signal.like(sum, name="waiting", reset_less=True) for sum in sums]
        with m.If(advance):
            m.d.sync += joined(waiting, sums)
        sums = waiting
    return sums


def _ring_in_ram(m: Module, sums: list[Value], depth: int, advance: Value) -> list[Value]:
    bits = len(sums[0])
    m.submodules.waiting = ram = Ram(width=bits * len(sums), depth=depth, block=True)
    place = Signal(range(depth), reset_less=True)
    m.d.sync += place.eq(ram.read_address)
    m.d.comb += [
        ram.read_address.eq(Mux(advance, Mux(place == depth - 1, 0, place + 1), place)),
        ram.write.eq(advance),
        ram.write_address.eq(place),
        ram.write_data.eq(Cat(sums)),
    ]
    return [ram.read_data.word_select(lane, bits) for lane in range(len(sums))]
