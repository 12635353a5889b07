"""The beats of a sweep over all columns."""

from amaranth.hdl import Cat, Const, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.beats import beat_layout
from thresyn.hdl.lib.states import Steps
from thresyn.model.array.config import ArrayConfig


class Sweeper(wiring.Component):
    """Hold `start` until `done`. Waits for idle lanes, zeroes the sums, and visits each column.

    The lanes' mode may differ from FLIP only while `sweeping`.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.config = config
        super().__init__(
            {
                "start": In(1),
                "done": Out(1),
                "sweeping": Out(1),
                "last_column": In(range(config.max_size)),
                "idle": In(1),
                "beat": Out(stream.Signature(beat_layout(config))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        beat, banks = self.beat.payload, self.config.columns
        last = self.last_column[(banks - 1).bit_length() :]
        place = Signal.like(last)
        for bank in range(banks):
            m.d.comb += beat.banks[bank].column.eq(Cat(Const(bank, range(banks)), place))

        steps = Steps(m, "WAIT")
        with steps.state("WAIT"):
            with m.If(self.start & self.idle):
                m.d.sync += self.sweeping.eq(1)
                steps.goto("SET_MODE")
        with steps.state("SET_MODE"):
            m.d.sync += place.eq(0)
            steps.goto("RESTART")
        with steps.state("RESTART"):
            m.d.comb += [self.beat.valid.eq(1), beat.restart.eq(1)]
            with m.If(self.beat.ready):
                steps.goto("COLUMNS")
        with steps.state("COLUMNS"):
            m.d.comb += [self.beat.valid.eq(1), *(bank.active.eq(1) for bank in beat.banks)]
            with m.If(self.beat.ready):
                m.d.sync += place.eq(place + 1)
                with m.If(place == last):
                    steps.goto("DRAIN")
        with steps.state("DRAIN"), m.If(self.idle):
            m.d.comb += self.done.eq(1)
            m.d.sync += self.sweeping.eq(0)
            steps.goto("WAIT")
        steps.finish()
        return m
