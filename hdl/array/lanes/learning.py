"""The lanes of a build that learns: rows, decoders, groups of lanes and error flags, joined."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.lanes.beats import BIT_IN_WORD, STORING, WRITING, Mode, Stages, column_shape
from thresyn.hdl.array.lanes.decoder import BinaryDecoder, GradedDecoder, binary_inputs
from thresyn.hdl.array.lanes.errors import LEAD, ErrorFlags
from thresyn.hdl.array.lanes.group import LaneGroup
from thresyn.hdl.array.lanes.rows import RowPipeline, in_mode, lanes_ports
from thresyn.hdl.array.lanes.searcher import add_searcher, findings
from thresyn.hdl.array.lanes.sums import SUM_CONTROL
from thresyn.hdl.array.lanes.thresholds import groups_of
from thresyn.hdl.lib.connections import alike, joined
from thresyn.hdl.lib.pipeline import LOOKUP_LATENCY, delayed, register
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Codes
from thresyn.model.commands import WORD_BITS

LOOK_LATENCY = 1 + LOOKUP_LATENCY


class LearningLanes(wiring.Component):
    """Each lane has an update unit, and keeps the sums of its neurons.

    `tested` pulses when a testing beat's errors and `any_error` are known. `seen_errors` are
    those of the columns that `beat` looked up `LOOK_LATENCY` cycles before, valid or not, and
    `seen_column` repeats bank 0's. Unless a beat looks, `error_word` follows `word` by a cycle.
    """

    def __init__(self, config: ArrayConfig, weights: Codes | None) -> None:
        self.config, self.weights, self.at = config, weights, Stages(config)
        weight = signed(config.threshold_bits)
        super().__init__(
            {
                **lanes_ports(config),
                **binary_inputs(config),
                "free": In(config.neurons),
                "flag_free": In(1),
                "word": In(range(config.state_words)),
                "error_word": Out(WORD_BITS),
                "any_error": Out(1),
                "tested": Out(1),
                "seen_column": Out(column_shape(config)),
                "seen_errors": Out(config.columns),
                "shift_in": In(weight),
                "shift_out": Out(weight).array(config.columns),
                **({"findings": Out(findings(config))} if config.graded else {}),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, at = self.config, self.at
        m.submodules.rows = pipeline = RowPipeline(config, at.sum)
        m.submodules.errors = flags = ErrorFlags(config)
        wiring.connect(m, wiring.flipped(self.beat), pipeline.beat)
        rows = pipeline.rows
        if config.single_port:
            # A row that is issued now would be read just as this one is written back.
            clash = rows[at.learned - at.address - 1].valid
            m.d.comb += pipeline.hold.eq(clash & in_mode(m, self.mode, *WRITING))

        groups = self._add_groups(m, rows, self._decode(m, rows, flags))
        if config.graded:
            add_searcher(m, self, rows, [sum for group in groups for sum in group.latest])
        m.d.comb += [
            pipeline.size.eq(self.size),
            self.idle.eq(pipeline.idle),
            self.seen_column.eq(rows[LOOKUP_LATENCY].banks[0].column),
            flags.test.eq(rows[at.sum - LEAD].test),
            flags.word.eq(Mux(rows[0].look, rows[0].banks[0].column[BIT_IN_WORD:], self.word)),
            flags.negative.eq(Cat(group.negative for group in groups)),
            *alike(flags, self, "size", "states", "free", "flag_free"),
            *alike(self, flags, "error_word", "any_error", "tested"),
        ]
        return m

    def _decode(self, m: Module, rows: Any, flags: ErrorFlags) -> Any:
        m.submodules.decoder = binary = BinaryDecoder(self.config)
        m.d.comb += [
            *joined(binary.rows, rows),
            *alike(binary, self, "mode", *binary_inputs(self.config)),
            *alike(binary, flags, "errors", "error_word"),
            self.seen_errors.eq(binary.column_errors),
        ]
        if not self.config.graded:
            return binary.decoded
        m.submodules.graded_decoder = graded = GradedDecoder(self.config)
        m.d.comb += [*joined(graded.rows, rows), graded.mode.eq(self.mode)]
        wiring.connect(m, binary.decoded, graded.binary)
        return graded.decoded

    def _add_groups(self, m: Module, rows: Any, decoded: Any) -> list[LaneGroup]:
        config, at = self.config, self.at
        adding, sums = rows[at.addend - at.lead], Signal(SUM_CONTROL, name="sums")
        m.d.comb += [
            sums.advance.eq(adding.valid & ~in_mode(m, self.mode, Mode.READ, *STORING)),
            sums.restart.eq(adding.restart),
        ]
        sums, *banks = (delayed(m, each, at.relay, "relay")[-1] for each in (sums, *decoded.banks))
        states = register(m, decoded.states, "lane_states")
        errors = register(m, decoded.errors, "lane_errors")
        diagonals = [register(m, each, "diagonal") for each in decoded.diagonals]
        skipped = [register(m, each, "skipped") for each in decoded.skipped]
        groups, outgoing = [], self.shift_out
        for lanes in groups_of(config):
            ours = slice(lanes.start, lanes.stop)
            groups.append(group := LaneGroup(config, lanes, self.weights))
            m.submodules[f"lanes_{lanes.start}"] = group
            m.d.comb += [
                group.sums.eq(sums),
                group.states.eq(states[ours]),
                group.errors.eq(errors[ours]),
                *joined(group.banks, banks),
                *joined(group.diagonals, [each[ours] for each in diagonals]),
                *joined(outgoing, group.shift_out),
            ]
            if config.max_spacing > 1:
                m.d.comb += joined(group.skipped, [each[ours] for each in skipped])
            outgoing = group.shift_in
        m.d.comb += [port.eq(self.shift_in) for port in outgoing]
        return groups
