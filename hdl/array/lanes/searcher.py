"""Brings sums out of the lanes: any one neuron's, or the smallest of them all."""

from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Array, Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.lanes.rows import row_layout
from thresyn.hdl.lib.connections import joined
from thresyn.hdl.lib.picker import DIGIT_BITS, TIER_LATENCY, choose, radices
from thresyn.hdl.lib.pipeline import delayed, register, thermometer
from thresyn.model.array.config import ArrayConfig

LEAD = 3
"""Cycles by which `row` comes before its sums."""


def findings(config: ArrayConfig) -> wiring.Signature:
    """For a beat with `peek`, `peeked` pulses when `sum` is its neuron's sum after that beat.

    For one with `search`, `found` pulses when `winner` is the neuron with the smallest sum, of
    those up to the beat's, and the first of equals. That and its `sum` then stay.
    """
    return wiring.Signature(
        {
            "peeked": Out(1),
            "found": Out(1),
            "sum": Out(signed(config.sum_bits)),
            "winner": Out(range(config.neurons)),
        }
    )


class Searcher(wiring.Component):
    """A tree of multiplexers, each followed by a register that can keep the least it has seen.

    A search steps every multiplexer of a tier through its inputs, and then does the next tier.
    That takes some thirty cycles for 576 lanes, and a third of the logic of a comparator a lane.
    What moves up the tree is an entry: a lane's number, then the fold, then the sum.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.config, self.lane_bits = config, (config.lanes - 1).bit_length()
        sums = In(signed(config.sum_bits)).array(config.lanes)
        super().__init__(
            {"row": In(row_layout(config)), "sums": sums, "findings": Out(findings(config))}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, row, lane = self.config, self.row, self.row.banks[0].own_lane
        peek = row.valid & row.graded.peek & (lane.as_unsigned() < config.lanes)
        search = row.valid & row.graded.search
        first, last = search & (row.fold == 0), search & (row.fold == config.folds - 1)

        fold = Signal.like(row.fold, reset_less=True)
        with m.If(search):
            m.d.sync += fold.eq(row.fold)
        fold = delayed(m, fold, LEAD - 1, "fold")[-1]
        entries = [Cat(Const(k, self.lane_bits), fold, sum) for k, sum in enumerate(self.sums)]
        for tier, radix in enumerate(radices(config.lanes)):
            digit, scanning = self._scan(m, search, lane, radix)
            chosen = choose(m, entries, radix, digit)
            if tier == 0:
                chosen = self._rule_out(m, chosen, search, scanning)
            replace = delayed(m, peek | first, LEAD, "replace")[-1]
            entries = [self._least(m, each, replace, scanning, len(chosen)) for each in chosen]
            peek = delayed(m, peek, TIER_LATENCY, "peek")[-1]
            lane = delayed(m, lane[DIGIT_BITS:], TIER_LATENCY, "lane")[-1]
            search = first = last = delayed(m, last, radix - 1 + TIER_LATENCY, "search")[-1]

        (best,) = entries
        bases = Array(range(0, config.neurons, config.lanes))
        winner = bases[best[self.lane_bits : -config.sum_bits]] + best[: self.lane_bits]
        m.d.comb += [
            self.findings.sum.eq(best[-config.sum_bits :]),
            self.findings.peeked.eq(delayed(m, peek, LEAD, "peeked")[-1]),
            self.findings.winner.eq(register(m, winner, "winner")),
            self.findings.found.eq(delayed(m, search, LEAD + 1, "found")[-1]),
        ]
        return m

    def _scan(self, m: Module, start: Value, lane: Value, radix: int) -> tuple[Value, Value]:
        """A tier's digit, a cycle before its entries, and with them whether it is searching."""
        digit, scanning = Signal(range(radix), reset_less=True), Signal(name="scanning")
        with m.If(start):
            m.d.sync += [digit.eq(0), scanning.eq(1)]
        with m.Elif(scanning):
            m.d.sync += [digit.eq(digit + 1), scanning.eq(digit != radix - 1)]
        with m.Else():
            m.d.sync += digit.eq(lane)
        return delayed(m, digit, LEAD - 2, "digit")[-1], delayed(m, scanning, LEAD - 1, "scan")[-1]

    def _rule_out(self, m: Module, chosen: list[Value], start: Value, scanning: Value) -> list[Any]:
        """No distance has its sign bit set. Setting it past the beat's neuron makes those lose."""
        digit_bits = (radices(self.config.lanes)[0] - 1).bit_length()
        ahead = self.row.banks[0].own_lane + 2**digit_bits
        left = Signal.like(ahead, reset_less=True)
        m.d.sync += left.eq(Mux(start, ahead, left - 1))
        reached = register(m, Mux(left < 0, 0, left[digit_bits:-1]), "reached")
        in_use = thermometer(m, reached, len(chosen))
        searching = register(m, scanning, "searching")
        return [Cat(each[:-1], each[-1] | searching & ~in_use[k]) for k, each in enumerate(chosen)]

    def _least(self, m: Module, entry: Value, replace: Value, scanning: Value, peers: int) -> Value:
        """Inputs come in the order of their lanes, so only a tie between folds needs breaking."""
        best = Signal.like(entry, name="best", reset_less=True)
        replace, scanning = (register(m, k, "here", keep=peers > 1) for k in (replace, scanning))
        with m.If(replace | scanning & (entry[self.lane_bits :] < best[self.lane_bits :])):
            m.d.sync += best.eq(entry)
        return best


def add_searcher(m: Module, lanes: Any, rows: Sequence[Any], sums: list[Value]) -> None:
    """Drive the `findings` of `lanes`."""
    m.submodules.searcher = searcher = Searcher(lanes.config)
    m.d.comb += [searcher.row.eq(rows[lanes.at.sum - LEAD]), *joined(searcher.sums, sums)]
    wiring.connect(m, searcher.findings, wiring.flipped(lanes.findings))
