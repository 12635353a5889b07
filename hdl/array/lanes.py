"""The array's datapath: all its lanes, and the control signals timed for each of their stages."""

from amaranth.hdl import Array, Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.beats import GROUP_LANES, Mode, Stages, beat_layout
from thresyn.hdl.array.group import LaneGroup, bank_control
from thresyn.hdl.array.lane import carry_level, sum_control
from thresyn.hdl.array.marks import Marks
from thresyn.hdl.array.rows import RowIssuer
from thresyn.hdl.pipeline import delayed, register
from thresyn.model.array.config import ArrayConfig
from thresyn.model.array.interface import Codes

WRITING = (Mode.BLANK, Mode.HEBB, Mode.PERCEPTRON, Mode.LOWER, Mode.RAISE, Mode.WRITE)

SHIFT_LATENCY = 1
"""Cycles from `shift` to the cycle in which `shift_in` is taken and `shift_out` is still there."""


class Lanes(wiring.Component):
    """Works through beats at one row a cycle, and keeps each neuron's sum and mark.

    A neuron is in error when its sum, signed by its state, is at most `margin`: at -1 that means
    unstable. Two judging beats, side 1 and then side 0, put that in `marks`; `judged` pulses when
    `any_marked` is known. `states`, `step` and `margin` must hold while beats depend on them.
    """

    def __init__(self, config: ArrayConfig, weights: Codes | None) -> None:
        self.config, self.weights, self.at = config, weights, Stages(config)
        weight = signed(config.threshold_bits)
        super().__init__(
            {
                "beat": In(stream.Signature(beat_layout(config))),
                "mode": In(Mode),
                "size": In(range(config.inputs + 1)),
                "step": In(config.threshold_bits - 1),
                "margin": In(signed(config.sum_bits)),
                "states": In(config.neurons),
                "marks": Out(config.neurons),
                "any_marked": Out(1),
                "judged": Out(1),
                "idle": Out(1),
                "shift": In(1),
                "shift_in": In(weight),
                "shift_out": Out(weight).array(config.columns),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, at = self.config, self.at
        m.submodules.issuer = issuer = RowIssuer(config)
        m.submodules.marks = marks = Marks(config)
        wiring.connect(m, wiring.flipped(self.beat), issuer.beat)
        rows = delayed(m, issuer.row, at.sum, "row")
        m.d.comb += issuer.size.eq(self.size)
        if config.single_port:
            # A row that is issued now would be read just as this one is written back.
            clash = rows[at.learned - at.address - 1].valid
            m.d.comb += issuer.hold.eq(clash & self._in(m, *WRITING))
        busy = Cat(self.beat.valid, *(row.valid for row in rows[: at.sum])).any()
        m.d.comb += self.idle.eq(~register(m, busy, "busy"))

        # Learning needs each lane's state early and judging needs it late. They never overlap.
        early, late = rows[at.stored - 1], rows[at.sum - 1]
        fold = Mux(late.judge, late.fold, early.fold)
        relaxing = self._in(m, Mode.LOWER, Mode.RAISE)
        states = register(m, Mux(relaxing, 0, self._of_fold(self.states, fold)), "lane_states")
        lane_marks = register(m, self._of_fold(marks.marks, early.fold), "lane_marks")

        sums = Signal(sum_control(config))
        m.d.comb += [
            sums.advance.eq(rows[at.addend - 1].valid & ~self._in(m, Mode.READ, Mode.WRITE)),
            sums.restart.eq(rows[at.addend - 1].restart),
            # For state 0, -sum <= margin is sum > ~margin: the same comparator serves both.
            sums.bound.eq(Mux(late.side, self.margin, ~self.margin)),
        ]
        banks = [self._bank(m, index, rows, relaxing) for index in range(config.columns)]
        diagonals = [self._diagonal(m, index, rows) for index in range(config.columns)]

        above, incoming = [], [self.shift_in] * config.columns
        for start in reversed(range(0, config.lanes, GROUP_LANES)):
            lanes = range(start, min(start + GROUP_LANES, config.lanes))
            m.submodules[f"lanes_{start}"] = group = LaneGroup(config, lanes, self.weights)
            ours = slice(lanes.start, lanes.stop)
            m.d.comb += [
                group.sums.eq(sums),
                group.states.eq(states[ours]),
                group.marks.eq(lane_marks[ours]),
            ]
            for index in range(config.columns):
                m.d.comb += [
                    group.banks[index].eq(banks[index]),
                    group.diagonals[index].eq(diagonals[index][ours]),
                    group.shift_in[index].eq(incoming[index]),
                ]
            above, incoming = [group.above, *above], group.shift_out

        m.d.comb += [
            *(port.eq(weight) for port, weight in zip(self.shift_out, incoming, strict=True)),
            marks.size.eq(self.size),
            marks.judge.eq(rows[at.sum - 2].judge),
            marks.side.eq(rows[at.sum - 2].side),
            marks.fold.eq(rows[at.sum - 2].fold),
            marks.states.eq(states),
            marks.above.eq(Cat(above)),
            self.marks.eq(marks.marks),
            self.any_marked.eq(marks.any_marked),
            self.judged.eq(marks.judged),
        ]
        return m

    def _in(self, m: Module, *modes: Mode) -> Value:
        return register(m, Cat(self.mode == mode for mode in modes).any(), "in_mode")

    def _of_fold(self, bits: Value, fold: Value) -> Value:
        lanes, folds = self.config.lanes, self.config.folds
        return Array(bits[f * lanes : (f + 1) * lanes] for f in range(folds))[fold]

    def _bank(self, m: Module, index: int, rows: list[data.View], relaxing: Value) -> data.View:
        """One bank's control signals, each a cycle before its stage."""
        config, at = self.config, self.at
        control = Signal(bank_control(config), name=f"bank_{index}")
        stored, learned = rows[at.stored - 1], rows[at.learned - 1].banks[index]
        place = rows[0].banks[index].column[(config.columns - 1).bit_length() :]
        state, marked = (
            delayed(m, bits[index :: config.columns].bit_select(place, 1), at.addend, name)
            for bits, name in ((self.states, "input_state"), (self.marks, "input_marked"))
        )
        synapses = control.synapses
        blank = ~stored.banks[index].active | self._in(m, Mode.BLANK)
        m.d.comb += [
            control.read_address.eq(rows[at.address - 1].banks[index].address),
            synapses.take.eq(self.shift | stored.valid & ~self._in(m, Mode.WRITE)),
            synapses.shift.eq(self.shift),
            synapses.blank.eq(blank & ~self.shift),
            synapses.relax.eq(relaxing),
            synapses.input_state.eq(Mux(relaxing, self._in(m, Mode.LOWER), state[at.stored - 1])),
            control.write.eq(learned.active & self._in(m, *WRITING)),
            control.write_address.eq(learned.address),
            synapses.negate.eq(~state[at.learned - 1]),
            synapses.double.eq(self._in(m, Mode.FLIP)),
            control.carry.eq(~state[at.learned + carry_level(index, config.columns)]),
        ]

        single, double = config.perceptron_step, config.perceptron_double_step
        hebb, perceptron = self._in(m, Mode.HEBB), self._in(m, Mode.PERCEPTRON)
        with m.If(~stored.banks[index].active):
            m.d.comb += synapses.relax.eq(0)
            m.d.comb += synapses.input_state.eq(0)
        with m.Elif(hebb):
            m.d.comb += [synapses.quiet_step.eq(self.step), synapses.erring_step.eq(self.step)]
        with m.Elif(perceptron):
            m.d.comb += [
                synapses.quiet_step.eq(Mux(marked[at.stored - 1], single, 0)),
                synapses.erring_step.eq(Mux(marked[at.stored - 1], double, single)),
            ]
        return control

    def _diagonal(self, m: Module, index: int, rows: list[data.View]) -> Value:
        """One bit a lane, with the weight: this synapse would join a neuron to itself."""
        lane, lanes = rows[self.at.weight - 1].banks[index].own_lane, self.config.lanes
        low = lane[: (lanes - 1).bit_length()]
        return register(m, ((lane[len(low) :] == 0) << low)[:lanes], "diagonal")
