"""Moves a column of weights in or out of the lanes, by shifting each row along them."""

from amaranth.hdl import Array, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.lanes.beats import Mode, column_shape, lane_request
from thresyn.hdl.array.units.packer import packer_port
from thresyn.hdl.lib.states import StateMachine
from thresyn.model.array.config import ArrayConfig


def shifter_port(config: ArrayConfig) -> wiring.Signature:
    """Hold `read` or `write` until `done`. The words of a `refused` column move, but no weight."""
    requests = dict.fromkeys(("read", "write", "refused"), Out(1))
    return wiring.Signature({**requests, "column": Out(column_shape(config)), "done": In(1)})


class ColumnShifter(wiring.Component):
    """Shifts as the packer moves values, and then on through the lanes that are not in use."""

    def __init__(self, config: ArrayConfig) -> None:
        self.config, weight = config, signed(config.threshold_bits)
        super().__init__(
            {
                "jobs": In(shifter_port(config)),
                "lanes": Out(lane_request(config)),
                "packer": Out(packer_port(config)),
                "idle": In(1),
                "shift": Out(1),
                "shift_in": Out(weight),
                "shift_out": In(weight).array(config.columns),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        jobs, packer, lanes, folds = self.jobs, self.packer, self.config.lanes, self.config.folds
        lane, fold, last_lane = (
            Signal(range(lanes)),
            Signal(range(folds)),
            Signal(init=lanes == 1, name="last_lane"),
        )
        bank = jobs.column[: (self.config.columns - 1).bit_length()]
        for index, asked in enumerate(self.lanes.beat.payload.banks):
            m.d.comb += asked.column.eq(jobs.column)
            m.d.comb += asked.active.eq((bank == index) & ~jobs.refused)
        m.d.comb += [
            self.lanes.claim.eq(jobs.read | jobs.write),
            self.lanes.mode.eq(Mux(jobs.read, Mode.READ, Mode.WRITE)),
            packer.read.eq(jobs.read),
            packer.write.eq(jobs.write),
            packer.outgoing.eq(Mux(jobs.read, Array(self.shift_out)[bank], 0)),
            self.shift_in.eq(packer.incoming),
        ]

        with StateMachine(m, platform) as fsm:
            with fsm.state("IDLE"), m.If(jobs.read | jobs.write):
                m.d.sync += fold.eq(0)
                fsm.branch(jobs.read, "ROW", "SHIFT")
            # The lanes are idle, so they take the row at once.
            with fsm.state("ROW"):
                m.d.comb += self.lanes.beat.valid.eq(1)
                fsm.goto("DRAIN")
            with fsm.state("DRAIN"), m.If(self.idle):
                fsm.branch(jobs.read, "SHIFT", "NEXT")
            with fsm.job("SHIFT", packer.want, packer.move | packer.all_moved):
                m.d.comb += self.shift.eq(1)
                m.d.sync += lane.eq(Mux(last_lane, 0, lane + 1))
                m.d.sync += last_lane.eq(lanes == 1 or lane == lanes - 2)
                with m.If(last_lane):
                    fsm.branch(jobs.read, "NEXT", "ROW")
            with fsm.state("NEXT"), m.If(~packer.unsent):
                m.d.sync += fold.eq(fold + 1)
                with m.If(fold == folds - 1):
                    fsm.goto("DONE")
                with m.Else():
                    fsm.branch(jobs.read, "ROW", "SHIFT")
            with fsm.state("DONE"):
                m.d.comb += jobs.done.eq(1)
                fsm.goto("IDLE")
        return m
