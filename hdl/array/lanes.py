"""The array's datapath: all its lanes, and the control signals timed for each of their stages."""

from typing import Any

from amaranth.hdl import Array, Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.beats import Bias, Mode, column_shape
from thresyn.hdl.array.group import LaneGroup, bank_control
from thresyn.hdl.array.marks import LEAD, Marks
from thresyn.hdl.array.rows import RowPipeline
from thresyn.hdl.array.sums import SUM_CONTROL, carry_level
from thresyn.hdl.array.thresholds import groups_of
from thresyn.hdl.lib.pipeline import LOOKUP_LATENCY, delayed, lookup, register
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Codes

STORING = (Mode.WRITE, Mode.NUDGE, Mode.ERASE)
RELAXING = (Mode.LOWER, Mode.RAISE)
WRITING = (Mode.BLANK, Mode.HEBB, Mode.PERCEPTRON, *RELAXING, *STORING)

LOOK_LATENCY = 1 + LOOKUP_LATENCY

SHIFT_LATENCY = 2
"""Cycles from `shift` to the cycle in which `shift_in` is taken and `shift_out` is still there."""


class Lanes(RowPipeline):
    """Lanes that learn, and keep each neuron's sum and mark.

    `judged` pulses when a judging beat's `marks` and `any_marked` are known. `amount` is the
    Hebbian step, or the margin's low bits. It and `states` must hold while beats depend on them.
    `seen_marked` gives the marks of the columns that `beat` named `LOOK_LATENCY` cycles before,
    valid or not, and `seen_column` repeats bank 0's.
    """

    def __init__(self, config: ArrayConfig, weights: Codes | None, **more: wiring.Member) -> None:
        weight = signed(config.threshold_bits)
        super().__init__(
            config,
            weights,
            amount=In(config.threshold_bits - 1),
            learning=In(1),
            states=In(config.neurons),
            marks=Out(config.neurons),
            any_marked=Out(1),
            judged=Out(1),
            seen_column=Out(column_shape(config)),
            seen_marked=Out(config.columns),
            shift=In(1),
            shift_in=In(weight),
            shift_out=Out(weight).array(config.columns),
            **more,
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, at = self.config, self.at
        issuer, rows = self._issue(m, at.sum)
        self._rows = rows
        m.submodules.marks = marks = Marks(config)
        if config.single_port:
            # A row that is issued now would be read just as this one is written back.
            clash = rows[at.learned - at.address - 1].valid
            m.d.comb += issuer.hold.eq(clash & self._in(m, *WRITING))

        # What differs from lane to lane, and what all of a bank's lanes are told.
        fold = rows[at.stored - 1].fold
        self._states = register(m, self._unless_relaxing(m, fold), "lane_states")
        self._marks = register(m, self._of_fold(marks.marks, fold), "lane_marks")
        self._diagonals = [
            register(m, self._own_lane(bank), "diagonal") for bank in rows[at.weight - 1].banks
        ]
        self._banks = [self._bank(m, index, rows) for index in range(config.columns)]
        self._groups = self._add_groups(m)

        m.d.comb += [
            self.seen_column.eq(rows[LOOK_LATENCY - 1].banks[0].column),
            marks.size.eq(self.size),
            marks.judge.eq(rows[at.sum - LEAD].judge),
            marks.states.eq(self.states),
            marks.negative.eq(Cat(group.negative for group in self._groups)),
            self.marks.eq(marks.marks),
            self.any_marked.eq(marks.any_marked),
            self.judged.eq(marks.judged),
        ]
        return m

    def _add_groups(self, m: Module) -> list[LaneGroup]:
        config, at = self.config, self.at
        adding, sums = self._rows[at.addend - at.lead], Signal(SUM_CONTROL)
        m.d.comb += [
            sums.advance.eq(adding.valid & ~self._in(m, Mode.READ, *STORING)),
            sums.restart.eq(adding.restart),
        ]
        sums, *banks = (delayed(m, each, at.relay, "relay")[-1] for each in (sums, *self._banks))
        groups, outgoing = [], self.shift_out
        for lanes in groups_of(config):
            ours = slice(lanes.start, lanes.stop)
            groups.append(group := LaneGroup(config, lanes, self.weights))
            m.submodules[f"lanes_{lanes.start}"] = group
            m.d.comb += [
                group.sums.eq(sums),
                group.states.eq(self._states[ours]),
                group.marks.eq(self._marks[ours]),
            ]
            for bank in range(config.columns):
                m.d.comb += [
                    group.banks[bank].eq(banks[bank]),
                    group.diagonals[bank].eq(self._diagonals[bank][ours]),
                    outgoing[bank].eq(group.shift_out[bank]),
                ]
            outgoing = group.shift_in
        m.d.comb += [port.eq(self.shift_in) for port in outgoing]
        return groups

    def _unless_relaxing(self, m: Module, fold: Value) -> Value:
        """The fold's states, or zeros. Each distant group has its own copy of the mode."""
        states, relaxing = self._of_fold(self.states, fold), self._in(m, *RELAXING)
        parts = []
        for lanes in groups_of(self.config):
            here = register(m, relaxing, "relaxing", keep=True) if self.at.relay else relaxing
            parts.append(Mux(here, 0, states[lanes.start : lanes.stop]))
        return Cat(parts)

    def _of_fold(self, bits: Value, fold: Value) -> Value:
        lanes, folds = self.config.lanes, self.config.folds
        return Array(bits[f * lanes : (f + 1) * lanes] for f in range(folds))[fold].as_value()

    def _bank(self, m: Module, index: int, rows: list[data.View]) -> data.View:
        """One bank's control signals, each the lead before its stage."""
        config, at = self.config, self.at
        control = Signal(bank_control(config), name=f"bank_{index}")
        stored, learned = rows[at.stored - at.lead], rows[at.learned - at.lead]
        synapses = control.synapses
        place = rows[0].banks[index].column[(config.columns - 1).bit_length() :]
        state, marked = (
            lookup(m, bits[index :: config.columns], place, name)
            for bits, name in ((self.states, "input_state"), (self.marks, "input_marked"))
        )
        states = delayed(m, state, at.total - at.lead - LOOKUP_LATENCY, "input_state")
        marks = delayed(m, marked, at.stored - at.lead - LOOKUP_LATENCY, "input_marked")
        shift = delayed(m, self.shift, SHIFT_LATENCY - at.lead, "shift")[-1]
        active, loading = stored.banks[index].active, stored.valid & ~self._in(m, Mode.WRITE)
        total = rows[at.total - at.lead]
        negate = Mux(total.banks[index].active, ~states[-1], total.undo)
        m.d.comb += [
            self.seen_marked[index].eq(marked),
            control.read_address.eq(rows[at.address - at.lead].banks[index].address),
            synapses.take.eq(shift | loading),
            synapses.shift.eq(shift),
            synapses.blank.eq(loading & (~active | self._in(m, Mode.BLANK)) & ~shift),
            control.write.eq(learned.banks[index].active & self._in(m, *WRITING)),
            control.write_address.eq(learned.banks[index].address),
            synapses.negate.eq(negate),
            synapses.double.eq(
                total.banks[index].active & self._in(m, Mode.FLIP) | (total.bias == Bias.WHOLE)
            ),
            control.carry.eq(
                delayed(m, negate, 1 + carry_level(index, config.columns), "carry")[-1]
            ),
        ]
        self._change(m, synapses, active, states[len(marks) - 1], marks[-1])
        if index == 0:
            self._bias(m, synapses, stored.bias)
        return control

    def _change(self, m: Module, to: data.View, active: Value, state: Value, marked: Value) -> None:
        """Each learning rule, as the steps that it broadcasts."""
        single, double = self.config.perceptron_increment, self.config.perceptron_double_increment
        hebb, perceptron, lower = (self._in(m, k) for k in (Mode.HEBB, Mode.PERCEPTRON, Mode.LOWER))
        relaxing = self._in(m, *RELAXING)
        with m.If(active):
            m.d.comb += [to.relax.eq(relaxing), to.input_state.eq(Mux(relaxing, lower, state))]
            with m.If(hebb):
                m.d.comb += [to.quiet_step.eq(self.amount), to.erring_step.eq(self.amount)]
            with m.If(perceptron):
                m.d.comb += [
                    to.quiet_step.eq(Mux(marked, single, 0)),
                    to.erring_step.eq(Mux(marked, double, single)),
                ]

    def _bias(self, m: Module, to: data.View, bias: Any) -> None:
        """A bias is a change to a blank weight. At the margin is an error; at zero is stable."""
        half = (self.config.max_code + 1) // 2
        with m.If(bias == Bias.TIE):
            m.d.comb += [to.short.eq(1), to.input_state.eq(~self.learning)]
        for kind, step in ((Bias.WHOLE, half), (Bias.REST, self.amount)):
            with m.If(bias == kind):
                m.d.comb += [to.quiet_step.eq(step), to.erring_step.eq(step)]

    def _own_lane(self, bank: data.View) -> Value:
        """One bit a lane: in this row it serves the column's own neuron."""
        low = bank.own_lane[: (self.config.lanes - 1).bit_length()]
        here = bank.active & (bank.own_lane[len(low) :] == 0)
        return (here << low)[: self.config.lanes]
