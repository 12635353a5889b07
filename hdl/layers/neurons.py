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
from thresyn.model.layers.formats import Codes

SLOPES = len(LOSSES)
"""The table of slopes follows the error table of each loss."""


def response_layout(config: LayersConfig) -> data.StructLayout:
    return data.StructLayout(
        {
            "hidden": 1,  # One of these two marks a valid response.
            "output": 1,
            "end": 1,
            "place": place_layout(config),
            "target": 1,
            "sum": signed(config.output_bits),
        }
    )


class Neurons(wiring.Component):
    """Looks up each `total` of the layer that `start` announces. One neuron a cycle.

    With each `response` come a hidden neuron's `activation` and its slope in `gradient`, or the
    size of an output neuron's error in `gradient`.
    """

    def __init__(self, config: LayersConfig) -> None:
        self.config = config
        super().__init__(
            {
                "start": In(1),
                "layer": In(range(config.layers)),
                "is_output": In(1),
                "loss": In(range(len(LOSSES))),
                "targets": In(config.outputs),
                "total": In(total_layout(config)),
                "response": Out(response_layout(config)),
                "activation": Out(signed(config.value_bits)),
                "gradient": Out(signed(config.delta_bits)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, formats, total = self.config, self.config.formats, self.total
        place, is_output = Signal(place_layout(config), reset_less=True), Signal()
        with m.If(self.start):
            m.d.sync += [
                place.layer.eq(self.layer),
                place.neuron.eq(0),
                is_output.eq(self.is_output),
            ]
        with m.Elif(total.valid):
            m.d.sync += place.neuron.eq(place.neuron + 1)

        found = Signal(response_layout(config), reset_less=True)
        m.d.sync += [
            found.hidden.eq(total.valid & ~is_output),
            found.output.eq(total.valid & is_output),
            found.end.eq(total.valid & total.end),
            found.place.eq(place),
            found.target.eq(self.targets.bit_select(place.neuron, 1)),
            found.sum.eq(total.sum >> config.value_fraction),
        ]
        entry = register(m, self._entry(total.sum), "entry")
        # The error for a target of 0 is that for a target of 1, mirrored.
        mirrored = Mux(found.output & ~found.target, ~entry, entry)
        gradients = [*(tables.errors(formats, loss) for loss in LOSSES), tables.slopes(formats)]
        table = register(m, Mux(is_output, self.loss, SLOPES), "table")
        self._look_up(m, self.activation, tables.activations(formats), entry)
        self._look_up(m, self.gradient, np.concatenate(gradients), Cat(mirrored, table))
        m.d.comb += self.response.eq(delayed(m, found, config.read_latency, "found")[-1])
        return m

    def _entry(self, total: Value) -> Value:
        formats = self.config.formats
        bits = formats.table_bits
        coarse = total >> formats.weight.fraction + formats.value.fraction - formats.table_fraction
        negative = total[-1]
        beyond = coarse[bits - 1 :] != negative.replicate(len(coarse[bits - 1 :]))
        return Cat(Mux(beyond, (~negative).replicate(bits - 1), coarse[: bits - 1]), ~negative)

    def _look_up(self, m: Module, result: Signal, table: Codes, entry: Value) -> None:
        width = len(result)
        rom = Ram(width=width, depth=len(table), init=(table % 2**width).tolist())
        m.submodules[f"{result.name}_table"] = rom
        late = delayed(m, rom.read_data, self.config.read_latency - 1, result.name)[-1]
        m.d.comb += [rom.read_address.eq(entry), result.eq(late)]
