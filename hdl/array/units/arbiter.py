"""Gives the lanes to the unit that claims them."""

from functools import reduce
from operator import or_

from amaranth.hdl import Module, Mux, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.lanes.beats import Mode, beat_layout, lane_request
from thresyn.hdl.lib.states import assert_in_simulation
from thresyn.model.array.config import ArrayConfig


class Arbiter(wiring.Component):
    """Control blocks give out one job at a time, so claims never overlap and need no priority.

    A beat passes at once, and `mode` a cycle later. With no claim, the mode is FLIP.
    """

    def __init__(self, config: ArrayConfig, units: int) -> None:
        super().__init__(
            {
                "units": In(lane_request(config)).array(units),
                "beat": Out(stream.Signature(beat_layout(config))),
                "mode": Out(Mode),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        units = self.units

        def granted(values: list[Value]) -> Value:
            pairs = zip(units, values, strict=True)
            return reduce(or_, (Mux(unit.claim, Value.cast(value), 0) for unit, value in pairs))

        m.d.comb += [
            self.beat.valid.eq(reduce(or_, (unit.beat.valid for unit in units))),
            self.beat.payload.eq(granted([unit.beat.payload for unit in units])),
            *(unit.beat.ready.eq(self.beat.ready) for unit in units),
        ]
        m.d.sync += self.mode.eq(granted([unit.mode for unit in units]))
        alone = sum(unit.claim for unit in units) <= 1
        assert_in_simulation(m, platform, alone, "two units claim the lanes")
        return m
