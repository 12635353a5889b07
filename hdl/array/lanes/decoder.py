"""Works out from each row what the lanes are told. Each signal comes the lead before its stage."""

from amaranth.hdl import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.array.lanes.beats import (
    BIT_IN_WORD,
    RELAXING,
    SHIFT_LATENCY,
    WRITING,
    Bias,
    Mode,
    Stages,
    rule_layout,
)
from thresyn.hdl.array.lanes.group import bank_control
from thresyn.hdl.array.lanes.rows import in_mode, row_layout
from thresyn.hdl.array.lanes.sums import carry_level
from thresyn.hdl.array.lanes.thresholds import groups_of
from thresyn.hdl.lib.pipeline import LOOKUP_LATENCY, delayed, lookup, register
from thresyn.model.array.config import ArrayConfig
from thresyn.model.commands import WORD_BITS


def decoded(config: ArrayConfig) -> wiring.Signature:
    """What all lanes of each bank are told, and then what differs from lane to lane."""
    return wiring.Signature(
        {
            "banks": Out(bank_control(config)).array(config.columns),
            "states": Out(config.lanes),
            "errors": Out(config.lanes),
            "diagonals": Out(config.lanes).array(config.columns),
            "skipped": Out(config.lanes).array(config.columns),
        }
    )


def decoder_ports(config: ArrayConfig) -> dict[str, wiring.Member]:
    rows = In(row_layout(config)).array(Stages(config).sum + 1)
    return {"rows": rows, "mode": In(Mode), "decoded": Out(decoded(config))}


def binary_inputs(config: ArrayConfig) -> dict[str, wiring.Member]:
    """These must hold while beats depend on them. See `ErrorFinder` for the last two."""
    return {
        "states": In(config.neurons),
        "rule": In(rule_layout(config)),
        "shift": In(1),
        "rest": In(config.threshold_bits - 1),
        "tie_is_error": In(1),
    }


def own_lane(config: ArrayConfig, bank: data.View) -> Value:
    """One bit a lane: in this row it serves the column's own neuron."""
    low = bank.own_lane[: (config.lanes - 1).bit_length()]
    here = bank.active & (bank.own_lane[len(low) :] == 0)
    return (here << low)[: config.lanes]


