"""Turns each beat into its rows, and follows them through the lanes."""

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.lanes.beats import Mode, beat_flags, beat_layout, column_shape
from thresyn.hdl.lib.connections import joined
from thresyn.hdl.lib.picker import radices
from thresyn.hdl.lib.pipeline import delayed, register
from thresyn.model.array.config import ArrayConfig


def row_layout(config: ArrayConfig) -> data.StructLayout:
    """`own_lane` is the lane that serves the column's own neuron, if it is in range.

    Only the first row of a beat has `test`. The others follow it without a gap.
    """
    lane = signed(max(len(column_shape(config)), config.folds * config.lanes).bit_length() + 1)
    bank = {
        "active": 1,
        "column": column_shape(config),
        "address": range(config.bank_depth),
        "own_lane": lane,
    }
    return data.StructLayout(
        {
            "valid": 1,
            "fold": range(config.folds),
            **beat_flags(config),
            "banks": data.ArrayLayout(data.StructLayout(bank), config.columns),
        }
    )


class RowPipeline(wiring.Component):
    """Issues a row in each cycle that a beat is valid and `hold` is low, and takes the beat with
    its last row. A source may drop `valid` between rows. From stage 1, columns past `size` are
    inactive.

    `rows` has the row that is in each stage, up to `last_stage`.
    """

    def __init__(self, config: ArrayConfig, last_stage: int) -> None:
        self.config = config
        super().__init__(
            {
                "beat": In(stream.Signature(beat_layout(config))),
                "size": In(range(config.inputs + 1)),
                "hold": In(1),
                "rows": Out(row_layout(config)).array(last_stage + 1),
                "idle": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, beat = self.config, self.beat.payload
        row, fold = Signal(row_layout(config), reset_less=True), Signal(range(config.folds))
        free = ~self.hold & ~self._searching(m)
        issue, first, last = self.beat.valid & free, Const(1), Const(1)
        if config.folds > 1:
            first, last = Signal(init=1), Signal(name="last")
            with m.If(issue):
                m.d.sync += [first.eq(last), last.eq(fold == config.folds - 2)]
        rows = [row, *delayed(m, self._in_use(m, row), len(self.rows) - 2, "row")]
        busy = Cat(self.beat.valid, *(each.valid for each in rows[:-1])).any()
        m.d.comb += [
            self.beat.ready.eq(free & last),
            self.idle.eq(~register(m, busy, "busy")),
            *joined(self.rows, rows),
        ]
        m.d.sync += [
            row.valid.eq(issue),
            row.fold.eq(fold),
            *(row[flag].eq(beat[flag]) for flag in beat_flags(config) if flag != "test"),
            row.test.eq(issue & beat.test & first),
        ]
        with m.If(issue):
            m.d.sync += fold.eq(Mux(last, 0, fold + 1))
        for index in range(config.columns):
            asked, bank = beat.banks[index], row.banks[index]
            place = asked.column[(config.columns - 1).bit_length() :]
            m.d.sync += [
                bank.active.eq(issue & asked.active),
                bank.column.eq(asked.column),
            ]
            own = asked.column
            if config.graded:
                own = Mux(beat.graded.aimed, beat.graded.neuron, own)
            with m.If(first):
                m.d.sync += [bank.address.eq(place), bank.own_lane.eq(own)]
            with m.Elif(row.valid):  # A cycle behind `issue`, which comes late in its cycle.
                m.d.sync += [
                    bank.address.eq(bank.address + config.bank_columns),
                    bank.own_lane.eq(bank.own_lane - config.lanes),
                ]
        return m

    def _in_use(self, m: Module, row: data.View) -> data.View:
        """The comparison has a stage to itself, since the way through the arbiter is long."""
        later = register(m, row, "row")
        for bank, before in zip(later.banks, row.banks, strict=True):
            m.d.sync += bank.active.eq(before.active & (before.column < self.size))
        return later

    def _searching(self, m: Module) -> Value:
        """A search needs each fold's sums to stay while it steps through them."""
        cycles = radices(self.config.lanes)[0] - 1
        if not self.config.graded or self.config.folds == 1 or not cycles:
            return Const(0)
        left = Signal(cycles)
        started = self.beat.valid & self.beat.payload.graded.search & ~left[0]
        m.d.sync += left.eq(Mux(started, -1, left >> 1))
        return left[0]


def lanes_ports(config: ArrayConfig) -> dict[str, wiring.Member]:
    """What both kinds of lanes have. They work through beats at one row a cycle."""
    return {
        "beat": In(stream.Signature(beat_layout(config))),
        "mode": In(Mode),
        "size": In(range(config.inputs + 1)),
        "idle": Out(1),
    }


def in_mode(m: Module, mode: Value, *modes: Mode) -> Value:
    """Whether `mode` was one of `modes` a cycle ago."""
    return register(m, Cat(mode == each for each in modes).any(), "in_mode")
