"""The lanes of a graded build, which also add |v + w|, change one weight, and show their sums."""

from amaranth.hdl import Module

from thresyn.hdl.array.beats import Mode
from thresyn.hdl.array.lanes import Lanes
from thresyn.hdl.graded.searcher import add_searcher, findings
from thresyn.hdl.lib.pipeline import register
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Codes


class GradedLanes(Lanes):
    def __init__(self, config: ArrayConfig, weights: Codes | None) -> None:
        super().__init__(config, weights, **findings(config))

    def elaborate(self, platform: object) -> Module:
        m = super().elaborate(platform)
        at, rows, synapses = self.at, self._rows, self._banks[0].synapses
        adding, nudging = self._in(m, Mode.LEVEL), self._in(m, Mode.NUDGE)

        asked = rows[at.total - at.lead].graded
        m.d.comb += synapses.level.eq(rows[at.learned - at.lead].graded.level)
        with m.If(adding):
            m.d.comb += [synapses.negate.eq(asked.negate), synapses.absolute.eq(asked.absolute)]

        # To the lanes, the one neuron to be nudged looks like the only one in error.
        change = rows[at.stored - at.lead].graded.level
        size = register(m, abs(rows[at.stored - at.lead - 1].graded.level), "size")
        with m.If(nudging):
            m.d.comb += [synapses.input_state.eq(change < 0), synapses.erring_step.eq(size)]
            m.d.sync += self._states.eq(0)
            m.d.sync += self._marks.eq(self._own_lane(rows[at.stored - 1].banks[0]))
        with m.If(adding | nudging):
            m.d.sync += self._diagonals[0].eq(0)

        add_searcher(m, self, rows, [sum for group in self._groups for sum in group.latest])
        return m
