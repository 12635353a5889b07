"""The lanes of a graded build, which can also add |v + w|, change one weight, and show one sum."""

from amaranth.hdl import Array, Module, Value, signed
from amaranth.lib.wiring import Out

from thresyn.hdl.array.beats import Mode
from thresyn.hdl.array.lanes import Lanes
from thresyn.hdl.pipeline import delayed, register
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Codes

NEAR = 4
"""A sum is picked from 2**NEAR neighbours, and then from those groups."""


class GradedLanes(Lanes):
    """For each beat with `peek`, `peeked` pulses when `sum` is its neuron's sum after that beat."""

    def __init__(self, config: ArrayConfig, weights: Codes | None) -> None:
        super().__init__(config, weights, peeked=Out(1), sum=Out(signed(config.sum_bits)))

    def elaborate(self, platform: object) -> Module:
        m = super().elaborate(platform)
        at, rows, synapses = self.at, self._rows, self._banks[0].synapses
        adding, nudging = self._in(m, Mode.LEVEL), self._in(m, Mode.NUDGE)

        asked = rows[at.total - 1].graded
        m.d.comb += synapses.level.eq(rows[at.learned - 1].graded.level)
        with m.If(adding):
            m.d.comb += [synapses.negate.eq(asked.negate), synapses.absolute.eq(asked.absolute)]

        # To the lanes, the one neuron to be nudged looks like the only one in error.
        change = rows[at.stored - 1].graded.level
        size = register(m, abs(rows[at.stored - 2].graded.level), "size")
        with m.If(nudging):
            m.d.comb += [synapses.input_state.eq(change < 0), synapses.erring_step.eq(size)]
            m.d.sync += self._states.eq(0)
            m.d.sync += self._marks.eq(self._own_lane(rows[at.stored - 1].banks[0]))
        with m.If(adding | nudging):
            m.d.sync += self._diagonals[0].eq(0)

        self._peek(m, [sum for group in self._groups for sum in group.latest])
        return m

    def _peek(self, m: Module, sums: list[Value]) -> None:
        row, lanes = self._rows[self.at.sum], self.config.lanes
        lane = row.banks[0].own_lane
        near = [
            register(m, Array(sums[k : k + 2**NEAR])[lane[:NEAR]], "near")
            for k in range(0, lanes, 2**NEAR)
        ]
        far = register(m, lane[NEAR : max(NEAR, (lanes - 1).bit_length())], "far")
        here = row.valid & row.graded.peek & (lane.as_unsigned() < lanes)
        m.d.comb += [
            self.sum.eq(register(m, Array(near)[far], "sum")),
            self.peeked.eq(delayed(m, here, 2, "peeked")[-1]),
        ]
