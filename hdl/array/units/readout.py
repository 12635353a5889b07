"""What is made of the sums that the lanes show: new levels, or changes to a row."""

from amaranth.hdl import Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.lanes.searcher import findings
from thresyn.hdl.array.units.arithmetic import scale, signed_by
from thresyn.hdl.array.units.jobs import Reading, index_shape, job_layout
from thresyn.hdl.array.units.scanner import LEVEL_LATENCY
from thresyn.hdl.lib.pipeline import delayed, register
from thresyn.hdl.lib.ram import Ram
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.tables import ENTRIES, sigmoid_table


class Readout(wiring.Component):
    """Takes a sum in any cycle. `finished` rises after the job's last, and falls at `begun`.

    `factor` is the sigmoid's gain, where 0 is the hard threshold, or the scale of a row.
    `level` and `free` are those of the neuron that `look` named.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.config = config
        level, index = signed(config.threshold_bits), index_shape(config)
        super().__init__(
            {
                "job": In(job_layout(config)),
                "begun": In(1),
                "literal": In(1),
                "factor": In(16),
                "last_neuron": In(range(config.max_size)),
                "findings": In(findings(config)),
                "look": Out(index),
                "level": In(level),
                "free": In(1),
                "put": Out(1),
                "put_index": Out(index),
                "put_level": Out(level),
                "finished": Out(1),
                "changed": Out(range(config.max_size + 1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        job = self.job
        value, centring = self._centre(m)
        level, old, shaping = self._shape(m, value, centring)
        arrived = delayed(m, self.findings.peeked, centring + shaping, "peeked")[-1]
        m.d.comb += [self.put.eq(arrived), self.put_level.eq(level)]

        with m.If(self.findings.peeked):
            m.d.sync += self.look.eq(self.look + 1)
        with m.If(arrived):
            m.d.sync += self.put_index.eq(self.put_index + 1)
        ended = register(m, arrived & (self.put_index == job.last), "ended")
        differs = register(m, self.put & (level != old), "differs")
        m.d.sync += [
            self.changed.eq(self.changed + differs),
            self.finished.eq(self.finished | ended),
        ]
        with m.If(self.begun):
            m.d.sync += [self.look.eq(job.first), self.put_index.eq(job.first)]
            m.d.sync += [self.changed.eq(0), self.finished.eq(0)]
        return m

    def _centre(self, m: Module) -> tuple[Value, int]:
        """The sum less its centre, or for a row less the sum before it, and the latency."""
        row, literal = self.job.reading == Reading.ROW, self.literal
        sums = delayed(m, self.findings.sum, LEVEL_LATENCY + 2, "sum")
        seen = delayed(m, self.findings.peeked, LEVEL_LATENCY + 1, "seen")[-1]
        before = Signal.like(self.findings.sum, reset_less=True)
        with m.If(self.begun):
            m.d.sync += before.eq(0)
        with m.Elif(seen):
            m.d.sync += before.eq(sums[-2])

        # A literal sum includes |v + 0| from the neuron itself. A balanced one is doubled.
        last, limit_bits = self.last_neuron, self.config.threshold_bits - 1
        centre = register(m, (last << limit_bits) - last, "centre")
        own = register(m, abs(self.level), "own")
        offset = register(m, Mux(row, before, Mux(literal, centre + own, 0)), "offset")
        difference = (sums[-1] - offset)[: len(self.findings.sum)].as_signed()
        return register(m, Mux(row | literal, difference, difference >> 1), "value"), len(sums)

    def _shape(self, m: Module, value: Value, centring: int) -> tuple[Value, Value, int]:
        """The level to write, the level that it replaces, and the latency from `value`."""
        config, bits = self.config, self.config.threshold_bits
        table = sigmoid_table(config.max_code).tolist()
        m.submodules.sigmoid = sigmoid = Ram(width=bits - 1, depth=ENTRIES, init=table)
        negative, scaled, scaling = scale(m, value, self.factor, bits - 1)
        row = self.job.reading == Reading.ROW
        hard = register(m, (self.factor == 0) & ~row, "hard")
        beyond = scaled[len(sigmoid.read_address) :].any() | hard
        m.d.sync += sigmoid.read_address.eq(Mux(beyond, ENTRIES - 1, scaled))
        plain = delayed(m, scaled[: bits - 1], 2, "plain")[-1]
        magnitude = register(m, Mux(row, plain, sigmoid.read_data), "magnitude")
        level, signing = signed_by(m, delayed(m, negative, 3, "negative")[-1], magnitude)

        latency = scaling + 3 + signing
        tie = delayed(m, hard & (value == 0), latency - 1, "tie")[-1]
        old = delayed(m, self.level, centring - LEVEL_LATENCY + latency, "old")[-1]
        fixed = delayed(m, ~self.free & ~row, centring - LEVEL_LATENCY + latency - 1, "fixed")[-1]
        return Mux(register(m, tie | fixed, "unchanged"), old, level), old, latency
