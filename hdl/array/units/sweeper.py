"""The beats of a sweep over all columns."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.lanes.beats import Mode, lane_request
from thresyn.hdl.lib.pipeline import register
from thresyn.hdl.lib.states import StateMachine
from thresyn.model.array.config import ArrayConfig

SWEEPER_PORT = wiring.Signature({"start": Out(1), "mode": Out(Mode), "done": In(1), "stale": In(1)})
"""Hold `start` and `mode` until `done`. While `stale`, the sums do not match weights and states."""


def sweep(m: Module, port: Any, mode: Mode) -> Value:
    """Ask for a sweep. Returns when it is done."""
    m.d.comb += [port.start.eq(1), port.mode.eq(mode)]
    return port.done


class Sweeper(wiring.Component):
    """Waits for idle lanes, zeroes the sums, and visits each column, which builds them anew.

    They are stale from power-up, and whenever another unit has `disturbed` them.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.config = config
        super().__init__(
            {
                "jobs": In(SWEEPER_PORT),
                "lanes": Out(lane_request(config)),
                "idle": In(1),
                "last_column": In(range(config.max_size)),
                "disturbed": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        jobs, beat, banks = self.jobs, self.lanes.beat, self.config.columns
        last = self.last_column[(banks - 1).bit_length() :]
        place, fresh = Signal.like(last, reset_less=True), Signal(name="fresh")
        for bank in range(banks):
            m.d.comb += beat.payload.banks[bank].column.eq(Cat(Const(bank, range(banks)), place))
        m.d.comb += [self.lanes.mode.eq(register(m, jobs.mode, "mode")), jobs.stale.eq(~fresh)]
        m.d.sync += fresh.eq(self.lanes.claim | fresh & ~self.disturbed)

        with StateMachine(m, platform) as fsm:
            with fsm.state("IDLE"), m.If(jobs.start & self.idle):
                fsm.goto("SET_MODE")
            with fsm.state("SET_MODE"):
                m.d.sync += place.eq(0)
                fsm.goto("RESTART")
            with fsm.job("RESTART", beat.valid, beat.ready):
                fsm.goto("COLUMNS")
            with fsm.job("COLUMNS", beat.valid, beat.ready):
                m.d.sync += place.eq(place + 1)
                with m.If(place == last):
                    fsm.goto("DRAIN")
            with fsm.state("DRAIN"), m.If(self.idle):
                m.d.comb += jobs.done.eq(1)
                fsm.goto("IDLE")
        m.d.comb += [
            self.lanes.claim.eq(~fsm.active["IDLE"]),
            beat.payload.look.eq(1),
            beat.payload.restart.eq(fsm.active["RESTART"]),
            *(bank.active.eq(fsm.active["COLUMNS"]) for bank in beat.payload.banks),
        ]
        return m
