"""Turns each beat into its rows."""

from amaranth.hdl import Const, Module, Mux, Signal, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.beats import beat_flags, beat_layout, column_shape
from thresyn.model.array.config import ArrayConfig


def row_layout(config: ArrayConfig) -> data.StructLayout:
    """`own_lane` is the lane that serves the column's own neuron, if it is in range."""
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


class RowIssuer(wiring.Component):
    """Issues a row in each cycle that a beat is valid and `hold` is low, and takes the beat with
    its last row. A source may drop `valid` between rows. Columns past `size` are made inactive.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.config = config
        super().__init__(
            {
                "beat": In(stream.Signature(beat_layout(config))),
                "size": In(range(config.inputs + 1)),
                "hold": In(1),
                "row": Out(row_layout(config)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, beat = self.config, self.beat.payload
        row, fold = Signal.like(self.row, reset_less=True), Signal(range(config.folds))
        issue, first, last = self.beat.valid & ~self.hold, Const(1), Const(1)
        if config.folds > 1:
            first, last = Signal(init=1), Signal()
            with m.If(issue):
                m.d.sync += [first.eq(last), last.eq(fold == config.folds - 2)]
        m.d.comb += [self.beat.ready.eq(~self.hold & last), self.row.eq(row)]
        m.d.sync += [
            row.valid.eq(issue),
            row.fold.eq(fold),
            *(row[flag].eq(beat[flag]) for flag in beat_flags(config)),
            row.judge.eq(issue & beat.judge),
        ]
        with m.If(issue):
            m.d.sync += fold.eq(Mux(last, 0, fold + 1))
        for index in range(config.columns):
            asked, bank = beat.banks[index], row.banks[index]
            place = asked.column[(config.columns - 1).bit_length() :]
            m.d.sync += [
                bank.active.eq(issue & asked.active & (asked.column < self.size)),
                bank.column.eq(asked.column),
            ]
            own = asked.column
            if config.graded:
                own = Mux(beat.graded.aimed, beat.graded.neuron, own)
            with m.If(first):
                m.d.sync += [bank.address.eq(place), bank.own_lane.eq(own)]
            with m.Elif(issue):
                m.d.sync += [
                    bank.address.eq(bank.address + config.bank_columns),
                    bank.own_lane.eq(bank.own_lane - config.lanes),
                ]
        return m