class BinaryDecoder(wiring.Component):
    """For a row with `look`, valid or not, `error_word` has its columns' errors in stage 1, and
    `column_errors` gives them in stage 2.
    """

    def __init__(self, config: ArrayConfig) -> None:
        self.config, self.at = config, Stages(config)
        errors = {
            "errors": In(config.neurons),
            "error_word": In(WORD_BITS),
            "column_errors": Out(config.columns),
        }
        super().__init__(decoder_ports(config) | binary_inputs(config) | errors)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        at, out = self.at, self.decoded
        fold = self.rows[at.stored - 1].fold
        m.d.comb += [
            out.states.eq(self._unless_relaxing(m, self._of_fold(self.states, fold))),
            out.errors.eq(self._of_fold(self.errors, fold)),
        ]
        for index, bank in enumerate(self.rows[at.weight - 1].banks):
            m.d.comb += out.diagonals[index].eq(own_lane(self.config, bank))
            m.d.comb += out.banks[index].eq(self._bank(m, index))
            if self.config.max_spacing > 1:
                m.d.comb += out.skipped[index].eq(self._skipped(m, index))
        return m

    def _of_fold(self, bits: Value, fold: Value) -> Value:
        lanes, folds = self.config.lanes, self.config.folds
        return Array(bits[f * lanes : (f + 1) * lanes] for f in range(folds))[fold].as_value()

    def _unless_relaxing(self, m: Module, states: Value) -> Value:
        """`states`, or zeros. Each distant group has its own copy of the mode."""
        relaxing, parts = in_mode(m, self.mode, *RELAXING), []
        for lanes in groups_of(self.config):
            here = register(m, relaxing, "relaxing", keep=True) if self.at.relay else relaxing
            parts.append(Mux(here, 0, states[lanes.start : lanes.stop]))
        return Cat(parts)

    def _skipped(self, m: Module, index: int) -> Value:
        """The lanes whose synapse a sparse update leaves alone.

        Lane l serves neuron i = l + j - own_lane, so the others have l = own_lane - 2 j - offset.
        """
        rule, spacing = self.rule, self.config.max_spacing
        bank = self.rows[self.at.stored - 3].banks[index]
        touched = (bank.own_lane - 2 * bank.column - rule.offset)[: len(rule.offset)]
        touched = register(m, touched, "touched")
        sparse = register(m, Mux(self.mode == Mode.LEARN, rule.sparse, 0), "sparse")
        skipped = Cat(((touched ^ place) & sparse).any() for place in range(spacing))
        skipped = register(m, skipped, "skipped")
        return Cat(skipped[lane % spacing] for lane in range(self.config.lanes))

    def _bank(self, m: Module, index: int) -> data.View:
        config, at, mode = self.config, self.at, self.mode
        control = Signal(bank_control(config), name=f"bank_{index}")
        synapses = control.synapses
        address, stored, learned, total = (
            self.rows[stage - at.lead] for stage in (at.address, at.stored, at.learned, at.total)
        )
        bank_bits = (config.columns - 1).bit_length()
        place, in_word = (row.banks[index].column[bank_bits:] for row in self.rows[:2])
        state = lookup(m, self.states[index :: config.columns], place, "input_state")
        bank_errors = self.error_word[index :: config.columns]
        erring = bank_errors.bit_select(in_word[: BIT_IN_WORD - bank_bits], 1)
        erring = register(m, erring, "input_error")
        states = delayed(m, state, at.total - at.lead - LOOKUP_LATENCY, "input_state")
        errors = delayed(m, erring, at.stored - at.lead - LOOKUP_LATENCY, "input_error")
        shift = delayed(m, self.shift, SHIFT_LATENCY - at.lead, "shift")[-1]
        active, loading = stored.banks[index].active, stored.valid & ~in_mode(m, mode, Mode.WRITE)
        flipping = total.banks[index].active & ~total.half & in_mode(m, mode, Mode.FLIP)
        negate = (total.banks[index].active & ~states[-1]) ^ total.undo
        carry = delayed(m, negate, 1 + carry_level(index, config.columns), "carry")[-1]
        m.d.comb += [
            self.column_errors[index].eq(erring),
            control.read_address.eq(address.banks[index].address),
            synapses.take.eq(shift | loading),
            synapses.shift.eq(shift),
            synapses.blank.eq(loading & (~active | in_mode(m, mode, Mode.BLANK)) & ~shift),
            control.write.eq(learned.banks[index].active & in_mode(m, mode, *WRITING)),
            control.write_address.eq(learned.banks[index].address),
            synapses.negate.eq(negate),
            synapses.double.eq(flipping | (total.bias == Bias.WHOLE)),
            control.carry.eq(carry),
        ]
        self._change(m, synapses, active, states[len(errors) - 1], errors[-1])
        if index == 0:
            self._bias(m, synapses, stored.bias)
        return control

    def _change(self, m: Module, to: data.View, active: Value, state: Value, erring: Value) -> None:
        """The input's own error chooses two of the increments, and each lane's one of those."""
        learning, lower = (in_mode(m, self.mode, mode) for mode in (Mode.LEARN, Mode.LOWER))
        relaxing, (none, one, both) = in_mode(m, self.mode, *RELAXING), self.rule.increments
        with m.If(active):
            m.d.comb += [to.relax.eq(relaxing), to.input_state.eq(Mux(relaxing, lower, state))]
            with m.If(learning):
                m.d.comb += [
                    to.increment.eq(Mux(erring, one, none)),
                    to.erring_increment.eq(Mux(erring, both, one)),
                ]

    def _bias(self, m: Module, to: data.View, bias: Value) -> None:
        """A bias is a change to a blank weight. Only inactive beats have one."""
        half = (self.config.max_code + 1) // 2
        with m.If(bias == Bias.TIE):
            m.d.comb += [to.short.eq(1), to.input_state.eq(~self.tie_is_error)]
        for kind, amount in ((Bias.WHOLE, half), (Bias.REST, self.rest)):
            with m.If(bias == kind):
                m.d.comb += [to.increment.eq(amount), to.erring_increment.eq(amount)]


class GradedDecoder(wiring.Component):
    """Passes on what the `binary` decoder says, except in the modes that carry levels."""

    def __init__(self, config: ArrayConfig) -> None:
        self.config, self.at = config, Stages(config)
        super().__init__(decoder_ports(config) | {"binary": In(decoded(config))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        at, rows, binary, out = self.at, self.rows, self.binary, self.decoded
        adding, nudging = (in_mode(m, self.mode, mode) for mode in (Mode.LEVEL, Mode.NUDGE))
        synapses, asked = out.banks[0].synapses, rows[at.total - at.lead].graded
        m.d.comb += out.banks[0].eq(binary.banks[0])
        m.d.comb += synapses.level.eq(rows[at.learned - at.lead].graded.level)
        with m.If(adding):
            m.d.comb += [synapses.negate.eq(asked.negate), synapses.absolute.eq(asked.absolute)]

        # To the lanes, the one neuron to be nudged looks like the only one in error.
        change = rows[at.stored - at.lead].graded.level
        size = register(m, abs(rows[at.stored - at.lead - 1].graded.level), "size")
        nudged = own_lane(self.config, rows[at.stored - 1].banks[0])
        with m.If(nudging):
            m.d.comb += [synapses.input_state.eq(change < 0), synapses.erring_increment.eq(size)]
        m.d.comb += [
            out.states.eq(Mux(nudging, 0, binary.states)),
            out.errors.eq(Mux(nudging, nudged, binary.errors)),
            out.diagonals[0].eq(Mux(adding | nudging, 0, binary.diagonals[0])),
            out.skipped[0].eq(binary.skipped[0]),
        ]
        return m
