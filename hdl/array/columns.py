"""Moves a column of weights in or out of the lanes, by shifting each row along them."""

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.lib.states import Steps
from thresyn.model.array.config import ArrayConfig


class ColumnPort(wiring.Component):
    """Hold `read` or `write` until `done`. `row` asks the lanes for the column's next row.

    It shifts in step with `Cells`, and then on alone through the lanes that are not in use.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.config = config
        inputs = ("read", "write", "idle", "move", "all_moved", "unsent")
        outputs = ("done", "row", "want", "shift")
        super().__init__(dict.fromkeys(inputs, In(1)) | dict.fromkeys(outputs, Out(1)))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        lanes, folds = self.config.lanes, self.config.folds
        lane, fold, last_lane = Signal(range(lanes)), Signal(range(folds)), Signal(init=lanes == 1)

        steps = Steps(m, "WAIT")
        with steps.state("WAIT"):
            m.d.sync += fold.eq(0)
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
            m.d.comb += [self.want.eq(1), self.shift.eq(self.move | self.all_moved)]
            with m.If(self.shift):
                m.d.sync += lane.eq(Mux(last_lane, 0, lane + 1))
                m.d.sync += last_lane.eq(lanes == 1 or lane == lanes - 2)
                with m.If(last_lane & self.read):
                    steps.goto("NEXT")
                with m.If(last_lane & self.write):
                    steps.goto("ROW")
        with steps.state("NEXT"), m.If(~self.unsent):
            m.d.sync += fold.eq(fold + 1)
            with m.If(fold == folds - 1):
                steps.goto("DONE")
            with m.Elif(self.read):
                steps.goto("ROW")
            with m.Else():
                steps.goto("SHIFT")
        with steps.state("DONE"):
            m.d.comb += self.done.eq(1)
            steps.goto("WAIT")
        steps.finish()
        return m
