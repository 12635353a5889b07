"""The way through a layer's rows of weights."""

from amaranth.hdl import Array, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.layers.rows import fold_shape, place_layout, size_shape
from thresyn.model.layers.config import LayersConfig


class Walk(wiring.Component):
    """`start` goes to the first row of `layer`, and each `step` to the next: neuron by neuron, or
    `by_fold`. Where a layer starts is only known once the one before it has been walked.

    `last_lane` is the last that has an input in this `fold`.
    """

    def __init__(self, config: LayersConfig) -> None:
        self.config = config
        super().__init__(
            {
                "start": In(1),
                "layer": In(range(config.layers)),
                "sizes": In(size_shape(config)).array(config.layers + 1),
                "by_fold": In(1),
                "step": In(1),
                "address": Out(range(config.weight_rows)),
                "fold": Out(fold_shape(config)),
                "place": Out(place_layout(config)),
                "last_fold": Out(1),
                "last_neuron": Out(1),
                "last_lane": Out(range(config.lanes)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self.config
        row = Signal.like(self.address, reset_less=True)
        neuron_row = Signal.like(row, reset_less=True)
        fold = Signal.like(self.fold, reset_less=True)
        place = Signal.like(self.place, reset_less=True)
        inputs, inputs_left, neurons, neurons_left = (
            Signal(size_shape(config), name=name, reset_less=True)
            for name in ("inputs", "inputs_left", "neurons", "neurons_left")
        )
        m.d.comb += [
            self.address.eq(row),
            self.fold.eq(fold),
            self.place.eq(place),
            self.last_fold.eq(inputs_left < config.lanes),
            self.last_neuron.eq(neurons_left == 1),
            self.last_lane.eq(Mux(self.last_fold, inputs_left, config.lanes - 1)),
        ]

        first_row = self._first_row(m)
        next_neuron = [place.neuron.eq(place.neuron + 1), neurons_left.eq(neurons_left - 1)]
        next_fold = [fold.eq(fold + 1), inputs_left.eq(inputs_left - config.lanes)]
        with m.If(self.start):
            sizes_in, sizes_out = Array(self.sizes[:-1]), Array(self.sizes[1:])
            m.d.sync += [place.layer.eq(self.layer), place.neuron.eq(0), fold.eq(0)]
            m.d.sync += [row.eq(first_row), neuron_row.eq(first_row)]
            m.d.sync += [size.eq(sizes_in[self.layer]) for size in (inputs, inputs_left)]
            m.d.sync += [size.eq(sizes_out[self.layer]) for size in (neurons, neurons_left)]
        with m.Elif(self.step & self.by_fold):
            m.d.sync += row.eq(row + 1)
            with m.If(self.last_neuron):
                m.d.sync += [*next_fold, place.neuron.eq(0), neurons_left.eq(neurons)]
            with m.Else():
                m.d.sync += next_neuron
        with m.Elif(self.step):
            with m.If(self.last_fold):
                m.d.sync += [*next_neuron, fold.eq(0), inputs_left.eq(inputs)]
                m.d.sync += [row.eq(neuron_row + 1), neuron_row.eq(neuron_row + 1)]
            with m.Else():
                m.d.sync += [*next_fold, row.eq(row + neurons)]
        return m

    def _first_row(self, m: Module) -> Value:
        """A layer starts where the walk through the one before it ended."""
        rows: list[Value | int] = [0]
        for layer in range(self.config.layers - 1):
            rows.append(first := Signal.like(self.address, name="first_row", reset_less=True))
            with m.If(~self.start & (self.place.layer == layer)):
                m.d.sync += first.eq(self.address + 1)
        return Array(rows)[self.layer]
