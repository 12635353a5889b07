"""Turns one sweep of one layer into beats."""

from amaranth.hdl import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from thresyn.hdl.layers.beats import SWEEP, beat_layout, fold_shape, place_layout, pop_layout
from thresyn.hdl.pipeline import register
from thresyn.model.layers.config import LayersConfig


def size_shape(config: LayersConfig) -> range:
    return range(max(config.inputs, config.neurons) + 1)


class Popper(wiring.Component):
    """After `start`, pops the backward sums of lanes 0 to `last_lane`, one a cycle."""

    def __init__(self, config: LayersConfig) -> None:
        self.config = config
        super().__init__(
            {
                "start": In(1),
                "first_fold": In(1),
                "layer": In(range(config.layers)),
                "last_lane": In(range(config.lanes)),
                "pop": Out(pop_layout(config)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        pop, left = self.pop, Signal(range(self.config.lanes), reset_less=True)
        with m.If(pop.valid):
            m.d.sync += [
                pop.valid.eq(left != 0),
                pop.wanted.eq(1),
                pop.place.neuron.eq(pop.place.neuron + pop.wanted),
                left.eq(left - 1),
            ]
        with m.Else():
            m.d.sync += [pop.valid.eq(self.start), left.eq(self.last_lane)]
            m.d.sync += pop.place.layer.eq(self.layer)
            with m.If(self.first_fold):
                m.d.sync += [pop.wanted.eq(0), pop.place.neuron.eq(0)]
        return m


class Sweeper(wiring.Component):
    """While `idle`, takes a `request` for a sweep of `layer`.

    Forward sweeps finish one neuron at a time. The others finish one fold at a time, and follow the
    deltas as closely as they can: `known` is the latest delta, if `any_known`.
    """

    def __init__(self, config: LayersConfig) -> None:
        self.config = config
        super().__init__(
            {
                "request": In(SWEEP),
                "layer": In(range(config.layers)),
                "sizes": In(size_shape(config)).array(config.layers + 1),
                "known": In(place_layout(config)),
                "any_known": In(1),
                "idle": Out(1),
                "beat": Out(beat_layout(config)),
                "pop": Out(pop_layout(config)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self.config
        m.submodules.popper = popper = Popper(config)
        does, place = Signal(SWEEP), Signal(place_layout(config), reset_less=True)
        fold = Signal(fold_shape(config), reset_less=True)
        inputs, inputs_left, neurons, neurons_left = (
            Signal(size_shape(config), name=name, reset_less=True)
            for name in ("inputs", "inputs_left", "neurons", "neurons_left")
        )
        row, neuron_row, *later_rows = (
            Signal(range(config.weight_rows), name="row", reset_less=True)
            for _ in range(config.layers + 1)
        )
        last_fold, last_neuron = inputs_left < config.lanes, neurons_left == 1
        end = last_fold & last_neuron
        delta_known = self.any_known & (_turn(place) <= _turn(self.known))
        go = does.forward | delta_known & (does.update | does.backward & ~popper.pop.valid)
        m.d.comb += self.idle.eq(does.as_value() == 0)

        next_neuron = [place.neuron.eq(place.neuron + 1), neurons_left.eq(neurons_left - 1)]
        next_fold = [fold.eq(fold + 1), inputs_left.eq(inputs_left - config.lanes)]
        with m.If(self.idle):
            sizes_in, sizes_out = Array(self.sizes[:-1]), Array(self.sizes[1:])
            first_row = Array([0, *later_rows])[self.layer]
            m.d.sync += [does.eq(self.request), place.layer.eq(self.layer)]
            m.d.sync += [
                place.neuron.eq(0),
                fold.eq(0),
                row.eq(first_row),
                neuron_row.eq(first_row),
            ]
            m.d.sync += [size.eq(sizes_in[self.layer]) for size in (inputs, inputs_left)]
            m.d.sync += [size.eq(sizes_out[self.layer]) for size in (neurons, neurons_left)]
        with m.Elif(does.forward & last_fold):
            m.d.sync += [*next_neuron, fold.eq(0), inputs_left.eq(inputs)]
            m.d.sync += [row.eq(neuron_row + 1), neuron_row.eq(neuron_row + 1)]
        with m.Elif(does.forward):
            m.d.sync += [*next_fold, row.eq(row + neurons)]
        with m.Elif(go):
            m.d.sync += row.eq(row + 1)
            with m.If(last_neuron):
                m.d.sync += [*next_fold, place.neuron.eq(0), neurons_left.eq(neurons)]
            with m.Else():
                m.d.sync += next_neuron
        with m.If(go & end):
            m.d.sync += does.eq(0)
        # A layer starts where the forward sweep of the one before it ended.
        for layer, first in enumerate(later_rows):
            with m.If(does.forward & (place.layer == layer)):
                m.d.sync += first.eq(row + 1)

        m.d.sync += [
            self.beat.does.eq(Mux(go, does, 0)),
            self.beat.row.eq(row),
            self.beat.fold.eq(fold),
            self.beat.place.eq(place),
            self.beat.first.eq(Mux(does.forward, fold == 0, place.neuron == 0)),
            self.beat.last.eq(last_fold),
            self.beat.end.eq(end),
        ]
        m.d.comb += [
            popper.start.eq(go & does.backward & last_neuron),
            popper.first_fold.eq(does.backward & (fold == 0)),
            popper.layer.eq(place.layer - 1),
            popper.last_lane.eq(Mux(last_fold, inputs_left, config.lanes - 1)),
            self.pop.eq(register(m, popper.pop, "popping")),
        ]
        return m


def _turn(place: data.View) -> Value:
    """Rises in the order in which deltas become known: last layer first."""
    return Cat(place.neuron, ~place.layer)
