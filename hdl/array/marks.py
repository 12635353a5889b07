"""One bit a neuron, which says that it is unstable or in error."""

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.pipeline import delayed, register, thermometer
from thresyn.model.array.config import ArrayConfig

GATHER = 16
"""Marks that meet in one register on their way to `any_marked`."""


class Marks(wiring.Component):
    """Collects the lanes' comparisons. `judge`, `side` and `fold` lead `above` by two cycles."""

    def __init__(self, config: ArrayConfig) -> None:
        self.config = config
        super().__init__(
            {
                "size": In(range(config.inputs + 1)),
                "judge": In(1),
                "side": In(1),
                "fold": In(range(config.folds)),
                "states": In(config.lanes),
                "above": In(config.lanes),
                "marks": Out(config.neurons),
                "any_marked": Out(1),
                "judged": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        lanes, folds = self.config.lanes, self.config.folds

        # Judging rows follow each other without a gap, so this counts down in step with them.
        left = Signal.like(self.size, reset_less=True)
        m.d.sync += left.eq(Mux(self.fold == 0, self.size, Mux(left < lanes, 0, left - lanes)))
        in_use = register(m, thermometer(left, lanes), "in_use")

        side = delayed(m, self.side, 2, "side")[-1]
        errors = in_use & Mux(side, self.states & ~self.above, ~self.states & self.above)
        marks = [Signal(lanes, name=f"marks_{fold}", reset_less=True) for fold in range(folds)]
        for fold, ours in enumerate(marks):
            with m.If(delayed(m, self.judge & (self.fold == fold), 2, "turn")[-1]):
                m.d.sync += ours.eq(errors | Mux(side, 0, ours))
        m.d.comb += self.marks.eq(Cat(marks))

        some = Cat(self.marks[k : k + GATHER].any() for k in range(0, len(self.marks), GATHER))
        final = self.judge & ~self.side & (self.fold == folds - 1)
        m.d.comb += [
            self.any_marked.eq(register(m, register(m, some, "some").any(), "any")),
            self.judged.eq(delayed(m, final, 5, "final")[-1]),
        ]
        return m
