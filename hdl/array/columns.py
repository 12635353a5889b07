"""Moves a column of weights between words and the lanes, by shifting it along them."""

from amaranth.hdl import Array, Cat, Module, Mux, Signal, signed
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.lanes import SHIFT_LATENCY
from thresyn.hdl.pipeline import delayed
from thresyn.hdl.steps import Steps
from thresyn.model.array.config import ArrayConfig
from thresyn.model.commands import WORD_BITS, cell_bits


class ColumnPort(wiring.Component):
    """Hold `read` or `write` until `done`. One weight moves a cycle.

    `row` asks the lanes for the column's next row. A read raises `fill` for each cell of the reply
    word that `cell` belongs in, then `filled`, and waits for `sent` before starting the next word.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.config = config
        self.cell_bits = cell_bits(config.threshold_bits)
        self.cells = WORD_BITS // self.cell_bits
        weight = signed(config.threshold_bits)
        super().__init__(
            {
                "read": In(1),
                "write": In(1),
                "done": Out(1),
                "last_neuron": In(range(config.neurons)),
                "words": In(stream.Signature(WORD_BITS)),
                "cell": Out(signed(self.cell_bits)),
                "fill": Out(self.cells),
                "filled": Out(1),
                "sent": In(1),
                "row": Out(1),
                "idle": In(1),
                "shift": Out(1),
                "shift_in": Out(weight),
                "shift_out": In(weight),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self.config
        lane, fold = Signal(range(config.lanes)), Signal(range(config.folds))
        upcoming = Signal(range(config.neurons + 1))
        at_last, beyond, word_full, place = Signal(), Signal(), Signal(), Signal(range(self.cells))
        word_ends = ~beyond & (place.all() | at_last)

        steps = Steps(m, "WAIT")
        with steps.state("WAIT"):
            m.d.sync += [upcoming.eq(1), at_last.eq(0), beyond.eq(0), place.eq(0), fold.eq(0)]
            with m.If(self.read):
                steps.goto("ROW")
            with m.If(self.write):
                steps.goto("SHIFT")
        with steps.state("ROW"):
            m.d.comb += self.row.eq(1)
            steps.goto("DRAIN")
        with steps.state("DRAIN"), m.If(self.idle):
            with m.If(self.read):
                steps.goto("SHIFT")
            with m.Else():
                steps.goto("NEXT")
        with steps.state("SHIFT"):
            m.d.comb += [
                self.shift.eq(beyond | Mux(self.read, ~word_full, self.words.valid)),
                self.words.ready.eq(self.write & word_ends),
            ]
            with m.If(self.shift):
                last_lane = lane == config.lanes - 1
                m.d.sync += [
                    lane.eq(Mux(last_lane, 0, lane + 1)),
                    upcoming.eq(upcoming + 1),
                    place.eq(place + 1),
                    at_last.eq(upcoming == self.last_neuron),
                    beyond.eq(beyond | at_last),
                ]
                with m.If(last_lane & self.read):
                    steps.goto("NEXT")
                with m.If(last_lane & self.write):
                    steps.goto("ROW")
        with steps.state("NEXT"), m.If(~word_full):
            m.d.sync += fold.eq(fold + 1)
            with m.If(fold == config.folds - 1):
                m.d.comb += self.done.eq(1)
                steps.goto("WAIT")
            with m.Elif(self.read):
                steps.goto("ROW")
            with m.Else():
                steps.goto("SHIFT")
        steps.finish()

        cells = Array(self.words.payload.word_select(k, self.cell_bits) for k in range(self.cells))
        taking = self.shift & self.read & ~beyond
        fill = Cat(taking & (place == k) for k in range(self.cells))
        m.d.comb += [
            self.shift_in.eq(delayed(m, cells[place], SHIFT_LATENCY, "incoming")[-1]),
            self.cell.eq(self.shift_out),
            self.fill.eq(delayed(m, fill, SHIFT_LATENCY, "fill")[-1]),
            self.filled.eq(delayed(m, taking & word_ends, SHIFT_LATENCY, "filled")[-1]),
        ]
        m.d.sync += word_full.eq(taking & word_ends | word_full & ~self.sent)
        return m
