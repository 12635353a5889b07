"""What each neuron makes of its sum."""

import numpy as np
from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.layers.rows import place_layout, total_layout
from thresyn.hdl.lib.pipeline import delayed, register
from thresyn.hdl.lib.ram import Ram
from thresyn.model.layers import tables
from thresyn.model.layers.commands import LOSSES
from thresyn.model.layers.config import LayersConfig
from thresyn.model.layers.formats import Codes, Format

HUBER = LOSSES.index("huber")
"""The table of slopes follows the error table of each loss before this one, which needs none."""


def response_layout(config: LayersConfig) -> data.StructLayout:
    return data.StructLayout(
        {
            "hidden": 1,  # One of these two marks a valid response.
            "output": 1,
            "end": 1,
            "place": place_layout(config),
            "target": 1,  # In regression it is 1, and the error has a sign of its own.
            "wrong": 1,
            "sum": signed(config.output_bits),
        }
    )


class Neurons(wiring.Component):
    """Looks up each `total` of the layer that `start` announces. One neuron a cycle.

    With each `response` come a hidden neuron's `activation` and its slope in `gradient`, or the
    error of an output neuron in `gradient`, which is to be negated if its target is 0. `coming`
    is the response `read_latency` - 1 cycles sooner.
    """

    def __init__(self, config: LayersConfig) -> None:
        self.config = config
        super().__init__(
            {
                "start": In(1),
                "layer": In(range(config.layers)),
                "is_output": In(1),
                "loss": In(range(len(LOSSES))),
                "relu": In(1),
                "targets": In(config.target_bits),
                "total": In(total_layout(config)),
                "coming": Out(response_layout(config)),
                "response": Out(response_layout(config)),
                "activation": Out(signed(config.value_bits)),
                "gradient": Out(signed(config.delta_bits)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, total = self.config, self.total
        place, is_output = Signal(place_layout(config), reset_less=True), Signal(name="is_output")
        with m.If(self.start):
            m.d.sync += [
                place.layer.eq(self.layer),
                place.neuron.eq(0),
                is_output.eq(self.is_output),
            ]
        with m.Elif(total.valid):
            m.d.sync += place.neuron.eq(place.neuron + 1)

        regressing = register(m, self.loss == HUBER, "regressing")
        found = Signal(response_layout(config), reset_less=True)
        m.d.sync += [
            found.hidden.eq(total.valid & ~is_output),
            found.output.eq(total.valid & is_output),
            found.end.eq(total.valid & total.end),
            found.place.eq(place),
            found.target.eq(
                self.targets[: config.outputs].bit_select(place.neuron, 1) | regressing
            ),
            found.sum.eq(total.sum >> config.value_fraction),
        ]
        activation, gradient = self._look_up(m, found, is_output)
        rectified, slope = self._rectify(m, found.sum)
        error, far = self._huber(m, found.sum)

        coming, late = register(m, found, "coming"), config.read_latency - 1
        wrong = Mux(regressing, far, coming.sum[-1] == coming.target)
        gradient = Mux(
            coming.output, Mux(regressing, error, gradient), Mux(self.relu, slope, gradient)
        )
        activation = Mux(self.relu, rectified, activation)
        m.d.comb += [
            *(
                self.coming[name].eq(wrong if name == "wrong" else coming[name])
                for name, _ in found.shape()
            ),
            self.response.eq(delayed(m, self.coming, late, "response")[-1]),
            self.activation.eq(delayed(m, activation, late, "activation")[-1]),
            self.gradient.eq(delayed(m, gradient, late, "gradient")[-1]),
        ]
        return m

    def _rectify(self, m: Module, total: Value) -> tuple[Value, Value]:
        """A cycle later: the sum clipped to the positive values, and the slope of that."""
        formats = self.config.formats
        coarse, bits = (
            total[formats.weight.fraction - formats.value.fraction :],
            formats.value.bits - 1,
        )
        negative, clipped = coarse[-1], coarse[bits:].any()
        rectified = Mux(clipped, (~negative).replicate(bits), coarse[:bits])
        slope = register(m, ~clipped, "sloping").shift_left(formats.delta.fraction)
        return register(m, rectified, "rectified"), slope

    def _huber(self, m: Module, total: Value) -> tuple[Value, Value]:
        """A cycle later: the target less the sum, clipped to 1, and if it is over a quarter."""
        weight, delta = self.config.formats.weight, self.config.formats.delta
        difference = register(m, self.targets[: weight.bits].as_signed() - total, "difference")
        error = _clipped(difference, weight.fraction).shift_left(delta.fraction - weight.fraction)
        return error, _exceeds(difference.shift_left(2), weight.fraction)

    def _look_up(self, m: Module, found: data.View, is_output: Value) -> tuple[Value, Value]:
        """A cycle after `found`: the sigmoid, and its slope or the error."""
        formats = self.config.formats
        shift = formats.weight.fraction + formats.value.fraction - formats.table_fraction
        coarse = _clipped(self.total.sum >> shift, formats.table_bits - 1)
        entry = register(m, Cat(coarse[:-1], ~coarse[-1]), "entry")
        # The error for a target of 0 is that for a target of 1, mirrored.
        mirrored = Mux(found.output & ~found.target, ~entry, entry)
        table = register(m, Mux(is_output, self.loss, HUBER), "table")
        sigmoid = tables.sigmoid(formats)
        gradients = [*(tables.errors(formats, loss) for loss in LOSSES[:HUBER]), sigmoid.slopes]
        return (
            _rom(m, "activations", formats.value, sigmoid.activations, entry),
            _rom(m, "gradients", formats.delta, np.concatenate(gradients), Cat(mirrored, table)),
        )


def _exceeds(number: Value, bits: int) -> Value:
    """Whether a signed `number` needs more than `bits` beside its sign."""
    return number[bits:].any() & ~number[bits:].all()


def _clipped(number: Value, bits: int) -> Value:
    """The nearest to `number` that has `bits` beside its sign."""
    negative = number[-1]
    low = Mux(_exceeds(number, bits), (~negative).replicate(bits), number[:bits])
    return Cat(low, negative).as_signed()


def _rom(m: Module, name: str, number: Format, table: Codes, entry: Value) -> Value:
    init = (table % 2**number.bits).tolist()
    m.submodules[name] = rom = Ram(width=number.bits, depth=len(table), init=init)
    m.d.comb += rom.read_address.eq(entry)
    return rom.read_data.as_signed()
