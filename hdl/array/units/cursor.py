"""The neuron whose turn it is, when they are visited one by one."""

from amaranth.hdl import Module, Mux
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.lanes.beats import column_shape, lane_request
from thresyn.hdl.array.lanes.learning import LOOK_LATENCY
from thresyn.hdl.lib.pipeline import delayed
from thresyn.model.array.config import ArrayConfig

CURSOR_PORT = wiring.Signature(
    {"rewind": Out(1), "advance": Out(1), "at_last": In(1), "seek": Out(1), "found": In(1)}
)
"""Hold `seek` until the next neuron in error is `found`. After the last neuron comes the first."""


class Cursor(wiring.Component):
    """To seek, it names a column in every cycle, without a beat, and the lanes look up its error.

    So it runs ahead of the errors that come back, and returns to the first that is set.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.config = config
        super().__init__(
            {
                "jobs": In(CURSOR_PORT),
                "lanes": Out(lane_request(config)),
                "seen_column": In(column_shape(config)),
                "seen_errors": In(config.columns),
                "last_neuron": In(range(config.max_size)),
                "neuron": Out(range(config.max_size)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        jobs, neuron = self.jobs, self.neuron
        bank = self.seen_column[: (self.config.columns - 1).bit_length()]
        seen = delayed(m, jobs.seek, LOOK_LATENCY, "seen")[-1]
        m.d.comb += [
            self.lanes.claim.eq(jobs.seek),
            *(asked.column.eq(neuron) for asked in self.lanes.beat.payload.banks),
            self.lanes.beat.payload.look.eq(1),
            jobs.at_last.eq(neuron == self.last_neuron),
            jobs.found.eq(seen & self.seen_errors.bit_select(bank, 1)),
        ]
        with m.If(jobs.rewind):
            m.d.sync += neuron.eq(0)
        with m.Elif(jobs.seek & jobs.found):
            m.d.sync += neuron.eq(self.seen_column)
        with m.Elif(jobs.seek | jobs.advance):
            m.d.sync += neuron.eq(Mux(jobs.at_last, 0, neuron + 1))
        return m
