"""Unpacks weights and levels from command words, and packs them into result words."""

from amaranth.hdl import Array, Cat, Module, Mux, Signal, signed
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.lanes import SHIFT_LATENCY
from thresyn.hdl.lib.pipeline import delayed
from thresyn.model.array.config import ArrayConfig
from thresyn.model.commands import WORD_BITS, cell_bits


class Cells(wiring.Component):
    """Moves values 0 to `last`, one a cycle, while `read` or `write` is held.

    `move` answers `want`. `SHIFT_LATENCY` cycles later, `incoming` has the value being written,
    or `fill` names the cell of the result word that the value being read belongs in. That word
    is `filling` from its first cell until it is `filled`, and then nothing moves until `sent`.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.bits = cell_bits(config.threshold_bits)
        self.count = WORD_BITS // self.bits
        super().__init__(
            {
                "read": In(1),
                "write": In(1),
                "last": In(range(config.inputs)),
                "want": In(1),
                "move": Out(1),
                "all_moved": Out(1),
                "words": In(stream.Signature(WORD_BITS)),
                "incoming": Out(signed(config.threshold_bits)),
                "fill": Out(self.count),
                "filling": Out(1),
                "filled": Out(1),
                "unsent": Out(1),
                "sent": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        following, place = Signal(len(self.last) + 1), Signal(range(self.count))
        at_last, word_ends = Signal(), Signal()
        wanted = self.want & ~self.all_moved
        m.d.comb += [
            self.move.eq(wanted & Mux(self.read, ~self.unsent, self.words.valid)),
            self.words.ready.eq(wanted & self.write & word_ends),
        ]
        with m.If(~self.read & ~self.write):
            m.d.sync += [following.eq(1), place.eq(0), self.all_moved.eq(0)]
            m.d.sync += [at_last.eq(self.last == 0), word_ends.eq(self.last == 0)]
        with m.Elif(self.move):
            m.d.sync += [
                following.eq(following + 1),
                place.eq(place + 1),
                at_last.eq(following == self.last),
                word_ends.eq((following == self.last) | (place == self.count - 2)),
                self.all_moved.eq(at_last),
            ]

        cells = Array(self.words.payload.word_select(k, self.bits) for k in range(self.count))
        taking = self.move & self.read
        fill = Cat(taking & (place == k) for k in range(self.count))
        m.d.comb += [
            self.incoming.eq(delayed(m, cells[place], SHIFT_LATENCY, "incoming")[-1]),
            self.fill.eq(delayed(m, fill, SHIFT_LATENCY, "fill")[-1]),
            self.filled.eq(delayed(m, taking & word_ends, SHIFT_LATENCY, "filled")[-1]),
        ]
        m.d.sync += self.unsent.eq(taking & word_ends | self.unsent & ~self.sent)
        m.d.sync += self.filling.eq((self.fill[0] | self.filling) & ~self.filled)
        return m
